// The sample in the manual's page for `isa dump`.

struct Point { var x, y: Double }
enum State { case idle, failed(code: Int, reason: String) }

final class Feed {}

final class Profile {
    var name = "Lee"
    var age: Int? = 18
    var home = Point(x: 12, y: 4.5)
    var state = State.failed(code: 404, reason: "gone")
    var scores = Array(1...100)
    var links = ["feed": Feed()]
    weak var parent: Profile?
    lazy var rank = 1
    var onChange: (() -> Void)?

    func observe(limit: Int) {
        onChange = { [weak self] in self?.age = limit }
    }
}

let profile = Profile()
profile.observe(limit: 99)
note("profile", profile)
checkpoint("ready")

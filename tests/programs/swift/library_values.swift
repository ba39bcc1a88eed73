// Values that programmers know by their descriptions, and an actor's.
import Foundation

struct User: Codable { var name: String, born: Date }

final class Library {
    var date = Date(timeIntervalSince1970: 1515178112.5)
    var id = UUID()
    var none = Data(), tiny = Data([1, 2, 3]), big = Data(repeating: 7, count: 100).dropFirst(10)
    var range = -1..<5, closed = 1.0...2.5
    var hashables: [AnyHashable] = [3, "three", Float(3.5), [3]]
    var vector = SIMD3<Int32>(1, -2, 3)
    var wide = Int128.min
    var time = timespec(tv_sec: 1, tv_nsec: 2)
    var user = try! JSONDecoder().decode(User.self, from: Data(#"{"name": "Lee, from a JSON document", "born": 0}"#.utf8))
}

actor Store { var names = ["Lee"] }

let library = Library(), store = Store()
note("library", library)
note("store", store)
note("library", "date", library.date.ISO8601Format())
for (name, value) in ["id": library.id, "none": library.none, "tiny": library.tiny, "big": library.big,
                      "range": library.range, "closed": library.closed, "wide": library.wide] as [String: Any] {
    note("library", name, "\(value)")
}
checkpoint("ready")

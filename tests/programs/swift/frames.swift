// Frames with every kind of variable that a path can start at. Each object notes its address under
// its tag.
//
// swiftc passes the second flag in every debug build. LLDB needs it for local and private types.
// swift-cc: -suppress-warnings -enable-anonymous-context-mangled-names

protocol Listener: AnyObject {}
protocol Shape {}

class User: Listener, Shape, Error {
    var owner: User?
    let number = 7
    init(_ tag: String, owner: User? = nil) {
        self.owner = owner
        note(tag, self)
    }
}

final class Admin: User { let deputy = User("deputy") }
final class Holder<Value> {
    var value: Value
    init(_ value: Value) { self.value = value }
}

struct Pair: Shape { var count = 2; var user: User }
struct Wide: Shape { var a = 1, b = 2, c = 3, d = 4; var user: User }
struct Tagged<Value> { var tag = 1; var value: Value }
struct Single { var user: User }
private struct Secret { var user: User }
typealias Member = User

enum Route {
    case home
    case profile(User)
    case chat(with: User, unread: Int)
    case single(user: User)
    indirect case nested(Route)
}

@propertyWrapper struct Stored<Value> {
    var reads = 0
    var wrappedValue: Value
}

@propertyWrapper struct Hidden<Value> {
    var storage: Value
    init(wrappedValue: Value) { storage = wrappedValue }
    var wrappedValue: Value { storage }
}

struct Settings {
    lazy var late = User("settings.late")
    lazy var never = User("settings.never")
    @Stored var stored = User("settings.stored")
}

// Keeps variables that are otherwise unused.
@inline(never) func use(_ values: Any?...) {}

let shared = User("shared", owner: User("shared.owner"))

enum Registry {
    static let first = User("Registry.first")
    static let never = User("Registry.never")
    enum Inner { fileprivate static let first = User("Registry.Inner.first") }
}

final class Screen {
    var title = "a title that is too long to be stored inline"
    var short = "hi"
    var user = User("user", owner: User("user.owner"))
    var nobody: User?
    var delegate: Listener? = User("delegate")
    weak var observer: Listener?
    weak var parent: User?
    weak var gone: User?
    unowned var boss: User
    unowned(unsafe) var raw: User
    var shape: Shape = Pair(user: User("shape.user"))
    var wide: Shape = Wide(user: User("wide.user"))
    var anything: Any = User("anything")
    var failure: Error = User("failure")
    var items = [User("items0"), User("items1", owner: User("items1.owner"))]
    var pairs = [Pair(user: User("pairs0.user"))]
    var byName = ["ann": User("ann"), "a b": User("a b"), "a key that is not stored inline": User("long")]
    var byNumber = [3: User("three"), -1: User("minus one")]
    var byFlag = [true: User("true")]
    var settings = Settings()
    var pair = Pair(user: User("pair.user"))
    var tuple = (1, User("tuple.1"), last: User("tuple.last"))
    var route = Route.chat(with: User("route.with"), unread: 3)
    var deep = Route.nested(.profile(User("deep")))
    var holder = Holder(Pair(user: User("holder.user")))
    lazy var late = User("late")
    lazy var never = User("never")
    @Stored var stored = User("stored")
    @Hidden var hidden = User("hidden")
    var action: () -> Void = {}
    var computed: User { user }

    init() {
        boss = user
        raw = user
        parent = user
        observer = user
        gone = User("gone")
        _ = late
        _ = settings.late
        note("screen", self)
    }

    func show(argument: User, changed: inout User, changedPair: inout Pair) {
        let local = User("local", owner: User("local.owner"))
        let admin: User = Admin("admin")
        var variable = User("variable")
        let optional: User? = local
        let implicit: User! = local
        let twice: User?? = local
        let none = nobody
        let aliased: Member? = local
        weak var weakUser = local
        weak var weakNone: User? = nil
        weak var weakGone = User("weakGone")
        weak var weakListener: Listener? = local
        unowned let unownedUser = local
        let listener: Listener = local
        let object: AnyObject = local
        let any: Any = local
        let anyPair: Any = Pair(user: local)
        let both: any Listener & Shape = local
        let array = [local, admin]
        let nested = [[admin], [local]]
        let slice = [admin, admin, local][1...]
        let dictionary = ["key": local, "admin": admin]
        let set: Set = [1]
        let localPair = Pair(user: local)
        let maybePair: Pair? = localPair
        let single = Single(user: local)
        let tagged = Tagged(value: local)
        let localTuple = (first: local, 5)
        let localRoute = Route.profile(local)
        let labelled = Route.single(user: local)
        let home = Route.home
        let result: Result<User, Error> = .success(local)
        let number = 5
        let text = String(repeating: "long text ", count: 5)
        let unmanaged = Unmanaged.passUnretained(local)
        let pointer = unmanaged.toOpaque()
        let bits = UInt(bitPattern: pointer)
        let typedPointer = UnsafeMutablePointer<Pair>.allocate(capacity: 1)
        typedPointer.initialize(to: localPair)
        let type = User.self
        // LLDB cannot tell this one's size without the compiler.
        let sendable: any Sendable = 1
        var closure = { print(local, admin) }
        @Stored var wrapped = local
        lazy var lazyLocal = User("lazyLocal")
        struct Inner { var user: User }
        let inner = Inner(user: local)
        let _boss = local
        let secret = Secret(user: local)
        var boxed = User("boxed")
        action = { boxed = local }
        _ = lazyLocal
        checkpoint("method")
        variable = local
        use(closure, wrapped, sendable)
        closure = {}
    }

    func capture() {
        let constant = User("constant")
        var mutable = User("mutable")
        let other = User("other")
        action = { [weak self, unowned other] in
            checkpoint("closure")
            mutable = constant
            print(self as Any, other)
        }
        action()
        action = { [weak self] in
            guard let self else { return }
            checkpoint("guarded")
            print(self)
        }
        action()
        [other].forEach {
            checkpoint("nonescaping")
            mutable = constant
            print(self, $0)
        }
    }
}

extension Pair {
    func show() { checkpoint("struct") }
    mutating func change() { checkpoint("mutating") }
}

extension Holder {
    func show(extra: Value) { checkpoint("generic class") }
}

extension Shape {
    func draw() { checkpoint("protocol") }
}

func generic<T, U: Shape, V: AnyObject, W: Sequence>(_ value: T, _ shape: U, _ object: V, _ all: W) {
    let element = all.first { _ in true }!
    let values = [value]
    let maybe: T? = value
    let tagged = Tagged(value: value)
    let plain = User("plain")
    checkpoint("generic")
    print(values, maybe as Any, tagged, plain, element)
}

actor Worker {
    let user = User("worker.user")
    func work<T>(argument: User, generic: T) async {
        let before = User("before")
        var changing = Pair(user: User("changing.user"))
        weak var weakBefore = before
        await Task.yield()
        let after = User("after")
        let task = Task {}
        checkpoint("async")
        changing.count += 1
        print(before, after, generic, task, argument, changing, weakBefore as Any)
    }
}

func leak() {
    let user = User("leaked")
    user.owner = user
}

func run() {
    leak()
    let screen = Screen()
    var changed = User("changed")
    var changedPair = Pair(user: User("changedPair.user"))
    use(Registry.first, Registry.Inner.first)
    screen.show(argument: User("argument"), changed: &changed, changedPair: &changedPair)
    screen.capture()
    changedPair.show()
    changedPair.change()
    changedPair.draw()
    screen.holder.show(extra: changedPair)
    generic(
        User("value"), Wide(user: User("generic.user")), User("object"), [User("element")])
}

run()
await Worker().work(argument: User("async.argument"), generic: Pair(user: User("async.generic")))

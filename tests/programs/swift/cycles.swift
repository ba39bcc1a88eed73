// One leaked cycle through each kind of reference, led by a class whose name starts with By. Each
// class whose name starts with Sound looks like one of them, and is on no cycle.
protocol Delegate: AnyObject {}
protocol Thing {}
struct Small: Thing { var object: AnyObject }
struct Large: Thing { var a = 1, b = 2, c = 3; var object: AnyObject }
struct Failure: Error, @unchecked Sendable { var object: AnyObject }
struct Weak { weak var object: AnyObject? }
struct Pair<A, B> { var first: A; var second: B }
final class Cell<T> { var value: T; init(_ value: T) { self.value = value } }
@propertyWrapper struct Wrapped<T> { var changes = 0; var wrappedValue: T }
@propertyWrapper final class Shared<T> {
    var wrappedValue: T
    init(wrappedValue: T) { self.wrappedValue = wrappedValue }
}
class Hashed: Hashable {
    static func == (a: Hashed, b: Hashed) -> Bool { a === b }
    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

// The optimizer cannot see through it.
@inline(never) @_optimize(none) func opaque<T>(_ value: T) -> T { value }

final class BySelf {
    var action: (() -> Void)?
    var runs = 0
    @inline(never) func start() {
        action = { self.runs += 1 } // self alone
    }
}
final class ByContext {
    var action: (() -> Void)?
    var title = ""
    @inline(never) func start(_ text: String) {
        action = { self.title = text } // self and more
    }
}
final class ByOther {
    var action: (() -> Void)?
    var runs = 0
    @inline(never) func start(_ other: ByOther) {
        other.action = { other.runs += 2 } // another of the class
    }
}
final class ByRival {
    var action: (() -> Void)?
    var runs = 0
    @inline(never) func start(_ other: ByRival) {
        other.action = { [weak self] in other.runs += self?.runs ?? 0 } // self is weak already
    }
}
final class ByMethod {
    var action: (() -> Void)?
    var runs = 0
    func run() { runs += 3 }
    @inline(never) func start() { action = run }
}
final class ByVariable { var action: (() -> Void)? }
final class ByGenericClosure<T> {
    var action: (() -> T)?
    var runs = 0
    @inline(never) @_optimize(none) func start(_ value: T) {
        action = { self.runs += 4; return value } // generic
    }
}
final class ByHandlers {
    var handlers: [(Int) -> Void] = []
    var runs = 0
    @inline(never) func start() {
        handlers.append { self.runs += 5 * $0 } // in an array
    }
}
final class Downloader { var delegate: Delegate? }
final class ByDelegate: Delegate { let downloader = Downloader() }
final class Leaf { let parent: ByConstant; init(_ parent: ByConstant) { self.parent = parent } }
final class ByConstant { var leaf: Leaf? }
final class Source { var listener: Thing? }
final class ByProtocol: Thing { let source = Source() }
final class ByArray { var items: [AnyObject] = [] }
final class ByStructArray { var items: [Large] = [] }
final class BySlice { var items: ArraySlice<AnyObject> = [] }
final class ByDictionary { var items: [String: AnyObject] = [:] }
final class ByKey: Hashed { var items: [Hashed: Int] = [:] }
final class BySet: Hashed { var items: Set<Hashed> = [] }
final class ByAny { var value: Any? }
final class ByInline { var value: Thing? }
final class ByBoxed { var value: Thing? }
final class ByError { var value: Error? }
enum Route { case home(ByEnum), detail(ByEnum), settings(ByEnum) }
final class ByEnum { var route: Route? }
enum Tagged { case number(Int), text(String), object(Int, AnyObject) }
final class ByTagged { var value = Tagged.number(0) }
indirect enum Tree { case empty, leaf(AnyObject), pair(Tree, Tree) }
final class ByIndirect { var tree = Tree.empty }
final class ByTuple { var pair: (count: Int, object: AnyObject?) = (0, nil) }
struct Options { var flag = true; var owner: ByStruct? }
final class ByStruct { var options = Options() }
final class ByGenericStruct { var pair: Pair<Int8, AnyObject?> = Pair(first: 0, second: nil) }
final class ByGenericClass { var cells: (Cell<ByGenericClass?>, Int) = (Cell(nil), 0) }
final class ByLazy { lazy var me: AnyObject = self }
final class ByWrapper { @Wrapped var object: AnyObject? = nil }
final class ByClassWrapper { @Shared var object: AnyObject? = nil }
actor ByActor {
    nonisolated(unsafe) var peer: ByActor?
}

@inline(never) func plant<T: AnyObject>(_ object: T, _ link: (T) -> Void) { link(opaque(object)) }

@inline(never) func leak() {
    plant(BySelf()) { $0.start() }
    plant(ByContext()) { $0.start(opaque(String(repeating: "x", count: 40))) }
    plant(ByOther()) { ByOther().start($0) }
    plant(ByRival()) { ByRival().start($0) }
    plant(ByMethod()) { $0.start() }
    plant(ByVariable()) {
        var variable: ByVariable?
        let step = opaque(1)
        $0.action = { if step > 0 { variable = opaque(variable) } } // a variable
        variable = $0
    }
    plant(ByGenericClosure<String>()) { $0.start("value") }
    plant(ByHandlers()) { $0.start() }
    plant(ByDelegate()) { $0.downloader.delegate = $0 }
    plant(ByConstant()) { $0.leaf = Leaf($0) }
    plant(ByProtocol()) { $0.source.listener = $0 }
    plant(ByArray()) { $0.items = [Hashed(), Hashed(), $0] }
    plant(ByStructArray()) { $0.items = [Large(object: Hashed()), Large(object: $0)] }
    plant(BySlice()) { $0.items = opaque([Hashed(), $0] as [AnyObject]).dropFirst() }
    plant(ByDictionary()) { $0.items = ["other": Hashed(), "me": $0] }
    plant(ByKey()) { $0.items[$0] = 1 }
    plant(BySet()) { $0.items.insert($0) }
    plant(ByAny()) { $0.value = $0 }
    plant(ByInline()) { $0.value = Small(object: $0) }
    plant(ByBoxed()) { $0.value = Large(object: $0) }
    plant(ByError()) { $0.value = Failure(object: $0) }
    plant(ByEnum()) { $0.route = .detail($0) }
    plant(ByTagged()) { $0.value = .object(1, $0) }
    plant(ByIndirect()) { $0.tree = .pair(.empty, .leaf($0)) }
    plant(ByTuple()) { $0.pair.object = $0 }
    plant(ByStruct()) { $0.options.owner = $0 }
    plant(ByGenericStruct()) { $0.pair.second = $0 }
    plant(ByGenericClass()) { $0.cells.0.value = $0 }
    plant(ByLazy()) { _ = opaque($0.me) }
    plant(ByWrapper()) { $0.object = $0 }
    plant(ByClassWrapper()) { $0.object = $0 }
    plant(ByActor()) { $0.peer = $0 }
}

final class SoundWeak: Delegate { weak var object: AnyObject?; weak var delegate: Delegate? }
final class SoundUnowned { unowned var object: AnyObject?; unowned(unsafe) var unsafe: AnyObject? }
final class SoundUnmanaged { var object: Unmanaged<AnyObject>? }
final class SoundCapture { var actions: [() -> Void] = []; var action: (() -> Void)?; var runs = 0 }
final class SoundElements { var items: [Weak] = []; var value: Any? }
final class SoundRemoved: Hashed {
    var array: [AnyObject] = []
    var dictionary: [Int: AnyObject] = [:]
    var set: Set<Hashed> = []
}
final class SoundReplaced {
    var value: Any?
    var pair: (AnyObject, AnyObject)?
    var action: (() -> Void)?
    var either = Result<Pair<Int, AnyObject>, Failure>.failure(Failure(object: Hashed()))
}

// Generic code writes no more of a value than it must.
@inline(never) @_optimize(none) func assign<T>(_ place: inout T, _ value: T) { place = value }
@inline(never) @_optimize(none) func clear<T>(_ place: inout T?) { place = nil }

// Each has a retain that no typed reference explains, so its count rules out no cycle.
nonisolated(unsafe) let table = UnsafeMutablePointer<AnyObject>.allocate(capacity: 16)
nonisolated(unsafe) var kept = 0

@inline(never) func keep<T: AnyObject>(_ label: String, _ object: T, _ link: (T) -> Void) {
    link(opaque(object))
    (table + kept).initialize(to: object)
    kept += 1
    watch(label, object)
}

@inline(never) func keepLookAlikes() {
    keep("weak", SoundWeak()) { $0.object = $0; $0.delegate = $0 }
    keep("unowned", SoundUnowned()) { $0.object = $0; $0.unsafe = $0 }
    keep("unmanaged", SoundUnmanaged()) { $0.object = .passUnretained($0) }
    keep("capture", SoundCapture()) { object in
        let step = opaque(1)
        object.action = { [weak object] in object?.runs += step } // weakly
        object.actions = [{ [unowned object] in object.runs += 1 }, { [weak object] in object?.runs = 0 }]
    }
    keep("elements", SoundElements()) { $0.items = [Weak(object: $0)]; $0.value = Weak(object: $0) }
    keep("removed", SoundRemoved()) {
        $0.array = [Hashed(), $0]
        $0.array.removeLast()
        $0.dictionary = [1: Hashed(), 2: $0]
        $0.dictionary[2] = nil
        $0.set = [Hashed(), $0]
        $0.set.remove($0)
    }
    keep("replaced", SoundReplaced()) { object in
        assign(&object.value, (1, object))
        assign(&object.value, Int8(1))
        object.pair = (object, object)
        clear(&object.pair)
        object.action = { _ = opaque(object) }
        clear(&object.action)
        object.either = .success(Pair(first: 1, second: object))
        assign(&object.either, .failure(Failure(object: Hashed())))
    }
}

keepLookAlikes()
checkpoint("clean")
leak()
checkpoint("leaked")

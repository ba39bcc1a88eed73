// Classes of every make, with the runtime's and Mirror's word on their fields, names and counts.
protocol Delegate: AnyObject {}
struct Point { var x = 1.0, y = 2.0 }
struct Nothing {}

class Base { var flag = true; var id = 7 }
final class Node: Base, Delegate {
    var tiny: UInt8 = 1
    var next: Node?
    weak var delegate: Delegate?
    unowned var parent: Base
    unowned(unsafe) var unchecked: Base
    var title = "a title that is too long to be inline"
    var origin = Point()
    var nothing = Nothing()
    var action: (() -> Void)?
    var items: [Int] = []
    lazy var late: Base = Base()
    init(_ base: Base) { parent = base; unchecked = base }
}
final class Padded { var a = true; var b = 1; var c = true; var d = 2; var e = true; var f = 3 }
final class Empty {}
final class Unused { var number = 0 }
enum Outer { final class Inner { var number = 1 } }
private final class Hidden { var number = 2 }

class Observable<Value> {
    var flag = false
    var value: Value
    var last: UInt8 = 0
    init(_ value: Value) { self.value = value }
}
final class Counter: Observable<Int> { var step = 1 }
final class Dormant: Observable<Bool> { var step = 1 }
final class Single<Key: Hashable, Value> { var table: [Key: Value] = [:] }
final class Latent<Value> { var value: Value? }
// The size of a Mirror is the standard library's secret, so the runtime lays this class out.
final class Resilient { var flag = true; var mirror = Mirror(reflecting: 1); var last = 2 }
actor Account { var balance = 5; var owner: Base? }

final class Payload { var number = 1 }
final class Ghost { var payload: Payload? = Payload() }
final class Haunted {
    unowned let ghost: Ghost
    init(_ ghost: Ghost) { self.ghost = ghost }
}
final class Watcher {
    weak var seen: AnyObject?
    init(_ object: AnyObject) { seen = object }
}
struct Failure: Error { var code = 3 }

@_silgen_name("swift_reflectionMirror_recursiveCount")
func fieldCount(_ type: Any.Type) -> Int
@_silgen_name("swift_reflectionMirror_recursiveChildOffset")
func fieldOffset(_ type: Any.Type, _ index: Int) -> Int
@_silgen_name("_swift_getSwiftClassInstanceExtents")
func extents(_ type: AnyClass) -> (negative: UInt, positive: UInt)

nonisolated(unsafe) var kept: [Any] = []

@inline(never) func keep(_ label: String, _ object: AnyObject) {
    let type: AnyClass = Swift.type(of: object)
    kept.append(object)
    watch(label, object)
    note(label, "metadata", pointer: unsafeBitCast(type, to: UnsafeRawPointer.self))
    note(label, "name", _typeName(type))
    note(label, "size", Int(extents(type).positive))
    let offsets = (0..<fieldCount(type)).map { String(fieldOffset(type, $0)) }
    note(label, "offsets", offsets.joined(separator: " "))
}

func noteWord<Value>(_ label: String, _ value: Value, _ index: Int) {
    kept.append(value)
    let word = withUnsafeBytes(of: value) { $0.load(fromByteOffset: 8 * index, as: UInt.self) }
    note(label, "address", pointer: UnsafeRawPointer(bitPattern: word))
}

@_silgen_name("swift_allocBox")
func allocateBox(_ type: Any.Type) -> (box: UnsafeRawPointer, value: UnsafeRawPointer)

@inline(never) func build() {
    let base = Base(), node = Node(base)
    keep("base", base)
    keep("node", node)
    keep("padded", Padded())
    keep("empty", Empty())
    keep("inner", Outer.Inner())
    keep("hidden", Hidden())
    keep("of_int", Observable(1))
    keep("of_point", Observable(Point()))
    keep("of_table", Observable(["one": node]))
    keep("counter", Counter(2))
    keep("single", Single<String, Base?>())
    keep("resilient", Resilient())
    keep("account", Account())

    let shared = Payload()
    keep("shared", shared)
    kept += [shared, shared, Watcher(shared), Watcher(shared)]

    let ghost = Ghost(), weakGhost = Ghost()
    watch("ghost", ghost)
    watch("weak_ghost", weakGhost)
    kept += [Haunted(ghost), Haunted(weakGhost), Watcher(weakGhost)]

    let step = Int(CommandLine.argc)
    node.action = { base.id += step }
    let action = withUnsafeBytes(of: &node.action) { $0.load(fromByteOffset: 8, as: UInt.self) }
    note("context", "address", pointer: UnsafeRawPointer(bitPattern: action))
    noteWord("error", Failure() as Error, 0)
    noteWord("task", Task.detached {}, 0)
    note("box", "address", pointer: allocateBox(Point.self).box)
}

build()
checkpoint("ready")
keep("of_string", Observable("later"))
keep("dormant", Dormant(true))
checkpoint("later")
print(kept.count, Unused.self)

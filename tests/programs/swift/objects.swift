// One of each kind of object that Swift puts on the heap. Each case makes a Holder that keeps some
// Items, and notes which of them it must be seen to hold, and how.
import Glibc

final class Item { var number = 0 }
protocol Source { associatedtype Product; func make() -> Product }
struct Factory: Source { var item: Item; func make() -> (Int8, Item) { (1, item) } }
struct Large { var a = 1, b = 2, c = 3; var item: Item }
struct Failure: Error { var code = 7; var item: Item }
indirect enum Tree<T> { case leaf(T), pair(Tree, Tree) }
indirect enum Chain { case end, link(Item, Chain) }
final class Buffer: ManagedBuffer<Int, Item> {}
final class Keyed: Hashable {
    static func == (a: Keyed, b: Keyed) -> Bool { a === b }
    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
struct Table { subscript(key: Keyed) -> Int { 0 } }
actor Worker {
    var item: Item
    init(_ item: Item) { self.item = item }
}

final class Holder {
    var value: Any?
    var action: (() -> Void)?
    var actions: [() -> Void] = []
    var later: (() async -> Void)?
    var runs = 0
    func run() { runs += 1 }
}

// Every Item stays alive here, so that a stale slot still points to one.
nonisolated(unsafe) var items: [AnyObject] = []
nonisolated(unsafe) var holders: [Holder] = []
let step = Int(CommandLine.argc)

@inline(never) func holder(_ label: String) -> Holder {
    let made = Holder()
    holders.append(made)
    note(label, made)
    return made
}

// `strength` is how the holder must be seen to reach it, or "none".
@inline(never) func keep<T: AnyObject>(_ made: T, _ label: String, _ strength: String) -> T {
    note("\(label) \(items.count)", made)
    note("\(label) \(items.count)", "strength", strength)
    items.append(made)
    return made
}

func item(_ label: String, _ strength: String = "strong") -> Item { keep(Item(), label, strength) }

@inline(never) func use<T>(_ value: T) { if step == 0 { print(value) } }

// Notes the line that it is called on, which is that of a closure.
func line(_ label: String, _ line: Int = #line) { note(label, "line", line) }

@inline(never) @_semantics("optimize.sil.specialize.generic.never")
func captureGeneric<S: Source, U>(_ source: S, _ small: UInt8, _ other: U, in holder: Holder) {
    let product = source.make()
    var variable = other
    holder.action = { use((small, product, source)); variable = other; use(variable) }
}

@inline(never) @_semantics("optimize.sil.specialize.generic.never")
func captureWeakly<T: AnyObject>(_ object: T, in holder: Holder) {
    holder.action = { [weak object] in use(object) }
}

@inline(never) @_semantics("optimize.sil.specialize.generic.never")
func makeTree<T>(_ a: T, _ b: T) -> Tree<T> { .pair(.leaf(a), .leaf(b)) }

@inline(never) @_semantics("optimize.sil.specialize.generic.never")
func erase<T>(_ value: T) -> Any { value }

@inline(never) func contexts() {
    let a = item("captures"), b = item("captures"), small = UInt8(step), text = "x\(step)"
    line("captures"); holder("captures").action = { use((small, a, text, b)) }

    let only = item("only")
    line("only"); holder("only").action = { only.number += 1 }

    let weakly = item("weak", "weak")
    line("weak"); holder("weak").action = { [weak weakly] in weakly?.number += 1 }

    let unownedly = item("unowned", "unowned")
    holder("unowned").action = { [unowned unownedly] in unownedly.number += step }

    // The compiler describes the second box as it did the first.
    var list = [item("variables")], single = item("variables"), count = step
    holder("variables").action = { list.append(single); single = list[0]; count += 1; use(count) }

    captureGeneric(Factory(item: item("generic")), 3, Large(item: item("generic")),
                   in: holder("generic"))

    captureWeakly(item("generic weak", "weak"), in: holder("generic weak"))

    let wrapped = item("wrapped"), amount = step
    line("wrapped"); holder("wrapped").actions.append { wrapped.number += amount }

    let awaited = item("async")
    line("async"); holder("async").later = { awaited.number += amount }

    let bound = holder("bound")
    bound.action = keep(Holder(), "bound", "strong").run
}

@inline(never) func boxes() {
    holder("existential").value = Large(item: item("existential"))
    holder("generic existential").value = erase(Large(item: item("generic existential")))
    holder("indirect").value = Chain.link(item("indirect"), .link(item("indirect"), .end))
    holder("generic indirect").value = makeTree(item("generic indirect"), item("generic indirect"))
    holder("error").value = [Failure(item: item("error")) as Error]
}

@inline(never) func collections() {
    var array = [item("array"), item("array"), item("array", "none")]
    array.removeLast()
    holder("array").value = array

    var records = [Large(item: item("records")), Large(item: item("records", "none"))]
    records.removeLast()
    holder("records").value = records

    // A slice keeps all of its array.
    holder("slice").value = [item("slice"), item("slice"), item("slice")][1..<2]

    var dictionary: [Int: Item] = [:]
    for i in 0..<100 { dictionary[i] = item("dictionary", i % 3 == 0 ? "strong" : "none") }
    for i in 0..<100 where i % 3 != 0 { dictionary[i] = nil }
    holder("dictionary").value = dictionary

    holder("named").value = ["avatar": item("named")]

    let gone = keep(Keyed(), "set", "none")
    var set: Set = [keep(Keyed(), "set", "strong"), gone]
    set.remove(gone)
    holder("set").value = set

    holder("empty").value = ([Item](), [Int: Item](), Set<Keyed>())
}

@inline(never) func tails() {
    let buffer = Buffer.create(minimumCapacity: 1) { _ in 1 }
    buffer.withUnsafeMutablePointerToElements { $0.initialize(to: item("buffer", "unknown")) }
    holder("buffer").value = buffer

    let key = keep(Keyed(), "key path", "unknown")
    holder("key path").value = \Table.[key]

    let long = String(repeating: "é", count: 500 * step)
    use(long.utf16.index(long.utf16.startIndex, offsetBy: 400))
    holder("breadcrumbs").value = long
}

nonisolated(unsafe) var continuation: UnsafeContinuation<Void, Never>?
nonisolated(unsafe) var finished = 0, abandoned = 0

@inline(never) func tasks() {
    holder("actor").value = Worker(item("actor"))

    nonisolated(unsafe) let waiting = item("waiting")
    holder("waiting").value = Task.detached {
        await withUnsafeContinuation { continuation = $0 }
        waiting.number += step
    }

    // Nothing holds this one: its continuation is dropped.
    nonisolated(unsafe) let orphan = Item()
    Task.detached {
        await withUnsafeContinuation { (_: UnsafeContinuation<Void, Never>) in abandoned = 1 }
        orphan.number += step
    }

    nonisolated(unsafe) let result = item("returned"), used = item("returned", "none")
    let returned = Task.detached { used.number += 1; return Large(item: result) }
    holder("returned").value = returned

    nonisolated(unsafe) let thrown = item("threw")
    let threw = Task.detached { () -> Int in throw Failure(item: thrown) }
    holder("threw").value = threw

    Task.detached { _ = await (returned.result, threw.result); finished = 1 }
    while continuation == nil || finished == 0 || abandoned == 0 { usleep(1000) }
}

final class Ghost { var item: Item? }
final class Haunted {
    unowned let ghost: Ghost
    weak var freed: Item?
    weak var live: Item?
    init(_ ghost: Ghost) { self.ghost = ghost }
}
nonisolated(unsafe) var haunted: Haunted?

func sideEntry(of object: AnyObject) -> UnsafeRawPointer? {
    let counts = Unmanaged.passUnretained(object).toOpaque().load(fromByteOffset: 8, as: UInt.self)
    return UnsafeRawPointer(bitPattern: counts << 3)
}

@inline(never) func lives() {
    let ghost = Ghost(), freed = Item(), live = item("live", "weak")
    ghost.item = item("ghost", "none")
    watch("ghost", ghost)
    haunted = Haunted(ghost)
    haunted!.freed = freed
    haunted!.live = live
    note("freed", "entry", pointer: sideEntry(of: freed))
    note("live", "entry", pointer: sideEntry(of: live))
    note("live", live)
    note("Item", "metadata", pointer: unsafeBitCast(Item.self, to: UnsafeRawPointer.self))
}

final class Dying {
    deinit {
        note("dying", self)
        let retained = Unmanaged.passRetained(self)
        checkpoint("ready")
        retained.release()
    }
}

contexts()
boxes()
collections()
tails()
tasks()
lives()
items.withUnsafeBufferPointer { note("items", "storage", pointer: UnsafeRawPointer($0.baseAddress! - 4)) }
use(Dying())
use((holders, items, haunted))

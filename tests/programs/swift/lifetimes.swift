// Memory that outlasts its object, storage, and what only flagged pointers hold.
final class Ring { var next: Ring? }
enum Slot { case first(Ring), second(Ring), third(Ring) }
final class Payload {}
final class Ghost { var payload: Payload? }
final class Gone {}
final class Watcher {
    unowned let ghost: Ghost
    weak var weakGhost: Ghost?
    weak var gone: Gone?
    weak var payload: Payload?
    var next: Watcher?
    init(_ ghost: Ghost) { self.ghost = ghost }
}
final class Photo {
    var pixels = [UInt8](repeating: 1, count: 100_000)
    var title = String(repeating: "t", count: 1000)
    var tags = [String(repeating: "a", count: 500), String(repeating: "b", count: 500)]
}
final class Part {}
final class Dying {
    var part: Part? = Part()
    deinit {
        note("part", part!)
        checkpoint("in deinit")
    }
}
// Only an integer leads to its buffer.
final class Handle { var bits: Int? = Int(bitPattern: UnsafeMutablePointer<Int>.allocate(capacity: 9)) }

nonisolated(unsafe) var slot: Slot?
nonisolated(unsafe) var payload = Payload()
nonisolated(unsafe) var watchers: [Watcher] = []
nonisolated(unsafe) let handle = Handle()
nonisolated(unsafe) var photos: [Photo] = []

@inline(never) @_optimize(none) func opaque<T>(_ value: T) -> T { value }

@inline(never) func makeRing() -> Ring {
    let ring = Ring()
    ring.next = Ring()
    ring.next!.next = ring
    return ring
}

// One ghost has its counts in a side entry, and the other inline.
@inline(never) func watchGhost(_ label: String, isWeakly: Bool) {
    let ghost = opaque(Ghost()), gone = opaque(Gone()), watcher = Watcher(ghost)
    ghost.payload = payload
    watcher.weakGhost = isWeakly ? ghost : nil
    watcher.gone = gone
    watcher.payload = payload
    watchers.append(watcher)
    note(label, ghost)
}

// Each cell starts as an object does, with a pointer and a number that could be counts.
struct Cell { var next: UnsafeMutablePointer<Cell>?; var number = 3 }
nonisolated(unsafe) let list = UnsafeMutablePointer<Cell>.allocate(capacity: 1)

@inline(never) func makeList() {
    var last = list
    for _ in 0..<10_000 {
        last.initialize(to: Cell(next: .allocate(capacity: 1)))
        last = last.pointee.next!
    }
    last.initialize(to: Cell())
}

// Nothing else has a block of this size, so none takes its place.
final class Freed { var filler = (SIMD16<Int>(), SIMD4<Int>()) }
final class Dangling { unowned(unsafe) var target: Freed?; var items: [Freed] = [] }
nonisolated(unsafe) let dangling = Dangling()

@inline(never) func dangle() {
    let freed = opaque(Freed())
    note("freed", freed)
    dangling.target = freed
    dangling.items.append(freed)
    dangling.items.removeLast()
}

@inline(never) func build() {
    makeList()
    slot = .second(makeRing())
    watchGhost("ghost", isWeakly: true)
    watchGhost("plain ghost", isWeakly: false)
    for _ in 0..<50 { photos.append(Photo()) }
    note("payload", payload)
}

@inline(never) func die() { _ = opaque(Dying()) }

@inline(never) func leak() {
    watchers[0].next = watchers[1]
    watchers[1].next = watchers[0]
    watchers = []
}

@inline(never) func run() {
    let local = opaque(Slot.third(makeRing()))
    build()
    dangle()
    checkpoint("built")
    die()
    leak()
    checkpoint("leaked")
    _ = opaque(local)
}

run()
print(opaque(slot) == nil, opaque(photos).count, opaque(payload), opaque(handle), opaque(list))
print(opaque(dangling))

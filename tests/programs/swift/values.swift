// A value of every kind that `isa dump` shows. The test appends mirror.swift.

final class Leaf {
    var number: Int
    init(_ number: Int) { self.number = number }
}

struct Point { var x, y: Double }
struct Person { var name: String, age: UInt8, home: Point?, tags: [String] }
struct Empty {}
struct Memo { lazy var total = 4 }
enum Color { case red, green, blue }
enum Load { case idle, failed(code: Int32, reason: String), loaded([Int]), owned(Leaf) }
indirect enum Tree { case leaf(Int), pair(Tree, Tree), empty }
enum Either<A, B> { case left(A), right(B) }
protocol Shape {}
extension Point: Shape {}
extension Person: Shape {}
protocol Watcher: AnyObject {}
extension Leaf: Watcher {}
enum Failure: Error { case timeout(seconds: Int), offline }

@propertyWrapper struct Clamped {
    var wrappedValue: Int
    let limit = 10
}

final class Numbers {
    var int = Int.min, int8 = Int8.min, int16 = Int16(-300), int32 = Int32.max, int64 = Int64(-5)
    var uint = UInt.max, uint8 = UInt8.max, uint16 = UInt16(515), uint32 = UInt32.max
    var yes = true, no = false
    var float = Float(0.1), double = 12.0, huge = -1e300, infinite = Double.infinity
    var small: Int8? = -3, absent: Double? = nil, maybe: Bool? = false
}

final class Strings {
    var empty = "", small = "Lee", fifteen = "123456789012345"
    var literal = "a literal that is too long to be small"
    var built = String(repeating: "ab", count: 20)
    var unicode = "Zoë says 你好 👨‍👩‍👧"
    var hostile = "\u{1b}[2J\n\"quoted\" \\ \u{0} \u{202e} %s `end`"
    var character: Character = "é", family: Character = "👨‍👩‍👧"
    var slice = String(repeating: "0123456789", count: 3).dropFirst(4).prefix(9)
    var some: String? = "here", none: String? = nil
}

final class Shapes {
    var point = Point(x: 1, y: -2.5), nothing = (Empty(), 1)
    var person = Person(name: "Augusta Ada King, Countess of Lovelace", age: 36, home: Point(x: 0, y: 51.5), tags: ["maths"])
    var pair = (1, "one"), labelled = (width: 3.0, isOpen: true)
    var color = Color.green, unknown: Color? = nil
    var idle = Load.idle, failed = Load.failed(code: 404, reason: "not found")
    var loaded = Load.loaded([1, 2]), owned = Load.owned(Leaf(1))
    var tree = Tree.pair(.leaf(1), .pair(.empty, .leaf(2)))
    var either = Either<Int, String>.right("r")
    var twice: Int?? = .some(nil)
    var any: Any = Int16(7), inline: Shape = Point(x: 3, y: 4)
    var boxed: Shape = Person(name: "Bo", age: 3, home: nil, tags: [])
    var object: Any = Leaf(2), watcher: Watcher = Leaf(3)
    var error: Error? = Failure.timeout(seconds: 30)
    var type: Any.Type = Point.self, classType = Leaf.self
    var pointer = UnsafeMutablePointer<Int>.allocate(capacity: 1)
    @Clamped var volume = 7
    lazy var unused = 5
    lazy var used = "now"
    var memo = Memo()
}

final class Collections {
    var none: [Int] = [], few = [1, 2, 3], hundred = Array(0..<100)
    var names = ["Lee", String(repeating: "long ", count: 6)]
    var leaves = [Leaf(10), Leaf(11)], nested = [[1], [], [2, 3]], holes = [1, nil]
    var slice = Array(0..<10)[3..<6], contiguous = ContiguousArray<UInt8>([1, 2])
    var points = (0..<40).map { Point(x: Double($0), y: 0.5) }
    var ages = ["Lee": 18], noPairs: [Int: Int] = [:], byName = ["first": Leaf(12)]
    var squares = Dictionary(uniqueKeysWithValues: (0..<50).map { ($0, $0 * $0) })
    var loose: [String: Any] = ["count": 3, "sizes": [Float(1.5)], "color": Color.red]
    var set: Set = [5], colors: Set<Color> = [.red, .blue]
}

final class Links {
    var strong: Leaf? = Leaf(20), empty: Leaf? = nil
    weak var weakLive: Leaf?
    weak var weakNil: Leaf?
    weak var weakDead: Leaf?
    weak var delegate: Watcher?
    unowned var unownedLive: Leaf
    unowned var unownedDead: Shapes
    unowned(unsafe) var unsafe: Leaf
    var unmanaged: Unmanaged<Leaf>
    var thin = (Color.self, 1)  // Mirror reads the 1 as the type

    init(_ doomed: Shapes) {
        unownedLive = strong!
        unsafe = strong!
        unmanaged = .passUnretained(strong!)
        unownedDead = doomed
        weakLive = strong
        delegate = strong
    }
}

var sink = 0

final class Closures {
    var plain: () -> Void = {}, absent: (() -> Void)? = nil
    var values: (() -> Void)?, weakSelf: (() -> Void)?, counter: (() -> Void)?
    var recursive: (() -> Void)?, shared: (() -> Void)?
    var onlyArray: (() -> Void)?, onlyError: (() -> Void)?
    var handlers: [() -> Void] = []

    @inline(never) func setUp(number: Int, text: String, leaf: Leaf) {
        values = { sink += number + text.count + leaf.number }; note("values", "line", #line)
        weakSelf = { [weak self] in self?.plain() }
        var count = number
        counter = { count += 1; sink += count }
        handlers = [{ sink += leaf.number }]; note("handlers", "line", #line)
        var total = number
        shared = { total += 1; sink += total + leaf.number }
        let numbers = [number, 1], error: Error = Failure.timeout(seconds: number)
        keep(numbers, error)
        var again: (() -> Void)?
        again = { sink += 1; again?() }
        recursive = again
    }

    // The context of each of these is the one reference that it captures.
    @inline(never) @_optimize(none) func keep(_ numbers: [Int], _ error: Error) {
        onlyArray = { sink += numbers.count }
        onlyError = { sink += "\(error)".count }
    }
}

final class Large {
    var text = String(repeating: "x", count: 5000)
    var chain = (0..<200).reduce(Tree.empty) { .pair(.leaf($1), $0) }
}

// Its tree has 2 to the 40 leaves, in 41 boxes.
final class Shared {
    var tree = (0..<40).reduce(Tree.leaf(1)) { tree, _ in .pair(tree, tree) }
}

final class Building<T> {
    var first: Int
    var second: String

    @inline(never) @_optimize(none) init(_ number: Int) {
        first = number
        checkpoint("in_init")
        second = "set"
    }

    @_optimize(none) deinit { checkpoint("in_deinit") }
}

var kept: [AnyObject] = []

@inline(never) func makeLinks() -> Links {
    let doomed = Shapes(), leaf = Leaf(21), links = Links(doomed)
    links.weakDead = leaf
    note("doomed", doomed)
    note("target", links.strong!)
    return links
}

@inline(never) func makeAll() {
    let shapes = Shapes(), closures = Closures(), captured = Leaf(30)
    sink += shapes.used.count
    closures.setUp(number: CommandLine.arguments.count + 41, text: String(repeating: "c", count: 3), leaf: captured)
    closures.counter!()
    note("captured", captured)
    let mirrored: [(String, AnyObject)] =
        [("numbers", Numbers()), ("strings", Strings()), ("shapes", shapes), ("collections", Collections())]
    let others: [(String, AnyObject)] =
        [("links", makeLinks()), ("closures", closures), ("large", Large()), ("shared", Shared())]
    mirrored.forEach { reflect($0.0, $0.1) }
    others.forEach { note($0.0, $0.1) }
    kept = (mirrored + others).map { $0.1 }
}

@inline(never) @_optimize(none) func build() {
    // Malloc gives the second object the block of the first.
    for _ in 0..<2 { note("building", Building<Bool>(7)) }
}

makeAll()
checkpoint("ready")
build()

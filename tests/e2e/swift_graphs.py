"""Writes a Swift program whose classes hold each other through values of random types.

Its arguments are a seed and a number of objects. At the checkpoint "rooted" it has noted, for each
class, how many instances are "alive", by their deinits, and how many of those are "leaked": out of
reach of its roots. At "dropped" it has no roots, so that all that are alive are leaked.
"""

import random
from dataclasses import dataclass

FIELDS = 3

SUPPORT = """
protocol Thing {}
struct Pair<A, B>: Thing { var first: A; var second: B }
enum Either<A, B> { case left(A), right(B), neither }
final class Cell<T> { var value: T; init(_ value: T) { self.value = value } }
struct Weak { weak var node: Node? }
struct Unowned { unowned let node: Node }
@inline(never) @_optimize(none) func opaque<T>(_ value: T) -> T { value }
@inline(never) @_optimize(none) func clear<T>(_ place: inout T?) { place = nil }
func capture<T>(_ value: T) -> () -> T { { value } }
func withoutLast<T>(_ items: [T]) -> [T] {
    var items = items.map { $0 }
    items.removeLast()
    return items
}
func withoutKey<T>(_ kept: T, _ removed: T) -> [Int: T] {
    var items = [1: kept, 2: removed]
    items[2] = nil
    return items
}

nonisolated(unsafe) var isAlive: [Bool] = []
class Node {
    let id = isAlive.count
    init() { isAlive.append(true) }
    deinit { isAlive[id] = false }
    // Returns whether the field now holds the node.
    func set(_ field: Int, _ node: Node?) -> Bool { false }
}
"""

MAIN = """
nonisolated(unsafe) var state = UInt64(CommandLine.arguments[1])!
nonisolated(unsafe) var roots: [Node] = []
nonisolated(unsafe) var kinds: [Int] = []
nonisolated(unsafe) var held: [[Int: Int]] = []

func below(_ limit: Int) -> Int {
    state = state &* 6364136223846793005 &+ 1442695040888963407
    return Int(state >> 33) %% limit
}

@inline(never) func build(_ count: Int) {
    kinds = (0..<count).map { _ in below(makers.count) }
    held = kinds.map { _ in [:] }
    let nodes = kinds.map { makers[$0]() }
    for _ in 0..<3 * count {
        // Near neighbours make many small tangles.
        let from = below(count), to = from / 6 * 6 + below(7), field = below(%(fields)d)
        let target = to < count && below(6) > 0 ? nodes[to] : nil
        held[from][field] = nodes[from].set(field, target) ? to : nil
    }
    roots = nodes.filter { _ in below(12) == 0 }
}

@inline(never) func report() {
    var reached = Set<Int>(), pending = roots.map { $0.id }
    while let id = pending.popLast() {
        if reached.insert(id).inserted { pending += held[id].values }
    }
    for kind in makers.indices {
        let alive = kinds.indices.filter { kinds[$0] == kind && isAlive[$0] }
        note("alive", "App.Node\\(kind)", alive.count)
        note("leaked", "App.Node\\(kind)", alive.filter { !reached.contains($0) }.count)
    }
}

build(Int(CommandLine.arguments[2])!)
report()
checkpoint("rooted")
roots = []
report()
checkpoint("dropped")
"""


@dataclass
class Holder:
    """A type, and an expression of it in which `@` stands for the node that it refers to."""

    type: str
    value: str
    is_strong: bool = True


LEAVES = [
    *[Holder("Node", "@")] * 4,
    Holder("Node?", "Optional(@)"),
    Holder("AnyObject", "(@ as AnyObject)"),
    Holder("() -> Int", "{ [node = @] in { node.id } }()"),
    Holder("Weak", "Weak(node: @)", False),
    Holder("Unowned", "Unowned(node: @)", False),
    Holder("() -> Int", "{ [node = @] in { [weak node] in node?.id ?? 0 } }()", False),
]

FILLERS = [
    ("Int8", "1"),
    ("Bool", "true"),
    ("Int", "7"),
    ("Double", "0.5"),
    ("String", '"short"'),
    ("String", 'String(repeating: "long", count: 9)'),
    ("[Int]", "opaque([1, 2] + [3])"),
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.declarations = []

    def declare(self, kind, body):
        name = f"Type{len(self.declarations)}"
        self.declarations.append(f"{kind} {name} {{ {body} }}")
        return name

    def function(self, result, value):
        """Each step has a function of its own, which keeps the type checker quick."""
        name = f"make{len(self.declarations)}"
        body = value.replace("@", "node")
        self.declarations.append(
            f"func {name}(_ node: Node, _ stale: Node) -> {result} {{ {body} }}"
        )
        return f"{name}(@, stale)"

    def wrap(self, inner):
        """Returns a type and a value that contain `inner`. Removed elements refer to `stale`."""
        held, value = f"({inner.type})", inner.value
        lost = value.replace("@", "stale")
        other, filler = self.random.choice(FILLERS)

        def struct():
            name = self.declare("struct", f"var a: {other}; var b: {held}; var c: Int8")
            return name, f"{name}(a: {filler}, b: {value}, c: 1)"

        def enum():
            kind = self.random.choice(["enum", "enum", "indirect enum"])
            rival = self.random.choice(["Node", other, held])
            name = self.declare(kind, f"case none, a({rival}), b({held}), c({rival})")
            return name, f"{name}.b({value})"

        plain = [
            (f"{held}?", f".some({value})"),
            (f"({other}, {held})", f"({filler}, {value})"),
            (f"Pair<{other}, {held}>", f"Pair(first: {filler}, second: {value})"),
            (f"Either<{other}, {held}>", f".right({value})"),
            (f"Cell<{held}>", f"Cell({value})"),
            (f"[{held}]", f"withoutLast([{value}, {value}, {lost}])"),
            (f"[Int: {held}]", f"withoutKey({value}, {lost})"),
            ("Any", f"{value} as Any"),
            ("Thing", f"Pair<{other}, {held}>(first: {filler}, second: {value})"),
            (f"() -> {held}", f"capture({value})"),
            (
                f"() -> {held}",
                f"var boxed = {value}; return {{ boxed = opaque(boxed); return boxed }}",
            ),
        ]
        choice = self.random.choice([*plain, struct, enum, enum])
        return choice() if callable(choice) else choice

    def holder(self):
        leaf = self.random.choice(LEAVES)
        holder = Holder(leaf.type, self.function(leaf.type, leaf.value), leaf.is_strong)
        for _ in range(self.random.randrange(4)):
            result, value = self.wrap(holder)
            holder = Holder(result, self.function(result, value), leaf.is_strong)
        return holder

    def add_class(self, number):
        lines = [f"final class Node{number}: Node {{"]
        cases = []
        for field in range(FIELDS):
            holder = self.holder()
            lines.append(f"    var field{field}: ({holder.type})?")
            value = holder.value.replace("@", "node").replace("stale", "self")
            cases.append(f"        case ({field}, let node?): field{field} = .some({value})")
            cases.append(f"            return {str(holder.is_strong).lower()}")
            cases.append(f"        case ({field}, nil): clear(&field{field})")
        lines += ["    override func set(_ field: Int, _ node: Node?) -> Bool {"]
        lines += ["        switch (field, node) {", *cases, "        default: break", "        }"]
        self.declarations.append("\n".join([*lines, "        return false", "    }", "}"]))


def write_program(seed, classes):
    writer = Writer(seed)
    for number in range(classes):
        writer.add_class(number)
    makers = ", ".join(f"Node{number}.init" for number in range(classes))
    table = f"nonisolated(unsafe) let makers: [() -> Node] = [{makers}]"
    return "\n".join([SUPPORT, *writer.declarations, table, MAIN % {"fields": FIELDS}])

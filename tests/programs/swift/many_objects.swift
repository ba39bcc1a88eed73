// Many objects, as in ../many_objects.m. Arguments: tree or pairs, which are the same as there, or
// closures or arrays, whose references depend on the value; and how many.
final class Link {
    var next: Link?, other: Link?
    var number = 0
    unowned(unsafe) var parent: Link?
}
final class Screen { var action: (() -> Int)?; var children: [Screen] = [] }

nonisolated(unsafe) var first: Link?

@_silgen_name("random") func random() -> Int

@inline(never) @_optimize(none) func opaque<T>(_ value: T) -> T { value }

// Each pair holds itself, and nothing holds a pair.
func makePairs(_ count: Int) {
    for _ in 0..<count / 2 {
        let link = opaque(Link())
        link.next = Link()
        link.next!.other = link
    }
}

// Each hangs from a random earlier one, so that references jump all over the heap.
func makeTree(_ count: Int) {
    first = Link()
    var open = [first!]
    open.reserveCapacity(count)
    for _ in 1..<count {
        let pick = random() % open.count, parent = open[pick], link = Link()
        link.parent = parent
        if parent.next != nil {
            parent.other = link
            open[pick] = link
        } else {
            parent.next = link
            open.append(link)
        }
    }
}

// Each screen is on a cycle with one other block.
func makeScreens(_ count: Int, hasClosures: Bool) {
    for number in 0..<count / 2 {
        let screen = opaque(Screen())
        if hasClosures {
            screen.action = { screen.children.count + number }
        } else {
            screen.children = [screen]
        }
    }
}

let shape = CommandLine.arguments[1], count = Int(CommandLine.arguments[2])!
switch shape {
case "pairs": makePairs(count)
case "tree": makeTree(count)
default: makeScreens(count, hasClosures: shape == "closures")
}
for _ in 0..<100 { checkpoint("built") }
print(opaque(first) == nil)

// A list as C or C++ code keeps one. Each node starts with an address and a small odd number, as a
// Swift object does with its metadata and its counts.
struct Node {
    var next: UnsafeMutablePointer<Node>?
    var number = 3
}

final class Box<Value> { var value: Value? }

let count = 40_000
nonisolated(unsafe) let nodes = (0..<count).map { _ in UnsafeMutablePointer<Node>.allocate(capacity: 1) }
for index in 0..<count { nodes[index].initialize(to: Node(next: nodes[(index + count / 2) % count])) }
nonisolated(unsafe) let box = Box<Int>()
checkpoint("ready")

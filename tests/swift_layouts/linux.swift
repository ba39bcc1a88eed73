// The start of a test program for Linux. It prints the runtime's own answers.
import Glibc
import _Concurrency

protocol Plain {}
protocol Other {}
protocol Bound: AnyObject {}
final class Object: Plain, Bound {}
struct Carrier<Load>: Plain, Other, Error, @unchecked Sendable { let load: Load }
@_alignment(16) struct Aligned { let x: Int8 }
typealias Action = () -> Void
struct Handler { let run: Action }
typealias CFunction = @convention(c) () -> Void

let objects = (0..<4).map { _ in Object() }
let strings = (0..<4).map { String(repeating: "\($0)", count: 40) }
let arrays = objects.map { [$0, $0] }
let dictionary = [1: objects[0]]
let cFunction: CFunction = {}
var total = 0

func yes() -> Bool { true }
func no() -> Bool { false }
func idle() {}
func object(_ i: Int) -> Object { objects[i] }
func raw(_ i: Int) -> UnsafeRawPointer { UnsafeRawPointer(Unmanaged.passUnretained(objects[i]).toOpaque()) }
func unmanaged(_ i: Int) -> Unmanaged<Object> { .passUnretained(objects[i]) }
func slice() -> ArraySlice<Object> { arrays[0][...] }
@inline(never) func action(_ i: Int) -> Action { { total += i } }

// The elements of a string or an array follow 32 bytes of its storage object.
for i in objects.indices {
    print("object", Int(bitPattern: raw(i)))
    strings[i].utf8.withContiguousStorageIfAvailable { print("string", Int(bitPattern: $0.baseAddress) - 32) }
    arrays[i].withUnsafeBufferPointer { print("array", Int(bitPattern: $0.baseAddress) - 32) }
}

func address(of type: Any.Type) -> Int { unsafeBitCast(type, to: Int.self) }

@_optimize(none) func carried<T>(_: T.Type) {
    let fits = MemoryLayout<T>.size <= 24 && MemoryLayout<T>.alignment <= 8 && _isBitwiseTakable(T.self)
    print("inline", fits ? 1 : 0)
}

// What the value does not set looks like a pointer.
@_optimize(none) func keep<T>(_ value: T) {
    let words = MemoryLayout<T>.stride / 8 + 1
    let room = UnsafeMutableRawPointer.allocate(byteCount: 8 * words, alignment: 16)
    room.initializeMemory(as: UnsafeRawPointer.self, repeating: raw(0), count: words)
    room.bindMemory(to: T.self, capacity: 1).initialize(to: value)
    print("value", Int(bitPattern: room), MemoryLayout<T>.size, MemoryLayout<T>.alignment,
          MemoryLayout<T>.stride, address(of: T.self))
}

// So that the concurrency library is loaded.
var task: Task<Int, Never>?

func finish(_ types: Any.Type) {
    print("types", address(of: types))
    fflush(nil)
    close(1)
    _ = readLine()
}

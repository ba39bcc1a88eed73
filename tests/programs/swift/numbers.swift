// Blocks whose only addresses are in numbers. Those of 1,000 bytes are leaked, and no others.

final class Owner {}
struct Handle { let name = "a name", owner = Owner(); let bits: Int }

struct AGenericTypeWithALongName<A, B> { let a: A, b: B }
typealias Long<T> = AGenericTypeWithALongName<T, T>
final class Box<T> {}

nonisolated(unsafe) var kept: [Any] = []

@inline(never) func block(_ size: Int = 100) -> Int {
    Int(bitPattern: UnsafeMutableRawPointer.allocate(byteCount: size, alignment: 8))
}

final class Fields {
    let handle = Handle(bits: block())
    let pair = (Owner(), UInt(block()))
}

enum Mixed { case bits(Int), owner(Owner), both(Owner, Int), none }

final class Wrapped {
    let any: Any = block(), hashable = AnyHashable(block())
    let inline: Any = (Owner(), block()), boxed: Any = Handle(bits: block())
    let bits = Mixed.bits(block()), both = Mixed.both(Owner(), block())
    let optional: (Owner, Int)? = (Owner(), block())
    let result = Result<Int, any Error>.success(block())
}

final class Nullable { let pair: (Owner, Int)? = (Owner(), block()) }

@inline(never) func capture<T>(_ value: T, _ owner: Owner) -> () -> Any { { (value, owner) } }

@inline(never) func build() {
    let bits = block(), owner = Owner()
    var variable = block()
    let closures: [() -> Any] = [{ (bits, owner) }, { variable += 1 }, capture(block(), owner)]
    var array = [block(), block(1000)]
    var table = [1: UInt64(block()), 2: UInt64(block(1000))]
    array.removeLast()
    table[2] = nil
    kept = [Fields(), Box<Long<Long<Int>>>(), Box<Long<Long<Owner>>>()]
    kept += [Wrapped(), Nullable(), block(), [Mixed.bits(block())], [1: Mixed.both(owner, block())]]
    kept += [closures, array, table, Set([block()]), [block(): owner], [Handle(bits: block())]]
}

build()
checkpoint("built")
print(kept.count)

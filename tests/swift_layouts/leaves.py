"""The types that random ones are made of. linux.swift and darwin.swift declare what they use."""

import struct

from random_types import Leaf, Reference, Value

POOL_SIZE = 4


def _integer(name, size):
    def value(rng):
        number = rng.choice([0, 1, 2 ** (8 * size - 1) - 1, rng.getrandbits(8 * size - 1)])
        number -= rng.choice([0, 2 ** (8 * size - 1)])
        return Value(f"({number} as {name})", number.to_bytes(size, "little", signed=True).hex())

    return Leaf(name, value)


def _one_of(name, *values, **options):
    return Leaf(name, lambda rng: rng.choice(values), **options)


def _pooled(source, pool="object", **reference):
    """A value for each member of a pool. `source` has {} for its number."""
    return [
        Value(source.replace("{}", str(i)), "*", [Reference(target=(pool, i), **reference)])
        for i in range(POOL_SIZE)
    ]


def _allocated(source, **reference):
    return Value(source, "*", [Reference(**reference)])


_FOUR_FLOATS = struct.pack("<4f", 1, 2, 3, 4).hex()
_NIL = Value("nil")
_WEAK = _pooled("object({})", strength="weak", kind="entry")
_UNOWNED = _pooled("object({})", strength="unowned")
_UNRETAINED = _pooled("object({})", strength="unretained")

STORED = [
    _one_of("Object?", _NIL, *_WEAK, storage="weak var"),
    _one_of("AnyObject?", _NIL, *_WEAK, storage="weak var"),
    _one_of("Bound?", _NIL, *_WEAK, storage="weak var"),
    _one_of("Object", *_UNOWNED, storage="unowned let"),
    _one_of("Object?", _NIL, *_UNOWNED, storage="unowned var"),
    _one_of("Bound", *_UNOWNED, storage="unowned let"),
    # Never nil: Swift 6.0's value witnesses take that for the nil of an optional around the struct.
    _one_of("Bound?", *_UNOWNED, storage="unowned var"),
    _one_of("Object", *_UNRETAINED, storage="unowned(unsafe) let"),
    _one_of("Bound?", _NIL, *_UNRETAINED, storage="unowned(unsafe) var"),
    _one_of("Any?", Value("nil", ".none")),
    _one_of("Error?", Value("nil", ".none")),
]

_COMMON = [
    _integer("Int8", 1),
    _integer("Int16", 2),
    _integer("Int32", 4),
    _integer("Int", 8),
    *[_one_of("Bool", Value("yes()", "01"), Value("no()", "00"))] * 2,
    *[_one_of("Object", *_pooled("object({})"))] * 3,
    _one_of("AnyObject", *_pooled("(object({}) as AnyObject)")),
    _one_of("Bound", *_pooled("(object({}) as Bound)")),
    _one_of("(Object & Plain)", *_pooled("(object({}) as Object & Plain)")),
    _one_of("Action", _allocated("action(1)", kind="context")),
    # Passed as a generic value, even a function without a context is given one.
    _one_of(
        "Handler",
        Value("Handler(run: idle)", "(run:*)"),
        Value("Handler(run: action(1))", "(run:*)", [Reference(kind="context", path=".run")]),
    ),
    _one_of("Object.Type", Value("Object.self")),
    _one_of("Int.Type", Value("Int.self"), fits_tuple=False),
    _one_of("Any.Type", Value("(Int.self as Any.Type)")),
    _one_of("Plain.Type", Value("(Object.self as Plain.Type)")),
    _one_of("CFunction", Value("cFunction")),
    _one_of("UnsafeRawPointer", *_pooled("raw({})", strength="unknown", kind="unknown")),
]

LINUX = [
    *_COMMON,
    _integer("Int128", 16),
    _one_of("Double", Value("Double(1.5)", struct.pack("<d", 1.5).hex())),
    _one_of("Float", Value("Float(-2)", struct.pack("<f", -2).hex())),
    _one_of("SIMD4<Float>", Value("SIMD4<Float>(1, 2, 3, 4)", _FOUR_FLOATS)),
    _one_of("SIMD8<Int>", Value("SIMD8<Int>(repeating: -1)", "ff" * 64)),
    _one_of("SIMD2<Int8>", Value("SIMD2<Int8>(1, 2)", "0102")),
    _one_of(
        "String",
        Value('String("")'),
        Value('String("fifteen bytes!!")'),
        Value('String("a literal too long to be small")'),
        *_pooled("strings[{}]", "string"),
    ),
    _one_of("Character", Value('Character("x")')),
    _one_of("Substring", *_pooled("strings[{}].dropFirst()", "string")),
    _one_of("Array<Object>", *_pooled("arrays[{}]", "array")),
    _one_of("ArraySlice<Object>", Value("slice()", "*", [
        Reference(target=("array", 0)),
        Reference("unknown", "unknown"),
    ])),
    _one_of("Dictionary<Int, Object>", _allocated("dictionary")),
    _one_of("Set<Int>", _allocated("Set<Int>([1, 2])")),
    _one_of("Range<Int16>", Value("Range<Int16>(1...2)", "01000300")),
    _one_of("Unmanaged<Object>", *_pooled("unmanaged({})", strength="unretained")),
    _one_of("ObjectIdentifier", *_pooled("ObjectIdentifier(object({}))", strength="unretained")),
    _one_of("Aligned", Value("Aligned(x: 7)", "(x:07)")),
    _one_of("Color", Value("Color.green", "05000000")),
]  # fmt: skip
FLOAT80 = _one_of("Float80", Value("Float80(1)", "0000000000000080ff3f"))
EXISTENTIALS = ["Any", "Plain", "(Plain & Other)", "Error"]

# The manglings of the types that the model knows without the standard library.
FROZEN = """
    Sb Si s4Int8V s5Int16V s5Int32V s5Int64V s6Int128V Su s5UInt8V s6UInt16V s6UInt32V s6UInt64V
    s7UInt128V s7Float16V Sf Sd s8DurationV SS SS5IndexV SJ Ss s12StaticStringV s7UnicodeO6ScalarV
    SaySiG s15ContiguousArrayVySiG s10ArraySliceVySiG SDyS2iG ShySiG SnySSG SNySiG s5NeverO
    s6ResultOySSs5Error_pG s13OpaquePointerV SPySiG SpySiG SV Sv SRySiG SrySiG SW Sw SO
    s9UnmanagedVyyXlG ScTySis5NeverOG ScP ScCySis5NeverOG
""".split()

# Nothing is behind the pointers of these.
DARWIN = [
    *_COMMON,
    _one_of("AnyObject", Value("taggedObject()")),
    _one_of("Bridge", Value("smallBridge()"), *_pooled("bridge({})")),
    _one_of("Bridge", *_pooled("foreignBridge({})")),
    _one_of("Block", *_pooled("block({})")),
    _one_of("Imported", Value("taggedImported()"), *_pooled("imported({})")),
    _one_of("Derived", *_pooled("derived({})")),
    _one_of("(Derived & Plain)", *_pooled("(derived({}) as Derived & Plain)")),
    _one_of("Inherited", *_pooled("(object({}) as Inherited)")),
    _one_of("Exposed", *_pooled("(object({}) as Exposed)")),
]  # fmt: skip

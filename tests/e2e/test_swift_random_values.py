"""`isa dump` agrees with Swift's Mirror on seeded random values of random types."""

import random
import struct

from harness.case import ProgramTest
from swift_values import assert_mirrors, with_mirror

ENVIRONMENTS = ["live"]

SEED, CLASSES, FIELDS = 12, 4, 25
LETTERS = ["a", "Z", " ", "7", "é", "好", "😀", "\\n", '\\"', "\\\\", "\\u{1b}", "\\u{0}"]


class Generator:
    """A type is its name, and a function that writes a random value of it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.declarations = [
            "final class Leaf {}",
            "struct Pair<A, B> { var first: A, second: B }",
            "enum Choice<A, B> { case first(A), second(B), neither }",
        ]

    def integer(self):
        bits, is_signed = self.random.choice([8, 16, 32, 64]), self.random.random() < 0.5
        least = -(2 ** (bits - 1)) if is_signed else 0
        most = least + 2**bits - 1

        def value():
            return str(self.random.choice([least, most, 0, 1, self.random.randint(least, most)]))

        return f"{'' if is_signed else 'U'}Int{bits}", value

    def string(self):
        def value():
            length = self.random.choice([0, 1, 5, 14, 15, 16, 40])
            literal = '"' + "".join(self.random.choices(LETTERS, k=length)) + '"'
            return self.random.choice([literal, f"String(repeating: {literal}, count: 2)"])

        return "String", value

    def double(self):
        def value():
            bits = self.random.getrandbits(63) % (0x7FF << 52)
            return repr(self.random.choice([-1, 1]) * struct.unpack("d", struct.pack("Q", bits))[0])

        return "Double", value

    def boolean(self):
        return "Bool", lambda: self.random.choice(["true", "false"])

    def key(self):
        return self.random.choice([self.integer, self.string, self.boolean])()

    def leaf(self):
        reference = lambda: ("Leaf", lambda: "Leaf()")  # noqa: E731
        return self.random.choice([self.key, self.key, self.double, reference])()

    def several(self, value):
        return ", ".join(value() for _ in range(self.random.choice([0, 1, 3])))

    def optional(self, depth):
        name, value = self.type(depth)
        return f"Optional<{name}>", lambda: self.random.choice([".none", f".some({value()})"])

    def array(self, depth):
        name, value = self.type(depth)
        return f"[{name}]", lambda: f"[{self.several(value)}]"

    def set(self, _):
        name, value = self.key()
        return f"Set<{name}>", lambda: f"[{self.several(value)}]"

    def dictionary(self, depth):
        (key_name, key), (name, value) = self.key(), self.type(depth)

        def pairs():
            listed = self.several(lambda: f"({key()}, {value()})")
            return f".init([{listed}] as [({key_name}, {name})], uniquingKeysWith: {{ $1 }})"

        return f"[{key_name}: {name}]", pairs

    def tuple(self, depth):
        (first_name, first), (second_name, second) = self.type(depth), self.type(depth)
        return f"({first_name}, {second_name})", lambda: f"({first()}, {second()})"

    def generic(self, depth):
        (first_name, first), (second_name, second) = self.type(depth), self.type(depth)
        arguments = f"<{first_name}, {second_name}>"
        if self.random.random() < 0.5:
            return f"Pair{arguments}", lambda: f".init(first: {first()}, second: {second()})"
        return f"Choice{arguments}", lambda: self.random.choice(
            [f".first({first()})", f".second({second()})", ".neither"]
        )

    def existential(self, depth):
        name, value = self.type(depth)
        return "Any", lambda: f"(({value()}) as {name}) as Any"

    def declare(self, keyword, lines):
        name = f"T{len(self.declarations)}"
        self.declarations.append(f"{keyword} {name} {{ {'; '.join(lines)} }}")
        return name

    def structure(self, depth):
        fields = list(enumerate(self.type(depth) for _ in range(self.random.randint(1, 4))))
        name = self.declare("struct", [f"var f{i}: {name}" for i, (name, _) in fields])
        return name, lambda: f"{name}({', '.join(f'f{i}: {value()}' for i, (_, value) in fields)})"

    def enumeration(self, depth):
        payloads = list(enumerate(self.type(depth) for _ in range(self.random.randint(0, 3))))
        empty = [f"e{i}" for i in range(self.random.randint(0 if payloads else 2, 4))]
        lines = [f"case {name}" for name in empty]
        for i, (name, _) in payloads:
            lines.append(f"{self.random.choice(['', '', 'indirect '])}case p{i}({name})")

        def value():
            cases = [f"p{i}({payload()})" for i, (_, payload) in payloads]
            return "." + self.random.choice(cases * 2 + empty)

        return self.declare("enum", lines), value

    def type(self, depth):
        if depth == 0 or self.random.random() < 0.2:
            return self.leaf()
        kinds = [self.optional, self.enumeration, self.structure] * 2
        kinds += [self.array, self.set, self.dictionary, self.tuple, self.generic, self.existential]
        return self.random.choice(kinds)(depth - 1)

    def program(self):
        lines = []
        for number in range(CLASSES):
            fields = enumerate(self.type(3) for _ in range(FIELDS))
            body = "\n".join(f"    var f{i}: {name} = {value()}" for i, (name, value) in fields)
            lines.append(f"final class C{number} {{\n{body}\n}}")
            lines.append(f'let c{number} = C{number}()\nreflect("c{number}", c{number})')
        return "\n".join([*self.declarations, *lines, 'checkpoint("ready")\n'])


class RandomValues(ProgramTest):
    program = with_mirror("random_values", Generator(SEED).program(), is_stripped=True)

    def test_every_field_agrees_with_mirror(self):
        for number in range(CLASSES):
            assert_mirrors(self, f"c{number}")

"""Random Swift types, and values of them with what the model should say of each."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Reference:
    strength: str = "strong"
    kind: str = "object"
    target: tuple = None  # (pool, index); None for an allocation that the program does not name
    path: str = ""
    conditions: tuple = ()  # of (number of a carried type, whether it is inline)


@dataclass
class Value:
    source: str
    shown: str = "*"  # as describe.c prints it
    references: list = field(default_factory=list)

    def under(self, step):
        return [replace(reference, path=step + reference.path) for reference in self.references]


@dataclass
class Leaf:
    name: str
    value: object  # a function of the random generator
    storage: str = "let"  # anything else makes it fit only for a stored property
    fits_tuple: bool = True

    def bind(self, _):
        return self


@dataclass
class Parameter:
    index: int

    @property
    def name(self):
        return f"T{self.index}"

    def bind(self, arguments):
        return arguments[self.index]


@dataclass
class Optional:
    wrapped: object

    @property
    def name(self):
        return f"Optional<{self.wrapped.name}>"

    def bind(self, arguments):
        return Optional(self.wrapped.bind(arguments))

    def value(self, rng):
        if rng.random() < 0.35:
            return Value(f"{self.name}.none", ".none")
        inner = self.wrapped.value(rng)
        return Value(f"{self.name}.some({inner.source})", f".some[{inner.shown}]", inner.references)


def _record(prefix, labels, types, rng):
    values = [type_.value(rng) for type_ in types]
    pairs = [(f"{label}:" if label else "", value) for label, value in zip(labels, values)]
    return Value(
        f"{prefix}({', '.join(f'{label} {value.source}' for label, value in pairs)})",
        f"({' '.join(label + value.shown for label, value in pairs)})",
        [r for i, value in enumerate(values) for r in value.under(f".{labels[i] or i}")],
    )


@dataclass
class Tuple:
    labels: list
    elements: list

    @property
    def name(self):
        pairs = zip(self.labels, self.elements)
        return f"({', '.join((f'{label}: ' if label else '') + e.name for label, e in pairs)})"

    def bind(self, arguments):
        return Tuple(self.labels, [element.bind(arguments) for element in self.elements])

    def value(self, rng):
        return _record("", self.labels, self.elements, rng)


@dataclass
class Declaration:
    keyword: str
    name: str
    parameters: int
    members: list  # a case without a payload is None
    indirect: set = frozenset()

    def source(self):
        parameters = ", ".join(Parameter(i).name for i in range(self.parameters))
        lines = [f"{self.keyword} {self.name}{f'<{parameters}>' if parameters else ''} {{"]
        for i, member in enumerate(self.members):
            if self.keyword == "struct":
                lines.append(f"  {getattr(member, 'storage', 'let')} m{i}: {member.name}")
            else:
                payload = f"({member.name})" if member else ""
                lines.append(f"  {'indirect ' * (i in self.indirect)}case m{i}{payload}")
        return "\n".join([*lines, "}"])


@dataclass
class Nominal:
    declaration: Declaration
    arguments: list

    @property
    def name(self):
        arguments = ", ".join(argument.name for argument in self.arguments)
        return self.declaration.name + (f"<{arguments}>" if arguments else "")

    def bind(self, arguments):
        return Nominal(self.declaration, [argument.bind(arguments) for argument in self.arguments])

    def value(self, rng):
        members = [member and member.bind(self.arguments) for member in self.declaration.members]
        if self.declaration.keyword == "struct":
            return _record(self.name, [f"m{i}" for i in range(len(members))], members, rng)
        with_payload = [i for i, member in enumerate(members) if member]
        i = rng.choice(with_payload if with_payload and rng.random() < 0.5 else range(len(members)))
        if not members[i]:
            return Value(f"{self.name}.m{i}", f".m{i}")
        inner = members[i].value(rng)
        is_boxed = i in self.declaration.indirect
        references = [Reference(path=f".m{i}")] if is_boxed else inner.under(f".m{i}")
        return Value(f"{self.name}.m{i}({inner.source})", f".m{i}[{inner.shown}]", references)


@dataclass
class Existential:
    """Holds a Carrier of one of `generator.carried`."""

    name: str
    generator: object

    def bind(self, _):
        return self

    def value(self, rng):
        number = rng.randrange(len(self.generator.carried))
        inner = _record("Carrier", ["load"], [self.generator.carried[number]], rng)
        references = [Reference()]
        if "Error" not in self.name:
            references = [Reference(conditions=((number, False),))]
            references += [replace(r, conditions=((number, True),)) for r in inner.references]
        carrier = f"Carrier<{self.generator.carried[number].name}>"
        source = inner.source.replace("Carrier", carrier, 1)
        return Value(f"({source} as {self.name})", f".any[{inner.shown}]", references)


class Generator:
    """Declares types, each of which may contain those before it."""

    def __init__(self, rng, leaves, stored_leaves, existentials):
        self.rng = rng
        self.leaves = list(leaves)
        self.stored_leaves = stored_leaves
        self.declarations = []
        self.small = []  # those of the declarations that others may contain
        self.declare(12)
        self.carried = [self.any_type(2) for _ in range(16 if existentials else 0)]
        self.leaves += [Existential(name, self) for name in existentials]

    def any_type(self, depth, parameters=0):
        rng = self.rng
        choice = rng.random()
        if parameters and choice < 0.35:
            return Parameter(rng.randrange(parameters))
        choice = rng.random() if depth else 0
        if choice < 0.45 or not self.small:
            return rng.choice(self.leaves)
        if choice < 0.62:
            return Optional(self.any_type(depth - 1, parameters))
        if choice < 0.75:
            elements = [
                self.any_type(depth - 1, parameters) for _ in range(rng.choice([0, 2, 2, 3]))
            ]
            elements = [e if getattr(e, "fits_tuple", True) else self.leaves[0] for e in elements]
            return Tuple([rng.choice([None, f"e{i}"]) for i in range(len(elements))], elements)
        return self.instance(rng.choice(self.small), depth - 1, parameters)

    def instance(self, declaration, depth=1, parameters=0):
        arguments = [self.any_type(depth, parameters) for _ in range(declaration.parameters)]
        return Nominal(declaration, arguments)

    def declare(self, count):
        for _ in range(count):
            name = f"D{len(self.declarations)}"
            make = self._struct if self.rng.random() < 0.35 else self._enum
            declaration = make(name, self.rng.choice([0, 0, 0, 1, 2]))
            self.declarations.append(declaration)
            if _weight(Nominal(declaration, [])) <= 8:
                self.small.append(declaration)

    def wrap(self, leaf):
        """A struct of that one property, and enums that store their cases in it in each way."""

        def add(keyword, *members):
            name = f"D{len(self.declarations)}"
            self.declarations.append(Declaration(keyword, name, 0, list(members)))
            return Nominal(self.declarations[-1], [])

        holder = add("struct", leaf)
        return [
            holder,
            add("enum", holder, None),
            add("enum", holder, None, None, None),
            add("enum", holder, holder, None),
        ]

    def _struct(self, name, parameters):
        rng = self.rng
        share = 0.2 if self.stored_leaves else 0
        members = [
            rng.choice(self.stored_leaves) if rng.random() < share else self.any_type(2, parameters)
            for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 4]))
        ]
        return Declaration("struct", name, parameters, members)

    def _enum(self, name, parameters):
        rng = self.rng
        members = [self.any_type(2, parameters) for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 5]))]
        # Payloads of one type leave the most bits spare.
        if rng.random() < 0.3:
            members = members[:1] * len(members)
        members += [None] * (300 if rng.random() < 0.03 else rng.choice([0, 0, 1, 2, 3, 9]))
        rng.shuffle(members)
        indirect = {i for i, member in enumerate(members) if member and rng.random() < 0.12}
        return Declaration("enum", name, parameters, members or [None], indirect)


def _weight(type_):
    """Roughly how many leaves a type has, which is what its compilation costs."""
    if isinstance(type_, Optional):
        return _weight(type_.wrapped)
    if isinstance(type_, Tuple):
        return sum(map(_weight, type_.elements))
    if isinstance(type_, Nominal):
        return sum(map(_weight, [*filter(None, type_.declaration.members), *type_.arguments]))
    return 1

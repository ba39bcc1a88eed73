"""Swift's reflection data (Metadata.h and Records.h in its source)."""

import struct

from .memory import words

KINDS = {"module": 0, "protocol": 3, "class": 16, "struct": 17, "enum": 18}
_IS_GENERIC = 0x80
_CLASS_DESCRIPTOR, _CLASS_MEMBERS = 64, 80
_OBJC_CLASS_WRAPPER = 0x305
_NATIVE_CLASS_WORDS, _USES_SWIFT_COUNTS = 7, 2


def _add_relative(image, *fields):
    """Adds 32-bit fields. One that is given as a tuple (address,) is stored as an offset."""
    section = image.section("__TEXT", "__const")
    start = section.add(0, 4)
    for field in fields:
        value = field[0] and field[0] - section.end if isinstance(field, tuple) else field
        section.add(struct.pack("<i", value), 4)
    return start


def descriptor(image, kind, name, fields=0, field_count=0, is_generic=False, offsets_at=0):
    """The context descriptor of "Module.Name", as long as a class's."""
    module, _, name = name.rpartition(".")
    parent = descriptor(image, "module", module) if module else 0
    flags = KINDS[kind] | (_IS_GENERIC if is_generic else 0)
    start = (flags, (parent,), (image.string(name),), 0, (fields,))
    # No superclass; the metadata's words before and after its address, and how many are its own.
    bounds = (0, 2, 10 + is_generic, int(is_generic))
    # No cache or pattern; one parameter, which has an argument in the metadata.
    generics = (0, 0, 1, 1, 0x80) if is_generic else ()
    return _add_relative(image, *start, *bounds, field_count, offsets_at, *generics)


def mangling(image, *parts):
    """A mangled type. A part is text, or the address of a descriptor, which becomes a reference."""
    section = image.section("__TEXT", "__swift5_typeref")
    start = section.end
    for part in (*parts, "\0"):
        is_text = isinstance(part, str)
        section.add(part.encode() if is_text else struct.pack("<bi", 1, part - section.end - 1), 1)
    return start


def _field_table(image, fields):
    records = []
    for name, parts in fields.items():
        records += [2, (mangling(image, *parts),), (image.string(name),)]
    return _add_relative(image, 0, 0, 12 << 16 | 1, len(fields), *records)


def describe_fields(cls, fields):
    """Gives a class made with swift=True its descriptor. `fields` is {name: parts of a type}."""
    image = cls.image
    own = descriptor(image, "class", "App.Described", _field_table(image, fields), len(fields))
    image.memory.write(cls.address + _CLASS_DESCRIPTOR, words(own))


def native_class(image, name, superclass, size, fields):
    """A class as Linux has it, with no objc_class at its start. Returns its address and size.

    size: that of the superclass. fields: {name: (mangled type, size)}.
    """
    offsets = []
    for _, length in fields.values():
        offsets.append(size)
        size += length
    table = _field_table(image, {field: (kind,) for field, (kind, _) in fields.items()})
    own = descriptor(image, "class", name, table, len(fields), offsets_at=_NATIVE_CLASS_WORDS)
    records = image.section("__TEXT", "swift5_type_metadata")
    records.add(struct.pack("<i", own - records.end), 4)
    prefix = words(image.function(f"{name}.deinit"), 0)
    own_size = len(prefix) + 8 * (_NATIVE_CLASS_WORDS + len(fields))
    sizes = words(size | 7 << 32, own_size | len(prefix) << 32)
    metadata = words(0, superclass, _USES_SWIFT_COUNTS) + sizes + words(own, 0, *offsets)
    return image.section("__DATA", "__data").add(prefix + metadata) + len(prefix), size


def instantiate(core, cls, name, argument):
    """Makes a class, which has room for 88 bytes, that of `name` for an Objective-C class."""
    core.write(
        cls.address + _CLASS_DESCRIPTOR,
        words(descriptor(cls.image, "class", name, is_generic=True)),
    )
    wrapper = core.heap.add(words(_OBJC_CLASS_WRAPPER, argument.address))
    core.write(cls.address + _CLASS_MEMBERS, words(wrapper))

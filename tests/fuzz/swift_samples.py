"""The first inputs of fuzz_swift_types.c: small images with Swift's records in them."""

import struct

from samples import SWIFT_TYPES

_START, _SECTIONS, _PLACES = 0x1000, 6, 8
_MODULE, _EXTENSION, _ANONYMOUS, _PROTOCOL, _OPAQUE = range(5)
_CLASS, _STRUCT, _ENUM = 16, 17, 18
_UNIQUE, _GENERIC = 0x40, 0x80

MANGLINGS = [
    *SWIFT_TYPES,
    *"SbSiz_SSdtYaYbScMYcc 3App5OuterV5InnerCySi_SSG Sa3AppSiRszlE3BagVySi_G xxQp_t".split(),
    *"3App0012vergenza_JFaV 8BigStore0B4ItemC So8NSCodingP_So8NSObjectCXc Bf32_Bv4_".split(),
    *"xq_r0_lySiSSIsegnr_ xs5Error_pIegHrzo_ Sayqd__Gz_Si_SSr__lXX $sSSSiXSaXSDXSqD".split(),
    *"8IteratorST_7ElementStQZ Sl_pSi7ElementSlRts_XP ShySiSiSH3AppyHCg_G $3_SiBV".split(),
]


class _Image:
    """Everything is added at the end, and known by its offset."""

    def __init__(self):
        self.data = bytearray(4 * _SECTIONS + 2 * _PLACES)

    def _align(self, unit):
        self.data += bytes(-len(self.data) % unit)
        return len(self.data)

    def text(self, *parts):
        """A part that is a number becomes a reference to that descriptor."""
        start = len(self.data)
        for part in (*parts, "\0"):
            is_text = isinstance(part, str)
            self.data += (
                part.encode() if is_text else struct.pack("<bi", 1, part - len(self.data) - 1)
            )
        return start

    def record(self, *fields):
        """32-bit fields. One that is given as a tuple (offset,) becomes a relative pointer."""
        start = self._align(4)
        for field in fields:
            value = field[0] - len(self.data) if isinstance(field, tuple) else field
            self.data += struct.pack("<I", value % 2**32)
        return start

    def words(self, *fields):
        """64-bit fields. One that is given as a tuple becomes a pointer."""
        start = self._align(8)
        for field in fields:
            self.data += struct.pack("<Q", _START + field[0] if isinstance(field, tuple) else field)
        return start

    def section(self, index, *fields):
        start = self.record(*fields)
        struct.pack_into("<HH", self.data, 4 * index, start, len(self.data) - start)

    def fields(self, *manglings):
        records = [(2, (self.text(*parts),), (self.text("field"),)) for parts in manglings]
        return self.record(0, 0, 12 << 16, len(records), *(x for each in records for x in each))

    def context(self, kind, parent, name, *rest):
        return self.record(kind | _UNIQUE, (parent,) if parent else 0, (self.text(name),), *rest)

    def metadata(self, size, *fields):
        witnesses = self.words(*[0] * 8, size, size, 7)
        return self.words((witnesses,), *fields) + 8

    def with_places(self, *places):
        data = bytearray(self.data)
        struct.pack_into(f"<{len(places)}H", data, 4 * _SECTIONS, *places)
        return bytes(data)


def _images_of_types():
    image = _Image()
    one_parameter = (0, 0, 1, 1, 0x80)
    app = image.context(_MODULE, 0, "App")
    source = image.context(_PROTOCOL | 1 << 16, app, "Source")
    point = image.context(_STRUCT, app, "Point", 0, (image.fields(["Bw"], ["Bw"]),), 2, 2)
    hidden = image.record(_ANONYMOUS, (app,))
    cases = image.fields(["Bo"], [point])
    choice = image.context(_ENUM, hidden, "Choice", 0, (cases,), 2, 0)
    fields = image.fields(["xSg"], ["4Item", source, "Qz"])
    reader = image.context(_STRUCT | _GENERIC, app, "Reader", 0, (fields,), 2, 3, *one_parameter)
    extension = image.record(_EXTENSION, (app,), (image.text(reader, "yxG"),))
    fields = image.fields([reader, "y", point, "G"], ["3App6ChoiceO"], [source, "_pSgXw"])
    bounds = (0, 2, 11, 4, 3, 8)
    node = image.context(
        _CLASS | _GENERIC, extension, "Node", 0, (fields,), *bounds, *one_parameter
    )
    opaque = image.record(_OPAQUE | 1 << 16, (app,), (image.text("Say", choice, "G"),))
    with_pack = (0, 0, 1, 2 | 1 << 16, 0x81, 1 | 1 << 16, 1 << 16, 0)
    fields = image.fields(["xSgxQp_t"])
    many = image.context(_STRUCT | _GENERIC, app, "Many", 0, (fields,), 1, 4, *with_pack)

    image.section(0, (point,), (choice,), (reader,), (node,))
    image.section(1, (source,))
    image.section(2, (image.text("$s3App8DelegateP"),), 0, 12 << 16 | 6, 0)
    image.section(3, (image.text(choice),), 17, 8, 24, 254)
    image.section(4, (image.text(choice),), 3 << 16 | 1, 7 << 16 | 1, 0xF0)
    witness = (image.text("Item"),), (image.text(opaque, "yQo_"),)
    image.section(5, (image.text(point),), (image.text(source),), 1, 8, *witness)

    of_point = image.metadata(16, 0x200, (point,), 8 << 32)
    of_reader = image.metadata(32, 0x200, (reader,), (of_point,), 24 << 32)
    of_node = image.metadata(8, 0, 0, 2, 80, 0, (node,), 0, (of_point,), 16, 48, 72)
    of_many = image.metadata(8, 0x200, (many,), 2, (image.words((of_point,), (of_node,)),), 0)
    of_tuple = image.metadata(24, 0x301, 2, (image.text("a  "),), (of_point,), 0, (of_node,), 16)
    of_function = image.metadata(16, 0x302, 3 << 25 | 1, (of_tuple,), (of_reader,), 1)
    of_existential = image.metadata(16, 0x303, 1 << 32 | 1 << 30, (of_node,), (source,))
    of_metatype = image.metadata(16, 0x306, (of_existential,))
    shape = image.record(0x100, (image.text(source, "_px4ItemRts_XP"),), 0, 0, 1)
    of_constrained = image.metadata(40, 0x307, (shape,), (of_point,))
    # The function jumps to an accessor, whose bytes are also its symbol.
    symbol = image.text("$s3App5PointVSgMa")
    function = image.record(0xE95D5555, (symbol - 4,))
    by_accessor = image.record(0x09FFFFFF, (function,), 0)
    image.data += bytes(128)
    places = (of_reader, of_node, of_many, of_function, of_metatype, of_constrained, by_accessor)
    yield image.with_places(*places, image.text("3App8Delegate_p"))
    for place in places:
        yield image.with_places(place)


def images():
    for mangling in MANGLINGS:
        image = _Image()
        yield image.with_places(image.text(mangling))
    yield from _images_of_types()

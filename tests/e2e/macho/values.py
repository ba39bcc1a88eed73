"""Foundation's strings, numbers, dates, data and URLs, beside its collections.

values = Values(objc)
url = values.url(values.string("https://example.com/", "inline"))
"""

import struct

from .foundation import Foundation
from .memory import words
from .metadata import Ivar

# The bits of a CFString: 1 mutable, 4 length byte, 8 NUL, 0x10 UTF-16, 0x60 external.
STRING_FORMS = {
    "inline with a length byte": 0x0C,
    "inline": 0x08,
    "inline UTF-16": 0x10,
    "external": 0x48,
    "external without NUL": 0x40,
    "external UTF-16": 0x30,
    "mutable": 0x2D,
    "mutable UTF-16": 0x31,
}
# In the order of CFNumber's index, as the struct module names them.
NUMBER_TYPES = "bhiqfd"

_IVARS = {
    "NSPathStore2": [Ivar("_lengthAndRefCount", "I", 4), Ivar("_characters", "[0S]", 0, offset=12)],
    "NSSimpleCString": [Ivar("bytes", "*"), Ivar("numBytes", "i", 4)],
    "__NSLocalizedString": [Ivar("original", "@"), Ivar("config", "@")],
    "NSConcreteAttributedString": [Ivar("string", "@"), Ivar("attributes", "@")],
    "NSConcreteMutableAttributedString": [Ivar("mutableString", "@")],
    "NSConstantIntegerNumber": [Ivar("_encoding", "r*"), Ivar("_value", "q")],
    "NSConstantFloatNumber": [Ivar("_value", "f", 4)],
    "NSConstantDoubleNumber": [Ivar("_value", "d")],
    "__NSDate": [Ivar("_time", "d")],
    "NSConstantDate": [Ivar("_ti", "d")],
    "NSConcreteData": [Ivar("_length", "Q"), Ivar("_bytes", "^v"), Ivar("_deallocator", "@?")],
    "NSConcreteMutableData": [
        Ivar("_flags", "I", 4),
        Ivar("_length", "Q"),
        Ivar("_capacity", "Q"),
        Ivar("_bytes", "^v"),
    ],
    "_NSInlineData": [Ivar("_length", "S", 2)],
    "NSURL": [
        Ivar("_urlString", '@"NSString"'),
        Ivar("_baseURL", '@"NSURL"'),
        Ivar("_clients", "^v"),
        Ivar("_reserved", "^v"),
    ],
}


class Values(Foundation):
    def ivars_of(self, name):
        return _IVARS.get(name) or super().ivars_of(name)

    def plain(self, name, extra=b"", **ivars):
        """An instance of a class that is not CF's. A constant lies in the app's image."""
        cls = self.class_named(name)
        place = None
        if "Constant" in name:
            place = self.core.app.section("__DATA", "__objc_intobj").add(32)
        address = self.objc.instance(cls, extra=extra, address=place, raw=bool(place), **ivars)
        self.classes[address] = cls
        return address

    def string(self, text, form="inline with a length byte", count=1):
        bits = STRING_FORMS[form]
        data = text.encode("utf-16le" if bits & 0x10 else "latin-1")
        length = len(data) // 2 if bits & 0x10 else len(data)
        data = (bytes([length % 256]) if bits & 4 else b"") + data + (b"\0" if bits & 8 else b"")
        fields = [] if bits & 5 == 4 else [length]
        if not bits & 0x60:
            return self._object("__NSCFString", words(bits, *fields) + data, count)
        fields += [len(data), 0] * (bits & 1)
        buffer = self.core.heap.add(data + b"!!")
        return self._object("__NSCFString", words(bits, buffer, *fields), count)

    def path(self, text):
        data = text.encode("utf-16le")
        address = self.plain("NSPathStore2", data, _lengthAndRefCount=len(data) // 2 << 20)
        self.core.write(address + 12, data)
        return address

    def number(self, value, kind):
        """`kind` is one of NUMBER_TYPES, or "t" for 128 bits."""
        if kind == "t":
            return self._object("__NSCFNumber", words(6, value >> 64, value % 2**64), 1)
        data = struct.pack(f"<{kind if kind in 'fd' else 'q'}", value)
        return self._object("__NSCFNumber", words(NUMBER_TYPES.index(kind)) + data, 1)

    def boolean(self, value):
        cls, name = self.class_named("__NSCFBoolean"), f"kCFBoolean{value}"
        address = self.image.variable(f"__{name}", words(cls.address, 0x1580), exported=False)
        self.image.variable(name, words(address))
        self.classes[address] = cls
        return address

    def data(self, data, name):
        """Of the class `name`; "inline" is a __NSCFData that has its bytes in itself."""
        if name == "inline":
            return self._object("__NSCFData", words(4, len(data), len(data), 0, 0) + data, 1)
        if name == "_NSInlineData":
            return self.plain(name, data, _length=len(data))
        buffer = self.core.heap.add(data + b"!")
        if name == "__NSCFData":
            return self._object(name, words(3, len(data), len(data), 0, buffer), 1)
        return self.plain(name, _length=len(data), _bytes=buffer)

    def url(self, string, base=0):
        return self._object("NSURL", words(0, 0, string, base, 0, 0), 1)

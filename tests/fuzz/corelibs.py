"""Swift's libraries as Linux has them: no Objective-C, so each class is Swift's own, and dispatch
objects and blocks are C structs. The bodies of the objects are those of Darwin's builders."""

from collections import namedtuple

from macho import swift, words
from macho.foundation import CF_TYPE_IDS
from macho.holders import Dispatch, RunLoops
from macho.values import Values

Class = namedtuple("Class", "address size")

_NO_SUPERCLASS = Class(0, 16)
_TOOLCHAIN = "/usr/lib/swift/linux"
_DISPATCH_TYPES = {"queue_serial": 0x111, "source": 0x113, "group": 0x201}
_NAMES = {"__NSCFData": "NSData", "__NSCFNumber": "NSNumber", "NSURL": "NSURL"}


class SwiftRuntime:
    """Takes the place of a `Runtime`."""

    def __init__(self, core):
        self.core = core
        self.add_library("libswiftCore")

    def add_library(self, name):
        return self.core.add_image(f"{_TOOLCHAIN}/{name}.so")

    def sign(self, pointer):
        return pointer

    def add_class(self, image, name, superclass=_NO_SUPERCLASS, **fields):
        """Each field is (its mangled type, its size)."""
        return Class(*swift.native_class(image, name, *superclass, fields))

    def instance(self, cls, count=1, extra=b""):
        """`extra` is all that follows the counts."""
        header = words(cls.address, count - 1 << 33 | 3)
        return self.core.heap.add((header + extra).ljust(cls.size, b"\0"))


class LinuxValues(Values):
    """Its builders take Darwin's names of CF's classes."""

    def __init__(self, runtime):
        self._begin(runtime, runtime.add_library("libFoundation"))
        self.root = runtime.add_class(self.image, "Foundation.NSObject")

    def class_named(self, name, **fields):
        if name not in self._by_name:
            own = f"Foundation.{name}"
            self._by_name[name] = self.objc.add_class(self.image, own, self.root, **fields)
        return self._by_name[name]

    def _object(self, name, body, count):
        if name == "__NSCFData":  # It has a deallocator before the pointer to its bytes.
            body = body[:32] + words(0) + body[32:]
        info = words(body[0] | 0x80 | CF_TYPE_IDS[name] << 8)
        cls = self.class_named(_NAMES.get(name, name[1:]))
        return self.objc.instance(cls, count, info + body[8:])

    def swift_string(self, text):
        """An NSString with a small String in it."""
        storage = text.encode().ljust(15, b"\0") + bytes([0xE0 | len(text)])
        return self.objc.instance(self.class_named("NSString", _storage=("SS", 16)), extra=storage)


class LinuxRunLoops(RunLoops):
    def _add_classes(self):
        self.any_type = self.timer_class = self.foundation.class_named("__NSCFType")
        self.mutex = bytes(40 if self.core.arch == "x86_64" else 48)


class LinuxDispatch(Dispatch):
    """Also adds the blocks runtime, and the Swift classes that wrap dispatch's objects."""

    def __init__(self, runtime):
        self._begin(runtime, runtime.add_library("libdispatch"), release=1008)
        dispose = self.image.function("_dispatch_dispose")
        vtables = self.image.section("__DATA_CONST", "__const")
        self.classes = {
            kind: Class(vtables.add(words(dispose, dispose, code)), 16)
            for kind, code in _DISPATCH_TYPES.items()
        }
        self._block = runtime.add_library("libBlocksRuntime").variable(
            "_NSConcreteMallocBlock", 256
        )
        overlay = runtime.add_library("libswiftDispatch")
        root = runtime.add_class(overlay, "Dispatch.DispatchObject")
        wrapped = {"__wrapped": ("s13OpaquePointerV", 8)}
        self._wrapper = runtime.add_class(overlay, "Dispatch.DispatchQueue", root, **wrapped)
        self._thunk = overlay.function("$sIeg_IeyB_TR")
        fields = words(0, 48, self._thunk, self._thunk, overlay.string("v8@?0"))
        self._descriptor = overlay.section("__DATA_CONST", "__const").add(fields)

    def wrap(self, wrapped):
        return self.objc.instance(self._wrapper, extra=words(wrapped))

    def block(self, code, context):
        """What Swift makes of a closure that it passes to C."""
        flags = 1 << 24 | 1 << 25 | 1 << 30 | 2
        header = words(self._block, flags, self._thunk, self._descriptor)
        return self.core.heap.add(header + words(code, context))

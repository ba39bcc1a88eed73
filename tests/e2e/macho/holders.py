"""Dispatch objects, run loops and pointer tables, as Darwin has them.

No builder changes a retain count: give each object the count that its owners would.
"""

import struct

from .memory import words
from .metadata import Ivar
from .runtime import FAST_HAS_DEFAULT_RR

WEAK_MEMORY, INTEGER_PERSONALITY = 5, 5 << 8

_MUTEX = words(0x4D555458).ljust(64, b"\0")
_SLICE = '{NSSlice="items"^^v"acquisitionProps"^v"personalityProps"^v"internalProps"^v}'


def _add_self_counting_class(objc, name, superclass, image):
    cls = objc.add_class(name, superclass, flags=0, image=image)
    bits = cls.address + 32
    objc.core.write(bits, words(objc.core.word(bits) & ~FAST_HAS_DEFAULT_RR))
    return cls


class Dispatch:
    """Adds libdispatch. Before release 1477 it stores each count less one."""

    def __init__(self, objc, release=1542, label_offset=72):
        image = objc.core.add_image("/usr/lib/system/libdispatch.dylib")
        self._begin(objc, image, release, label_offset)
        root = _add_self_counting_class(objc, "OS_object", objc.NSObject, image)
        self.classes = {
            kind: _add_self_counting_class(objc, f"OS_dispatch_{kind}", root, image)
            for kind in ("queue_serial", "source", "group")
        }

    def _begin(self, objc, image, release, label_offset=72):
        self.objc, self.core, self.image = objc, objc.core, image
        offsets = struct.pack(
            "<17H", 6, label_offset, 8, 0, 0, 64, 8, 80, 2, 0, 0, 0, 0, 24, 8, 0, 0
        )
        self.image.variable("dispatch_queue_offsets", offsets)
        self._bias = int(release < 1477)
        if not self._bias:
            self.image.function("_os_object_alloc_bridged")

    def object(self, kind, count=1, internal=0, body=bytes(112)):
        counts = struct.pack("<ii", internal + (count > 0) - self._bias, count - self._bias)
        return self.core.heap.add(words(self.objc.sign(self.classes[kind].address)) + counts + body)

    def _continuation(self, block, flags, following=0):
        return self.core.heap.add(words(0x110 | flags, 0, following, 0, 0, block, 0, 0))

    def _lane(self, kind, label, target=0, suspended=False, items=(0, 0), refs=0, **counts):
        head, tail = items
        body = words(0, target, 0, 0, tail, suspended << 58, 20, self.image.string(label), 1, refs)
        return self.object(kind, body=body + words(0, head, 0, 0), **counts)

    def queue(self, label, pending=(), **lane):
        """`pending` are blocks."""
        head = tail = 0
        for block in reversed(pending):
            head = self._continuation(block, 4, head)
            tail = tail or head
        return self._lane("queue_serial", label, items=(head, tail), **lane)

    def source(self, kind, event_handler, **lane):
        source_type = self.image.section("__DATA_CONST", "__const").add(
            words(self.image.string(kind))
        )
        handler = self._continuation(event_handler, 0)
        refs = self.core.heap.add(
            words(self.objc.sign(source_type), 0, 0, 0, 0, handler, 0, 0, 0, 0)
        )
        source = self._lane("source", "source", refs=refs, **lane)
        self.core.write(refs + 8, words(~source))
        return source


class RunLoops:
    """Adds the run loop's types to a `Foundation`."""

    def __init__(self, foundation):
        self.foundation, self.objc, self.core = foundation, foundation.objc, foundation.core
        self._add_classes()
        self.callbacks = [
            self.objc.sign(foundation.image.function(name)) for name in ("CFRetain", "CFRelease")
        ]

    def _add_classes(self):
        self.any_type, self.timer_class = (
            _add_self_counting_class(self.objc, name, self.objc.NSObject, self.foundation.image)
            for name in ("__NSCFType", "__NSCFTimer")
        )
        self.mutex = _MUTEX

    def _object(self, cls, type_id, body):
        """With a count of 1, and valid."""
        return self.objc.instance(cls, extra=words(1 << 32 | type_id << 8 | 0x88) + body)

    def _set(self, members):
        return self.foundation.set(members, "__NSCFSet")

    def timer(self, info, interval=1.0, callbacks=None):
        """`callbacks` retain and release; by default they are CF's own."""
        times = struct.pack("<3d", 8e8, interval, 0)
        context = words(0, info, *(callbacks or self.callbacks), 0)
        body = (
            self.mutex + words(0, self._set([])) + times + words(0, 0, self.callbacks[0]) + context
        )
        return self._object(self.timer_class, 47, words(0) + body)

    def run_loop(self, timers):
        """One with a single mode."""
        array = self.foundation.array(timers, "__NSCFArray")
        mode = self._object(self.any_type, 44, self.mutex + words(0, 0, 0, 0, 0, array, 0, 0))
        fields = words(0, 0, 0, 0, 0, 0, 0, self._set([mode]), 0, 0)
        return self._object(self.any_type, 43, self.mutex + fields)


class PointerTables:
    """NSHashTable and NSMapTable, with the ivars of iOS 16."""

    def __init__(self, foundation):
        self.objc, self.core = foundation.objc, foundation.core
        sizes = [Ivar("count", "Q"), Ivar("capacity", "Q")]
        ivars = {
            "NSConcreteHashTable": [
                Ivar("slice", _SLICE, 32),
                *sizes,
                Ivar("mutations", "Q"),
                Ivar("options", "b63"),
            ],
            "NSConcreteMapTable": [
                Ivar("keys", _SLICE, 32),
                Ivar("values", _SLICE, 32),
                *sizes,
                Ivar("keyOptions", "Q"),
                Ivar("valueOptions", "Q"),
            ],
        }
        self.hash_class, self.map_class = (
            self.objc.add_class(name, ivars=own, flags=0, image=foundation.image)
            for name, own in ivars.items()
        )

    def _slots(self, items):
        """Every other slot is free."""
        return self.core.heap.add(words(*(word for item in items for word in (0, item))))

    def _table(self, cls, used, **ivars):
        table = self.objc.instance(cls, capacity=2 * used, **ivars)
        self.objc.store(cls, table, count=used)
        return table

    def hash_table(self, members, options=0):
        return self._table(
            self.hash_class, len(members), slice=self._slots(members), options=options
        )

    def map_table(self, pairs, key_options=0, value_options=0):
        columns = {"keys": self._slots(pairs), "values": self._slots(pairs.values())}
        options = {"keyOptions": key_options, "valueOptions": value_options}
        return self._table(self.map_class, len(pairs), **columns, **options)

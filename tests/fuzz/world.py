"""A forged process with one of everything that the model reads."""

import struct

import samples
from cxx_holders import Libcxx, Libstdcxx, add_cxx_holder
from macho import Core, Ivar, Method, Property, Runtime, swift, words
from macho.cache import DIRECT_SELECTORS, DIRECT_TYPES, SharedCache
from macho.foundation import ARRAYS, DICTIONARIES, SETS, fitting_count
from macho.heap import Blocks, add_pool_page
from macho.holders import WEAK_MEMORY, Dispatch, PointerTables, RunLoops
from macho.metadata import Metadata
from macho.method_cache import write_cache, write_prebuilt_cache
from macho.pools import Pthreads
from macho.runtime import FAST_HAS_DEFAULT_RR, RO_IS_ARC
from macho.tables import write_associations, write_weak_tables
from macho.values import STRING_FORMS, Values

FRAMES, FRAME_SIZE, TEXT_SIZE = 6, 64, 4096  # As in world.h.

_HEAP_BLOCK = 1 << 24 | 1 << 25 | 1 << 30 | 1 << 31 | 2
_SMALL_DESCRIPTOR = 1 << 22
_HAS_SWIFT_INITIALIZER = 1 << 6
_METHODS = [Method(s, t) for s, t in zip(["setNext:", "run", "at:in:do:"], samples.METHOD_TYPES)]
_PROPERTIES = [
    Property(name, attributes)
    for name, attributes in zip("next parent on pair action rows".split(), samples.ATTRIBUTES)
]


class World:
    """`objects` and `classes` are worth asking about, and `held` about their owners; `counted` are
    worth tracing, and `swaps` are values that their counts' words may take.

    filler: about so many bytes of like objects, to carry the heap past the scan's first window.
    """

    def __init__(self, triple, platform, heap=None, filler=0, **runtime):
        self.triple = triple
        self.core = core = Core(triple.partition("-")[0], platform)
        core.heap = heap(core) if heap else core.heap
        self.objc = Runtime(core, **runtime)
        self.objects, self.classes, self.counted, self.swaps = [], [], [], []
        self.text = core.app.section("__TEXT", "__spare").add(TEXT_SIZE)
        self._add_classes()
        self._add_typed()
        self._add_rows(filler)
        self._add_shared_cache()
        self._add_graph()
        self._add_values()
        self._add_swift()
        self._add_blocks()
        self._add_collections()
        self._add_odd_objects()
        self._add_code()
        self._add_threads()
        self._add_tables()
        self.held = [*self.objects[1:12], self.raw, self.array]
        self._add_cxx()
        if heap:
            core.heap.finish()

    def _class(self, *arguments, **keywords):
        self.classes.append(self.objc.add_class(*arguments, **keywords))
        return self.classes[-1]

    def _object(self, *arguments, **keywords):
        self.objects.append(self.objc.instance(*arguments, **keywords))
        return self.objects[-1]

    def _add_classes(self):
        objc, app = self.objc, self.core.app
        app.section("__DATA_CONST", "__objc_imageinfo").add(struct.pack("<II", 0, 1 << 6))
        links = [
            Ivar("_next", '@"Node"', 8, "strong"),
            Ivar("_parent", "@", 8, "weak"),
            Ivar("_action", "@?", 8, "strong"),
            Ivar("_buffer", "^v"),
            Ivar("_unsafe", "@"),
        ]
        self.node = self._class(
            "Node", ivars=links, methods=_METHODS, properties=_PROPERTIES, protocols=["NSCoding"]
        )
        for name in ("First", "Second"):
            lists = {"properties": _PROPERTIES[:1], "protocols": [samples.SWIFT_NAMES[2]]}
            objc.add_category(self.node, name, methods=_METHODS, class_methods=_METHODS, **lists)
        self.observed = self._class(
            "NSKVONotifying_Node", self.node, address=self.core.heap.add(40)
        )

        loose = [Ivar(f"_{i}", code, samples.ENCODINGS[code]) for i, code in enumerate("cqcqsqi")]
        backed = [Property(name, f"Ti,V_{i}") for i, name in ((6, "late"), (5, "later"))]
        self._class("Loose", ivars=loose, class_methods=_METHODS)
        self._class("Synthesized", ivars=loose, properties=backed)
        lazy = self._class("Lazy", self.node, ivars=loose, methods=_METHODS, realized=False)
        self.core.write(lazy.ro + 4, struct.pack("<I", 8))  # Compiled against a smaller superclass.
        objc.add_category(lazy, "Waiting", methods=_METHODS)
        write_cache(objc, self.node, [(app.string("run", "__objc_methname"), self.text)])
        forms = {"_held": "&", "_back": "N", "_shown": "R"}
        declared = [Property(name[1:], f"T@,{form},V{name}") for name, form in forms.items()]
        plain = [Ivar(name, "@") for name in forms]
        manual = self._class("Manual", ivars=plain, properties=declared, flags=0)
        ring = self._object(manual, 2)
        objc.store(manual, ring, **dict.fromkeys(forms, ring))
        bits = [Ivar(f"_b{i}", f"b{n}", 4, None, 8 + i // 2) for i, n in enumerate((1, 7, 9))]
        self._object(self._class("Bits", ivars=bits))

        small = self._class("Small", methods=_METHODS, small_methods=True)
        entry = words(small.lists[0][0] + 8 | 1, app.function("replacement"))
        table = struct.pack("<QIII4x", self.core.heap.add(words(-1, 0) * 3 + entry), 1, 0, 4)
        objc.image.variable("_ZN4objcL17smallMethodIMPMapE", table)
        small.lists[0].insert(0, self.core.heap.add(self.core.read(lazy.lists[0][0], 80)))
        objc.extend(small)

    def _add_typed(self):
        cls = self._class("Typed", ivars=[Ivar("_value", "q")])
        entry = self.core.word(cls.ro + 48) + 8
        self.core.write(entry + 16, words(self.text))
        self.typed = (self._object(cls), cls.ro + 8, entry + 24)

    def _add_rows(self, filler):
        self.core.heap.add(words(self.typed[0]).ljust(1200, b"\0"))
        ivars = [Ivar("_next", "@", 8, "strong"), Ivar("_bytes", "[4000c]", 4000)]
        row, last = self.objc.add_class("Row", ivars=ivars), 0
        for _ in range(filler // row.size):
            last = self.objc.instance(row, _next=last)

    def _add_shared_cache(self):
        objc = self.objc
        cache = SharedCache(objc, loaded=(True, False, True))
        self.core.write(objc.image.base, struct.pack("<I20xI", 0xFEEDFACF, 1 << 31))
        objc.image.variable("DisablePreattachedCategories", 8)
        forms = (DIRECT_SELECTORS | DIRECT_TYPES, DIRECT_SELECTORS, 0)
        lists = [cache.methods(_METHODS, f"-[Cached({i})", form) for i, form in enumerate(forms)]
        if objc.version < 906:
            self._class("Cached", methods=lists[1], image=objc.image)
            return
        methods = cache.list_of_lists(*enumerate(lists))
        properties = cache.list_of_lists((0, Metadata(objc.image).properties(_PROPERTIES)))
        self._class("Cached", methods=methods | 1, properties=properties | 1, image=objc.image)
        extended = self._class("Extended", methods=methods | 1, image=objc.image)
        extended.lists = ([methods | 2], [0], [0])
        objc.extend(extended)
        if self.core.arch != "x86_64":
            run = objc.image.string("run", "__objc_methname")
            write_prebuilt_cache(objc, extended, [(run, self.text)], cache.base)

    def _add_graph(self):
        """A ring that a global holds, a leaked one, and one that closes through two buffers."""
        objc, core = self.objc, self.core
        self.hub = self._object(self.node, 300, weakly_referenced=True, has_assoc=True)
        self.leaf = self._object(self.observed, 2, weakly_referenced=True, _parent=self.hub)
        self.nodes = nodes = [objc.instance(self.node, _unsafe=self.leaf) for _ in range(24)]
        for ring in ([self.hub, *nodes[:19]], nodes[19:21], nodes[21:23]):
            for holder, held in zip(ring, ring[1:] + ring[:1]):
                objc.store(self.node, holder, _next=held)
        inner = core.heap.add(words(1, nodes[23], self.leaf, 1))
        objc.store(self.node, nodes[23], _buffer=core.heap.add(words(inner, 0)))
        core.app.variable("gShared", words(0, self.hub))
        self.objects += [nodes[18], nodes[19], nodes[23]]
        self.counted += [self.hub, self.leaf, nodes[0]]
        observed = objc.instance(self.observed, weakly_referenced=True, has_assoc=True)
        self.swaps += [core.word(observed), self.node.address]

    def _add_values(self):
        app = self.core.app
        ivars = [Ivar(f"_v{i}", *pair) for i, pair in enumerate(samples.ENCODINGS.items())]
        ivars = [i._replace(strength="strong") if i.encoding == "[2@]" else i for i in ivars]
        values = {
            "r*": app.string(b'caf\xc3\xa9 \xff "\x1b[2J'),
            ":": app.string("run"),
            "#": self.node.address,
            "^?": app.symbols["main"],
            "[2@]": words(self.leaf, self.hub),
            '{?="a"@"Node""b"@?}': self.leaf,
            "d": float("nan"),
            "f": 0.1,
            "t": -1,
            "D": words(1 << 63, 0x3FFF),
        }
        filled = {i.name: values[i.encoding] for i in ivars if i.encoding in values}
        self.self = self._object(self._class("Values", self.node, ivars=ivars), **filled)
        self.objc.store(self.node, self.self, _next=self.leaf)

    def _add_swift(self):
        core, app = self.core, self.core.app
        kind = swift.descriptor(app, "class", "App.Outer")
        fields = {f"f{i}": (name,) for i, name in enumerate(samples.SWIFT_TYPES)}
        fields["other"] = (kind, "Sg")
        fields["named"] = (swift.descriptor(app, "protocol", "App.Named"), "_p")
        sizes = [*samples.SWIFT_TYPES.values(), 8, 16]
        ivars = [
            Ivar(name, {8: "@", 16: "?"}.get(size, ""), size) for name, size in zip(fields, sizes)
        ]
        user = self._class(samples.SWIFT_NAMES[0], None, ivars=ivars, swift=True)
        swift.describe_fields(user, fields)
        plain, with_entry, immortal = (self._object(user, 2, f3=self.leaf) for _ in range(3))
        entry = core.heap.add(words(with_entry, 0, 1 << 33 | 2, 2))
        core.write(with_entry + 8, words(3 << 62 | entry >> 3))
        core.write(immortal + 8, words(1 << 63 | 0xFFFFFFFF))
        self.objc.store(user, plain, other=with_entry, f4=entry)
        self.objc.store(user, with_entry, other=plain)
        self.swift_weak = immortal + user.ivars["f4"].offset
        self.counted += [plain, with_entry]
        self.swaps.append(3 << 62 | core.heap.add(words(plain, 0, 1 << 33 | 2, 2)) >> 3)

        storage = self._class(samples.SWIFT_NAMES[3], None, swift=True)
        self._object(storage, extra=words(1, self.leaf))
        unplaced = [Ivar("late", "", 8, None, 0)]
        flags = RO_IS_ARC | _HAS_SWIFT_INITIALIZER
        self._class(
            samples.SWIFT_NAMES[1], user, ivars=unplaced, flags=flags, swift=True, realized=False
        )

    def _cell(self, kind, *variable):
        size = 40 + 8 * len(variable)
        flags = kind << 28 | 1 << 24 | 1 << 25 | 2
        cell = self.core.heap.add(words(0, 0, size << 32 | flags, 0, 0, *variable))
        return self.core.write(cell, words(0, cell))

    def _add_blocks(self):
        core, app = self.core, self.core.app
        self.blocks = blocks = Blocks(self.objc)
        constants = app.section("__DATA_CONST", "__const")
        simple = blocks.add("__13-[Node start]_block_invoke", self.nodes[19], self.leaf)
        self.objc.store(self.node, self.nodes[19], _action=simple)
        self.objects += [simple, blocks.add("freed", self.leaf, count=0)]
        self.counted.append(simple)

        def block(descriptor, *captures, flags=_HEAP_BLOCK):
            invoke = app.symbols["__13-[Node start]_block_invoke"]
            header = words(self.objc.sign(blocks.cls.address), flags, invoke, descriptor)
            self.objects.append(core.heap.add(header + words(*captures)))
            return self.objects[-1]

        def described(symbol, size, layout):
            return app.symbol(symbol, constants.add(words(0, size, 0, 0, 0, layout)))

        first, second = samples.DESCRIPTOR_SYMBOLS
        mixed = described(first, 64, app.string(b"\x30\x40\x50\x60"))
        holder = block(mixed, self.leaf, self._cell(3, self.nodes[21]), self.hub, self.hub)
        self.objc.store(self.node, self.nodes[21], _action=holder)
        self.block_weak = holder + 48
        block(described(second, 96, app.string(b"\x31\x17\x22\x70\x30")), *[self.leaf] * 8)
        cells = [self._cell(kind, self.leaf) for kind in (0, 2, 4, 5)]
        cells.append(self._cell(1, 0x200, self.leaf, self.leaf, 0, 0))
        block(described("cells", 72, 0x050), *cells)
        small = constants.add(struct.pack("<IIIi", 1 << 14, 1 << 31 | 40, 0, 4) + b"\x30\0") + 4
        block(small, self.leaf, flags=_HEAP_BLOCK | _SMALL_DESCRIPTOR)
        block(mixed, *[self.leaf] * 4, flags=1 << 24 | 2)

    def _add_collections(self):
        foundation = Values(self.objc)
        members = [self.leaf, self.nodes[20], self.nodes[1]]
        made = {}
        for name in [*ARRAYS, *DICTIONARIES, *SETS]:
            items = members[: fitting_count(name, len(members))]
            removed = int(name.endswith("M") or "CF" in name)
            if name in ARRAYS:
                made[name] = foundation.array(items, name, stale=self.hub)
            elif name in SETS:
                made[name] = foundation.set(items, name, removed=removed)
            else:
                pairs = dict.fromkeys(items, self.hub)
                made[name] = foundation.dictionary(pairs, name, removed=removed)
        self.array = made["__NSArrayM"]
        self.objc.store(self.node, self.nodes[20], _action=self.array)
        custom = foundation.array(members, "__NSCFArray", callbacks="custom", deque=False)
        self.arrays = [made[name] for name in ARRAYS] + [custom]
        self.objects += [self.array, foundation.frozen_copy(self.array), made["__NSCFDictionary"]]
        self._add_foundation_values(foundation)
        self._add_holders(foundation)

    def _add_foundation_values(self, values):
        text = self.core.app.string(b"q")
        strings = [values.string("key", form) for form in STRING_FORMS] + [values.path("/é")]
        strings += [values.plain("NSSimpleCString", bytes=text, numBytes=1)]
        strings += [values.plain("__NSLocalizedString", original=strings[0])]
        others = [values.number(3, kind) for kind in "bqfdt"] + [values.boolean(False)]
        others += [values.plain("NSConstantIntegerNumber", _encoding=text, _value=1)]
        others += [values.plain("NSConstantFloatNumber"), values.plain("__NSDate", _time=1.0)]
        for name in ("inline", "__NSCFData", "NSConcreteData", "_NSInlineData"):
            others.append(values.data(b"bytes", name))
        url = values.url(strings[0], values.url(strings[1]))
        self.dictionary = values.dictionary(dict(zip(others, strings)) | {strings[0]: url})
        self.objects += [strings[0], url, self.dictionary, values.array(strings + others)]

    def _add_holders(self, foundation):
        dispatch, loops = Dispatch(self.objc), RunLoops(foundation)
        queue = dispatch.queue("work", [self.leaf, self.nodes[3]], internal=1)
        source = dispatch.source("timer", self.nodes[22], target=queue, suspended=True)
        self.objc.store(self.node, self.nodes[22], _action=source)
        timer = loops.timer(self.nodes[23])
        self.core.app.variable("gRunLoop", words(loops.run_loop([timer])))
        tables = PointerTables(foundation)
        self.objects += [queue, source, timer, tables.hash_table([self.leaf], WEAK_MEMORY)]
        self.objects.append(tables.map_table({self.hub: self.leaf}))
        self.counted.append(queue)

    def _add_cxx(self):
        library = Libcxx if "apple" in self.triple else Libstdcxx
        cls, holder, block = add_cxx_holder(self.objc, self.blocks, library(self.core))
        self.classes.append(cls)
        self.objects += [holder, block]
        self.held.append(holder)

    def _add_odd_objects(self):
        objc, core, app = self.objc, self.core, self.core.app
        string = self._class("__NSCFConstantString", flags=0, image=objc.image)
        strings = app.section("__DATA", "__cfstring")
        for flags, data, length in ((0x7C8, b"key", 3), (0x7D0, "é𝄞€".encode("utf-16le"), 4)):
            self.objects.append(strings.add(words(string.address, flags, app.string(data), length)))
        self.key = self.objects[-1]
        for tag, payload in ((2, 0x69682), (2, 0x12349), (3, 0x2A2), (4, 0x10E), (6, 45 << 52)):
            self.objects.append(objc.tagged(string, tag, payload))
        self.objects.append(objc.tagged(string, 17, 1))
        self.objects.append(objc.tagged(string, 136, self.key >> 3))

        for name in ("OS_object", "__NSCFType"):
            custom = self._class(name, ivars=[Ivar("_counts", "q")], flags=0)
            bits = custom.address + 32
            core.write(bits, words(core.word(bits) & ~FAST_HAS_DEFAULT_RR))
            self._object(custom, raw=True, _counts=1)
        self.raw = self._object(self.node, 3, raw=True, weakly_referenced=True, _next=self.leaf)
        objc.store(self.node, self.leaf, _next=self.raw)
        self._object(self.node, 0)
        self._object(objc.add_class("_NSZombie_Node", None), extra=bytes(40))
        for freed in (words(0x5555555555555555, 0), words(self.hub >> 4 | 9 << 60, 0), bytes(16)):
            self.objects.append(core.heap.add(freed + words(self.leaf, 0)))
        self.objects += [self.node.address, self.node.meta.address, core.word(self.hub)]

    def _add_code(self):
        """A compare-and-swap, and on arm64 a load-exclusive loop after it."""
        image = self.objc.image
        for name in ("objc_retain", "objc_release"):
            image.function(name)
        swap = image.function("swap")
        x86_64 = b"\x90\x90\x90\xf0\x48\x0f\xb1\x0f"
        arm64 = struct.pack("<4I", 0x14000001, 0xC8A07C41, 0x54FFFFC1, 0xD65F03C0)
        arm64 += struct.pack("<4I", 0xC85F7C29, 0xC8007C29, 0x35FFFFC0, 0xD65F03C0)
        self.after_swap = self.core.write(swap, x86_64 if self.core.arch == "x86_64" else arm64) + 8

    def _add_threads(self):
        core = self.core
        callers = [self.objc.image.function(n) for n in ("objc_storeStrong", "AutoreleasePoolPage")]
        callers += [core.app.function(name) for name in ("-[Node keep]", "load", "save", "run")]
        self.stacks = []
        for index, held in enumerate((self.leaf, self.nodes[18])):
            pointer = 0x1_6F00_0800 + index * 0x2000
            for frame in range(FRAMES):
                start = pointer + frame * FRAME_SIZE
                local = (held, held) if frame % 3 == 0 else (0, 0)
                link = (start + 2 * FRAME_SIZE - 16, callers[frame - index] + 4)
                core.write(start, words(*local, 0, 0, 0, 0, *link))
            self.stacks.append(pointer)
        # debugger_threads.c says where the second thread's record is.
        pthreads = Pthreads(core)
        first = pthreads.add(self.stacks[0], 0x1001)
        second = pthreads.add(self.stacks[1], 0x1002, self.stacks[1] + 512)
        pthreads.set_slots(first, add_pool_page(core, [(self.hub, 1)], first), self.leaf | 3)
        pthreads.set_slots(second, add_pool_page(core, [(self.leaf, 2), (self.raw, 1)], second))

    def _add_tables(self):
        core, objc, app = self.core, self.objc, self.core.app
        parent = self.node.ivars["_parent"].offset
        places = [self.leaf + parent, self.raw + parent, self.block_weak, self.swift_weak]
        places += [app.variable("gWeak", 8), self.stacks[0] + 24, core.heap.add(32) + 8]
        write_weak_tables(objc, {self.hub: places, self.leaf: [self.nodes[0] + parent]})
        keys = [app.variable("kKey", 8), app.string("name"), self.key, 7]
        values = zip((0, 1, 0x301, 0x303), (self.leaf, self.nodes[2], self.key, self.hub))
        holders = {self.hub: dict(zip(keys, values)), self.node.address: {1: (3, self.leaf)}}
        objc.image.symbol(
            "objc::AssociationsManager::_mapStorage", write_associations(objc, holders)
        )
        objc.image.variable("AssociationsManagerLock", 8)
        objc.image.symbol("(anonymous namespace)::SideTablesMap", objc.side_table(0))

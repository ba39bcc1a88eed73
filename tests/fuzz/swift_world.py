"""A forged Swift process on Linux, after foundation.swift and holders.swift in tests/programs."""

from corelibs import LinuxDispatch, LinuxRunLoops, LinuxValues, SwiftRuntime
from macho import Core, words
from macho.values import STRING_FORMS
from world import FRAME_SIZE, FRAMES, TEXT_SIZE


class SwiftWorld:
    """It has the attributes of a `World`, and nothing to trace."""

    def __init__(self, triple, heap=None):
        self.triple = triple
        self.core = core = Core(triple.partition("-")[0])
        core.heap = heap(core) if heap else core.heap
        self.swift = SwiftRuntime(core)
        self.counted, self.swaps, self.typed, self.after_swap = [], [], (0, 0, 0), 0
        self.text = core.app.section("__TEXT", "__spare").add(TEXT_SIZE)
        self.node = self.swift.add_class(core.app, "App.Node", next=("yXlSg", 8))
        self.classes = [self.node]
        self.hub = self.self = self.swift.instance(self.node, 8)
        core.app.variable("gShared", words(self.hub))
        values = LinuxValues(self.swift)
        self._add_values(values)
        self._add_holders(values)
        frames = words(self.hub).ljust((FRAMES + 1) * FRAME_SIZE, b"\0")
        self.stacks = [core.write(0x1_6F00_0800 + index * 0x2000, frames) for index in range(2)]
        if heap:
            core.heap.finish()

    def _add_values(self, values):
        strings = [values.string("key", form) for form in STRING_FORMS]
        strings.append(values.swift_string("small"))
        others = [values.number(3, kind) for kind in "qdt"]
        others += [values.data(b"bytes", name) for name in ("inline", "__NSCFData")]
        others.append(values.url(strings[0], values.url(strings[1])))
        self.array = values.array([self.hub, *strings, *others], "__NSCFArray")
        pairs = {strings[0]: self.hub, others[0]: strings[-1]}
        self.dictionary = values.dictionary(pairs, "__NSCFDictionary", removed=1)
        members = values.set([self.hub, strings[2]], "__NSCFSet", removed=1)
        self.core.write(self.hub + 16, words(self.array))
        self.arrays = [self.array]
        self.objects = [self.hub, self.array, self.dictionary, members, *strings, *others]
        self.classes += [values.class_named(name) for name in ("_NSCFString", "NSString")]

    def _add_holders(self, values):
        """Each holder is in a cycle with a node of its own."""
        dispatch, loops = LinuxDispatch(self.swift), LinuxRunLoops(values)
        closure = self.core.app.function("$s3App5startyyFyycfU_")
        nodes = [self.swift.instance(self.node) for _ in range(3)]
        blocks = [dispatch.block(closure, node) for node in nodes[:2]]
        queue = dispatch.queue("work", blocks[:1], suspended=True, internal=1)
        source = dispatch.source("timer", blocks[1], target=queue)
        holders = [dispatch.wrap(queue), dispatch.wrap(source), loops.timer(nodes[2])]
        for node, holder in zip(nodes, holders):
            self.core.write(node + 16, words(holder))
        run_loop = loops.run_loop(holders[2:])
        self.core.app.variable("gRunLoop", words(run_loop))
        self.objects += [*holders, queue, source, blocks[0], run_loop, dispatch.object("group")]
        self.classes.append(dispatch.classes["source"])
        self.held = [self.hub, *nodes, queue]

"""heap, owners and cycles on forged Mach-O cores, where LLDB calls no region writable."""

import random
import struct
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import lldb
from harness.heap import check_tangles, counts, loops, reachable
from macho import Core, Ivar, Property, Runtime, words
from macho.cache import SharedCache
from macho.case import MachOTest
from macho.foundation import ARRAYS, DICTIONARIES, SETS, Foundation, fitting_count
from macho.heap import Blocks, add_pool_page
from macho.metadata import Metadata
from macho.swift import describe_fields, descriptor
from macho.tables import write_associations

ENVIRONMENTS = ["offline"]

IS_LLDB_14 = "version 14." in lldb.SBDebugger.GetVersionString()
SIGNED = ("arm64e", "macos", {"signed": True})
PROCESSES = [
    SIGNED,
    ("arm64e", "ios", {"signed": True}),
    ("x86_64", "macos", {}),
    ("arm64", "ios", {"version": 781}),
]
STRENGTHS = {"_a": "strong", "_b": "strong", "_weak": "weak", "_plain": "unretained"}
NODE_IVARS = [
    Ivar("_a", "@", strength="strong"),
    Ivar("_b", "@", strength="strong"),
    Ivar("_weak", "@", strength="weak"),
    Ivar("_plain", "@"),
    Ivar("_bytes", "^v"),
    Ivar("_class", "#"),
    Ivar("_number", "q"),
]


class HeapTest(MachOTest):
    def setUp(self):
        if IS_LLDB_14:
            self.command("settings set target.process.virtual-addressable-bits 47")

    def forge(self, process=SIGNED):
        arch, platform, options = process
        self.core = Core(arch, platform)
        self.objc = Runtime(self.core, **options)
        self.Node = self.objc.add_class("Node", ivars=NODE_IVARS)

    def node(self, count=1, **rest):
        return self.objc.instance(self.Node, count, **rest)

    def link(self, node, **ivars):
        self.objc.store(self.Node, node, **ivars)

    def census(self):
        return counts(self.json("heap")["classes"])

    def owners(self, address):
        found = self.json(f"owners {address:#x}")["owners"]
        return [(o["kind"], o["strength"], o["holder"] and int(o["holder"], 16)) for o in found]

    def leaks(self):
        return [cycle["leaked"] for cycle in self.json("cycles")["cycles"]]


@unittest.skipUnless(IS_LLDB_14, "later releases keep the whole address")
class CutAddresses(HeapTest):
    def test_a_list_of_regions_that_ends_early_is_no_empty_heap(self):
        self.command("settings clear target.process.virtual-addressable-bits")
        self.forge()
        self.node()
        self.open(self.core)
        self.error("heap", "virtual-addressable-bits")


class Guesses(HeapTest):
    def test_objects_that_no_allocator_confirms(self):
        self.forge()
        node = self.node()
        self.open(self.core)
        for case in ("heap", "cycles", f"owners {node:#x}"):
            self.assertRegex(self.text(case), "^best guess: no allocator's records confirm 1 ")
            self.assert_has(self.json(case), guessed=True, partial="<absent>")


class SystemClassesWithoutArc(HeapTest):
    def forge_views(self, properties):
        """Two views hold each other as `_next`, and point to a third as `_delegate`."""
        ivars = [Ivar("_next", "@"), Ivar("_delegate", "@")]
        cls = self.objc.add_class(
            "UIView", ivars=ivars, properties=properties, flags=0, image=self.objc.image
        )
        self.first, self.second, self.third = (self.objc.instance(cls) for _ in range(3))
        self.objc.store(cls, self.first, _next=self.second, _delegate=self.third)
        self.objc.store(cls, self.second, _next=self.first)
        self.open(self.core)

    def test_the_own_list_among_the_shared_caches_decides(self):
        self.forge()
        cache, emit = SharedCache(self.objc, loaded=(True, True)), Metadata(self.objc.image)
        category = emit.properties([Property("delegate", "T@,&,N")])
        own = [Property("next", "T@,&,N,V_next"), Property("delegate", "T@,N,V_delegate")]
        self.forge_views(cache.list_of_lists((1, category), (0, emit.properties(own))) | 1)
        self.assertEqual(self.owners(self.second), [("ivar", "strong", self.first)])
        self.assertEqual(self.owners(self.third), [("ivar", "unretained", self.first)])
        self.assertEqual(self.leaks(), [True])

    def test_a_list_that_cannot_be_read_leaves_strengths_unknown(self):
        self.forge()
        self.forge_views(0x7000_0000)
        self.assertEqual(self.owners(self.second), [("ivar", "unknown", self.first)])
        self.assertEqual(self.leaks(), [])
        ivars = self.json(f"dump {self.first}")["ivars"]
        self.assertEqual([ivar["strength"] for ivar in ivars], [None, None])


class RandomGraphs(HeapTest):
    def build(self, chance):
        """Returns {(holder, ivar): target} and the roots. A third of the slots have been freed."""
        slots = [self.core.heap.add(self.Node.size) for _ in range(90)]
        nodes = [slot for slot in slots if chance.random() < 2 / 3]
        edges = {
            (node, name): chance.choice(nodes[max(0, i - 2) : i + 3])
            for i, node in enumerate(nodes)
            for name in STRENGTHS
            if chance.random() < 0.4
        }
        held = Counter(to for (_, name), to in edges.items() if STRENGTHS[name] == "strong")
        roots = [node for node in nodes if not held[node] or chance.random() < 0.05]
        self.core.app.variable("gRoots", words(*roots))
        for slot in slots:
            count = held[slot] + (slot in roots)
            self.node(count, address=slot, _a=0 if count else chance.choice(nodes))
        for (node, name), target in edges.items():
            self.link(node, **{name: target})
        return nodes, edges, roots

    def test_seeds(self):
        for seed, process in enumerate(PROCESSES):
            with self.subTest(process):
                self.forge(process)
                nodes, edges, roots = self.build(random.Random(seed))
                self.open(self.core)
                self.assertEqual(self.census(), {"Node": len(nodes)})
                for node in nodes:
                    expected = [("global", "unknown", None)] * (node in roots) + [
                        ("ivar", STRENGTHS[name], holder)
                        for (holder, name), target in edges.items()
                        if target == node
                    ]
                    self.assertCountEqual(self.owners(node), expected)
                self.check_cycles(edges, roots)

    def check_cycles(self, edges, roots):
        edges = {key: to for key, to in edges.items() if STRENGTHS[key[1]] == "strong"}
        strong = {}
        for (holder, _), target in edges.items():
            strong.setdefault(holder, []).append(target)
        found, alive = self.json("cycles"), reachable(strong, roots)
        targets = {(hex(holder), name): hex(to) for (holder, name), to in edges.items()}

        def steps_of(cycle):
            return {(*step, targets[step]) for step in loops([cycle])[0]}

        check_tangles(self, found, [(*step, to) for step, to in targets.items()], steps_of)
        for cycle in found["cycles"]:
            self.assertEqual(cycle["leaked"], int(cycle["members"][0]["object"], 16) not in alive)


class Damage(HeapTest):
    def test_random_words_give_answers_that_add_up(self):
        for seed in range(12):
            chance = random.Random(seed)
            self.forge(PROCESSES[seed % len(PROCESSES)])
            foundation, blocks = Foundation(self.objc), Blocks(self.objc)
            start = self.core.heap.end
            things = [self.node()]
            for _ in range(40):
                some = chance.sample(things, min(3, len(things)))
                things.append(self.node(_a=some[0], _bytes=some[-1] + 16))
                things += [foundation.array(some, "__NSArrayM"), blocks.add("code", *some)]
            add_pool_page(self.core, [(things[0], 2)])
            places = range(start & ~7, things[-1], 8)
            for _ in range(150):
                copied = self.core.word(chance.choice(places))
                word = chance.choice([copied, chance.choice(places), chance.getrandbits(64), 0])
                self.core.write(chance.choice(places), words(word))
            self.open(self.core)
            with self.subTest(seed=seed):
                listed = self.json("heap NSObject --subclasses --limit 0")["instances"]
                self.assertEqual(len(listed), self.json("heap")["count"])
                objects = {each["object"] for each in listed}
                cycles = self.json("cycles")["cycles"]
                in_cycles = {m["object"] for cycle in cycles for m in cycle["members"]}
                self.assertLessEqual(in_cycles, objects)
                for each in listed:
                    self.check_object(each, objects, in_cycles)

    def check_object(self, listed, objects, in_cycles):
        """`owners` and `cycles` agree with the whole heap's answers about one object."""
        address = listed["object"]
        found = self.json(f"owners {address}")
        self.assert_has(found, object=address, retain_count=listed["retain_count"])
        holders = {owner["holder"] for owner in found["owners"] if owner["kind"] == "ivar"}
        self.assertLessEqual(holders, objects)
        cycles = self.json(f"cycles {address}")["cycles"]
        members = {member["object"] for cycle in cycles for member in cycle["members"]}
        self.assertLessEqual(members, objects)
        if address in in_cycles:
            self.assertIn(address, members)


class Collections(HeapTest):
    def each_collection(self):
        """Yields a collection that holds a node and is held by it, for each of the classes."""
        foundation = Foundation(self.objc)
        for name in [*ARRAYS, *DICTIONARIES, *SETS]:
            if name.endswith("0") or "Constant" in name:
                continue
            items = [self.node() for _ in range(fitting_count(name, 5))]
            if name in ARRAYS:
                collection = foundation.array(items, name, stale=self.bystander)
            elif name in SETS:
                collection = foundation.set(items, name)
            else:
                collection = foundation.dictionary({self.node(): i for i in items}, name)
            self.link(items[-1], _a=collection)
            yield collection, items[-1]

    def test_every_class(self):
        self.forge()
        self.bystander = self.node()
        pairs = list(self.each_collection())
        self.open(self.core)
        for collection, node in pairs:
            self.assertEqual(self.owners(node), [("collection", "strong", collection)])
        self.assertEqual(self.owners(self.bystander), [])
        cycles = self.json("cycles")["cycles"]
        members = [[int(m["object"], 16) for m in cycle["members"]] for cycle in cycles]
        self.assertCountEqual(members, [[node, collection] for collection, node in pairs])
        self.assertEqual(self.leaks(), [True] * len(pairs))

    def test_a_path_through_collections_and_a_block(self):
        self.forge()
        foundation, node = Foundation(self.objc), self.node()
        block = Blocks(self.objc).add("__14-[Timer start]_block_invoke_2", node)
        timers = foundation.array([self.node(), block], "__NSArrayM")
        self.core.app.variable("gLoop", words(foundation.dictionary({self.node(): timers})))
        self.open(self.core)
        self.assertRegex(
            self.text(f"owners {node:#x}"),
            r"global gLoop\n.*__NSDictionaryI, as a value\n.*__NSArrayM\[1\]\n"
            r".*block in -\[Timer start\], captured\n1 of 1 retain has a known owner",
        )

    def test_advice_names_no_system_class_and_no_weak_collection(self):
        self.forge()
        timer_class = self.objc.add_class("Timer", ivars=NODE_IVARS[:1], image=self.objc.image)
        node, timer = self.node(), self.objc.instance(timer_class, 1)
        self.objc.store(timer_class, timer, _a=node)
        self.link(node, _b=Foundation(self.objc).array([timer], "__NSArrayM"))
        self.open(self.core)
        self.assertRegex(
            self.text("cycles"),
            r"again\n  to break it, remove the Timer from Node._b after use\n\n",
        )

    def test_shared_storage_is_one_retain(self):
        self.forge()
        foundation, node = Foundation(self.objc), self.node()
        foundation.frozen_copy(foundation.array([node], "__NSArrayM"))
        self.open(self.core)
        found = self.json(f"owners {node:#x}")
        self.assertEqual((len(found["owners"]), found["unexplained"]), (2, 0))

    def test_a_layout_that_does_not_check_out_is_unknown(self):
        self.forge()
        node = self.node()
        array = Foundation(self.objc).array([node], "__NSArrayM")
        self.core.write(array + 36, struct.pack("<I", 1000))
        self.link(node, _a=array)
        self.open(self.core)
        self.assertEqual(self.owners(node), [("buffer", "unknown", array)])
        found = self.json("cycles")
        self.assertEqual((found["cycles"], len(found["possible"])), ([], 1))
        self.assertEqual(found["not_followed"]["collections"], 1)

    def test_a_collection_that_does_not_retain_closes_no_cycle(self):
        self.forge()
        node = self.node()
        array = Foundation(self.objc).array([node], "__NSCFArray", callbacks="unretained")
        self.link(node, _a=array)
        self.open(self.core)
        self.assertEqual(self.owners(node), [("collection", "unretained", array)])
        self.assert_has(self.json("cycles"), cycles=[], possible=[])


class Proof(HeapTest):
    def setUp(self):
        super().setUp()
        self.forge()

    def test_raw_isas(self):
        swift = self.objc.add_class("_TtC3App4User", None, swift=True, flags=0)
        user, dying = self.objc.instance(swift, 3), self.objc.instance(swift)
        self.core.write(dying + 8, words(1 << 32 | 3))
        blocks = Blocks(self.objc)
        blocks.add("code", user)
        blocks.add("code", user, count=0)
        self.core.heap.add(words(*[swift.address] * 8, blocks.cls.address, 0, 0, 0))
        moved = self.node(raw=True)
        self.node(_a=moved, _class=swift.address, _number=3)
        self.open(self.core)
        self.assertEqual(self.census(), {"App.User": 1, "__NSMallocBlock__": 1, "Node": 2})
        self.assert_has(self.json(f"owners {user:#x}"), retain_count=3, unexplained=2)

    def test_swift_properties(self):
        kinds = {"next": "Sg", "parent": "SgXw", "owner": "Xo"}
        ivars = [Ivar(name, "") for name in kinds]
        cls = self.objc.add_class("_TtC3App4User", None, swift=True, ivars=ivars)
        user = descriptor(self.core.app, "class", "App.User")
        describe_fields(cls, {name: (user, suffix) for name, suffix in kinds.items()})
        first, second, watcher = (self.objc.instance(cls) for _ in range(3))
        # A weak reference points to a side entry, where the object's counts move.
        entry = self.core.heap.add(words(first, 0, 3, 2))
        self.core.write(first + 8, words(3 << 62 | entry >> 3))
        self.objc.store(cls, first, next=second)
        self.objc.store(cls, second, next=first)
        self.objc.store(cls, watcher, parent=entry, owner=first)
        self.open(self.core)
        expected = [("strong", second), ("weak", watcher), ("unowned", watcher)]
        self.assertEqual(self.owners(first), [("ivar", *owner) for owner in expected])
        found = self.json("cycles")
        self.assertEqual(loops(found["cycles"]), [{(hex(first), "next"), (hex(second), "next")}])
        self.assertEqual((self.leaks(), found["possible"]), ([True], []))

    def test_a_thread_that_runs_on_the_heap_hides_none_of_it(self):
        self.node()
        top = self.core.heap.add(8192) + 8192
        self.node()
        self.core.add_thread(sp=top - 64, fp=top - 16)
        self.open(self.core)
        self.assertEqual(self.census(), {"Node": 2})

    def test_a_runtime_with_only_raw_isas(self):
        self.forge(("x86_64", "ios-simulator", {"layout": "raw"}))
        first, second, lost = self.node(), self.node(), self.node()
        self.link(first, _a=second, _class=self.Node.address)
        self.link(second, _a=first)
        self.open(self.core)
        self.assertEqual((self.census(), self.leaks()), ({"Node": 2}, [True]))
        self.assertIn(hex(lost), self.json("heap Node")["possible"])

    def test_copies_of_an_isa(self):
        isa = words(self.core.word(self.node()))
        self.core.add_thread(isa + bytes(120))
        self.core.app.variable("gCopy", bytes(8) + isa + bytes(120))
        self.core.heap.add(isa * 20 + bytes(128))
        self.open(self.core)
        self.assertEqual(self.census(), {"Node": 1})

    def test_zombies_are_not_counted_but_can_be_asked_about(self):
        zombie = self.objc.instance(self.objc.add_class("_NSZombie_Node", None), raw=True)
        holder = self.node(_plain=zombie)
        self.open(self.core)
        self.assertEqual(self.census(), {"Node": 1})
        self.assertEqual(self.owners(zombie), [("ivar", "unretained", holder)])

    def test_freed_nano_slots_and_old_stack_slots_keep_nothing(self):
        first, second = self.node(), self.node()
        self.link(first, _a=second, _bytes=self.core.heap.add(words(0, 0)))
        self.link(second, _a=first)
        freed = self.core.heap.add(48)
        self.core.write(freed, words(0x1E3779B90000 ^ freed, 0x7FB, first))
        self.core.add_thread(words(first, freed))
        self.open(self.core)
        self.assertEqual(self.leaks(), [True])
        self.assertEqual(
            self.owners(first), [("ivar", "strong", second), ("stack", "unknown", None)]
        )

    def test_a_retain_that_memory_of_unknown_use_may_explain_leaves_doubt(self):
        node = self.node(2)
        self.link(node, _a=node)
        self.core.heap.add(words(0, node))
        self.open(self.core)
        self.assertEqual(self.leaks(), [None])

    def test_a_register_may_be_the_only_root(self):
        node = self.node(2)
        self.link(node, _a=node)
        self.core.add_thread(x19=node)
        self.open(self.core)
        self.assertEqual(self.leaks(), [False])
        self.assertIn("a register of thread 1", self.text(f"owners {node:#x}"))

    def test_pools_and_associations_of_classes_are_roots(self):
        pooled, attached = self.node(301), self.node(2)
        for node in (pooled, attached):
            self.link(node, _a=node)
        add_pool_page(self.core, [(pooled, 299), (pooled, 1)])
        write_associations(self.objc, {self.Node.address: {0x10: (1, attached)}})
        self.open(self.core)
        self.assertEqual(self.leaks(), [False, False])
        self.assertEqual(self.owners(pooled).count(("pool", "strong", None)), 300)
        self.assertEqual(self.json(f"owners {pooled:#x}")["unexplained"], 0)
        self.assertIn(("association", "strong", self.Node.address), self.owners(attached))

    def test_more_owners_than_retains(self):
        node = self.node()
        self.node(_a=node, _b=node)
        self.open(self.core)
        self.assertEqual(self.json(f"owners {node:#x}")["unexplained"], -1)
        self.assertIn("released too often", self.text(f"owners {node:#x}"))

    def test_names_stay_text_in_dot(self):
        name = 'A"] evil [label="\\N &lt;\n\x1b'
        cls = self.objc.add_class(name, ivars=[Ivar('_x"\\', "@", strength="strong")])
        node = self.objc.instance(cls)
        self.core.write(node + 8, words(node))
        self.open(self.core)
        with tempfile.TemporaryDirectory() as folder:
            self.text(f"cycles --dot {folder}/a.dot")
            dot = Path(folder, "a.dot").read_text()
        self.assertIn(r'label="A\"] evil [label=\"\\N &amp;lt;\\n\\x1b\n', dot)
        self.assertIn(r'label=" _x\"\\ "', dot)

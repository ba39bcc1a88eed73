"""`isa refcount` on forged Mach-O cores: phones, Swift, and tables that are busy or broken."""

import random
import struct

from macho import Core, Ivar, Runtime, words
from macho.case import MachOTest
from macho.tables import write_associations, write_weak_tables

ENVIRONMENTS = ["offline"]

LOCK, COUNT_MAP, WEAK_TABLE = 0, 8, 32
PINNED, UNMAPPED = 1 << 63, 0x7_0000_0000
SIDE_TABLE_SYMBOLS = ("objc_debug_side_tables_map", "_ZN12_GLOBAL__N_113SideTablesMapE")


class Phone(MachOTest):
    """An iPhone with signed pointers, and an object that is in all three tables."""

    def setUp(self):
        self.core = core = Core("arm64e", "ios")
        self.objc = objc = Runtime(core, signed=True)
        self.plain = objc.add_class("Plain")
        self.loader = objc.add_class("Loader", ivars=[Ivar("_cache", "@", 8, strength="weak")])
        self.key = core.app.variable("kKey", 8)
        self.value = objc.instance(self.plain)
        self.cache = objc.instance(self.plain, 300, weakly_referenced=True, has_assoc=True)
        self.variables = [objc.instance(self.loader) + 8 for _ in range(5)]
        self.stripe = objc.side_table(self.cache)
        write_weak_tables(objc, {self.cache: self.variables})
        self.associations = write_associations(objc, {self.cache: {self.key: (1, self.value)}})

    def refcount(self, address=None):
        self.open(self.core)
        return self.json(f"refcount {address or self.cache:#x}")

    def assert_noted(self, result, pattern):
        self.assertRegex("\n".join(result["notes"]), pattern)

    def slot_with(self, buckets, size, key):
        while self.core.read(buckets, 8) != words(key):
            buckets += size
        return buckets

    def unsigned(self, address):
        return self.core.word(address) & 0xF_FFFF_FFFF

    def test_all_three_tables(self):
        result = self.refcount()
        self.assert_has(result, retain_count=300, inline=172, side_table=128, notes=[])
        self.assertEqual(
            [(each["name"], each["holder"]) for each in result["weak_referrers"]],
            [("Loader._cache", hex(variable - 8)) for variable in self.variables],
        )
        (association,) = result["associations"]
        self.assert_has(association, key_symbol="kKey", policy=1, value=hex(self.value))

    def test_eight_stripes(self):
        chance = random.Random(8)
        counts = [chance.randrange(256, 5000) for _ in range(200)]
        objects = [
            self.objc.instance(self.plain, count, weakly_referenced=True, has_assoc=True)
            for count in counts
        ]
        weak = {o: [self.core.heap.add(8) for _ in range(chance.randrange(1, 9))] for o in objects}
        write_weak_tables(self.objc, weak)
        write_associations(self.objc, {o: {self.key: (0x301, o)} for o in objects})
        self.open(self.core)
        stripes = set()
        for address, count in zip(objects, counts):
            result = self.json(f"refcount {address:#x}")
            self.assert_has(result, retain_count=count, stripe=self.objc.stripe(address))
            places = [int(each["address"], 16) for each in result["weak_referrers"]]
            self.assertEqual(places, weak[address])
            self.assertEqual([each["value"] for each in result["associations"]], [hex(address)])
            stripes.add(result["stripe"])
        self.assertEqual(stripes, set(range(8)))

    def test_the_local_symbol_stands_in_for_the_exported_one(self):
        del self.objc.image.symbols[SIDE_TABLE_SYMBOLS[0]]
        self.assert_has(self.refcount(), retain_count=300)

    def test_a_stripped_library(self):
        for symbol in (*SIDE_TABLE_SYMBOLS, "_ZN4objc19AssociationsManager11_mapStorageE"):
            del self.objc.image.symbols[symbol]
        raw = self.objc.instance(self.plain, 3, raw=True)
        unknown = dict(retain_count=None, side_table=None, weak_referrers=None, associations=None)
        self.assert_has(self.refcount(), **unknown, retain_count_at_least=172, deallocating=False)
        self.assert_has(self.refcount(raw), **unknown, retain_count_at_least=1, deallocating=None)
        text = self.text(f"refcount {self.cache:#x}")
        self.assertRegex(text, r"at least 172\nweak references +unknown\nassociated objects +unk")
        known = dict(retain_count=1, side_table=0, weak_referrers=[], associations=[], notes=[])
        self.assert_has(self.refcount(self.value), **known)

    def test_pinned(self):
        self.objc.set_side_table_value(self.cache, PINNED)
        result = self.refcount()
        self.assert_has(result, retain_count=None, side_table=None, pinned=True)
        self.assert_noted(result, "never freed")
        self.assertIn("retain count pinned", self.text(f"refcount {self.cache:#x}"))

    def test_an_isa_that_turned_raw_in_dealloc_is_not_pinned(self):
        dying = self.objc.instance(self.plain, raw=True)
        self.objc.set_side_table_value(dying, -1 << 2 | 2)
        self.assert_has(self.refcount(dying), retain_count=0, pinned=False, deallocating=True)

    def test_a_held_lock(self):
        raw = self.objc.instance(self.plain, 3, raw=True)
        for address, count in ((self.cache, 300), (raw, 3)):
            self.core.write(self.objc.side_table(address) + LOCK, struct.pack("<I", 0x103))
            result = self.refcount(address)
            self.assert_has(result, retain_count=None, retain_count_at_least=count)
            self.assert_noted(result, "lock: the count may be changing")
        self.assert_has(self.refcount(), weak_referrers=None, partial=True)

    def test_without_the_symbol_of_the_association_lock_the_threads_tell(self):
        self.assertNotIn("partial", self.refcount())
        self.core.add_thread(pc=self.objc.image.function("_object_set_associative_reference"))
        self.objc.image.uuid = bytes(range(16))  # or LLDB would reuse the symbols that it has read
        result = self.refcount()
        self.assert_has(result, associations=None, partial=True)
        self.assert_noted(result, "may hold the lock")

    def test_a_missing_entry_proves_nothing_under_a_held_lock(self):
        lost = self.objc.instance(self.plain, weakly_referenced=True, has_assoc=True)
        self.assert_has(self.refcount(lost), weak_referrers=[], associations=[])
        self.core.write(self.objc.side_table(lost) + LOCK, struct.pack("<I", 0x103))
        self.objc.image.variable("AssociationsManagerLock", words(0x103), exported=False)
        result = self.refcount(lost)
        self.assert_has(result, retain_count=1, weak_referrers=None, associations=None)
        self.assert_noted(result, "(?s)weak references.*lock.*associated objects.*lock")

    def test_corrupt_tables(self):
        weak_table = self.stripe + WEAK_TABLE
        entry = self.slot_with(self.unsigned(weak_table), 40, -self.cache)
        holder = self.slot_with(self.unsigned(self.associations), 32, -self.cache)
        pair = self.slot_with(self.unsigned(holder + 8), 24, self.key)
        tombstones = self.core.heap.add(words(2, 0) * 16)
        dense_maps = {self.stripe + COUNT_MAP: "retain_count", self.associations: "associations"}
        damage = [
            (key, address, data)
            for address, key in dense_maps.items()
            for data in (words(UNMAPPED), words(tombstones, 1, 8), words(tombstones, 1, 7))
        ]
        damage += [
            ("weak_referrers", weak_table, words(UNMAPPED)),
            ("weak_referrers", weak_table, words(0)),
            ("weak_referrers", weak_table + 16, words(6)),
            ("weak_referrers", weak_table + 16, words(-1, -1)),
            ("weak_referrers", weak_table + 16, words(2**32 - 1, 2**31)),
            ("weak_referrers", entry + 8, words(UNMAPPED)),
            ("weak_referrers", entry + 16, words(4 << 2 | 2)),
            ("weak_referrers", entry + 16, words(6 << 2 | 2)),
            ("weak_referrers", entry + 24, words(2**24 - 1)),
            ("weak_referrers", entry + 24, words(2**32 - 1)),
            ("associations", holder + 8, words(UNMAPPED)),
            ("associations", holder + 16, words(2)),
            ("associations", holder + 24, words(2**31)),
            ("associations", holder + 24, words(2**20)),
            ("associations", pair + 16, words(0)),
        ]
        for broken, address, data in damage:
            with self.subTest(broken, at=hex(address), data=data.hex()):
                before = self.core.read(address, len(data))
                self.core.write(address, data)
                result = self.refcount()
                self.core.write(address, before)
                for key in ("retain_count", "weak_referrers", "associations"):
                    self.assertEqual(result[key] is None, key == broken, key)
                self.assertTrue(result["notes"])

    def swift_object(self, word):
        user = self.objc.add_class("_TtC3App4User", superclass=None, swift=True)
        address = self.objc.instance(user)
        self.core.write(address + 8, words(word))
        return address

    def with_side_entry(self, word, weak):
        entry = self.core.heap.add(32)
        address = self.swift_object(3 << 62 | entry >> 3)
        self.core.write(entry, words(address, 0, word, weak))
        return address, entry

    def test_swift_inline(self):
        result = self.refcount(self.swift_object(6 << 33 | 3 << 1 | 1))
        self.assert_has(
            result,
            retain_count=7,
            counted_by="swift",
            deallocating=False,
            swift={"strong": 7, "unowned": 3, "weak": 0, "side_entry": None},
        )

    def test_swift_side_entry(self):
        address, entry = self.with_side_entry(1 << 33 | 2 << 1, 4)
        counts = {"strong": 2, "unowned": 2, "weak": 4, "side_entry": hex(entry)}
        self.assert_has(self.refcount(address), retain_count=2, swift=counts)
        self.assertRegex(
            self.text(f"refcount {address:#x}"),
            rf"App.User  retain count 2 in Swift's side entry {entry:#x}\n"
            r"Swift unowned count +2.*\nSwift weak count +4",
        )

    def test_swift_in_deinit(self):
        result = self.refcount(self.swift_object(1 << 32 | 3))
        self.assert_has(result, retain_count=0, deallocating=True)

    def test_immortal_swift_objects(self):
        immortal = 1 << 63 | 2 << 33 | 0xFFFF_FFFF
        for address in (self.swift_object(immortal), self.with_side_entry(immortal, 1)[0]):
            result = self.refcount(address)
            self.assert_has(result, retain_count=None, pinned=True)
            self.assert_has(result["swift"], strong=None, unowned=None)

    def test_broken_swift_counts(self):
        stray, entry = self.with_side_entry(3, 1)
        self.core.write(entry, words(self.cache))
        unmarked = self.swift_object(1 << 63 | 3)
        for address in (stray, unmarked, self.swift_object(3 << 62 | UNMAPPED >> 3)):
            result = self.refcount(address)
            self.assert_has(result, retain_count=None, pinned=False, deallocating=None)
            self.assert_noted(result, "Swift's")

    def test_a_swift_property_holds_a_weak_variable(self):
        ivars = [Ivar("delegate", "", 16)]
        view = self.objc.add_class("_TtC3App4View", superclass=None, swift=True, ivars=ivars)
        write_weak_tables(self.objc, {self.cache: [self.objc.instance(view) + 16]})
        self.assert_has(self.refcount()["weak_referrers"][0], name="App.View.delegate")

    def test_a_stored_swift_type_is_not_a_holder(self):
        inner = self.objc.add_class("_TtC3App5Inner", None, swift=True, ivars=[Ivar("x", "", 8)])
        ivars = [Ivar("type", "", 16), Ivar("delegate", "", 8)]
        outer = self.objc.add_class("_TtC3App5Outer", None, swift=True, ivars=ivars)
        holder = self.objc.instance(outer, type=words(inner.address, self.key))
        write_weak_tables(self.objc, {self.cache: [holder + 32]})
        self.assert_has(self.refcount()["weak_referrers"][0], name="App.Outer.delegate")

    def test_a_freed_object_holds_no_weak_variable(self):
        write_weak_tables(self.objc, {self.cache: [self.objc.instance(self.loader, 0) + 8]})
        self.assert_has(self.refcount()["weak_referrers"][0], kind="unknown", name=None)

    def test_a_pinned_block(self):
        block = self.objc.instance(
            self.objc.add_class("__NSMallocBlock__"), raw=True, extra=bytes(24)
        )
        self.core.write(block + 8, words(1 << 24 | 0xFFFE))
        self.assert_has(self.refcount(block), retain_count=None, counted_by="block", pinned=True)


class Simulator(MachOTest):
    """On x86_64 every isa is raw, so a Class in an ivar looks like the start of an object."""

    def test_a_holder_is_named_only_where_there_is_no_doubt(self):
        core = Core("x86_64", "ios-simulator")
        objc = Runtime(core, layout="raw")
        weak = Ivar("_weak", "@", 8, strength="weak")
        loader = objc.add_class("Loader", ivars=[weak])
        typed = objc.add_class("Typed", ivars=[Ivar("_n", "q", 8), Ivar("_type", "#", 8), weak])
        target = objc.instance(objc.NSObject, 5, weakly_referenced=True)
        variables = [objc.instance(loader) + 8]
        variables += [objc.instance(typed, _type=c.address) + 24 for c in (objc.NSObject, loader)]
        write_weak_tables(objc, {target: variables})
        self.open(core)
        result = self.json(f"refcount {target:#x}")
        self.assert_has(result, retain_count=5, inline=0, side_table=4, implicit=1)
        names = [each["name"] for each in result["weak_referrers"]]
        self.assertEqual(names, ["Loader._weak", "Typed._weak", None])

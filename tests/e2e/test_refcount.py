"""`isa refcount` on running programs and their cores, against the runtime's own answers."""

import collections

from harness.case import ProgramTest, only_in
from harness.config import MACOS, config
from harness.data import table
from harness.programs import runtime_facts
from test_states import NOT_INSTANCES, VARIANTS

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


class RefcountTest(ProgramTest):
    def refcount(self, label):
        return self.json(f"refcount {self.address(label)}")

    def need_side_tables(self):
        if not self.stopped.has_side_tables():
            self.skipTest("this libobjc is stripped of its side tables' symbol")

    def need_association_table(self):
        if not self.stopped.has_local_symbols():
            self.skipTest("this libobjc is stripped of its association table's symbol")

    def assert_noted(self, result, pattern):
        self.assertRegex("\n".join(result["notes"]), pattern)


class States(RefcountTest):
    program = "states"

    def each_state(self, check):
        """Calls check(row, result) for each instance that Apple's objc4 was measured on."""
        variant = VARIANTS.get((config().layout, runtime_facts()["count_rule"]))
        if not variant:
            self.skipTest("this runtime was not measured")
        rows = [row for row in table("objc4-states") if row["variant"] == variant]
        self.assertEqual(len(rows), 37)
        for row in rows:
            if row["state"] not in NOT_INSTANCES and not (MACOS and row["extra_rc"] == "raw"):
                with self.subTest(row["state"]):
                    check(row, self.refcount(row["state"]))

    def test_counts_and_their_parts(self):
        has_tables = self.stopped.has_side_tables()

        def check(row, result):
            state, raw = row["state"], row["extra_rc"] == "raw"
            self.assert_has(result, object=self.address(state), custom_retain="custom" in state)
            self.assertEqual(result["class"]["name"], row["object_getClassName"])
            if result["custom_retain"]:
                self.assert_has(result, retain_count=None, inline=None, side_table=None)
                return
            inline = 0 if raw else int(row["extra_rc"])
            implicit = int(raw or runtime_facts()["count_rule"] == "count_less_one")
            self.assert_has(result, inline=inline, implicit=implicit, counted_by="runtime")
            text = self.text(f"refcount {self.address(state)}")
            if row["has_sidetable_rc"] != "0" and not has_tables:
                self.assert_has(
                    result,
                    retain_count=None,
                    side_table=None,
                    retain_count_at_least=inline + implicit,
                )
                self.assert_noted(result, "SideTablesMap")
                self.assertIn(f"retain count at least {inline + implicit}", text)
                return
            self.assert_has(
                result,
                retain_count=self.answers[state]["retain_count"],
                side_table=int(row["side_table_word"] or "0", 16) >> 2,
                deallocating="dying" in state,
            )
            self.assertEqual(result["retain_count"], int(row["retainCount"]))
            self.assertIn(f"retain count {row['retainCount']} ", text)

        self.each_state(check)

    def test_weak_variables(self):
        has_tables = self.stopped.has_side_tables()

        def check(row, result):
            if not has_tables and (row["extra_rc"] == "raw" or self.flag(row, "weakly_referenced")):
                self.assertIsNone(result["weak_referrers"])
                self.assert_noted(result, "weak references are unknown.*SideTablesMap")
                return
            wanted = int((row["weak_referrers"] or "0").split()[0])
            places = {referrer["address"] for referrer in result["weak_referrers"]}
            self.assertEqual((len(places), len(result["weak_referrers"])), (wanted, wanted))
            for place in places:
                word = self.command(f"memory read -fx -s8 -c1 {place}").split()[-1]
                self.assertEqual(hex(int(word, 16)), result["object"])

        self.each_state(check)

    def test_associations(self):
        has_table = self.stopped.has_local_symbols()

        def check(row, result):
            if not has_table and (row["extra_rc"] == "raw" or self.flag(row, "has_assoc")):
                self.assertIsNone(result["associations"])
                self.assert_noted(result, "associated objects are unknown.*_mapStorage")
                return
            policies = sorted(f"policy={each['policy']:#x}" for each in result["associations"])
            self.assertEqual(",".join(policies), row["associations"] or "")
            for each in result["associations"]:
                self.assertEqual(each["value"], self.address("assoc_value"))

        self.each_state(check)

    def flag(self, row, name):
        return self.json(f"decode --word {row['raw_isa']}")["fields"][name]

    def test_what_has_no_count(self):
        for state in NOT_INSTANCES:
            with self.subTest(state):
                result = self.refcount(state)
                self.assert_has(result, retain_count=None, inline=None, counted_by="nothing")
                self.assert_noted(result, "has no retain count")
                self.assertIn("retain count none", self.text(f"refcount {self.address(state)}"))

    def test_nil_is_an_answer(self):
        result = self.json("refcount nil")
        self.assert_has(result, retain_count=None, weak_referrers=[], associations=[])

    def test_a_weak_bit_outlives_its_entry(self):
        self.need_side_tables()
        self.assert_noted(self.refcount("weak_cleared"), "weakly_referenced is set.*some time")
        self.assertEqual(self.refcount("weak1")["notes"], [])

    def test_an_association_bit_outlives_its_entry(self):
        self.need_association_table()
        self.assert_noted(self.refcount("assoc_removed"), "has_assoc is set.*some time")
        self.assertEqual(self.refcount("assoc")["notes"], [])

    def test_the_sum_names_its_stripe(self):
        self.need_side_tables()
        result, address = self.refcount("rc600000"), int(self.address("rc600000"), 16)
        stripe = (address >> 4 ^ address >> 9) % (8 if config().layout == "arm64" else 64)
        self.assertEqual(result["stripe"], stripe)
        parts = f"{result['inline']} in the isa + {result['side_table']} in side table {stripe}"
        for command in ("refcount", "decode"):
            self.assertIn(parts, self.text(f"{command} {address}"))


class Kinds(RefcountTest):
    program = "kinds"

    def test_a_heap_block_counts_in_its_flags(self):
        self.assert_has(self.refcount("heap_block"), retain_count=3, counted_by="block")
        self.assertIn("3 in the block", self.text(f"refcount {self.address('heap_block')}"))

    def test_swift(self):
        self.assert_has(
            self.refcount("swift"),
            retain_count=3,
            swift={"strong": 3, "unowned": 1, "weak": 0, "side_entry": None},
        )

    def test_no_number_is_invented(self):
        for label in ("global_block", "stack_block", "constant", "zombie", "cf"):
            with self.subTest(label):
                result = self.refcount(label)
                self.assert_has(result, retain_count=None, inline=None, side_table=None)
                self.assertTrue(result["notes"])

    def test_what_is_no_object_is_an_error(self):
        self.error(f"refcount {self.address('text')}", "not an object")
        self.error("refcount", "object")


class Places(RefcountTest):
    program = "refcount"

    def referrers(self, label):
        """The weak variables of an object, under the program's labels for them."""
        self.need_side_tables()
        labels = {address: name for name, address in self.answers["places"].items()}
        return {labels[each["address"]]: each for each in self.refcount(label)["weak_referrers"]}

    def test_ivar_and_global(self):
        found = self.referrers("cache")
        self.assertEqual(set(found), {"ivar", "global"})
        self.assert_has(
            found["ivar"], kind="ivar", name="Loader._cache", holder=self.address("loader")
        )
        self.assert_has(found["global"], kind="global", name="gLastCache", holder=None)
        text = self.text("refcount cache")
        self.assertRegex(text, r"ImageCache  retain count 1000\b")
        self.assertRegex(text, rf"Loader\._cache +ivar of {self.address('loader')}")

    def test_ivars_anywhere_in_an_object(self):
        found = self.referrers("watched")
        names = dict(
            inherited="_cache", after_class="_afterClass", element="_recent[2]", far="_far"
        )
        for label, name in names.items():
            self.assert_has(found[label], name=f"Gallery.{name}", holder=self.address("gallery"))
        if not MACOS:
            self.assert_has(found["raw"], kind="ivar", name="OS_object._target")

    def test_places_outside_instances(self):
        found = self.referrers("watched")
        self.assert_has(found["global_element"], kind="global", name="gSlots+24")
        self.assert_has(found["local"], kind="stack", name="local", function="main")
        self.assertEqual(found["local"]["thread"], self.stopped.frame.GetThread().GetIndexID())
        self.assert_has(found["captured"], kind="block", holder=self.address("block"))
        self.assertIn("watch_block_invoke", found["captured"]["function"])
        self.assert_has(found["loose"], kind="unknown", name=None, holder=None)

    @only_in("live", "core")  # under qemu-user LLDB cannot unwind through the C library
    def test_another_threads_stack(self):
        found = self.referrers("watched")["worker"]
        self.assert_has(found, kind="stack", name="seen", function="worker")
        thread = self.stopped.process.GetThreadByIndexID(found["thread"])
        self.assertIn("worker", [frame.GetFunctionName() for frame in thread])

    def test_a_long_list_is_cut_only_in_text(self):
        self.need_side_tables()
        first = int(self.answers["places"]["crowd"], 16)
        listed = [each["address"] for each in self.json("refcount crowded")["weak_referrers"]]
        self.assertEqual(listed, [hex(first + 8 * i) for i in range(300)])
        self.assertRegex(self.text("refcount crowded"), r"(?s)references +300\n.*280 more; --all")
        self.assertIn(listed[-1], self.text("refcount crowded --all"))

    def test_keys_and_policies(self):
        self.need_association_table()
        found = {
            each["key_symbol"] or each["key_text"] or each["key"]: each
            for each in self.refcount("decorated")["associations"]
        }
        self.assertIsNone(found.pop("0x7")["class"], "its value was assigned, then freed")
        self.assertEqual(
            {key: (each["policy"], each["policy_name"]) for key, each in found.items()},
            {
                "kAssignKey": (0, "assign"),
                "0x0": (1, "retain, nonatomic"),
                "kCopyKey": (3, "copy, nonatomic"),
                "kAtomicKey": (0x301, "retain, atomic"),
                "a literal": (0x303, "copy, atomic"),
            },
        )
        for each in found.values():
            self.assert_has(each, value=self.address("owner"), **{"class": "Owner"})
        row = rf"kOwnerKey +-> +{self.address('owner')} +Owner +retain, nonatomic"
        self.assertRegex(self.text("refcount cache"), row)

    def test_a_class_has_associations_too(self):
        self.need_association_table()
        (found,) = self.refcount("class")["associations"]
        self.assert_has(found, key_symbol="kOwnerKey", value=self.address("owner"))

    def test_text_fits(self):
        for name in ("cache", "watched", "decorated", "block"):
            self.assertLessEqual(max(map(len, self.text(f"refcount {name}").splitlines())), 100)


class Random(RefcountTest):
    program = "refcount_random"
    arguments = (20,)

    def test_every_object(self):
        self.need_side_tables()
        has_associations = self.stopped.has_local_symbols()
        variables = collections.defaultdict(list)
        for variable, target in self.answers["random"]["variables"]:
            variables[target].append(variable)
        self.assertGreater(max(map(len, variables.values())), 32)
        objects = self.answers["random"]["objects"]
        self.assertEqual(len(objects), 3000)
        for address, count, associations in objects[:: 5 if config().emulated else 1]:
            result = self.json(f"refcount {address}")
            self.assertEqual(result["retain_count"], count, address)
            self.assertEqual(result["inline"] + result["side_table"] + result["implicit"], count)
            found = [each["address"] for each in result["weak_referrers"]]
            self.assertEqual(found, variables[address], address)
            if has_associations or result["associations"] is not None:
                found = [[a["key"], a["policy"], a["value"]] for a in result["associations"]]
                self.assertEqual(found, associations, address)

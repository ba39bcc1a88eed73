"""What the plugin remembers of a class is never shown after the class has changed."""

import unittest
from pathlib import Path

from harness import programs
from harness.case import DebuggerTest, only_in
from harness.config import MACOS, config

ENVIRONMENTS = ["live", "qemu-arm64e"]

BUNDLE = """// objc-cc: -shared {flags}
#include <objc/NSObject.h>
@interface {name} : NSObject {{ {ivar}; }}
@end
@implementation {name}
@end
extern char class_record __asm__("OBJC_CLASS_$_{name}");
__attribute__((visibility("default"))) void *bundle_class(void) {{ return &class_record; }}
"""
STRIPPED = "-s -fvisibility=hidden"


def generated(name, text):
    path = Path(config().scratch, f"{name}.m")
    path.write_text(text)
    return path


def bundle(name, ivar, flags=""):
    """A library with one class."""
    source = BUNDLE.format(name=name, ivar=ivar, flags=flags)
    return programs.build(generated(f"bundle_{name}", source))


def offsets(ivars):
    return {ivar["name"]: ivar["offset"] for ivar in ivars}


class ClassTest(DebuggerTest):
    def begin(self, *arguments):
        """Stops before the change, and has every command look at the object and its class."""
        self.program = self.start("class_changes", "before", arguments)
        self.child = self.program.answers["child"]
        self.assert_shows(self.child)
        self.text("classes")

    def assert_shows(self, expected):
        """Each command agrees with a note of the program's, given the object or the name."""
        address, name = expected["address"], expected["class_name"]
        cls = {"address": expected["class_address"], "name": name}
        for command in (f"decode {address}", f"class {address}", f"class {name}"):
            shown = {"class": cls, "superclasses": expected["superclasses"]}
            self.assert_has(self.json(command), **shown)
        for command in (f"dump {address}", f"layout {address}", f"layout {name}"):
            answer = self.json(command)
            self.assertEqual(answer["class"], cls, command)
            self.assertEqual(offsets(answer["ivars"]), offsets(expected["ivars"]), command)
        self.assertEqual(self.json(f"refcount {address}")["class"], cls)

    def listed(self, pattern):
        return {row["name"]: row for row in self.json(f"classes {pattern}")["classes"]}


class Writes(ClassTest):
    def after_writing(self, record, value, offset=0, size=1):
        """Yields what the program noted of `child`, once for each moment of a `memory write`.

        No `isa` command runs between the first look at the class and the yield.
        """
        for stops_before, stops_after in ((0, 0), (1, 0), (0, 1), (1, 1)):
            self.begin()
            records = self.program.answers["records"]
            for _ in range(stops_before):
                self.program.run_to()
            address = int(records[record], 16) + offset
            self.command(f"memory write --size {size} {address:#x} {records.get(value, value)}")
            for _ in range(stops_after):
                self.program.run_to()
            yield self.child, self.subTest(stops_before=stops_before, stops_after=stops_after)

    def changed_ivar(self, child, **changes):
        return [{**i, **changes} if i["name"] == "first" else i for i in child["ivars"]]

    @only_in("live")  # qemu refuses to write read-only memory
    def test_class_name(self):
        for child, moment in self.after_writing("class_name", hex(ord("W"))):
            with moment:
                self.assertEqual(self.json(f"decode {child['address']}")["class"]["name"], "Whild")
                self.error("layout Child", "no class named")
                self.assert_shows({**child, "class_name": "Whild"})
                self.assertEqual(list(self.listed("?hild")), ["Whild"])

    @only_in("live")
    def test_superclass_name(self):
        for child, moment in self.after_writing("superclass_name", hex(ord("B"))):
            with moment:
                self.assert_shows({**child, "superclasses": ["Barent", "Ancestor", "NSObject"]})

    @only_in("live")
    def test_ivar_name(self):
        for child, moment in self.after_writing("ivar_name", hex(ord("w"))):
            with moment:
                self.assert_shows({**child, "ivars": self.changed_ivar(child, name="wirst")})

    @only_in("live")
    def test_ivar_offset(self):
        for child, moment in self.after_writing("ivar_offset", hex(24), size=4):
            with moment:
                dumped = self.json(f"dump {child['address']}")["ivars"]
                (first,) = (ivar for ivar in dumped if ivar["name"] == "first")
                self.assert_has(first, offset=24, value=2)
                self.assert_shows({**child, "ivars": self.changed_ivar(child, offset=24)})

    def test_superclass_record(self):
        for child, moment in self.after_writing("superclass", "root", offset=8, size=8):
            with moment:
                self.assert_shows({**child, "superclasses": ["Parent", "NSObject"]})


class RuntimeChanges(ClassTest):
    def test_set_superclass(self):
        self.begin("reparent")
        self.program.run_to("after")
        child = self.program.answers["child"]
        self.assertEqual(child["superclasses"], ["Foster", "NSObject"])
        self.assert_shows(child)
        self.assertEqual(self.listed("Child")["Child"]["superclass"], "Foster")

    def test_set_superclass_of_the_superclass(self):
        self.begin("reparent_superclass")
        self.program.run_to("after")
        child = self.program.answers["child"]
        self.assertEqual(child["superclasses"], ["Parent", "NSObject"])
        self.assert_shows(child)

    def test_set_superclass_of_the_superclass_and_a_cache_that_grows(self):
        self.begin("reparent_and_refill")
        self.program.run_to("after")
        child = self.program.answers["child"]
        self.assertEqual(child["superclasses"], ["Parent", "NSObject"])
        self.assert_shows(child)

    def test_realizing_slides_the_ivars(self):
        self.begin("realize")
        self.assert_has(self.json("layout Sliding"), realized=False, slide=24)
        self.assertEqual(offsets(self.json("class Sliding")["ivars"]), {"slid": 8})
        self.program.run_to("after")
        self.assert_has(self.json("layout Sliding"), realized=True, slide=0, instance_size=40)
        self.assertEqual(offsets(self.json("class Sliding")["ivars"]), {"slid": 32})
        self.assert_shows(self.program.answers["sliding"])
        self.assert_has(self.listed("Sliding")["Sliding"], realized=True, instance_size=40)

    def test_added_and_replaced_methods(self):
        def methods():
            return {m["selector"]: m["symbol"] for m in self.json("class Child")["methods"]}

        self.begin("add_methods")
        self.assertEqual(methods(), {})
        self.program.run_to("one added")
        self.assertEqual(methods(), {"one": "added_method"})
        self.program.run_to("two added")
        self.assertEqual(methods(), {"one": "added_method", "two": "added_method"})
        self.program.run_to("after")
        self.assertEqual(methods(), {"one": "forwarding_retain", "two": "added_method"})

    def check_retain_becomes_custom(self, change):
        self.begin(change)
        address = self.child["address"]
        self.assertNotIn("custom_retain", self.json(f"decode {address}")["traits"])
        self.assert_has(self.json(f"refcount {address}"), counted_by="runtime", retain_count=1)
        self.program.run_to("after")
        self.assertIn("custom_retain", self.json(f"decode {address}")["traits"])
        self.assert_has(self.json(f"refcount {address}"), counted_by="class", retain_count=None)

    def test_retain_added_to_a_superclass(self):
        self.check_retain_becomes_custom("override_retain")

    def test_retain_swizzled_in_the_root_class(self):
        self.check_retain_becomes_custom("swizzle_retain")

    def made_classes(self, prefix):
        notes = self.program.answers.items()
        return {note["class_address"]: note for label, note in notes if label.startswith(prefix)}

    def test_a_disposed_class_gives_its_address_to_another(self):
        self.begin("replace_classes")
        self.error("layout Old0", "no class named")
        self.program.run_to("made")
        old = self.made_classes("Old")
        for note in old.values():
            self.assert_shows(note)
        self.error("layout New0", "no class named")

        self.program.run_to("after")
        new = self.made_classes("New")
        self.assertTrue(old.keys() & new.keys(), "no address was used again")
        for note in new.values():
            self.assert_shows(note)
        for note in old.values():
            self.error(f"layout {note['class_name']}", "no class named")
        self.assertEqual(self.listed("Old*"), {})


@only_in("live")
@unittest.skipIf(MACOS, "dyld never unloads an image with classes, and these libraries are ELF")
class Images(ClassTest):
    def test_another_image_at_the_same_address(self):
        alpha, omega = bundle("Alpha", "long early"), bundle("Omega", "char later")
        self.begin("load", alpha, omega, alpha)
        addresses = set()
        for name, absent in (("Alpha", "Omega"), ("Omega", "Alpha"), ("Alpha", "Omega")):
            self.program.run_to("loaded")
            loaded = self.program.answers["loaded"]
            addresses.add(loaded["class_address"])
            self.assertEqual(loaded["class_name"], name)
            self.assert_shows(loaded)
            self.assertEqual(self.json(f"class {name}")["module"], f"bundle_{name}")
            self.error(f"layout {absent}", "no class named")
            self.assertEqual(list(self.listed("--module bundle_*")), [name])
        self.assertEqual(len(addresses), 1, "the libraries were loaded at different addresses")

        self.program.run_to("after")
        self.error("layout Alpha", "no class named")
        self.assertEqual(self.listed("Alpha"), {})

    def modules_with(self, name):
        """Both commands that take a class's name must find the same ones."""
        found = []
        for command in ("layout", "class"):
            answer = self.json(f"{command} {name}")
            found.append(sorted(each["module"] for each in [answer, *answer.get("duplicates", [])]))
        self.assertEqual(*found)
        return found[0]

    def test_a_namesake_in_a_stripped_library(self):
        library = bundle("Twin", "long stripped", STRIPPED)
        source = f"""// objc-cc: "{library}"
            #include "checkpoint.h"
            @interface Twin : NSObject
            @end
            @implementation Twin
            @end
            int main(void) {{ for (;;) checkpoint("again"); }}
        """
        program = self.start(generated("twins", source))
        self.assertEqual(self.modules_with("Twin"), ["bundle_Twin", "twins"])
        program.run_to()
        self.assertEqual(self.modules_with("Twin"), ["bundle_Twin", "twins"])

    def test_a_namesake_in_a_stripped_library_that_comes_and_goes(self):
        self.begin("load", bundle("Child", "long stripped", STRIPPED))
        self.assertEqual(self.modules_with("Child"), ["class_changes"])
        self.program.run_to("loaded")
        self.assertEqual(self.modules_with("Child"), ["bundle_Child", "class_changes"])
        self.program.run_to("after")
        self.assertEqual(self.modules_with("Child"), ["class_changes"])

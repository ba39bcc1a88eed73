"""`isa method`, `isa class --cache` and the marks on swizzled methods, against the runtime."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from harness import programs
from harness.case import DebuggerTest, ProgramTest, only_in
from harness.config import MACOS, config

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]

CLASSES = "View Control Button Lazy Lazier Resolver Forwarder NSKVONotifying_Button".split()
SWIZZLED = {"press", "tracked_press", "cancel"}

SHARED = """
#include "checkpoint.h"
@interface Shared : NSObject
@end
"""
LIBRARY = f"""// objc-cc: -w -shared -fPIC{SHARED}
@implementation Shared
@end
@implementation Shared (Library)
- (void)run {{}}
@end
"""
EXECUTABLE = f"""{SHARED}
@implementation Shared (App)
- (void)run {{}}
@end
int main(void) {{ checkpoint("ready"); }}
"""


def owners(definitions):
    return [(each["found_in"], each["category"]) for each in definitions]


class OracleTest(DebuggerTest):
    def ask_everything(self, classes):
        """{class or metaclass: {selector: IMP}}, for the selectors that any of them has."""
        found = [self.json(f"class {each}") for each in classes]
        selectors = {m["selector"] for c in found for m in c["methods"] + c["class_methods"]}
        answers = {}
        for each in found:
            for key, sign in (("class", "-"), ("metaclass", "+")):
                imps = answers[each[key]["address"]] = {}
                for selector in selectors:
                    answer = self.json(f"method {each['class']['address']} {sign}{selector}")
                    # class_getMethodImplementation does not tell such a method from none.
                    imps[selector] = None if "forwards" in answer else answer["imp"]
        return answers

    def assert_agree(self, asked, runtime):
        self.assertTrue(runtime)
        for address, imps in runtime.items():
            self.assertEqual(asked[address], imps, self.json(f"class {address}")["class"])


class EverySelector(OracleTest):
    def test_before_and_after_the_runtime_is_asked(self):
        program = self.start("methods", "ready")
        self.assertFalse(self.json("class Lazy")["realized"])
        before = self.ask_everything(CLASSES)
        program.run_to("answered")
        self.assertEqual(len(program.answers["imps"]), 2 * len(CLASSES))
        self.assert_agree(before, program.answers["imps"])
        self.assert_agree(self.ask_everything(CLASSES), program.answers["imps"])
        if "caches" in program.answers:
            entries = self.json("class Button --cache")["cache"]["entries"]
            cached = {entry["selector"]: entry["imp"] for entry in entries}
            self.assertEqual(cached, program.answers["caches"]["Button"])


@only_in("live")
@unittest.skipIf(MACOS, "it would go through all of the system's classes")
class OtherPrograms(OracleTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.debugger.command(f"env LD_PRELOAD={programs.build('method_oracle')}")
        cls.addClassCleanup(cls.debugger.command, "settings clear target.env-vars")

    def check(self, name, checkpoint=None, resumes=0):
        program = self.start(name, checkpoint)
        if program.checkpoint == "unsupported":
            self.skipTest("this runtime cannot load the program")
        if resumes and not program.has_local_symbols():
            self.skipTest("this runtime hides its table of swizzled methods")
        for _ in range(resumes):
            program.run_to()
        classes = [c["address"] for c in self.json("classes")["classes"] if not c.get("disowned")]
        asked = self.ask_everything(classes)
        self.command("expression --timeout 60000000 -l c -- ((void (*)(void))note_all_imps)()")
        program.read_answers()
        self.assert_agree(asked, program.answers["imps"])

    def test_categories_in_unrealized_classes_and_root_classes(self):
        self.check("classes", "ready")

    def test_a_root_class_that_is_unrealized(self):
        if config().runtime and not self.start("disowned").has_local_symbols():
            self.skipTest("this runtime hides the +initialize that it gives a root class")
        self.check("disowned")

    def test_categories_in_two_images(self):
        """The executable's wins. Only a realized class shows that for certain."""
        library = Path(config().scratch, "library.m")
        library.write_text(LIBRARY)
        executable = Path(config().scratch, "executable.m")
        executable.write_text(f"// objc-cc: -w {programs.build(library)}\n{EXECUTABLE}")
        self.start(executable)
        self.assert_has(self.json("method Shared run"), category="App", guessed=True)
        self.check(executable)
        answer = self.json("method Shared run")
        self.assertEqual((answer["category"], answer.get("guessed")), ("App", None))

    @unittest.skipIf(MACOS, "the lists are in ELF assembly")
    def test_selectors_that_a_list_has_several_times(self):
        self.check("twin_methods")
        for name in ("Sorted", "Unsorted"):
            self.assertEqual(len(self.json(f"method {name} twin")["overrides"]), 6)
            self.assertNotIn(True, [m["swizzled"] for m in self.json(f"class {name}")["methods"]])

    @unittest.skipIf(config().runtime, "objc4 searches them only for the shared cache's selectors")
    def test_small_methods_in_a_list_of_lists(self):
        self.check("preattached")

    def test_a_swizzled_small_method(self):
        self.check("preattached", resumes=1)
        self.assert_has(self.json("method Cached own"), function="replacement", swizzled=True)
        self.assert_has(self.json("method Cached loaded"), function="loaded", swizzled=False)
        self.assertIsNone(self.json("method Cached absent")["imp"])


class Answers(ProgramTest):
    program = "methods"
    checkpoint = "ready"

    def test_the_newest_category_wins(self):
        answer = self.json("method button layout")
        self.assert_has(answer, found_in="Control", category="Tracking", origin="category")
        self.assert_has(answer, function="-[Control(Tracking) layout]", file="methods.m")
        self.assertEqual([each["name"] for each in answer["searched"]], ["Button", "Control"])
        self.assertEqual(
            owners(answer["overrides"]), [("Control", "Theme"), ("Control", None), ("View", None)]
        )

    def test_categories_that_wait_for_their_class(self):
        answer = self.json("method Lazier draw")
        self.assert_has(answer, found_in="Lazy", category="Second", cached=False, swizzled=False)
        self.assertEqual(
            owners(answer["overrides"]), [("Lazy", "First"), ("Lazy", None), ("View", None)]
        )
        metaclass = self.json("class Lazier")["metaclass"]["address"]
        for typed in ("Lazier +layerClass", f"{metaclass} layerClass"):
            self.assert_has(self.json(f"method {typed}"), function="+[Lazy(First) layerClass]")

    def test_a_class_method_falls_through_to_the_root_class(self):
        answer = self.json("method button +trace")
        self.assert_has(answer, found_in="NSObject", category="Everywhere", is_class_method=False)
        self.assertEqual([c["is_metaclass"] for c in answer["searched"]], [True] * 4 + [False])
        self.assertIn("the instance methods of NSObject", self.text("method button +trace"))

    def test_tagged_pointers_blocks_and_observed_objects(self):
        for label, selector in (("number", "trace"), ("block", "copy"), ("observed", "setTitle:")):
            for typed in (label, self.address(label)):
                answer = self.json(f"method {typed} {selector}")
                self.assertEqual(answer["imp"], self.answers[label]["imp"])
        self.assert_has(answer, found_in="NSKVONotifying_Button", origin="runtime", swizzled=None)
        self.assertEqual(owners(answer["overrides"]), [("View", None)])

    def test_what_is_cached(self):
        for selector, cached in (("layout", True), ("highlight", False), ("absent", True)):
            self.assertEqual(self.json(f"method button {selector}")["cached"], cached, selector)
        self.assertFalse(self.json("method Control layout")["cached"])

    def test_the_entries_of_the_cache(self):
        self.assertNotIn("entries", self.json("class Button")["cache"])
        cache = self.json("class Button --cache")["cache"]
        entries = {entry["selector"]: entry for entry in cache["entries"]}
        self.assertEqual(len(entries), cache["occupied"])
        for selector in ("layout", "press"):
            answer = self.json(f"method button {selector}")
            self.assert_has(entries[selector], imp=answer["imp"], function=answer["function"])
        if self.stopped.has_local_symbols():
            self.assertTrue(entries["absent"]["forwarded"])
        self.assertRegex(self.text("class Button --cache"), r"\d +layout +0x\w+ +-\[Control\(Tra")
        self.assertEqual(self.json("class Lazy --cache")["cache"]["entries"], [])

    def test_swizzled_methods(self):
        for selector, function in (
            ("press", "-[Control(Tracking) tracked_press]"),
            ("cancel", "replacement"),
        ):
            answer = self.json(f"method button {selector}")
            self.assert_has(answer, found_in="Control", category=None, function=function)
            self.assert_has(answer, swizzled=True, original_function=f"-[Control {selector}]")
            self.assertEqual(answer["original_imp"], self.answers["original"][selector])
        self.assertRegex(self.text("class Control"), r"\(int\)cancel; .* replacement, swizzled")
        self.assertIs(self.json("method button draw")["swizzled"], False)

    def test_an_alias_is_not_swizzled(self):
        self.assert_has(self.json("method button paint"), function="-[View draw]", swizzled=None)

    def test_with_no_method(self):
        answer = self.json("method button layuot")
        self.assert_has(answer, found_in=None, imp=None, function=None, swizzled=None, overrides=[])
        self.assert_has(answer, resolves=False, forwards=False, cached=False)
        self.assertEqual(answer["near"][0], "layout")
        self.assertIn("unrecognized", self.text("method button layuot"))

    def test_a_missing_colon_is_another_selector(self):
        for typed, meant in (
            ("setTitle", "setTitle:"),
            ("moveTo:by", "moveTo:by:"),
            ("draw:", "draw"),
        ):
            answer = self.json(f"method button {typed}")
            self.assertEqual((answer["imp"], answer["near"][0]), (None, meant))

    def test_the_wrong_sign(self):
        for typed, meant in (("layerClass", "+[View layerClass]"), ("+draw", "-[View draw]")):
            self.assertEqual(self.json(f"method View {typed}")["opposite"]["function"], meant)
            self.assertIn(meant, self.text(f"method View {typed}"))

    def test_resolving_and_forwarding(self):
        for typed, resolves, forwards in (
            ("Resolver missing", True, False),
            ("Resolver +missing", False, False),
            ("Forwarder missing", True, True),
            ("Forwarder +missing", True, False),
        ):
            self.assert_has(self.json(f"method {typed}"), resolves=resolves, forwards=forwards)
        self.assertIn("+[Resolver resolveInstanceMethod:]", self.text("method Forwarder missing"))
        self.assertRegex(self.text("method Forwarder draw"), r"(?s)is forwarded.*forwardingTarget")

    def test_selectors_as_people_write_them(self):
        address = self.address("button")
        for typed in (
            "button moveTo:by:",
            "button -moveTo:by:",
            "button moveTo: by:",
            "button 'moveTo:by:'",
            "button “moveTo:by:”",
            "button –moveTo：by：",
            "button @selector(moveTo:by:)",
            "button @selector( moveTo:by: );",
            'button NSSelectorFromString(@"moveTo:by:")',
            "button - (int)moveTo:(int)x by:(void (^)(int))y;",
            "button -[View moveTo:by:]",
            "-[Button moveTo:by:]",
            "“-[Button(Any) moveTo:by:]”",
            "[button moveTo:1 by:[self offsetAt:2]];",
            "[Button class] moveTo:by:",
            "(id) button moveTo:by:",
            f"<Button: {address}> moveTo:by:",
            f"reason: '-[Button moveTo:by:]: unrecognized selector sent to instance {address}'",
            "frame #1: 0x0000000100003f20 App`-[Button moveTo:by:](self=0x1, x=2) at Button.m:4",
        ):
            with self.subTest(typed):
                answer = self.json(f"method {typed}")
                self.assert_has(answer, selector="moveTo:by:", function="-[View moveTo:by:]")
                self.assertEqual(answer["class"]["name"], "Button")
        for typed in ("+[View layerClass]", "[View layerClass]", "View + (int)layerClass;"):
            self.assertEqual(self.json(f"method {typed}")["function"], "+[View layerClass]")
        self.assert_has(self.json("method button -json"), function="-[View json]")
        self.assert_has(self.json("method button don’t"), function="replacement")
        action = self.answers["button"]["action"]
        self.assert_has(self.json(f"method button {action}"), selector="layout", found_in="Control")

    def test_mistakes(self):
        for typed in ("", "button", "button -", "button @selector()", "-[Button]", "-[", "[]"):
            self.error(f"method {typed}", "and then a selector")
        self.error("method Buton layout", "did you mean Button")
        self.error("method nil layout", "nil")
        self.error("method button 0x10", "cannot read the selector")


@only_in("live", "core")
@unittest.skipIf(MACOS, "these are flags of an ELF linker")
class Builds(DebuggerTest):
    """However the program was linked, just the swizzled methods are marked."""

    def marks(self, flags, is_stripped):
        folder = Path(tempfile.mkdtemp(dir=config().scratch))
        source = folder / "variant.m"
        text = (programs.PROGRAMS / "methods.m").read_text()
        source.write_text(f"// objc-cc: {flags}\n{text}")
        executable = programs.build(source)
        if is_stripped:
            strip = ["strip", "--keep-symbol=checkpoint_reached", "-o", folder / "stripped"]
            programs.run([*strip, executable])
            executable = folder / "stripped"
        with mock.patch.object(programs, "build", return_value=executable):
            self.start(None, "ready")
        methods = self.json("class Control")["methods"]
        for method in methods:
            if not method["overridden"]:
                answer = self.json(f"method Control {method['selector']}")
                self.assert_has(answer, imp=method["imp"], swizzled=method["swizzled"])
        return methods

    def assert_marks(self, methods):
        self.assertEqual(
            [(m["selector"], m["swizzled"]) for m in methods],
            [(m["selector"], m["selector"] in SWIZZLED) for m in methods],
        )

    def test_folded_code(self):
        for is_stripped in (False, True):
            methods = self.marks("-ffunction-sections -Wl,--icf=all", is_stripped)
            self.assertEqual(len({m["imp"] for m in methods if m["selector"][:2] == "is"}), 1)
            self.assert_marks(methods)

    def test_names_in_stripped_code(self):
        self.marks("-ffunction-sections -Wl,--icf=all", is_stripped=True)
        answer = self.json("method Control cancel")
        self.assert_has(answer, function=None, original_function="-[Control cancel]")
        self.assertRegex(answer["location"], r"^stripped\+0x")
        self.assertIn(answer["location"], self.text("method Control cancel"))

    def test_pointers_that_are_in_the_data_itself(self):
        self.assert_marks(self.marks("-no-pie -fPIC", is_stripped=False))
        methods = self.marks("-no-pie -fPIC", is_stripped=True)
        # With a core, LLDB may give the process's bytes in place of the file's.
        if config().environment == "live" or any(m["swizzled"] is not None for m in methods):
            self.assert_marks(methods)

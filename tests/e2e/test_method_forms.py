"""`isa method` and the method cache in the forms of Apple's platforms, in forged Mach-O cores."""

import itertools
import struct

from harness.limits import LIMITS
from macho import Core, Method, Runtime, words
from macho.cache import SharedCache
from macho.case import MachOTest
from macho.method_cache import write_cache, write_prebuilt_cache

ENVIRONMENTS = ["offline"]

METHODS = [Method("run"), Method("stop")]
UUIDS = itertools.count(1)


def selector(image, name):
    return image.string(name, "__objc_methname")


class FormTest(MachOTest):
    def forge(self, arch="arm64", platform="macos", **options):
        self.core = Core(arch, platform)
        self.objc = Runtime(self.core, **options)
        self.app = self.core.app
        for image in (self.app, self.objc.image):  # or LLDB would reuse what it has read
            image.uuid = next(UUIDS).to_bytes(16, "big")

    def entry(self, name, image=None):
        image = image or self.app
        return selector(image, name), image.symbols[f"-[Car {name}]"]

    def cached(self):
        entries = self.json("class Car --cache")["cache"]["entries"]
        return entries and [(each["selector"], each["function"]) for each in entries]


class Caches(FormTest):
    def test_each_layout_and_encoding(self):
        for arch, platform, version, is_signed in (
            ("x86_64", "macos", 756, False),
            ("x86_64", "macos", 781, False),
            ("x86_64", "macos", 951, False),
            ("arm64", "ios", 723, False),
            ("arm64", "ios", 756, False),
            ("arm64", "ios", 781, False),
            ("arm64", "ios", 951, False),
            ("arm64", "ios-simulator", 951, False),
            ("arm64", "macos", 841, True),
            ("arm64e", "macos", 951, True),
            ("arm64e", "ios", 951, True),
        ):
            with self.subTest(arch=arch, platform=platform, version=version):
                layout = "arm64e" if arch == "arm64" and platform != "ios" else None
                self.forge(arch, platform, version=version, layout=layout)
                if version < 750:
                    del self.objc.image.symbols["objc_debug_taggedpointer_obfuscator"]
                car = self.objc.add_class("Car", methods=[*METHODS, Method("idle")])
                entries = [self.entry("run"), self.entry("stop")]
                write_cache(self.objc, car, entries, is_signed=is_signed)
                self.open(self.core)
                self.assertEqual(self.cached(), [("run", "-[Car run]"), ("stop", "-[Car stop]")])
                self.assert_has(self.json("method Car stop"), cached=True, imp=hex(entries[1][1]))
                self.assert_has(self.json("method Car idle"), cached=False)

    def prebuild(self, version):
        self.forge("arm64e", "ios")
        cache = SharedCache(self.objc)
        car = self.objc.add_class("Car", methods=cache.methods(METHODS, "-[Car"))
        entries = [self.entry("stop", self.objc.image)]
        write_prebuilt_cache(self.objc, car, entries, cache.base, version)
        self.open(self.core)

    def test_a_prebuilt_table(self):
        self.prebuild(version=4)
        self.assertEqual(self.cached(), [("stop", "-[Car stop]")])
        self.assert_has(self.json("method Car stop"), cached=True, function="-[Car stop]")
        self.assert_has(self.json("method Car run"), cached=False, function="-[Car run]")

    def test_a_prebuilt_table_of_another_version(self):
        self.prebuild(version=3)
        self.assertIsNone(self.cached())
        self.assertRegex(self.text("class Car --cache"), "^partial answer: .* prebuilt")
        self.assert_has(self.json("method Car stop"), cached=None, function="-[Car stop]")

    def test_a_damaged_cache_tells_nothing(self):
        for offset, value, reason in (
            (24, 6, "corrupt"),
            (24, 2**32 - 1, str(LIMITS["RM_MAX_CACHE_BUCKETS"])),
            (28, 5, "corrupt"),
            (20, 0x70, "cannot read"),
        ):
            self.forge("x86_64")
            car = self.objc.add_class("Car", methods=METHODS)
            write_cache(self.objc, car, [self.entry("run")])
            self.core.write(car.address + offset, struct.pack("<I", value))
            self.open(self.core)
            self.assertIn(reason, self.text("class Car --cache"))
            self.assert_has(self.json("method Car run"), cached=None, function="-[Car run]")

    def test_the_cache_wins_over_the_list(self):
        self.forge("x86_64")
        car = self.objc.add_class("Car", methods=METHODS)
        write_cache(self.objc, car, [(selector(self.app, "run"), self.app.function("stale"))])
        self.open(self.core)
        answer = self.json("method Car run")
        self.assert_has(answer, function="stale", swizzled=False)
        self.assertIn("another IMP", answer["notes"][0])


class Lists(FormTest):
    def test_a_small_method_without_the_table_of_swizzles(self):
        """Only the cache can show a replacement then."""
        self.forge("x86_64")
        car = self.objc.add_class("Car", methods=[*METHODS, Method("idle")], small_methods=True)
        replaced = (selector(self.app, "run"), self.app.function("replacement"))
        write_cache(self.objc, car, [replaced, self.entry("stop")])
        self.open(self.core)
        answer = self.json("method Car run")
        self.assert_has(answer, function="replacement", original_function="-[Car run]")
        self.assert_has(self.json("method Car stop"), swizzled=False, guessed="<absent>")
        self.assert_has(self.json("method Car idle"), swizzled=None, guessed=True)

    def test_the_first_of_two_in_a_small_list(self):
        self.forge()
        twins = [Method("run", imp=self.app.function(name)) for name in ("first", "second")]
        self.objc.add_class("Car", methods=twins, small_methods=True)
        self.open(self.core)
        answer = self.json("method Car run")
        self.assertEqual(
            [each["function"] for each in [answer, *answer["overrides"]]], ["first", "second"]
        )

    def test_a_list_of_lists_skips_images_that_are_not_loaded(self):
        self.forge("arm64e", signed=True)
        cache = SharedCache(self.objc, loaded=(True, False, True))
        lists = [(i, cache.methods(METHODS, f"-[Car({i})")) for i in (1, 2, 0)]
        self.objc.add_class("Car", image=self.objc.image, methods=cache.list_of_lists(*lists) | 1)
        self.open(self.core)
        answer = self.json("method Car stop")
        self.assert_has(answer, function="-[Car(2) stop]", origin="category")
        self.assertEqual([each["function"] for each in answer["overrides"]], ["-[Car(0) stop]"])

    def test_a_symbol_does_not_stand_for_a_selector(self):
        self.forge()
        misnamed = Method("run", imp=self.objc.image.function("-[Car stop]"))
        self.objc.add_class("Car", methods=SharedCache(self.objc).methods([misnamed], "-[Car"))
        self.open(self.core)
        self.assertIsNone(self.json("method Car stop")["imp"])

    def test_only_its_own_symbol_marks_a_big_method(self):
        self.forge()
        shared = self.app.function("-[Car folded]")
        self.app.symbol("-[Car same]", shared)
        self.app.function("-[Car moved]")
        merged = Method("twin", imp=self.app.function("-[Car(Merged) twin]"))
        names = ("folded", "same", "nameless", "moved")
        methods = [*(Method(name, imp=shared) for name in names), merged, Method("twin")]
        self.objc.add_class("Car", methods=methods)
        self.open(self.core)
        marks = [method["swizzled"] for method in self.json("class Car")["methods"]]
        self.assertEqual(marks, [False, False, None, True, None, False])

    def test_a_list_that_cannot_be_read(self):
        """It may have the method that would run, unless that has been found before it."""
        self.forge()
        base = self.objc.add_class("Base", methods=METHODS)
        self.objc.add_class("Car", base, methods=[Method("run")])
        self.core.write(base.ro + 32, words(0x7000))
        self.open(self.core)
        self.assert_has(self.json("method Car run"), function="-[Car run]", partial=True)
        self.error("method Car stop", "cannot read the method list")

    def test_an_unrealized_class_of_the_system(self):
        self.forge()
        self.objc.add_class("Car", methods=METHODS, realized=False, image=self.objc.image)
        self.open(self.core)
        self.assertIn(
            "not searched for its categories", " ".join(self.text("method Car run").split())
        )

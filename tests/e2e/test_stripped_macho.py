"""Names in stripped Mach-O files that a real linker wrote, against the symbols of their twins."""

import tempfile
import unittest
from pathlib import Path

import lldb
from harness.config import MACOS, config
from harness.programs import PROGRAMS, run
from macho import code_names
from macho.case import MachOTest, open_module
from macho.loader import Binary, Framework

ENVIRONMENTS = ["offline"]


def link(arch, *flags):
    """Returns a file, and its twin without local symbols."""
    folder = Path(tempfile.mkdtemp(dir=config().scratch))
    compile_flags = [f"--target={arch}-apple-ios15-simulator", "-O2", "-fobjc-arc", "-w", "-c"]
    run(["clang-19", *compile_flags, PROGRAMS / "stripped_library.m", "-o", folder / "feed.o"])
    linker = ["ld64.lld-19", "-arch", arch, "-platform_version", "ios-simulator", "15", "15"]
    linker += ["-undefined", "dynamic_lookup", folder / "feed.o", *flags]
    run([*linker, "-o", folder / "Twin"])
    run([*linker, "-x", "-o", folder / "Feed"])
    return folder / "Twin", folder / "Feed"


@unittest.skipIf(MACOS, "test_stripped has Apple's linker there")
class StrippedMachO(MachOTest):
    def setUp(self):
        if "version 14." in lldb.SBDebugger.GetVersionString():
            self.command("settings set target.process.virtual-addressable-bits 47")

    def dump_probe(self, arch, flags, is_at_hand=True):
        twin, stripped = link(arch, *flags.split())
        binary, framework = Binary(twin, arch), Framework(stripped, arch, is_at_hand)
        probe = code_names.add_probe(framework.objc, binary.functions())
        if is_at_hand:
            self.assertTrue(open_module(stripped).IsValid())
        self.open(framework.core)
        return binary, self.json(f"dump --all {probe:#x}")

    def test_each_form_of_pointer_and_of_method_list(self):
        forms = [
            ("arm64", "-execute -fixup_chains -objc_relative_method_lists"),
            ("arm64", "-dylib -fixup_chains -no_objc_relative_method_lists --icf=all"),
            ("x86_64", "-execute -no_fixup_chains -no_objc_relative_method_lists"),
            ("arm64", "-dylib -no_fixup_chains -objc_relative_method_lists"),
        ]
        for arch, flags in forms:
            with self.subTest(f"{arch} {flags}"):
                binary, dump = self.dump_probe(arch, flags)
                counts, wrong = code_names.judge(dump, binary.functions(), "Feed", binary.header)
                self.assertEqual(wrong, [])
                merged = int("--icf" in flags)
                self.assertEqual(counts["merged methods"], merged)
                self.assertEqual(counts["methods"], 9 - 2 * merged)
                self.assertEqual(counts["blocks with the function that has the literal"], 2)
                self.assertEqual(counts["blocks by offset"], 1)

    def test_without_the_file_small_lists_come_from_memory(self):
        binary, dump = self.dump_probe("arm64", "-dylib -objc_relative_method_lists", False)
        counts, wrong = code_names.judge(dump, binary.functions(), "Feed", binary.header)
        self.assertEqual((counts["methods"], wrong), (9, []))

    def test_without_the_file_big_lists_are_not_trusted(self):
        """They may have been swizzled."""
        _, dump = self.dump_probe("x86_64", "-dylib -no_objc_relative_method_lists", False)
        names = [ivar["symbol"] for ivar in dump["ivars"] if "symbol" in ivar]
        self.assertGreater(len(names), 10)
        self.assertEqual([name for name in names if "[" in name], [])

    def test_no_block_has_a_maker_without_the_functions_bounds(self):
        _, dump = self.dump_probe("arm64", "-dylib -no_function_starts")
        names = [ivar["symbol"] for ivar in dump["ivars"] if "symbol" in ivar]
        self.assertIn("-[Feed reload]", names)
        self.assertEqual([name for name in names if "made in" in name], [])

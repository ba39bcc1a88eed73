"""The model must take random values apart as the compiler put them together.

ISA_SEED and ISA_TYPES choose other programs, and larger ones. ISA_KEEP names a folder to build
them in, which is kept.
"""

import os
import platform
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import leaves
from process import Process
from random_types import Generator, Optional

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parent.parent / "scripts"
SWIFT_CC = SCRIPTS / "swift-cc"
_ASK = 'source "$0/setup.sh"; source "$0/swift.sh"; echo "$LLVM_VERSION $SWIFT_ROOT"'
_SETTINGS = subprocess.check_output(["bash", "-c", _ASK, SCRIPTS / "lib"], text=True)
LLVM_VERSION, _ROOT = _SETTINGS.strip().split(maxsplit=1)
SWIFT_ROOT = Path(_ROOT)
FRONTEND = [SWIFT_ROOT / "isa" / "swift-frontend", "-frontend"]
SEED = int(os.environ.get("ISA_SEED", 1))
TYPE_COUNT = int(os.environ.get("ISA_TYPES", 60))
SKIPPED = 77
ON_INTEL = platform.machine() == "x86_64"


class Sample:
    """Random types and their values, as Swift source."""

    def __init__(self, seed, leaf_types, stored_leaves=(), existentials=()):
        rng = random.Random(seed)
        self.generator = Generator(rng, leaf_types, stored_leaves, existentials)
        self.generator.declare(TYPE_COUNT)
        self.types = list(self.generator.leaves)
        for declaration in self.generator.declarations:
            instance = self.generator.instance(declaration)
            self.types += [instance, rng.choice([Optional(instance), Optional(Optional(instance))])]
        for leaf in [*leaves.STORED, *leaf_types]:
            self.types += self.generator.wrap(leaf)
        self.values = [(i, t.value(rng)) for i, t in enumerate(self.types) for _ in range(3)]

    def declarations(self):
        """With an enum whose cases give each type's mangling, but not its metadata."""
        cases = "".join(f"  case t{i}(Named<{t.name}>)\n" for i, t in enumerate(self.types))
        sources = [declaration.source() for declaration in self.generator.declarations]
        return "\n".join([*sources, "struct Named<T> {}", f"indirect enum Types {{\n{cases}}}", ""])

    def makers(self):
        """A function for each value, which hands it to `keep`."""
        for i, (number, value) in enumerate(self.values):
            body = f"let value: {self.types[number].name} = {value.source}; keep(value)"
            yield f"@inline(never) func make{i}() {{ {body} }}"


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(os.environ.get("ISA_KEEP", directory.name))

    def check(self, sample, process, by_metadata=False, hidden=(), unknown_share=0):
        [[types]] = process.facts["types"]
        kept = process.facts["value"]
        self.assertEqual(len(kept), len(sample.values))
        questions = [
            (facts[4], -1, facts[0]) if by_metadata else (types, number, facts[0])
            for (number, _), facts in zip(sample.values, kept)
        ]
        answers = process.describe(questions, hidden)
        self.assertEqual(len(answers), len(questions))
        unknown = [answer for answer in answers if answer and "?" in answer["value"]]
        is_tolerated = len(unknown) <= unknown_share * len(answers)
        for (number, value), facts, answer in zip(sample.values, kept, answers):
            with self.subTest(sample.types[number].name, value=value.source, hidden=hidden):
                self.assertIsNotNone(answer)
                self.assertEqual(answer["size"], facts[1:4])
                if is_tolerated and answer in unknown:
                    continue
                self.assertEqual(answer["value"], value.shown)
                self.check_references(process, value, answer)

    def check_references(self, process, value, answer):
        inline = process.facts.get("inline")
        expected = [
            reference
            for reference in value.references
            if all(inline[number] == [wanted] for number, wanted in reference.conditions)
        ]
        self.assertEqual(
            [found[:3] for found in answer["references"]],
            [[reference.path, reference.strength, reference.kind] for reference in expected],
        )
        pointers = [found[3] for found in answer["references"]]
        for reference, pointer in zip(expected, pointers):
            if reference.target:
                pool, index = reference.target
                target = process.word(pointer) if reference.kind == "entry" else pointer
                self.assertEqual([target], process.facts[pool][index])
            else:
                self.assertNotIn([pointer], process.facts["object"])
                self.assertGreater(process.word(pointer), 0)
        fixed = [word for word in answer["fixed"] if 4096 <= word < 2**56 and word % 2 == 0]
        if answer["is_fixed"]:
            self.assertEqual(fixed, pointers)
        else:
            self.assertLessEqual(set(fixed), set(pointers))


class Linux(Case):
    def run_program(self, seed, optimization):
        leaf_types = leaves.LINUX + [leaves.FLOAT80] * ON_INTEL
        sample = Sample(seed, leaf_types, leaves.STORED, leaves.EXISTENTIALS)
        lines = [(HERE / "linux.swift").read_text(), sample.declarations()]
        lines += [f"carried(Carrier<{t.name}>.self)" for t in sample.generator.carried]
        lines += [*sample.makers(), *(f"make{i}()" for i in range(len(sample.values)))]
        source, executable = self.directory / "main.swift", self.directory / "program"
        source.write_text("\n".join([*lines, "finish(Types.self)", ""]))
        flags = [optimization, "-gnone", "-suppress-warnings", "-import-objc-header"]
        subprocess.check_call([SWIFT_CC, source, "-o", executable, *flags, HERE / "imported.h"])
        with Process(executable, f"{platform.machine()}-linux") as process:
            self.check(sample, process, by_metadata=True)
            self.check(sample, process)
            self.check(sample, process, hidden=["mpenum"])
            self.check_frozen_types(process)

    def check_frozen_types(self, process):
        """Any bytes will do, so long as they mean the same with the library and without it."""
        [address] = process.facts["array"][0]
        manglings = leaves.FROZEN + ["s7Float80V"] * ON_INTEL
        for suffix in ("", "Sg", "SgSg"):
            questions = [(f"$s{mangling}{suffix}D", -1, address) for mangling in manglings]
            real, frozen = (process.describe(questions, hidden) for hidden in ([], ["libswift"]))
            for question, expected, answer in zip(questions, real, frozen):
                with self.subTest(question[0]):
                    self.assertIsNotNone(expected)
                    self.assertEqual(answer, expected)

    def test_plain(self):
        self.run_program(SEED, "-Onone")

    def test_optimized(self):
        self.run_program(SEED + 1000, "-O")


@unittest.skipUnless(SWIFT_ROOT.exists(), "it needs the toolchain of scripts/get-swift")
class Darwin(Case):
    """The compiler's code for Darwin packs values with plain arithmetic, so it can run here."""

    def compile(self, triple, module, source, *flags):
        """Compiles for the triple as far as LLVM's code, and that for this machine."""
        output = self.directory / f"{module}.ll"
        subprocess.check_call([
            *FRONTEND, "-emit-ir", source, "-o", output, "-target", triple, "-module-name", module,
            "-O", "-parse-as-library", "-suppress-warnings", "-I", self.directory,
            "-module-cache-path", self.directory, "-disable-objc-attr-requires-foundation-module",
            "-disable-implicit-string-processing-module-import",
            "-disable-implicit-concurrency-module-import",
            # With that, large values are copied by the runtime, which is not there.
            "-disable-large-loadable-types-reg2mem", *flags,
        ])  # fmt: skip
        code = re.sub(r"(?m)^(target|!llvm\.|module asm).*", "", output.read_text())
        code = re.sub(r'"(target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"', "", code)
        # What darwin_runtime.c leaves out is null.
        code = re.sub(r"(?m)^declare (?!extern_weak|.*@llvm\.)", "declare extern_weak ", code)
        code = code.replace("= external global", "= extern_weak global")
        output.write_text(re.sub(r'section "\w+, *(\w+)[^"]*"', r'section "\1"', code))
        subprocess.check_call([*FRONTEND, "-c", output, "-o", output.with_suffix(".o")])
        return output.with_suffix(".o")

    def run_program(self, seed, triple, abi):
        # No generic type has a weak or unowned part: only the runtime could copy its values.
        sample = Sample(seed, leaves.DARWIN)
        lines = [(HERE / "darwin.swift").read_text(), sample.declarations()]
        lines += sample.makers()
        calls = "".join(f"  make{i}()\n" for i in range(len(sample.values)))
        lines.append(f'@_silgen_name("run") public func run() {{\n{calls}  finish(Types.self)\n}}')
        source, executable = self.directory / "App.swift", self.directory / "program"
        source.write_text("\n".join(lines))
        module = ["-parse-stdlib", "-emit-module-path", self.directory / "Swift.swiftmodule"]
        library = self.compile(triple, "Swift", HERE / "darwin_library.swift", *module)
        code = self.compile(triple, "App", source, "-import-objc-header", HERE / "imported.h")
        marks = executable.with_name("marks.c")
        marks.write_text(
            "#include <shims/System.h>\n"
            f"const unsigned long weak_marker = SWIFT_ABI_{abi}_OBJC_WEAK_REFERENCE_MARKER_VALUE;\n"
            f"const unsigned long tag_bits = SWIFT_ABI_{abi}_OBJC_RESERVED_BITS_MASK;\n"
            "const unsigned long objc_bit = SWIFT_ABI_ARM64_IS_OBJC_BIT;\n"
            "const unsigned long bridge_tag = SWIFT_ABI_DEFAULT_BRIDGEOBJECT_TAG_64;\n"
        )
        subprocess.check_call([
            f"clang-{LLVM_VERSION}", f"-fuse-ld=lld-{LLVM_VERSION}", "-w", "-fPIE", "-pie",
            library, code, HERE / "darwin_runtime.c", marks, "-o", executable,
            "-I", SWIFT_ROOT / "usr/libexec/swift/lib/swift",
        ])  # fmt: skip
        with Process(executable, triple) as process:
            self.check(sample, process)
            # Without that record, nothing says which existentials have spare bits.
            self.check(sample, process, hidden=["mpenum"], unknown_share=0.08)

    def test_iphone(self):
        self.run_program(SEED, "arm64-apple-ios16", "ARM64")

    def test_intel_mac(self):
        self.run_program(SEED + 1000, "x86_64-apple-macos13", "X86_64")

    def test_intel_simulator(self):
        self.run_program(SEED + 2000, "x86_64-apple-ios16-simulator", "X86_64_SIMULATOR")


if __name__ == "__main__":
    if subprocess.run([SWIFT_CC], stderr=subprocess.DEVNULL).returncode == SKIPPED:
        print("skipped: there is no Swift compiler")
        sys.exit(SKIPPED)
    unittest.main()

"""The set-up on a fake Mac. CTest sets ISA_LLDB and ISA_PLUGIN."""

import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from fake_mac import LLDB_HEADER, REACHED_THE_BUILD, FakeMac, touch

QUARANTINE = "com.apple.quarantine"


class MacTest(unittest.TestCase):
    processor, prefix = "arm64", "opt/homebrew"

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="isa-")
        self.addCleanup(scratch.cleanup)
        self.mac = FakeMac(Path(scratch.name), self.processor, self.prefix)
        self.build = self.mac.project / "build"

    def cmake(self, *options):
        place = ["-S", self.mac.project, "-B", self.build]
        return self.mac.run(self.mac.path / "cmake", *place, "-DBUILD_TESTING=OFF", *options)

    def configure(self, *options):
        done = self.cmake(*options)
        self.assertEqual(done.returncode, 0, done.stdout)

    def cached(self, name, folder="."):
        cache = (self.build / folder / "CMakeCache.txt").read_text()
        return Path(re.search(rf"(?m)^{name}:\w+=(.*)", cache)[1])

    def assert_has_headers(self, folder="."):
        self.assertTrue((self.cached("LLDB_INCLUDE_DIR", folder) / LLDB_HEADER).is_file())

    def keg(self, formula):
        include = self.mac.prefix / "opt" / formula / "include"
        touch(include / LLDB_HEADER)
        return include


class Scripts:
    def test_a_new_mac_installs_only_cmake_and_downloads_once(self):
        for script, folder in (("demo", "plugin-only"), ("install", "plugin-only"), ("test", ".")):
            done = self.mac.script(script)
            self.assertEqual(done.returncode, REACHED_THE_BUILD, done.stdout)
            self.assert_has_headers(folder)
            shutil.rmtree(self.mac.mirror, ignore_errors=True)
        self.assertEqual(self.mac.brew_commands(), self.installs)

    def test_homebrews_headers_are_used(self):
        include = self.keg("lldb")
        shutil.rmtree(self.mac.mirror)
        done = self.mac.script("demo")
        self.assertEqual(done.returncode, REACHED_THE_BUILD, done.stdout)
        self.assertEqual(self.cached("LLDB_INCLUDE_DIR", "plugin-only"), include)

    def test_without_homebrew_only_cmake_is_needed(self):
        (self.mac.path / "bin" / "brew").unlink()
        self.assertIn("install cmake first", self.mac.script("install").stdout)
        (self.mac.path / "bin" / "cmake").symlink_to(self.mac.path / "cmake")
        done = self.mac.script("install")
        self.assertEqual(done.returncode, REACHED_THE_BUILD, done.stdout)


class AppleSilicon(Scripts, MacTest):
    installs = ["install --formula --force-bottle cmake"]


class Intel(Scripts, MacTest):
    processor, prefix = "x86_64", "usr/local"
    installs = [*AppleSilicon.installs, "install --cask cmake-app"]


class PlainCMake(MacTest):
    prefix = "my brew"

    def test_any_keg_from_14_on_and_one_that_goes_away(self):
        self.keg("llvm@13")
        for formula in ("llvm", "llvm@14", "lldb@23", "lldb"):
            include = self.keg(formula)
            self.configure()
            self.assertEqual(self.cached("LLDB_INCLUDE_DIR"), include)
            shutil.rmtree(include / "lldb")
        self.configure()
        self.assertIn(self.build, self.cached("LLDB_INCLUDE_DIR").parents)
        self.assert_has_headers()

    def test_only_the_headers_are_kept(self):
        self.configure()
        kept = {path.name for path in (self.build / "headers").rglob("*") if path.is_file()}
        self.assertEqual(kept, {"SBDebugger.h"})

    def test_a_bad_download_is_named_and_not_kept(self):
        (archive,) = self.mac.mirror.glob("*.xz")
        good = archive.read_bytes()
        for spoil, reason in (
            (lambda: archive.write_text("?"), "SHA-256"),
            (archive.unlink, "read"),
        ):
            spoil()
            done = self.cmake()
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stdout, rf"(?s)Cannot download.*{reason}.*-DLLDB_INCLUDE_DIR")
            self.assertEqual(list((self.build / "headers").iterdir()), [])
        archive.write_bytes(good)
        self.configure()
        self.assert_has_headers()

    def architectures(self):
        entries = json.loads((self.build / "compile_commands.json").read_text())
        return {tuple(re.findall(r"-arch (\w+)", entry["command"])) for entry in entries}

    def test_the_build_is_universal_unless_told_otherwise(self):
        both = ("arm64", "x86_64")
        # A build folder that CMake made with no choice has the empty value.
        for value, expected in ((None, both), ("x86_64", ("x86_64",)), ("", both)):
            self.configure(*([] if value is None else [f"-DCMAKE_OSX_ARCHITECTURES={value}"]))
            self.assertEqual(self.architectures(), {expected})


class Downloaded(MacTest):
    """The real plugin and LLDB, with no compiler or Homebrew.

    A file's sticky bit stands for the quarantine mark: it follows a rename, and not a `cat`.
    """

    def setUp(self):
        super().setUp()
        (self.mac.path / "bin" / "brew").unlink()
        self.mac.program("bin/xcode-select", "exit 2")
        self.mac.program("bin/xattr", f'[ "$1 $2" = "-p {QUARANTINE}" ] && [ -k "$3" ]')
        self.mac.program(
            "bin/lldb",
            "for word; do\n"
            '  [ -k "${word#plugin load }" ] && echo "disallowed by system policy" && exit 1\n'
            "done\n"
            f'PATH=$HOST_PATH exec "{shutil.which(os.environ["ISA_LLDB"])}" "$@"',
        )
        self.installed = self.mac.home.path / ".local" / "lib" / "isa" / "libisa.dylib"

    def download(self, path):
        path.parent.mkdir(parents=True)
        shutil.copy(os.environ["ISA_PLUGIN"], path)
        path.chmod(0o1644)
        return path

    def assert_installs(self, plugin):
        done = self.mac.script("install", "--plugin", plugin)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertEqual(self.installed.stat().st_mode & 0o7777, 0o644)
        self.assertIn("0x100008368", self.mac.home.lldb("isa decode --word 0x011d80010000836d"))
        self.assertRegex(done.stdout, "only .*lldb was checked; to check Xcode")

    def test_a_quarantined_copy(self):
        self.assert_installs(self.download(self.mac.home.path / "Downloads" / "libisa (1).dylib"))

    def test_a_quarantined_copy_that_was_moved_into_place(self):
        self.assert_installs(self.download(self.installed))

    def test_a_refusal_names_the_file_as_it_was_typed(self):
        plugin = self.mac.path / "R&D.dylib"
        plugin.write_text("not a library" * 10)
        self.mac.program("bin/lldb", 'echo "dlopen: $ISA_FILE: not a mach-o file"')
        done = self.mac.script("install", "--plugin", plugin)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"\n{plugin}: not a mach-o file", done.stdout)


if __name__ == "__main__":
    unittest.main()

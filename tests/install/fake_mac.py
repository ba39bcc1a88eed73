"""A copy of the project on what its scripts and CMake take for a Mac.

CMake really configures, for Darwin, and sees only the headers that a test puts there. Nothing is
compiled. The fake `brew` has bottles for Apple silicon only, as Homebrew has made no new ones
for Intel since August 2026. The scripts run in the first bash on the PATH; a Mac's is 3.2.
"""

import hashlib
import os
import re
import shutil
import tarfile

from home import ROOT, Home

LLDB_HEADER = "lldb/API/SBDebugger.h"
# The fake build ends a script with this status.
REACHED_THE_BUILD = 77
# What the scripts may run besides the fakes. There is no compiler among them.
TOOLS = "bash cat chmod cmp cp dirname getconf grep ln mkdir mktemp mv perl rm rmdir sed sort tail"

BREW = """
[ "$1" = --prefix ] && echo "$BREW_PREFIX" && exit
echo "$*" >>"$MAC/brew.log"
case $PROCESSOR:$* in
arm64:install*cmake | *:"install --cask cmake-app") ln -s "$MAC/cmake" "$MAC/bin/cmake" ;;
x86_64:*--force-bottle*) echo "Error: \\`--force-bottle\\` passed but it has no bottle!"; exit 1 ;;
x86_64:install*) echo "Error: no bottle available!"; exit 1 ;;
esac
"""

TOOLCHAIN = """
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET $ENV{PROCESSOR}-apple-macos11)
  set(CMAKE_${language}_COMPILER_FORCED TRUE)
endforeach()
set(CMAKE_INSTALL_NAME_TOOL true)
set(CMAKE_OSX_SYSROOT "$ENV{MAC}")
set(CMAKE_FIND_ROOT_PATH "$ENV{MAC}")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
"""


class FakeMac:
    def __init__(self, path, processor, prefix):
        self.path = path
        self.home = Home(path / "home")
        self.prefix = path / prefix
        self.project = path / "my isa"
        for name in ("plugin", "runtime_model", "scripts"):
            shutil.copytree(ROOT / name, self.project / name)
        shutil.copy(ROOT / "CMakeLists.txt", self.project)
        self.mirror_the_downloads()

        (path / "bin").mkdir()
        for tool in TOOLS.split():
            (path / "bin" / tool).symlink_to(shutil.which(tool))
        (path / "toolchain.cmake").write_text(TOOLCHAIN)
        (path / "brew.log").touch()
        self.program("bin/brew", BREW)
        for tool in ("xcode-select", "lldb", "python3"):
            self.program(f"bin/{tool}", "")
        self.program(
            "cmake",
            f'[ "$1" = --build ] && exit {REACHED_THE_BUILD}\nPATH=$PATH:$HOST_PATH\n'
            f'exec "{shutil.which("cmake")}" -DCMAKE_TOOLCHAIN_FILE="$MAC/toolchain.cmake" "$@"',
        )
        self.environment = {
            "OSTYPE": "darwin24",
            "PATH": path / "bin",
            "HOST_PATH": os.environ["PATH"],
            "ISA_LLDB": "lldb",
            "MAC": path,
            "PROCESSOR": processor,
            "BREW_PREFIX": self.prefix,
        }

    def program(self, name, text):
        (self.path / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.path / name).chmod(0o755)

    def mirror_the_downloads(self):
        """Points the copy at a small local archive, laid out as the real one is."""
        self.mirror = self.path / "mirror"
        top = "llvm-project-14.0.6.src"
        touch(self.mirror / top / "lldb" / "include" / LLDB_HEADER)
        touch(self.mirror / top / "llvm" / "a")
        archive = self.mirror / f"{top}.tar.xz"
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(self.mirror / top, top)
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        module = self.project / "scripts" / "lib" / "Headers.cmake"
        url_and_digest = r"https:\S+\.tar\.xz\s+\w+"
        text = re.sub(url_and_digest, f"{archive.as_uri()} {digest}", module.read_text())
        assert "https:" not in text, "a test would reach the network"
        module.write_text(text)

    def run(self, *command):
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return self.home.run("env", *settings, *command)

    def script(self, name, *arguments):
        return self.run(self.project / "scripts" / name, *arguments)

    def brew_commands(self):
        return (self.path / "brew.log").read_text().splitlines()


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()

"""Compiles test programs and reads the answers that they write down."""

import dataclasses
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from .config import MACOS, ROOT, config

PROGRAMS = ROOT / "tests" / "programs"
# Beside the stand-in runtime that objc-cc builds, so that neither outlives the other.
CACHE = ROOT / "build" / "programs"
SYSROOT = "/usr/aarch64-linux-gnu"


@dataclasses.dataclass(frozen=True)
class Swift:
    """tests/programs/swift/NAME.swift, or a Path to a generated source, as the module App.

    It can call what tests/programs/swift/checkpoint.swift defines. A source line
    `// swift-cc: -enable-library-evolution` adds flags. With a NAME.h and a NAME.m or NAME.mm
    beside it, the program mixes the languages, and its classes have Darwin's form.
    """

    name: object
    is_optimized: bool = False
    is_stripped: bool = False
    flags: tuple = ()


@dataclasses.dataclass(frozen=True)
class Cxx:
    """tests/programs/NAME.mm, with "libc++" or "libstdc++" as its standard library."""

    name: str
    library: str
    flags: tuple = ()


def build(program):
    """Returns the executable of tests/programs/PROGRAM.m, a Path to a source, a Swift or a Cxx.

    A source line `// objc-cc: -fno-objc-arc other.m` adds flags, and sources from the same folder.
    """
    if isinstance(program, Swift):
        return build_swift(program)
    source = program if isinstance(program, Path) else PROGRAMS / f"{program}.m"
    if isinstance(program, Cxx):
        source = PROGRAMS / f"{program.name}.mm"
    extra = words_after("// objc-cc:", source)
    if isinstance(program, Cxx):
        extra += [f"-stdlib={program.library}", *program.flags]
    sources = [source] + [source.parent / word for word in extra if word.endswith(".m")]
    flags = [word for word in extra if not word.endswith(".m")] + [f"-I{PROGRAMS}"]
    if config().emulated:
        flags += ["--layout", config().layout]
    if config().runtime:
        flags += ["--runtime", config().runtime]

    def make(executable):
        run([ROOT / "scripts" / "objc-cc", *sources, "-o", executable, *flags])

    return build_once(source.stem, sources, [flags, os.environ.get("ISA_LIBCXX")], make)


def build_swift(program):
    folder, name = PROGRAMS / "swift", program.name
    source = name if isinstance(name, Path) else folder / f"{name}.swift"
    flags = [*words_after("// swift-cc:", source), *program.flags]
    flags.append("-O" if program.is_optimized else "-Onone")
    compiler = ROOT / "scripts" / "swift-cc"
    support = [folder / "checkpoint.swift", folder / "checkpoint.c"]
    is_mixed = source.with_suffix(".h").exists()
    if is_mixed:
        support += [objc_side(source), source.with_suffix(".h"), folder / "interop.m"]

    def make(executable):
        # Only a lone file, or one named main.swift, may have top-level code.
        whole, notes = executable.with_suffix(".swift"), executable.with_name("checkpoint.o")
        whole.write_bytes(source.read_bytes() + support[0].read_bytes())
        run(["cc", "-c", "-fPIC", support[1], "-o", notes])
        objc = build_objc_side(source, executable.parent) if is_mixed else []
        run([compiler, whole, notes, "-o", executable, *flags, *objc])
        if program.is_stripped:
            run(["strip", *(["-x"] if MACOS else []), executable])

    options = [flags, program.is_stripped, config().runtime]
    return build_once(source.stem, [source, compiler, *support], options, make)


def objc_side(source):
    return next(path for path in map(source.with_suffix, (".m", ".mm")) if path.exists())


def build_objc_side(source, folder):
    """Compiles the Objective-C beside a Swift source. Returns the arguments for swift-cc."""
    arguments = ["-import-objc-header", source.with_suffix(".h")]
    sources = {objc_side(source): "-fobjc-arc"}
    if MACOS:
        arguments.append("-lc++")
    else:
        sources[PROGRAMS / "swift" / "interop.m"] = "-fno-objc-arc"
        runtime = Path(config().runtime or ROOT / "build" / "stand-in" / config().layout)
        arguments += [runtime / "libobjc.so", "-enable-objc-interop"]
        arguments += ["-disable-objc-attr-requires-foundation-module"]
        arguments += ["-Xcc", f"-isystem{ROOT}/tests/stand_in/include"]
        arguments += ["-Xcc", "-fobjc-runtime=macosx-10.15"]
    for path, arc in sources.items():
        arguments.append(folder / f"{path.name}.o")
        run([ROOT / "scripts" / "objc-cc", "-c", arc, path, "-o", arguments[-1]])
    return arguments


def words_after(marker, source):
    return shlex.split(" ".join(re.findall(f"^{marker}(.*)", source.read_text("utf-8"), re.M)))


def build_once(name, sources, flags, make):
    """Calls make(executable), unless one has been made from the same inputs."""
    digest = hashlib.sha256(repr(flags).encode() + shared_inputs())
    for path in sources:
        digest.update(path.read_bytes())
    executable = CACHE / digest.hexdigest()[:16] / name
    finished = executable.with_suffix(".built")
    executable.parent.mkdir(parents=True, exist_ok=True)
    with open(executable.with_suffix(".lock"), "w") as lock:
        os.lockf(lock.fileno(), os.F_LOCK, 0)  # CTest runs modules side by side
        if not finished.exists():
            make(executable)
            finished.touch()
    return executable


@functools.cache
def shared_inputs():
    """A fingerprint of whatever else goes into an executable."""
    paths = [ROOT / "scripts" / "objc-cc", *PROGRAMS.glob("*.h"), *ROOT.glob("tests/stand_in/**/*")]
    if config().runtime:
        paths += Path(config().runtime).glob("*.so")
    return repr([(path, path.stat().st_mtime_ns) for path in sorted(paths)]).encode()


def run(command):
    """Returns a command's output, or raises with all that it said."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        words = shlex.join(map(str, command))
        raise RuntimeError(f"{words} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def emulator():
    """The words that go before an executable to run it in this environment."""
    if not config().emulated:
        return []
    # The classic arm64 isa holds only 36 bits of a class's address.
    reserve = ["-R", "0xf00000000"] if config().layout == "arm64" else []
    return ["qemu-aarch64", "-L", SYSROOT, *reserve]


def parse_answers(output):
    """Returns {label: {key: value}} and the last checkpoint's name, from a program's output."""
    answers, checkpoint = {}, None
    for line in output.splitlines():
        if line.startswith('{"label"'):
            note = json.loads(line)
            answers.setdefault(note["label"], {})[note["key"]] = note["value"]
        elif line.startswith('{"checkpoint"'):
            checkpoint = json.loads(line)["checkpoint"]
    return answers, checkpoint


@functools.cache
def runtime_facts():
    """What the runtime under test does, found by running a program without LLDB.

    Keys: count_rule ("count" or "count_less_one"), tagged_scheme ("lsb", "msb" or "split"),
    class_mask, magic_mask and magic_value.
    """
    answers, _ = parse_answers(run([*emulator(), build("runtime_facts")]))
    facts = answers["runtime"]
    extra_rc = int(facts["fresh_isa"], 16) >> (45 if config().layout == "arm64" else 56)
    return {**facts, "count_rule": {0: "count_less_one", 1: "count"}[extra_rc]}

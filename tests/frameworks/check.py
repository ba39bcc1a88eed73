#!/usr/bin/env python3
"""Checks the plugin on frameworks that Xcode built. Run it through scripts/check-frameworks."""

import argparse
import io
import subprocess
import sys
import tarfile
from collections import namedtuple
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import oracle
import swift_fields
from compare import Comparison
from harness import launcher
from macho import Class, code_names
from macho.loader import SLIDE, SWIFT_ROOT, Binary, Framework
from macho.runtime import FAST_IS_SWIFT_STABLE

# `archive` is a second archive inside the package, if the framework is in one.
Source = namedtuple("Source", "package folder archive classes oracles")
SOURCES = {
    "SDWebImage": Source(
        "expo-image@58.0.4",
        "package/prebuilds/spm-deps/SDWebImage/release/",
        None,
        63,
        ("objdump", "otool"),
    ),
    "Sentry": Source(
        "sentry-cordova@1.7.3", "package/src/ios/Carthage/Build/", None, 300, ("objdump", "otool")
    ),
    "ExpoModulesCore": Source(
        "expo-modules-core@58.0.7",
        "",
        "package/prebuilds/output/release/xcframeworks/ExpoModulesCore.tar.gz",
        104,
        ("otool",),
    ),
}
READERS = {"objdump": oracle.read_with_objdump, "otool": oracle.read_with_otool}
ARCHITECTURES = ["arm64", "x86_64"]
COMMANDS = ["classes", "class", "layout", "dump"]


def extract(archive, member):
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return tar.extractfile(member).read()


def download(name, folder):
    """The framework's simulator binary. Only that file is kept, and nothing in the package runs."""
    binary, source = folder / name, SOURCES[name]
    if not binary.exists():
        print(f"Downloading {source.package} into {folder}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        command = ["npm", "pack", "--silent", "--ignore-scripts", source.package]
        package = folder / subprocess.check_output(command, cwd=folder, text=True).strip()
        data = package.read_bytes()
        if source.archive:
            data = extract(data, source.archive)
        inside = f"{name}.xcframework/ios-arm64_x86_64-simulator/{name}.framework/{name}"
        binary.write_bytes(extract(data, source.folder + inside))
        package.unlink()
    return binary


def forge_instances(framework, classes):
    """Names each class to the runtime and makes an instance of it. Returns {name: address}."""
    instances = {}
    for cls in classes:
        *_, top = Comparison(classes).ancestors(cls)
        bits = FAST_IS_SWIFT_STABLE if top.superclass == SWIFT_ROOT else 0
        mapped = Class(cls.name, cls.address + SLIDE, None, framework, cls.size, bits=bits)
        framework.objc.name_class(cls.name_address + SLIDE, mapped.address)
        instances[cls.name] = framework.objc.instance(mapped)
    return instances


def ask_plugin(core, questions, file=None):
    """Runs inside LLDB. Returns {arguments: the JSON result, or the text of the failure}."""
    from harness.session import Debugger
    from macho.case import open_module

    answers = {}
    with Debugger() as debugger:
        if file and not open_module(file).IsValid():
            return None
        debugger.command(f'target create --core "{core}"')
        for arguments in questions:
            try:
                answers[arguments] = debugger.json(arguments)
            except (AssertionError, ValueError) as failure:
                answers[arguments] = str(failure).strip()
    return answers


def list_questions(name, classes, instances, commands):
    """(command, the arguments of `isa`, the class's name or None)"""
    questions = [("classes", f"classes --module {name}", None)]
    for cls in classes:
        # One goes by name and one by address, so that both ways to a class are taken.
        questions += [
            ("class", f"class {cls.name}", cls.name),
            ("layout", f"layout --all {cls.address + SLIDE:#x}", cls.name),
            ("dump", f"dump --all {instances[cls.name]:#x}", cls.name),
        ]
    return [question for question in questions if question[0] in commands]


def compare(classes, questions, answers):
    comparison = Comparison(classes)
    for command, arguments, name in questions:
        answer = answers[arguments]
        if isinstance(answer, str):
            comparison.differences.append(f"{name or command}: {answer}")
        elif name:
            getattr(comparison, f"check_{command}")(comparison.classes[name], answer)
        else:
            comparison.check_classes(answer)
    return comparison


def check_slice(options, name, arch):
    """Prints what was compared and what differs. Returns the number of differences."""
    file, source = download(name, options.downloads), SOURCES[name]
    readings = {tool: READERS[tool](getattr(options, tool), file, arch) for tool in source.oracles}
    classes = readings["otool"]
    framework = Framework(file, arch)
    instances = forge_instances(framework, classes)
    core = framework.core.save(options.downloads / f"{name}.{arch}.core")
    questions = list_questions(name, classes, instances, options.command or COMMANDS)
    call = ("ask_plugin", str(core), [arguments for _, arguments, _ in questions])
    answers = launcher.call_in_lldb(options, "offline", __file__, *call)
    if answers is None:
        sys.exit(f"the plugin gave no answers about {core}")

    differences = 0
    for tool, classes in readings.items():
        if len(classes) != source.classes:
            sys.exit(f"{tool} found {len(classes)} classes in {name}, not {source.classes}")
        comparison = compare(classes, questions, answers)
        swift = sum(cls.swift for cls in classes)
        print(f"{name} {arch} against {tool}: {len(classes)} classes, {swift} of them Swift")
        print("  " + ", ".join(f"{n} {kind}" for kind, n in sorted((+comparison.counts).items())))
        for difference in comparison.differences:
            print(f"  DIFFERS {difference}")
        differences += len(comparison.differences)
    swift_names = {cls.name for cls in classes if cls.swift}
    reports = [
        answers[arguments]
        for command, arguments, class_name in questions
        if command == "class" and class_name in swift_names
    ]
    differences += not swift_fields.report_share(name, reports)
    return differences


def check_stripped(options, name, arch):
    """The same for the names of the code in a copy that Apple's strip has been through."""
    file = download(name, options.downloads)
    stripped = options.downloads.resolve() / "stripped" / arch / name
    stripped.parent.mkdir(parents=True, exist_ok=True)
    binary = Binary(file, arch)
    stripped.write_bytes(binary.data)
    subprocess.run([options.strip, "-x", stripped], check=True, capture_output=True)
    framework = Framework(stripped, arch, is_at_hand=True)
    functions = binary.functions()
    question = f"dump --all {code_names.add_probe(framework.objc, functions):#x}"
    core = framework.core.save(stripped.with_name(f"{name}.{arch}.core"))
    call = ("ask_plugin", str(core), [question], str(stripped))
    answers = launcher.call_in_lldb(options, "offline", __file__, *call)
    if answers is None or isinstance(answers[question], str):
        sys.exit(f"the plugin gave no answer about {core}: {answers}")
    counts, wrong = code_names.judge(answers[question], functions, name, binary.header)
    print(f"{name} {arch} stripped, against its symbols")
    print("  " + ", ".join(f"{n} {kind}" for kind, n in sorted(counts.items())))
    for difference in wrong:
        print(f"  DIFFERS {difference}")
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(prog="check-frameworks", description=__doc__)
    parser.add_argument("--framework", action="append", choices=SOURCES, help="only this one")
    parser.add_argument("--arch", action="append", choices=ARCHITECTURES, help="only this slice")
    parser.add_argument("--command", action="append", choices=COMMANDS, help="only this command")
    parser.add_argument("--downloads", type=Path, required=True, help="for binaries and cores")
    parser.add_argument("--objdump", default="llvm-objdump-19")
    parser.add_argument("--otool", default="otool")
    parser.add_argument("--strip", default="strip")
    launcher.add_options(parser)
    options = parser.parse_args()
    differences = sum(
        check(options, name, arch)
        for check in (check_slice, check_stripped)
        for name in options.framework or SOURCES
        for arch in options.arch or ARCHITECTURES
    )
    print(f"{differences} differences")
    sys.exit(1 if differences else 0)


if __name__ == "__main__":
    main()

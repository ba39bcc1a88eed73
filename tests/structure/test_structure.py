"""Which source file may include which, and what a printer may call."""

import graphlib
import os
import re
import unittest
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC_HEADER = "runtime_model/runtime_model.h"
TARGET_HEADER = "runtime_model/target/target.h"

# Each of the model's folders builds only on those before it. The last is runtime_model/ itself.
FOLDERS = """
    base target machine memory types cxx malloc objc/abi objc/classes objc/interface objc/tables
    objc/objects objc swift code blocks dispatch foundation inspect heap graph crash trace .
""".split()

PRINTERS = [
    *(f"plugin/commands/{name}/*" for name in "class classes decode dump layout refcount".split()),
    "plugin/commands/trace/json.c",
    "plugin/commands/trace/text.c",
    *(f"plugin/views/{name}.c" for name in "class count isa ivar object".split()),
]


def read_sources():
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for top in ("plugin", "runtime_model")
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".c", ".cpp", ".h")
    }


def includes_of(sources):
    """Each file's includes of other files among the sources, however their paths are spelt."""
    graph = {}
    for name, text in sources.items():
        graph[name] = []
        for spelt in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', text):
            beside = os.path.normpath(Path(name).parent / spelt)
            graph[name] += [path for path in (beside, spelt) if path in sources]
    return graph


def rank(name):
    """A folder that is not listed counts as part of the one around it. None if there is none."""
    path = Path(name).relative_to("runtime_model")
    folders = [folder.as_posix() for folder in path.parents]
    if len(folders) > 1:
        folders.remove(".")
    return next((FOLDERS.index(folder) for folder in folders if folder in FOLDERS), None)


def fault_of(name, header):
    is_model_header = header.startswith("runtime_model/")
    if name.startswith("plugin/"):
        allowed = [PUBLIC_HEADER]
        if name.startswith("plugin/lldb_bridge/"):
            allowed.append(TARGET_HEADER)
        return "a private header of the model" if is_model_header and header not in allowed else ""
    if not is_model_header:
        return "part of the plugin"
    if rank(name) is None or rank(header) is None:
        return "but a folder is missing from the order"
    return "a later folder" if rank(header) > rank(name) else ""


def include_faults(sources):
    graph = includes_of(sources)
    faults = [
        f"{name} includes {header}, {fault}"
        for name, headers in sorted(graph.items())
        for header in headers
        if (fault := fault_of(name, header))
    ]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        faults.append("a cycle: " + " <- ".join(error.args[1]))
    return faults


class Structure(unittest.TestCase):
    maxDiff = None

    def test_the_includes_keep_the_rules(self):
        sources = read_sources()
        self.assertIn(PUBLIC_HEADER, sources)
        self.assertEqual(include_faults(sources), [])

    def test_each_rule_is_enforced(self):
        for name, header, fault in (
            ("runtime_model/base/map.c", TARGET_HEADER, "a later folder"),
            ("runtime_model/base/map.c", "../target/target.h", "a later folder"),
            (
                "runtime_model/objc/abi/abi.c",
                "runtime_model/objc/classes/class.h",
                "a later folder",
            ),
            ("runtime_model/trace/trace.c", PUBLIC_HEADER, "a later folder"),
            ("runtime_model/new/new.c", TARGET_HEADER, "missing from the order"),
            ("runtime_model/trace/trace.c", "plugin/command.h", "part of the plugin"),
            ("plugin/command.c", TARGET_HEADER, "a private header"),
            ("plugin/lldb_bridge/bridge.h", "runtime_model/base/map.h", "a private header"),
            ("plugin/output/output.h", "plugin/command.h", "a cycle"),
        ):
            with self.subTest(name=name, header=header):
                sources = read_sources()
                sources[name] = f'#include "{header}"\n'
                (found,) = include_faults(sources)
                self.assertIn(fault, found)

    def test_printers_ask_neither_the_model_nor_lldb(self):
        sources = read_sources()
        for pattern in PRINTERS:
            names = [name for name in sources if fnmatch(name, pattern)]
            self.assertTrue(names, pattern)
            for name in names:
                found = re.findall(r"->request\b|->lldb\b|\bbridge_\w+\(", sources[name])
                self.assertEqual(found, [], name)


if __name__ == "__main__":
    unittest.main()

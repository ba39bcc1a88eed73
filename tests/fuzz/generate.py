"""Writes worlds.c, as world.h declares it, and each target's first inputs, into a folder."""

import random
import shutil
import struct
import sys
from pathlib import Path, PurePosixPath

import code_samples
import cxx_samples
import samples
import swift_samples
from heaps import Libmalloc
from swift_world import SwiftWorld
from world import World


def make_worlds():
    shuffled = {"obfuscator": 0x2D5A_1C3B_7E90_4F68, "permutations": (3, 0, 6, 1, 5, 2, 4, 7)}
    return [
        World("x86_64-apple-macosx", "macos"),
        World("arm64e-apple-ios", "ios", signed=True, **shuffled),
        World("arm64-apple-macosx", "macos", Libmalloc, version=818, layout="arm64e"),
        World("arm64-apple-ios", "ios", version=781, filler=252_000),
        World("x86_64-apple-macosx", "macos", version=750),
        World("x86_64-apple-ios-simulator", "ios-simulator", version=756, layout="raw"),
        World("x86_64-unknown-linux-gnu", "macos", version=866, obfuscator=0x77 << 48),
        World("arm64-unknown-linux-gnu", "macos", Libmalloc, filler=252_000),
        SwiftWorld("x86_64-unknown-linux-gnu"),
        SwiftWorld("arm64-unknown-linux-gnu", Libmalloc),
    ]


def memory_commands(world):
    yield from ("runtime", "classes --sort padding", "classes *e* --sort size --module App")
    yield "crash"
    yield from ("class Node;class Node", "layout App.User", "layout Nod", "dump self.parent.isOn")
    yield from ("heap --since;heap --mark;heap", "heap Node --subclasses", "heap __NSMallocBlock__")
    yield from ("cycles --dot cycles.dot;cycles --limit 1", f"cycles {world.hub:#x}")
    yield "pools;pools --thread 2 --all"
    yield "leaks;leaks --fail --ignore malloc --ignore N*;heap --mark;leaks --since"
    yield "heap --mark --scan guess;cycles --scan all;heap --since"
    yield from ("heap --mark;heap N* --since --retained", "heap Node --retained", "owners Node")
    yield from (
        "snapshot heap.heapsnapshot",
        f"owners {world.hub + 9:#x};owners {world.hub - 8:#x}",
    )
    yield f"cycles --range {world.core.heap.start + 64:#x}+20000"
    for start in (world.core.heap.start, world.hub, 0x10000):
        yield f"heap --range {start | 0xF88:#x}+200;cycles --range {start - 8:#x}+4100"
    for cls in world.classes:
        both = (cls, cls.meta) if isinstance(world, World) else (cls,)
        yield ";".join(f"class {each.address:#x}" for each in both)
        yield ";".join(f"method {cls.address:#x} {each}" for each in ("run", "+run", "rnu", "+x"))
        yield f"layout {cls.address:#x} --all"
    yield "class Node --cache;class Extended --cache"
    yield f"decode {world.dictionary:#x}[key];decode {world.dictionary:#x}[3]"
    for address in world.objects:
        yield f"decode {address:#x};refcount {address:#x};trace start {address:#x};trace report"
        yield f"dump {address:#x} --depth 2"
    for address in world.held:
        yield f"owners {address:#x};cycles {address:#x}"
    for address in world.arrays:
        yield f"decode ({address:#x})[1]"


def trace_commands(world):
    for address in world.counted:
        yield f"trace start {address:#x}"
        yield f"trace start {address:#x} --stop-at-dealloc --stop-at-count 3 --max-events 4"


def c_string(data):
    data = data if isinstance(data, bytes) else data.encode()
    return '"' + "".join(f"\\{byte:o}" for byte in data) + '"'


def c_spans(spans):
    rows = (f"{{{c_string(name)}, {{{start}, {size}}}, {w:d}}}," for name, start, size, w in spans)
    return "(const world_span[]){" + "\n".join(rows) + "{0}}"


def c_image(image, is_mach_o):
    sections, symbols = [], []
    for segment, arenas in image._sections.items():
        for name, arena in arenas.items():
            name = name if is_mach_o else name.lstrip("_")
            sections.append((name, arena.start, arena.end - arena.start, segment != "__TEXT"))
            inside = {n: a for n, a in image.symbols.items() if arena.start <= a < arena.end}
            for symbol, start in inside.items():
                end = min((a for a in inside.values() if a > start), default=arena.end)
                symbols.append((symbol, start, end - start, False))
    path = PurePosixPath(image.path)
    head = f"{{{c_string(str(path.parent))}, {c_string(path.name)}, {image.base}}}"
    return f"{{{head}, {c_spans(sections)}, {c_spans(symbols)}}}"


def c_world(world):
    core = world.core
    mappings = [
        f"{{{{{start}, {size}}}, (uint8_t[{size}]){{{c_string(used)}}}}}"
        for start, size in core.ranges()
        for used in [core.read(start, size).rstrip(b"\0")]
    ]
    images = [c_image(image, "apple" in world.triple) for image in core.images]
    fields = [
        c_string(world.triple),
        f"(const world_mapping[]){{{', '.join(mappings)}}}, {len(mappings)}",
        f"(const world_image[]){{{', '.join(images)}}}, {len(images)}",
        f"{{{', '.join(map(str, world.stacks))}}}",
        f"{world.text}, {world.self}, {world.array}, {world.after_swap}",
        f"{{{', '.join(map(str, world.typed))}}}",
    ]
    return "{" + ",\n".join(fields) + "}"


def c_table(kind, name, rows):
    body = ",\n".join(rows)
    return f"const {kind} {name}s[] = {{{body}}};\nconst size_t {name}_count = {len(rows)};\n"


def scenes_of(worlds, commands):
    return [
        f"{{&worlds[{index}], {c_string(line)}}}"
        for index, world in enumerate(worlds)
        for line in commands(world)
    ]


def trace_inputs(worlds):
    """Each kind of word is retained and released; then it takes a value of another kind."""
    stop = bytes([3, 0])
    counts = b"".join(bytes([10 * i, 4 * i]) + stop for i in range(8))
    scenes = [world for world in worlds for _ in trace_commands(world)]
    for index, world in enumerate(scenes):
        yield bytes([index, index % 3]) + counts
        for value in world.swaps:
            yield struct.pack("<BBBBQ", index, 0, 2, 0, value) + stop + counts


def first_inputs(worlds, memory_scenes):
    texts = [text.encode() + b"\0" for text in [*samples.ENCODINGS, *samples.SWIFT_TYPES]]
    encodings = {**samples.ENCODINGS, **dict.fromkeys(samples.METHOD_TYPES, 0)}
    symbols = [*samples.SWIFT_NAMES, *samples.DESCRIPTOR_SYMBOLS]
    return {
        "type_encoding": [struct.pack("<HB", n, 3) + e.encode() for e, n in encodings.items()],
        "property": [text.encode() for text in samples.ATTRIBUTES],
        "crash": [bytes.fromhex(code) for code in samples.FUNCTIONS] + samples.CRASH_MESSAGES,
        "symbols": [text.encode() + b"\0" for text in symbols],
        "cxx": cxx_samples.inputs(),
        "code_names": code_samples.inputs(),
        "swift_layout": [random.Random(seed).randbytes(600) for seed in range(8)],
        "swift_objects": [bytes([form]) for form in range(4)],
        "swift_types": swift_samples.images(),
        "arguments": [b"\0\0" + line.replace(" ", "\t").encode() for line in samples.COMMAND_LINES],
        "memory": [
            struct.pack("<HBB", i, i % 3, 0) + texts[i % len(texts)] for i in range(memory_scenes)
        ],
        "glibc": [struct.pack("<IBQ", 977 * i, i, i) * 2 for i in range(8)],
        "trace": trace_inputs(worlds),
        "zones": [struct.pack("<BHBQ", i, 7 * i, 0, 0) for i in range(16)],
    }


def main(folder):
    worlds = make_worlds()
    memory, trace = scenes_of(worlds, memory_commands), scenes_of(worlds, trace_commands)
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for target, inputs in first_inputs(worlds, len(memory)).items():
        (folder / "seeds" / target).mkdir(parents=True)
        for index, data in enumerate(inputs):
            (folder / "seeds" / target / str(index)).write_bytes(data)
    (folder / "worlds.c").write_text(
        '#include "tests/fuzz/world.h"\n'
        + c_table("world", "world", [c_world(world) for world in worlds])
        + c_table("scene", "memory_scene", memory)
        + c_table("scene", "trace_scene", trace)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

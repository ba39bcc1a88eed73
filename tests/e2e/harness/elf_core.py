"""Writes a stopped Linux process as an ELF core, the way that the kernel lays one out."""

import re
import struct
from pathlib import Path

import lldb

PT_LOAD, PT_NOTE = 1, 4
NT_PRSTATUS, NT_AUXV = 1, 6
SIGTRAP = 5
# e_machine, and the order of struct user_regs_struct.
PROCESSORS = {
    "x86_64": (
        62,
        "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs rflags rsp ss "
        "fs_base gs_base ds es fs gs".split(),
    ),
    "aarch64": (183, [*(f"x{n}" for n in range(29)), "fp", "lr", "sp", "pc", "cpsr"]),
}


def note(kind, content):
    return struct.pack("<III8s", 5, len(content), kind, b"CORE") + content


def signal_of(thread):
    is_signal = thread.GetStopReason() == lldb.eStopReasonSignal
    return thread.GetStopReasonDataAtIndex(0) if is_signal else 0


def status(thread, signal, register_names):
    """struct elf_prstatus, with only the signal, the thread's ID and its registers filled in."""
    frame = thread.GetFrameAtIndex(0)
    registers = [frame.FindRegister(name).GetValueAsUnsigned() for name in register_names]
    layout = f"<12xH18xI76x{len(registers)}Q8x"
    return struct.pack(layout, signal, thread.GetThreadID(), *registers)


def segments(folder, leaves_out):
    """The address, flags and bytes of each mapping that can be read."""
    with open(folder / "mem", "rb", buffering=0) as memory:
        for line in (folder / "maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(bound, 16) for bound in span.split("-"))
            if rights[0] == "r" and not re.search(rf"\[vvar|\[vsyscall|{leaves_out}", line):
                memory.seek(start)
                yield start, 4 | 2 * ("w" in rights) | ("x" in rights), memory.read(end - start)


def save(process, path, leaves_out="^$"):
    """`leaves_out` is a pattern for lines of /proc/PID/maps."""
    machine, register_names = PROCESSORS[process.GetTarget().GetTriple().split("-")[0]]
    folder = Path("/proc", str(process.GetProcessID()))
    # The thread that had the signal comes first, and every thread is marked with it.
    threads = sorted(process, key=signal_of, reverse=True)
    signal = signal_of(threads[0]) or SIGTRAP
    notes = b"".join(note(NT_PRSTATUS, status(each, signal, register_names)) for each in threads)
    notes += note(NT_AUXV, (folder / "auxv").read_bytes())
    parts = [
        (PT_NOTE, 0, 0, notes),
        *((PT_LOAD, *segment) for segment in segments(folder, leaves_out)),
    ]
    with open(path, "wb") as core:
        header = (b"\x7fELF\x02\x01\x01", 4, machine, 1, 64, 64, 56, len(parts))
        core.write(struct.pack("<16sHHI8xQ12xHHH6x", *header))
        offset = 64 + 56 * len(parts)
        for kind, address, flags, data in parts:
            core.write(struct.pack("<IIQQ8xQQQ", kind, flags, offset, address, *[len(data)] * 2, 1))
            offset += len(data)
        core.writelines(data for *_, data in parts)

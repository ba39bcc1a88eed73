"""An arm64 machine with watchpoints and several threads, made out of one thread of qemu-user.

qemu-user has no watchpoints, and cannot hold one thread while another runs. So:

- A watchpoint is a breakpoint on every atomic store. It fires before the store and clears the
  exclusive monitor, as the hardware's does. Plain stores are not seen.
- A thread is a set of integer registers, which is loaded into qemu's one thread when its turn
  comes. pthread_create, pthread_join and sched_yield are done here. Turns change only in those and
  at stops, in a seeded order. All threads share one thread-local storage.
"""

import dataclasses
import functools
import random
import re
import struct

import lldb

LR, SP, PC = 30, 31, 32
REGISTERS = struct.Struct("<33QI")  # x0 to x30, sp, pc, cpsr
STACK_SIZE = 256 << 10
SCHEDULING_CALLS = ("pthread_create", "pthread_join", "pthread_exit", "sched_yield", "usleep")


def is_store_exclusive(code):
    return code & 0x3FE00000 == 0x08000000 or code & 0xBFE00000 == 0x88200000


def is_atomic_store(code):
    return is_store_exclusive(code) or code & 0xBFA07C00 == 0x88A07C00  # cas


@functools.cache
def survey(path):
    """{file address: instruction} of an image's atomic stores, and {file address: name} of libc's
    scheduling calls. libc's own stores never concern a count."""
    debugger = lldb.SBDebugger.Create(False)
    module = debugger.CreateTarget(path, None, None, False, lldb.SBError()).GetModuleAtIndex(0)
    stores, calls = {}, {}
    if module.GetFileSpec().GetFilename().startswith("libc.so"):
        for name in SCHEDULING_CALLS:
            calls[module.FindSymbol(name).GetStartAddress().GetFileAddress()] = name
    else:
        text = module.FindSection(".text")
        code = text.GetSectionData().ReadRawData(lldb.SBError(), 0, text.GetByteSize())
        for index, (word,) in enumerate(struct.iter_unpack("<I", code)):
            if is_atomic_store(word):
                stores[text.GetFileAddress() + 4 * index] = word
    lldb.SBDebugger.Destroy(debugger)
    return stores, calls


class Exited(Exception):
    """The argument is qemu's last reply."""


@dataclasses.dataclass
class Thread:
    registers: list
    reason: str = ""  # why it has stopped, as a stop reply has it: "05reason:trace;"


class Machine:
    def __init__(self, ask_qemu):
        self.ask = ask_qemu
        # The first thread keeps its real id, by which its autorelease pools are found.
        self.first_id = self.last_id = int(re.search(r"[0-9a-f]+$", ask_qemu("qC")[2:])[0], 16)
        self.threads = {self.first_id: Thread(self._read_registers(), "05")}
        self.breakpoints = set()
        self.watchpoints = set()  # of (address, size)
        self.stores, self.calls = {}, {}
        self.chance_to_stop_together = 0.5
        self._planted = set()
        self._random = random.Random(1)

    def learn_images(self, listing):
        """Takes the output of `image list -o -f`. Until then there are no hits and no threads."""
        for slide, path in re.findall(r"\] (0x\w+) (/[^\s(]+)", listing):
            if not re.search(r"/(ld-|lib(?!objc|c\.so))[^/]*$", path):
                stores, calls = survey(path)
                self.stores |= {int(slide, 16) + at: code for at, code in stores.items()}
                self.calls |= {int(slide, 16) + at: name for at, name in calls.items()}

    def resume(self, actions, is_interrupted):
        """Runs the threads of {id: "c" or "s"} until one stops. Others may stop with it.

        The id None stands for all the rest, and for those that are yet to be made.
        """
        for thread in self.threads.values():
            thread.reason = ""
        while not self.stopped():
            order = [number for number in self.threads if number in actions or None in actions]
            self._random.shuffle(order)
            for number in order:
                if actions.get(number) == "s":
                    self._step(self.threads[number])
                elif not self.stopped() or self._random.random() < self.chance_to_stop_together:
                    self._run(number)
            # qemu-user reads no interrupt while it runs, so the next hit or yield stands in for it.
            reasons = [self.threads[number].reason for number in self.stopped()]
            if all("watch" in reason for reason in reasons) and is_interrupted():
                for thread in self.threads.values():
                    thread.reason = ""
                self.threads[min(order)].reason = "02"

    def stopped(self):
        return [number for number, thread in self.threads.items() if thread.reason]

    def _read_registers(self):
        return list(REGISTERS.unpack_from(bytes.fromhex(self.ask("g"))))

    def _write_memory(self, address, size, value):
        data = (value % (1 << 8 * size)).to_bytes(size, "little")
        self.ask(f"M{address:x},{size:x}:{data.hex()}")

    def _execute(self, thread, action):
        self.ask("G" + REGISTERS.pack(*thread.registers).hex())
        reply = self.ask(action)
        if not reply.startswith("T"):
            raise Exited(reply)
        thread.registers = self._read_registers()
        if not reply.startswith("T05"):
            thread.reason = reply[1:3]

    def _plant_breakpoints(self):
        wanted = self.breakpoints | self.calls.keys()
        if self.watchpoints:
            wanted |= self.stores.keys()
        for address in wanted ^ self._planted:
            self.ask(f"{'Z' if address in wanted else 'z'}0,{address:x},4")
        self._planted = wanted

    def _trap_at_watchpoint(self, thread):
        code = self.stores.get(thread.registers[PC])
        if code:
            address = thread.registers[code >> 5 & 31]
            if any(address <= start < address + 8 for start, _ in self.watchpoints):
                thread.reason = f"05watch:{address:x};"
        return bool(thread.reason)

    def _step(self, thread):
        if not self._trap_at_watchpoint(thread):
            self._execute(thread, "s")
            thread.reason = thread.reason or "05reason:trace;"

    def _run(self, number):
        """Until the thread stops, yields or ends."""
        thread = self.threads[number]
        self._plant_breakpoints()
        has_monitor = False
        while not thread.reason:
            pc = thread.registers[PC]
            if pc in self.breakpoints:
                thread.reason = "05reason:breakpoint;"
            elif pc in self.calls:
                self._schedule(number, self.calls[pc])
                return
            elif pc not in self._planted:
                self._execute(thread, "c")
                has_monitor = True
            elif not self._trap_at_watchpoint(thread):
                self._pass_store(thread, has_monitor)

    def _pass_store(self, thread, has_monitor):
        """Makes a store to a word that is not watched, which our breakpoint must not fail."""
        registers = thread.registers
        code = self.stores[registers[PC]]
        if not (has_monitor and is_store_exclusive(code)):
            self._execute(thread, "s")
            return
        size, address = 1 << (code >> 30), registers[code >> 5 & 31]
        is_pair = code >> 21 & 1
        for index, source in enumerate([code & 31, code >> 10 & 31][: 1 + is_pair]):
            self._write_memory(address + index * size, size, registers[source] * (source != 31))
        registers[code >> 16 & 31] = 0
        registers[PC] += 4

    def _schedule(self, number, call):
        registers = self.threads[number].registers
        if call == "pthread_exit":
            del self.threads[number]
            return
        if call == "pthread_join" and registers[0] in self.threads:
            return
        if call == "pthread_create":
            self._create_thread(registers)
        registers[0], registers[PC] = 0, registers[LR]

    def _create_thread(self, creator):
        self.last_id += 1
        self._write_memory(creator[0], 8, self.last_id)
        registers = [0] * len(creator)
        registers[0], registers[PC] = creator[3], creator[2]
        # Its stack lies far down that of the first thread.
        registers[SP] = creator[SP] - STACK_SIZE * (self.last_id - self.first_id)
        registers[LR] = next(at for at, name in self.calls.items() if name == "pthread_exit")
        self.threads[self.last_id] = Thread(registers)

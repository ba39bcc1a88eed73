"""isa crash, on forged Mach-O cores. They record no reason for the stop, as many real ones do not.

The frames' names and the messages are as Apple's crash reports have them.
"""

import struct

import lldb
from macho import Core, Ivar, Runtime, words
from macho.case import MachOTest

ENVIRONMENTS = ["offline"]

KERNEL = "/usr/lib/system/libsystem_kernel.dylib"
LIBC = "/usr/lib/system/libsystem_c.dylib"
CXX_ABI = "/usr/lib/libc++abi.dylib"
LIBOBJC = "/usr/lib/libobjc.A.dylib"
FOUNDATION = "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation"
UIKIT = "/System/Library/PrivateFrameworks/UIKitCore.framework/UIKitCore"
APP = "/Applications/App.app/App"

STACK = 0x1_7000_0000
NOP, RET, CALL = 0xD503201F, 0xD65F03C0, 0x94000100
# sub sp, sp, #32; stp fp, lr, [sp, #16]; add fp, sp, #16
PUSH_FRAME = [0xD10083FF, 0xA9017BFD, 0x910043FD]
SAVE_ARGUMENTS = 0xA90007E0  # stp x0, x1, [sp]
LOAD_ISA = 0xF9400010  # ldr x16, [x0]
LOAD_CACHE = 0xF9400A0A  # ldr x10, [x16, #16]
REPLACE_RECEIVER = 0xF9400000  # ldr x0, [x0]
TEST_X19 = 0xEA130260  # ands x0, x19, x19
SKIP_IF_ZERO = 0xB4000042  # cbz x2, past the next instruction

ABORT = [(KERNEL, "__pthread_kill"), (LIBC, "abort")]
TERMINATE = [*ABORT, (CXX_ABI, "abort_message"), (LIBOBJC, "_ZL15_objc_terminatev")]
FORWARDING = [(FOUNDATION, "___forwarding___"), (FOUNDATION, "_CF_forwarding_prep_0")]
REJECTING = [
    (LIBOBJC, "objc_exception_throw"),
    (UIKIT, "-[UIResponder doesNotRecognizeSelector:]"),
    *FORWARDING,
]
SENDER = [(APP, "-[Screen reload]")]


class CrashTest(MachOTest):
    arch = "arm64"

    def setUp(self):
        if "version 14." in lldb.SBDebugger.GetVersionString():
            self.command("settings set target.process.virtual-addressable-bits 47")
        self.core = Core(self.arch)
        self.objc = Runtime(self.core)
        self.model = self.objc.instance(self.objc.add_class("Model"))
        self.zombie = self.objc.instance(self.objc.add_class("_NSZombie_Model", None), raw=True)
        screen = self.objc.add_class("Screen", ivars=[Ivar("_model", "@", strength="strong")])
        self.screen = self.objc.instance(screen, _model=self.zombie)
        self.selector = self.core.app.string("refresh", "__objc_methname")
        self.core.add_thread()

    def image(self, path):
        found = [image for image in self.core.images if image.path == path]
        return found[0] if found else self.core.add_image(path)

    def function(self, path, name, code):
        if isinstance(code, list):
            code = struct.pack(f"<{len(code)}I", *code)
        return self.core.write(self.image(path).function(name), code)

    def add_thread(self, frames, arguments=(0, 0), leaf=None, **registers):
        """`frames` are (image, name), innermost first. Each has saved `arguments`, and made a call.

        `leaf` is the pc of a function that the first has called, and that has no frame.
        """
        code = [*PUSH_FRAME, SAVE_ARGUMENTS, CALL, NOP, RET]
        returns = [self.function(*frame, code) + 20 for frame in frames]
        start = STACK + 0x1000
        self.core.map(STACK, 0x4000)
        for index, caller in enumerate([*returns[1:], 0]):
            record = start + 32 * index
            self.core.write(record, words(*arguments, record + 48 if caller else 0, caller))
        place = {"pc": leaf or returns[0], "lr": returns[0]}
        self.core.add_thread(sp=start, fp=start + 16, **place, **registers)

    def leave_message(self, path, text):
        message = self.core.heap.add(text.encode() + b"\0")
        self.image(path).section("__DATA", "__crash_info").add(words(5, message, *[0] * 6))

    def explain(self):
        self.open(self.core)
        return self.json("crash")


class Registers(CrashTest):
    def stop_in(self, name, code, index, **registers):
        leaf = self.function(LIBOBJC, name, [*code, RET]) + 4 * index
        self.add_thread(SENDER, leaf=leaf, x1=self.selector, **registers)
        return self.explain()

    def test_the_thread_with_a_bad_receiver_is_found(self):
        answer = self.stop_in("objc_msgSend", [LOAD_ISA, LOAD_CACHE], 1, x0=self.zombie)
        self.assert_has(answer, thread=2, function="objc_msgSend", selector="refresh")
        self.assert_has(answer, receiver=hex(self.zombie), state="zombie", cause="over_release")
        self.assertEqual(answer["caller"]["function"], "-[Screen reload]")
        self.assertEqual([row["holder"] for row in answer["holders"]], [hex(self.screen)])

    def test_a_thread_with_a_sound_receiver_is_not_blamed(self):
        answer = self.stop_in("objc_msgSend", [LOAD_ISA, LOAD_CACHE], 1, x0=self.model)
        self.assert_has(answer, function=None, crashed=False)

    def test_a_register_that_was_overwritten_is_not_the_receiver(self):
        answer = self.stop_in("objc_msgSend", [REPLACE_RECEIVER, LOAD_ISA], 1, x0=self.zombie)
        self.assertIsNone(answer["receiver"])

    def test_nor_is_one_that_only_some_paths_overwrite(self):
        code = [SKIP_IF_ZERO, REPLACE_RECEIVER, LOAD_ISA]
        self.assertIsNone(self.stop_in("objc_msgSend", code, 2, x0=self.zombie)["receiver"])

    def test_a_release_takes_the_register_in_its_name(self):
        registers = {"x0": self.model, "x19": self.zombie}
        answer = self.stop_in("objc_release_x19", [TEST_X19, LOAD_ISA], 0, **registers)
        self.assert_has(answer, function="objc_release_x19", receiver=hex(self.zombie))

    def test_a_drain_in_the_systems_code_names_the_programs_frame_too(self):
        leaf = self.function(LIBOBJC, "objc_release", [LOAD_ISA, RET])
        drain = (LIBOBJC, "_ZN19AutoreleasePoolPage12releaseUntilEPP11objc_object")
        frames = [drain, (LIBOBJC, "objc_autoreleasePoolPop"), (UIKIT, "_run"), *SENDER]
        self.add_thread(frames, leaf=leaf, x0=self.zombie)
        answer = self.explain()
        self.assert_has(answer, draining=True, state="zombie")
        self.assertEqual(answer["caller"]["function"], "_run")
        self.assertEqual(answer["own_caller"]["function"], "-[Screen reload]")


class Intel(CrashTest):
    arch = "x86_64"

    def test_a_message_with_a_result_in_memory(self):
        code = bytes.fromhex("4c8b16 4d8b5a10 c3")  # mov (%rsi), %r10; mov 16(%r10), %r11; ret
        pc = self.function(LIBOBJC, "objc_msgSend_stret", code) + 3
        self.core.add_thread(pc=pc, rdi=self.model, rsi=self.zombie, rdx=self.selector)
        self.assert_has(self.explain(), receiver=hex(self.zombie), selector="refresh")


class Messages(CrashTest):
    def uncaught(self, reason):
        start = "*** Terminating app due to uncaught exception 'NSInvalidArgumentException'"
        self.leave_message(FOUNDATION, f"{start}, reason: '{reason}'\n*** First throw call stack:")

    def test_a_breakpoint_on_the_exception_for_an_unrecognized_selector(self):
        self.add_thread([*REJECTING, *SENDER], (self.model, self.selector))
        answer = self.explain()
        self.assert_has(answer, action="unrecognized_selector", selector="refresh", crashed=False)
        self.assert_has(answer, receiver=hex(self.model), state="live")
        self.assertEqual(answer["caller"]["function"], "-[Screen reload]")

    def test_the_same_exception_thrown_again_has_no_sender(self):
        self.uncaught(f"-[Model set:to:]: unrecognized selector sent to instance {self.model:#x}")
        again = [(LIBOBJC, "objc_exception_rethrow"), (FOUNDATION, "CFRunLoopRunSpecific")]
        self.add_thread([*TERMINATE, *again, *SENDER])
        answer = self.explain()
        self.assert_has(answer, selector="set:to:", receiver=hex(self.model), crashed=True)
        self.assert_has(answer, function=None, caller=None, cause="missing_method")

    def test_another_exception_is_only_shown(self):
        self.uncaught("index 3 beyond bounds")
        self.add_thread([*TERMINATE, *SENDER])
        answer = self.explain()
        self.assert_has(answer, action=None, crashed=True, thread=2)
        self.assertTrue(answer["message"].endswith("'index 3 beyond bounds'"))

    def test_the_trap_for_a_zombie(self):
        text = f"*** -[Model retain]: message sent to deallocated instance {self.zombie:#x}"
        self.leave_message(FOUNDATION, text)
        self.add_thread([*FORWARDING, *SENDER])
        self.assert_has(self.explain(), selector="retain", state="zombie", crashed=True)

    def test_only_the_last_of_the_runtimes_messages_counts(self):
        old = f"-[Model old]: unrecognized selector sent to instance {self.zombie:#x}"
        new = f"Cannot form weak reference to instance ({self.model:#x}) of class Model."
        self.leave_message(LIBOBJC, f"{old}\n{new}")
        self.add_thread([*ABORT, (LIBOBJC, "_objc_fatal"), (LIBOBJC, "objc_initWeak"), *SENDER])
        answer = self.explain()
        self.assert_has(answer, function="objc_initWeak", receiver=hex(self.model), message=new)

    def test_a_message_is_not_taken_for_the_programs_own_abort(self):
        self.leave_message(LIBOBJC, f"Cannot form weak reference to instance ({self.model:#x})")
        self.add_thread([*ABORT, *SENDER])
        self.assert_has(self.explain(), action=None, message=None, crashed=True)

    def test_a_hostile_message_and_selector_stay_text(self):
        selector = "\x1b[2J%s\x07"
        text = f"-[Model {selector}]: unrecognized selector sent to instance {self.model:#x}"
        self.leave_message(LIBOBJC, text)
        self.add_thread([*ABORT, (LIBOBJC, "_objc_fatal"), *SENDER])
        self.assertEqual(self.explain()["selector"], selector)
        self.assertNotRegex(self.text("crash"), "[\x1b\x07]")

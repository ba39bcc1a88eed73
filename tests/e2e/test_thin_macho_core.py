"""On a Mach-O core without its clean pages, a command is right or says to save a full core."""

import json
import tempfile

import lldb
from harness.heap import counts
from macho import Ivar, Method, Property, Runtime
from macho.case import MachOTest, loaded, open_module
from macho.heap import Blocks
from macho.tables import write_associations, write_weak_tables
from macho.thin import ThinCore

ENVIRONMENTS = ["offline"]

COMMANDS = [
    "decode {node}",
    "decode {block}",
    "decode Node",
    "dump {node} --depth 2",
    "dump {block}",
    "refcount {node}",
    "layout Node",
    "layout Unused",
    "class {node}",
    "class Base",
    "class Unused",
    "classes",
    "classes --module Kit",
    "heap",
    "heap Node",
    "owners {node}",
    "cycles",
    "cycles {node}",
]
CLEAN_SEGMENTS = ["__TEXT", "__DATA_CONST", "__LINKEDIT"]


def forge(core):
    """An app and a framework, with a cycle through a block. Returns the objects' addresses."""
    objc = Runtime(core)
    kit = core.add_image("/Applications/App.app/Frameworks/Kit.framework/Kit")
    base = objc.add_class(
        "Base", ivars=[Ivar("_number", "q")], methods=[Method("reset")], image=kit
    )
    node_class = objc.add_class(
        "Node",
        base,
        ivars=[Ivar("_handler", "@?", strength="strong"), Ivar("_peer", "@", strength="weak")],
        methods=[Method("start")],
        properties=[Property("peer", "T@,W,N,V_peer")],
        protocols=["Starting"],
    )
    objc.add_category(base, "Extras", methods=[Method("extra")])
    unused = objc.add_class("Unused", base, ivars=[Ivar("_spare", "i", 4)], realized=False)
    objc.add_category(unused, "Waiting", methods=[Method("wake")], image=kit)

    node = objc.instance(node_class, 300, weakly_referenced=True, has_assoc=True, _number=7)
    block = Blocks(objc).add("__main_block_invoke", node)
    objc.store(node_class, node, _handler=block)
    watcher = objc.instance(node_class)
    write_weak_tables(objc, {node: [watcher + node_class.ivars["_peer"].offset]})
    write_associations(objc, {node: {core.app.variable("gKey", 8): (1, objc.instance(base))}})
    core.add_thread(arg1=node, arg2=watcher)
    return {"node": hex(node), "block": hex(block)}


def open_file(image):
    image.write_file()
    return open_module(image.path)


class ThinMachOCore(MachOTest):
    def setUp(self):
        if "version 14." in lldb.SBDebugger.GetVersionString():
            self.command("settings set target.process.virtual-addressable-bits 47")

    def answer(self, command):
        """The JSON without the figures of the scan, or else the error."""
        result = self.debugger.attempt(f"isa {command} --json")
        if not result.Succeeded():
            return result.GetError()
        answer = json.loads(result.GetOutput())
        answer.pop("scan", None)
        return answer

    def full_answers(self, core, commands):
        with loaded(self.debugger, core):
            answers = {command: self.answer(command) for command in commands}
        for command, answer in answers.items():
            self.assertIsInstance(answer, dict, command)
            self.assertNotIn("partial", answer, command)
        self.assert_has(counts(answers["heap"]["classes"]), Node=2, Base=1)
        self.assertEqual(len(answers["cycles"]["cycles"]), 1)
        return answers

    def assert_is_thin(self, target, core, has_files):
        """The core lacks the app's class list, and any file has other bytes there."""
        address = core.app.section("__DATA_CONST", "__objc_classlist").start
        error = lldb.SBError()
        target.GetProcess().ReadMemory(address, 8, error)
        self.assertTrue(error.Fail())
        place = target.ResolveLoadAddress(address)
        self.assertEqual(place.GetModule().GetFileSpec().Exists(), has_files)
        if has_files:
            in_file = place.GetSection().GetSectionData().GetUnsignedInt64(lldb.SBError(), 0)
            self.assertNotIn(in_file, (0, core.word(address)))

    def check(self, records_segment, has_files, segments=("__DATA_CONST",)):
        """First the system's libraries are whole, and then they are thin too."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        core = ThinCore(folder.name, records_segment)
        addresses = forge(core)
        own_images = [image for image in core.images if not image.path.startswith("/usr/lib/")]
        if has_files:
            self.modules = [open_file(image) for image in core.images]
        commands = [command.format(**addresses) for command in COMMANDS]
        expected = self.full_answers(core, commands)

        for thinned, images in (("the app", own_images), ("every image", core.images)):
            core.left_out = [(image, segment) for image in images for segment in segments]
            with loaded(self.debugger, core) as target:
                self.assert_is_thin(target, core, has_files)
                for command in commands:
                    with self.subTest(thinned=thinned, command=command):
                        self.assert_right_or_refused(self.answer(command), expected[command])

    def assert_right_or_refused(self, answer, expected):
        if isinstance(answer, str):
            self.assertIn("--style=full", answer)
            self.assertNotRegex(answer, "is not an object|no class named")
        else:
            self.assertEqual(answer, expected)

    def test_lists_left_out(self):
        self.check("__DATA", has_files=False)

    def test_lists_left_out_with_files(self):
        self.check("__DATA", has_files=True)

    def test_class_records_left_out(self):
        self.check("__DATA_CONST", has_files=False)

    def test_class_records_left_out_with_files(self):
        self.check("__DATA_CONST", has_files=True)

    def test_every_clean_page_left_out_with_files(self):
        self.check("__DATA", has_files=True, segments=CLEAN_SEGMENTS)

"""Every way of naming an object."""

from harness.case import DebuggerTest, ProgramTest, only_in
from harness.config import config

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


class InAMethod(ProgramTest):
    program = "naming"

    def assert_names(self, label, *spellings):
        for spelling in spellings:
            for command in ("decode", "dump"):
                with self.subTest(f"{command} {spelling}"):
                    found = self.json(f"{command} {spelling}")["object"]
                    self.assertEqual(found, self.address(label))

    def test_variables(self):
        self.assert_names("person", "person", "self", "untyped", "plainPointer", "integer")
        self.assert_names("argument", "argument")
        self.assert_names("globalObject", "globalObject")
        self.assert_names("taggedNumber", "taggedNumber")

    def test_paths(self):
        self.assert_names("delegate", "self->_delegate", "person->_delegate", "_delegate")
        self.assert_names("helper", "self->_delegate->_helper")
        self.assert_names("items[2]", "items[2]")
        self.assert_names("argument", "box.content", "boxPointer->content")

    def test_a_property_reads_its_backing_ivar_and_says_so(self):
        self.assert_names("delegate", "self.delegate", "person.delegate", "untyped.delegate")
        self.assert_names("helper", "self.delegate.helper", "self->_delegate.helper")
        self.assertIn("_delegate", " ".join(self.json("decode self.delegate")["notes"]))

    def test_a_property_synthesized_onto_another_ivar(self):
        self.assert_names("storage", "self.renamed")
        self.assertIn("storage", self.text("decode self.renamed"))

    def test_a_pointer_to_an_object_variable(self):
        slot = self.stopped.frame.FindVariable("person").GetLoadAddress()
        self.assert_names("person", "*indirect", "indirect[0]", f"*(id *){slot:#x}")
        self.assert_names("delegate", "(*indirect)->_delegate")
        self.assert_names("argument", "(*boxPointer).content")
        self.error("decode *(id *)0x10", "cannot read")

    def test_a_class_by_its_name(self):
        cls = self.json("decode person")["class"]["address"]
        self.assert_has(self.json("decode LSPerson"), kind="class", object=cls)

    def test_swift_spellings_of_a_path(self):
        self.assert_names("delegate", "person!.delegate", "person?.delegate", "self.delegate!")

    def test_a_pasted_class_that_is_not_the_objects_is_pointed_out(self):
        address = self.address("person")
        self.assertIn("reused", self.text(f"decode <Loader: {address}>"))
        self.assertNotIn("reused", self.text(f"decode <NSObject: {address}>"))

    def test_the_isa_of_an_object_is_decoded_as_a_word(self):
        decoded = self.json("decode person")
        for spelling in ("person->isa", "untyped->isa", "person.isa", "isa", "--word self->isa"):
            with self.subTest(spelling):
                word = self.json(f"decode {spelling}")
                self.assert_has(word, kind="word", isa=decoded["isa"])
                self.assertEqual(word["class"]["name"], "LSPerson")

    def test_elsewhere_the_isa_is_the_class(self):
        self.assertEqual(self.text("class person->isa"), self.text("class LSPerson"))
        self.assertEqual(self.text("dump person->isa"), self.text("dump LSPerson"))
        metaclass_word = self.json("decode person->isa->isa")
        self.assert_has(metaclass_word, kind="word", isa=self.json("decode LSPerson")["isa"])

    def test_what_has_no_isa(self):
        self.error("decode nothing->isa", "nil")
        self.error("decode taggedNumber->isa", "tagged")
        self.error("decode wild->isa", "cannot read")

    def test_a_swift_result_is_never_a_register(self):
        for name in ("R0", "R8", "R15"):
            self.error(f"decode ${name}", rf"no result \${name}")
            self.assertNotIn(f"${name}", self.error(f"decode {name}"))

    def test_no_object_named(self):
        for command in ("decode", "dump", "decode --json"):
            self.error(command, "object")

    def test_addresses(self):
        address = self.address("person")
        number = int(address, 16)
        self.assert_names("person", address, address.upper(), f"0x{number:X}", f"{number:#018x}")
        self.assert_names("person", str(number))

    def test_casts(self):
        address = self.address("person")
        casts = ("(id)", "(id) ", "(LSPerson *)", "(LSPerson*)", "(void *)", "(__bridge id)")
        self.assert_names("person", *[cast + address for cast in casts], "(id)person")
        self.assert_names("delegate", f"((LSPerson *){address})->_delegate")

    def test_text_pasted_from_a_log(self):
        address = self.address("person")
        self.assert_names("person", *[address + mark for mark in ":,;"], "person;")
        self.assert_names("person", f"<LSPerson: {address}>", f"<LSPerson:{address}>")
        self.assert_names("person", f"<LSPerson: {address}>,", f'"<LSPerson: {address}>"')
        self.assert_names("person", f"<LSPerson: {address}; frame = (0 0; 320 44); alpha = 0.5>")

    def test_flags_go_before_or_after_the_object(self):
        pasted = f"<LSPerson: {self.address('person')}>"
        self.assertEqual(self.text(f"decode --json {pasted}"), self.text("decode person --json"))
        self.assertEqual(self.text("dump --words 2 person"), self.text("dump person --words=2"))

    @only_in("live")
    def test_lldb_variables(self):
        self.command("expression id $obj = person")
        self.command("expression unsigned long $bits = 0x8000000000001513")
        result = self.command("expression -- argument").split()
        self.assert_names("person", "$obj", "(LSPerson *)$obj")
        self.assert_names("delegate", "$obj.delegate")
        self.assert_names("argument", next(word for word in result if word.startswith("$")))
        self.assert_keeps_all_bits("$bits")

    def assert_keeps_all_bits(self, spelling):
        """llvm-project pull request 134123. The word may or may not be an object here."""
        result = self.debugger.attempt(f"isa decode {spelling}")
        self.assertIn("0x8000000000001513", result.GetOutput() or result.GetError())

    def test_no_bit_is_stripped(self):
        self.assert_keeps_all_bits("0x8000000000001513")
        self.assert_keeps_all_bits("allBits")
        self.assert_has(self.json("decode taggedNumber"), kind="tagged", value=-42)

    def test_a_nil_variable_is_an_answer(self):
        self.assertEqual(self.json("decode nothing")["kind"], "nil")

    def test_a_value_that_cannot_be_read_is_not_nil(self):
        for spelling in ("wild->_delegate", "wild.delegate", "nothing->_delegate"):
            with self.subTest(spelling):
                self.error(f"decode {spelling}")

    def test_what_cannot_hold_an_object_is_refused(self):
        for spelling in ("real", "box"):
            with self.subTest(spelling):
                self.error(f"decode {spelling}", spelling)

    def test_mistyped_names_list_near_matches(self):
        self.error("decode persn", "persn", r"\bperson\b")
        self.error("dump Person", r"(?-i:\bperson\b)")
        self.error("decode self->_delegat", r"_delegate\b")
        self.error("decode self.delegat", r"delegate\b")
        self.error("decode $nosuch", r"\$nosuch")

    def test_code_is_refused_with_the_way_out_and_never_run(self):
        code = ("[LSPerson new]", "[self computed]", "self.computed", "getterCalls = 5", "main()")
        for spelling in (*code, "getterCalls++"):
            with self.subTest(spelling):
                self.error(f"decode {spelling}", r"expr id \$obj =", "retain")
        calls = self.stopped.target.FindFirstGlobalVariable("getterCalls")
        self.assertEqual(calls.GetValue(), "0")

    def test_malformed_numbers_are_not_cut_short(self):
        address = self.address("person")
        for spelling in (f"{address}g", f"0x1{int(address, 16):016x}", "0x", f"{address} 0x10"):
            with self.subTest(spelling):
                self.error(f"decode {spelling}")

    def test_the_selected_frame_decides(self):
        self.addCleanup(self.command, "frame select 1")
        self.error("decode outer", "outer")
        self.command("up")
        self.assert_names("person", "outer")


@only_in("live", "qemu-arm64", "qemu-arm64e")
class InRegisters(DebuggerTest):
    def test_registers(self):
        program = self.start("naming")
        self.command("breakpoint set --name take_arguments --skip-prologue false")
        self.command("continue")
        first, second = ("$rdi", "$rsi") if config().layout == "x86_64" else ("$x0", "$x1")
        for spelling in ("$arg1", first, f"(LSPerson *){first}"):
            with self.subTest(spelling):
                found = self.json(f"decode {spelling}")["object"]
                self.assertEqual(found, program.answers["person"]["address"])
        for spelling in ("$arg2", second):
            with self.subTest(spelling):
                found = self.json(f"decode {spelling}")
                self.assert_has(found, object=program.answers["taggedNumber"]["address"], value=-42)
        result = self.debugger.attempt("isa decode $arg3")
        self.assertIn("0x8000000000001513", result.GetOutput() or result.GetError())

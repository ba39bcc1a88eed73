"""Text as people paste it: lines of logs and of LLDB, and characters that editors have changed."""

import contextlib
import os
import tempfile
from pathlib import Path

from harness.case import ProgramTest
from harness.config import config
from harness.data import table

ENVIRONMENTS = ["live"]

TAKE_AN_OBJECT = "class cycles decode dump heap layout owners refcount".split()


def full_width(text):
    return "".join("\u3000" if c == " " else chr(ord(c) + 0xFEE0) for c in text)


class Lines(ProgramTest):
    program = "naming"

    def lines(self, answer):
        address = int(self.address("person"), 16)
        fields = {
            "{object}": f"{address:#x}",
            "{padded}": f"{address:#018x}",
            "{decimal}": str(address),
            "{other}": self.address("argument"),
        }
        lines = [row["line"] for row in table("pasted") if row["answer"] == answer]
        self.assertTrue(lines)
        for name, value in fields.items():
            lines = [line.replace(name, value) for line in lines]
        return lines

    def test_every_command_takes_the_object_of_a_line(self):
        # `json` puts its flag last, so after any unmatched quote in the line.
        self.json("cycles")  # every later answer says that it reuses this scan
        for command in TAKE_AN_OBJECT:
            expected = self.json(f"{command} {self.address('person')}")
            for line in self.lines("object"):
                with self.subTest(f"{command} {line}"):
                    self.assertEqual(self.json(f"{command} {line}"), expected)

    def test_a_trace_takes_it_too(self):
        for line in self.lines("object"):
            with self.subTest(line):
                self.error(f"trace report {line}", self.address("person"))

    def test_several_addresses_are_listed(self):
        for command in TAKE_AN_OBJECT:
            for line in self.lines("several"):
                with self.subTest(f"{command} {line}"):
                    addresses = self.address("person"), self.address("argument")
                    self.error(f"{command} {line}", "more than one address", *addresses)

    def test_a_long_list_is_cut(self):
        stack = " ".join(f"{0x100001000 + i:#x}" for i in range(500))
        self.error(f"decode ({stack})", "0x100001007 or another$")

    def test_what_this_lldb_prints(self):
        address = self.address("person")
        for command in ("frame variable person", "frame variable integer", "frame info"):
            line = self.command(command).splitlines()[0]
            with self.subTest(line):
                self.assertEqual(self.json(f"decode {line}")["object"], address)
        for command in ("x/2gx", "x/4wx", "x/4hx", "x/8bx", "memory read --format Y --count 16"):
            line = self.command(f"{command} {address}").splitlines()[0]
            # The characters at the end of the line may be backticks.
            line = line.split("  ")[0]
            with self.subTest(line):
                decoded = self.json(f"decode {line}")
                self.assertEqual(decoded["object"], address)
                self.assertEqual(self.json(f"decode --word {line}")["isa"], decoded["isa"])

    def test_what_follows_a_printed_value_only_describes_it(self):
        address, other = self.address("person"), self.address("argument")
        for line in (
            f"x0 = {address}  libobjc.A.dylib`objc_msgSend + 8",
            f"x0 = {address}  (void *){other}: NSObject",
            f"(App.User?) user = {address} (next = {other})",
            f"(App.User) {address} {{ age = 5 }}",
            f'(void (^)(void)) block = {address} @"<Other: {other}>"',
        ):
            with self.subTest(line):
                self.assertEqual(self.json(f"decode {line}")["object"], address)

    def test_an_expression_is_not_taken_for_the_address_in_it(self):
        forms = "@+8|@ - 8|8 + @|(char *) @ + 8|*(id *)(@ + 8)|[@ delegate]|[(id)@ delegate]|f(@)"
        forms += "|[self with:@]|@.copy()|((id)@)->run()|@ & ~7|x ? @ : nil|@ 3|x = @ + 8"
        forms += "|\u201c@ \u2212 x\u201d"
        for form in forms.split("|"):
            with self.subTest(form):
                self.error(f"decode {form.replace('@', self.address('person'))}", "no expression")

    def test_a_mistyped_flag_is_not_taken_for_part_of_the_line(self):
        line = f"This object's address is {self.address('person')}"
        self.error(f"dump {line} --dpeth 2", "unknown flag")
        self.error(f"dump <LSPerson: {self.address('person')}> -dpeth 2", "unknown flag")
        self.assertEqual(self.text(f"dump {line} --words 1"), self.text("dump person --words 1"))

    def test_two_dashes_in_a_line_do_not_end_the_flags(self):
        line = f"about to free -- {self.address('person')}"
        self.assertEqual(self.json(f"decode {line}")["object"], self.address("person"))

    def test_another_class_in_the_line_is_pointed_out(self):
        address = self.address("person")
        for line in (
            f"*** -[Page retain]: message sent to deallocated instance {address}",
            f"Cannot form weak reference to instance ({address}) of class Page. It is possible",
        ):
            with self.subTest(line):
                self.assertIn("says Page, but a LSPerson", self.text(f"decode {line}"))


class Characters(ProgramTest):
    program = "naming"

    def test_as_if_typed_plainly(self):
        address = self.address("person")
        start, end = f"{int(address, 16) & ~0xFFF:#x}", f"{int(address, 16) + 0x1000:#x}"
        pairs = {
            "classes \u201cLS*\u201d": "classes LS*",
            "classes \u2018LS*\u2019 \u2014sort \u201csize\u201d": "classes LS* --sort size",
            "classes --module=\u201cnaming\u201d LS*": "classes --module naming LS*",
            "class @\u201cLSPerson\u201d": "class LSPerson",
            f"heap --range {start}\u2013{end}": f"heap --range {start}-{end}",
            f"heap --range \u201c{start} \u2212 {end}\u201d": f"heap --range {start}-{end}",
            f"decode 0\u00d7{address[2:]}": "decode person",
            "decode \ufeffper\u200bson\u200e \u200b": "decode person",
            "decode self\u2192_delegate": "decode self->_delegate",
            "dump person\u00a0\u2013words\u202f1": "dump person --words 1",
            "trace clear \u00a0": "trace clear",
        }
        for plain in (f"{address} --words=1", "self->_delegate --depth 1", "LSPerson"):
            pairs[f"dump {full_width(plain)}"] = f"dump {plain}"
        self.json(f"heap --range {start}-{end}")  # every later answer says that it reuses this scan
        for typed, plain in pairs.items():
            with self.subTest(typed):
                self.assertEqual(self.json(typed), self.json(plain))

    def test_a_class_may_really_have_such_characters(self):
        for name in ("Dash\u2013Class", "Dash-Class", "\uff37ide", "No\u00a0Break", "Bob\u2019s"):
            for typed in (name, f"\u201c{name}\u201d"):
                with self.subTest(typed):
                    self.assertEqual(self.json(f"layout {typed}")["class"]["name"], name)
                    self.assertEqual(self.json(f"decode {typed}")["class"]["name"], name)
                    listed = self.json(f"classes {typed}")["classes"]
                    self.assertIn(name, [cls["name"] for cls in listed])

    def test_a_file_may_really_have_such_characters(self):
        names = {
            "a\u2013b \uff11.dot": '"a\u2013b \uff11.dot"',
            "9.41\u202fAM.dot": "9.41\u202fAM.dot",
            "Bob\u2019s.dot": "Bob\u2019s.dot",
            "two words.dot": "\u201ctwo words.dot\u201d",
            "\u201cq\u201d": "./\u201cq\u201d",
        }
        with contextlib.ExitStack() as stack:
            stack.callback(os.chdir, os.getcwd())
            for name, typed in names.items():
                for flag in ("--dot ", "\u2014dot="):
                    with self.subTest(flag + typed):
                        os.chdir(tempfile.mkdtemp(dir=config().scratch))
                        self.json(f"cycles {flag}{typed}")
                        self.assertEqual(os.listdir(b"."), [name.encode()])

    def test_a_file_name_after_an_apostrophe_in_a_pasted_line(self):
        path = Path(tempfile.mkdtemp(dir=config().scratch), "two words.dot")
        self.text(f'cycles the object\'s address is {self.address("person")} --dot "{path}"')
        self.assertTrue(path.exists())


class Backticks(ProgramTest):
    program = "naming"

    def test_lldb_evaluates_them_first(self):
        self.assertEqual(self.json("decode `(long)person`")["object"], self.address("person"))

    def test_that_can_write_to_the_target(self):
        self.debugger.attempt("isa decode `getterCalls = 5`")
        calls = self.stopped.target.FindFirstGlobalVariable("getterCalls")
        self.assertEqual(calls.GetValue(), "5")

"""The plugin away from LLDB's prompt: in an editor, a breakpoint command and a Python script."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import lldb
from harness import programs
from harness.case import DebuggerTest
from harness.config import MACOS, ROOT, config
from harness.dap import Editor, beside_lldb, find_adapter

ENVIRONMENTS = ["live"]

LOAD = f'plugin load "{config().plugin}"'


def new_folder():
    return Path(tempfile.mkdtemp(dir=config().scratch))


def answers_in(output):
    lines = [line[line.find("{") :] for line in output.splitlines() if '"notes"' in line]
    return [json.loads(line) for line in lines]


def job_number(dump):
    return next(ivar["value"] for ivar in dump["ivars"] if ivar["name"] == "number")


class DebugConsole(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = new_folder()
        (home / ".lldbinit").write_text(f"{LOAD}\n")
        cls.editor = editor = Editor(find_adapter(), {**os.environ, "HOME": str(home)})
        cls.addClassCleanup(editor.close)
        editor.request("initialize", adapterID="lldb-dap", pathFormat="path")
        # Older adapters answer `launch` at once, and newer ones after `configurationDone`.
        editor.send("launch", program=str(programs.build("workers")), disableASLR=False)
        editor.wait_for(event="initialized")
        editor.request("setFunctionBreakpoints", breakpoints=[{"name": "perform"}])
        editor.request("configurationDone")
        cls.addClassCleanup(editor.request, "disconnect", terminateDebuggee=True)
        thread = editor.wait_for(event="stopped")["body"]["threadId"]
        cls.frame = editor.request("stackTrace", threadId=thread)["stackFrames"][0]["id"]
        # An editor asks this for its variables pane, and only then is the frame selected.
        editor.request("scopes", frameId=cls.frame)

    def evaluate(self, expression, context="repl"):
        arguments = {"expression": expression, "frameId": self.frame}
        number = self.editor.send("evaluate", context=context, **arguments)
        response = self.editor.wait_for(request_seq=number)
        return response["body"]["result"] if response["success"] else json.dumps(response)

    def test_json_agrees_with_the_variables_pane(self):
        (dump,) = answers_in(self.evaluate("`isa dump job --json"))
        self.assertEqual(job_number(dump), int(self.evaluate("job->number", context="watch")))

    def test_text_is_plain(self):
        text = self.evaluate("`isa decode job")
        self.assertIn("Job", text)
        self.assertNotIn("\x1b", text)

    def test_text_fits_the_width_that_the_adapter_reports(self):
        self.assertRegex(self.evaluate("`settings show term-width"), r"= 80\b")
        self.assertLessEqual(max(map(len, self.evaluate("`isa class job").splitlines())), 80)

    def test_an_error_reaches_the_console(self):
        self.assertIn("no variable named 'missing'", self.evaluate("`isa decode missing"))

    def test_every_command_has_help(self):
        for source in (ROOT / "plugin" / "commands").glob("*.c"):
            self.assertIn(f"isa {source.stem}", self.evaluate(f"`help isa {source.stem}"))


class BreakpointCommand(DebuggerTest):
    def test_each_hit_shows_its_own_thread(self):
        stopped = self.start("workers", "before")
        self.command("breakpoint set --name perform --auto-continue true -C 'isa dump job --json'")
        log = new_folder() / "log"
        with open(log, "w") as output:
            self.debugger.sb.SetOutputFile(lldb.SBFile.Create(output, borrow=True))
            stopped.run_to("after")
        numbers = sorted(map(job_number, answers_in(log.read_text())))
        self.assertEqual(numbers, list(range(stopped.answers["jobs"]["count"])))


class PythonScript(unittest.TestCase):
    SCRIPT = """
import sys
import lldb

debugger = lldb.SBDebugger.Create()
debugger.SetAsync(False)
for line in sys.argv[1:]:
    result = lldb.SBCommandReturnObject()
    debugger.GetCommandInterpreter().HandleCommand(line, result)
    assert result.Succeeded(), result.GetError()
print(result.GetOutput())
lldb.SBDebugger.Destroy(debugger)
"""

    def test_a_script_that_imports_lldb(self):
        python = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
        folders = [str(Path(lldb.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}
        if not MACOS:
            environment["LLDB_DEBUGSERVER_PATH"] = str(beside_lldb("lldb-server"))
        commands = [LOAD, f'file "{programs.build("workers")}"', "break set --name perform"]
        commands += ["process launch --disable-aslr false", "isa decode job --json"]
        done = subprocess.run(
            [python, "-c", self.SCRIPT, *commands], env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(answers_in(done.stdout)[0]["class"]["name"], "Job")


class Loading(DebuggerTest):
    def test_again_and_from_a_copy_in_mid_session(self):
        self.start("twenty_ivars")
        self.command("command alias mine isa dump")
        first = self.text("dump model")
        for plugin in (config().plugin, shutil.copy(config().plugin, new_folder())):
            self.command(f'plugin load "{plugin}"')
            self.assertEqual((self.text("dump model"), self.command("mine model")), (first, first))

    def test_a_users_own_isa_command_is_kept(self):
        module = new_folder() / "mine.py"
        module.write_text("def run(debugger, words, result, _): result.AppendMessage('42')")
        for definition in ("regex isa 's/.*/script print(42)/'", "script add -f mine.run isa"):
            lines = [f"command script import '{module}'", f"command {definition}", LOAD, "isa it"]
            script = module.with_name("commands")
            script.write_text("\n".join(lines))
            command = [config().lldb, "-b", "-x", "-o", f"command source -e false '{script}'"]
            done = subprocess.run(command, capture_output=True, text=True)
            self.assertIn("already have a command named 'isa'", done.stderr)
            self.assertIn("42", done.stdout.splitlines())

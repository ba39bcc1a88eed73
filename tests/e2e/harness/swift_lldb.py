"""Swift's own LLDB. It may have no Python, so it runs a script as a subprocess."""

import re
import subprocess
import unittest
from pathlib import Path

from .config import ROOT, config

TOOLCHAIN = ROOT / "build" / "swift"


def find_lldb():
    """The words that start Swift's LLDB, or None."""
    if (TOOLCHAIN / "isa" / "lldb").exists():
        sdk = f'settings set target.sdk-path "{TOOLCHAIN}"'
        return [TOOLCHAIN / "isa" / "lldb", "--script-language", "none", "-O", sdk]
    try:
        version = subprocess.run(["lldb", "--version"], capture_output=True, text=True).stdout
    except OSError:
        return None
    return ["lldb"] if "Swift" in version else None


def run(executable, commands):
    """Returns [(command, all that it printed)]. The plugin is loaded, and checkpoints stop."""
    lldb = find_lldb()
    if not lldb:
        raise unittest.SkipTest("there is no LLDB of Swift's; scripts/get-swift fetches one")
    first = [
        f'plugin load "{config().plugin}"',
        # These two would have LLDB look at each frame's arguments itself.
        'settings set frame-format "stopped\\n"',
        "settings set stop-disassembly-display never",
        "settings set term-width 100",
        "breakpoint set --name checkpoint_reached",
    ]
    source = Path(config().scratch, "commands")
    source.write_text("\n".join([*first, *commands]) + "\n", "utf-8")
    words = [*lldb, "--no-lldbinit", "--no-use-colors", executable]
    for name in ("stop-command-source-on-error false", "prompt-on-quit false"):
        words += ["-O", f"settings set interpreter.{name}"]
    done = subprocess.run(
        [*words, "--source", source, "-o", "quit"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        raise RuntimeError(f"LLDB gave status {done.returncode}:\n{done.stdout[-4000:]}")
    return [part.partition("\n")[::2] for part in re.split(r"(?m)^\(lldb\) ", done.stdout)]

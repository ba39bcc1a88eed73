"""`isa dump --depth 1` of 20 strings and a 100-element array, beside one expression for each."""

from contextlib import closing

from bench_decode import count_reads, time_commands
from harness.session import Program
from measure import amount, faster

ENVIRONMENTS = ["live"]


def by_hand(form):
    """The cheapest expression for each string: a cast, which LLDB interprets without a call."""
    slots = [f"{form} + {8 + 8 * i}" for i in range(20)]
    slots += [f"*(char **)({form} + 168) + {16 + 8 * i}" for i in range(100)]
    return [f"p *(char **)({slot}) + 17" for slot in slots]


def bench_values(debugger):
    with closing(Program(debugger, "cf_objects")) as program:
        form = program.answers["form"]["address"]
        line = f"isa dump {form} --depth 1"
        reads = count_reads(debugger, [f"{line} --json"])
        yield amount("dump --depth 1 of 120 strings, first in the process", reads, "reads", 30)
        assert "the text of element 99" in debugger.command(by_hand(form)[-1])
        baseline = time_commands(debugger, by_hand(form), 5, program.run_to)
        for flags in ("", " --all", " --json"):
            ours = time_commands(debugger, [line + flags], 15, program.run_to)
            title = f"dump --depth 1{flags} of 120 strings, first after a stop"
            yield faster(title, ours, baseline, at_least=50)

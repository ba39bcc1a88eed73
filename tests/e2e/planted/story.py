"""Puts one program's owners, noise, bug and checkpoints in order."""

import dataclasses
import random

from . import bugs, holdings, noise
from .source import Source

NO_BUG = "no bug"
EARLIER_BUG = "bug before the trace"

# A step's time is a number: the trace starts at 0, and the last turn of the run loop ends by 2.
START, REPORT, END = 0, 1, 2


@dataclasses.dataclass(frozen=True)
class Story:
    seed: int
    flags: str  # for the compiler
    kind: str  # the bug's name, NO_BUG or EARLIER_BUG
    bug: bugs.Bug
    ending: str  # when the report is taken
    text: str


@dataclasses.dataclass(frozen=True)
class Step:
    time: float
    statement: str
    ends_turn: bool = False


def generate(seed):
    """Any 20 seeds in a row have 16 bugs to find, 4 in each of the four builds."""
    has_arc, is_optimized = seed % 2 == 0, seed % 4 >= 2
    source = Source(random.Random(seed), seed, has_arc)
    plant = source.pick(*source.either(bugs.WITH_ARC, bugs.WITHOUT_ARC))
    kind = plant.__name__.replace("_", " ")
    if seed % 5 == 4:
        kind = source.pick(NO_BUG, NO_BUG, NO_BUG, EARLIER_BUG)
    bug = bugs.Bug([], 0, "") if kind == NO_BUG else plant(source)
    endings = ["in a turn", "in a turn", "between turns", "owners gone"]
    ending = source.pick(*endings, "in dealloc" if bug.surplus <= 0 else "owners gone")

    bug_times = times(source, len(bug.steps), *((-0.5, START) if kind == EARLIER_BUG else (0.2, 1)))
    # An autorelease changes the count only when its pool drains.
    drains = plant is bugs.extra_autorelease or kind == EARLIER_BUG
    steps = [Step(time, step, drains) for time, step in zip(bug_times, bug.steps)]
    owners = add_lasting_owners(source, steps, bug, min(bug_times, default=REPORT))
    add_passing_owners(source, steps, END if ending == "in a turn" else REPORT, kind)
    steps.append(Step(START, stop(source, "start")))
    if ending == "in a turn":
        steps.append(Step(REPORT, stop(source, "report")))

    define_program(source, sorted(steps, key=lambda step: step.time), owners, ending)
    atomicity = source.pick("atomic", "nonatomic")
    text = source.text(f"@property({atomicity}, retain) Item *item;")
    flags = f"{source.either('-fobjc-arc', '-fno-objc-arc')} {'-O2' if is_optimized else '-O0'}"
    return Story(seed, flags, kind, bug, ending, text)


def times(source, count, earliest, latest):
    return sorted(source.random.uniform(earliest, latest) for _ in range(count))


def add_lasting_owners(source, steps, bug, bug_time):
    """Returns the statements that give them up. There are enough to outlast an over-release."""
    give_ups = [f"{source.controller}.item = nil;"]
    for _ in range(max(0, -bug.surplus) + source.pick(0, 0, 1)):
        holding = source.pick(*holdings.OWNERS)(source)
        steps.append(Step(source.random.uniform(-1, bug_time), holding.take))
        give_ups.append(holding.give_up)
    source.random.shuffle(give_ups)
    return give_ups


def add_passing_owners(source, steps, latest, kind):
    def add(make, earliest, latest):
        holding = make(source)
        taken, given_up = times(source, 2, earliest, latest)
        steps.extend([Step(taken, holding.take), Step(given_up, holding.give_up)])

    for _ in range(source.pick(1, 2, 3)):
        add(source.pick(*holdings.OWNERS), -0.5, latest)
    if source.chance(0.25):
        add(holdings.worker, -0.5, latest)
    # A `void *` that is still retained at the report cannot be told from a leak. Nor can the
    # release of one from before the trace be told from an over-release that happened earlier.
    if source.chance(0.4):
        add(holdings.context, START if kind == EARLIER_BUG else -0.1, REPORT)
    if source.chance(0.4):
        steps.append(Step(source.random.uniform(-1, REPORT), holdings.bystander(source)))
    for time in times(source, source.pick(1, 2), START, REPORT):
        steps.append(Step(time, noise.some(source, 1)))


def stop(source, name):
    """A checkpoint, at which a local or a pool may hold the item."""
    statement = f'checkpoint("{name}");'
    return source.pick(*noise.BRACKETS)(source, statement) if source.chance(0.5) else statement


def nest(source, statement):
    """Moves a statement down into up to two functions, which may end in a tail call."""
    for _ in range(source.pick(0, 1, 1, 2)):
        body = [noise.some(source, 0.2), statement, noise.some(source, 0.2)]
        statement = f"{source.function(body).call};"
    return statement


def turn(source, statements):
    """One turn of the run loop, or a job on another thread."""
    fetch = f"Item *item = [{source.controller} item];"
    handler = source.function([fetch, *statements], takes_item=False)
    call = f"@autoreleasepool {{ {handler.call}; }}"
    if source.chance(0.88):
        return call
    name = source.name()
    source.c_function(f"void *{name}(void *unused)", [call, "return NULL;"])
    start = f"pthread_create(&thread, NULL, {name}, NULL);"
    return f"{{ pthread_t thread; {start} pthread_join(thread, NULL); }}"


def define_program(source, steps, give_ups, ending):
    """Defines prepareSEED and runSEED."""
    controller, label = source.controller, f'"{source.seed}"'
    create = [f"{controller} = [{source.controller_class} new];", "Item *item = [Item new];"]
    store = [f"{controller}.item = item;", source.either("", "[item release];")]
    source.c_function(f"void prepare{source.seed}(void)", [*create, *store])

    in_dealloc = str(ending == "in dealloc").lower()
    begin = f"begin_program({label}, POINTER([{controller} item]), {in_dealloc});"
    body, statements = [f"@autoreleasepool {{ {begin} }}"], []
    for step in steps:
        statements.append(nest(source, step.statement))
        if step.ends_turn or step is steps[-1] or source.chance(0.5):
            body.append(turn(source, statements))
            statements = []

    report = 'checkpoint("report");'
    body += [report if ending == "between turns" else "", f"int owners = {len(give_ups)};"]
    for give_up in give_ups:
        call = source.function([give_up], takes_item=False).call
        body.append(f"if (!is_gone) {{ @autoreleasepool {{ {call}; }} owners--; }}")
    body += [report if ending == "owners gone" else "", f"end_program({label}, owners);"]
    source.c_function(f"void run{source.seed}(void)", body)


def link(stories):
    """The source of an executable that runs programs with the same flags, one after another.

    All items are made first. So none has the address of an earlier program's, to which that
    program's owners may still point.
    """
    lines = [f"// objc-cc: {stories[0].flags} -fobjc-weak", '#include "planted.h"']
    lines += [story.text for story in stories]
    lines += ["int main(void) {", "keep_stdout_out_of_the_heap();", "spare_item = [Item new];"]
    lines += [f"@autoreleasepool {{ prepare{story.seed}(); }}" for story in stories]
    lines += ['checkpoint("prepared");', *(f"run{story.seed}();" for story in stories)]
    return "\n".join([*lines, 'checkpoint("done");', "}", ""])

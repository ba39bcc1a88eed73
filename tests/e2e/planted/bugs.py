"""The counting bugs. Each changes the count, in a function that the generator knows."""

import dataclasses

from . import holdings, noise


@dataclasses.dataclass(frozen=True)
class Bug:
    steps: list  # statements to run in this order, with anything between them
    surplus: int  # retains too many, or if negative too few
    guilty: str
    # Where a retain or release is missing, the function with the other half of the pair. It holds
    # the only change that a trace can see, and the bug can be fixed there too.
    other_half: str = ""


def repeated(source, statements, surplus):
    """A guilty function, run once, in a loop, or from several places."""
    guilty = source.function(statements)
    times = source.pick(1, 1, 1, 2, 3)
    steps = [f"{guilty.call};"] * times
    if times > 1 and source.chance(0.5):
        steps = [noise.repeat(times, steps[0])]
    return Bug(steps, surplus * times, guilty.name)


def among_noise(source, statement, surplus):
    if source.chance(0.15):
        guilty = source.function(noise.around(source, noise.repeat(2, statement)))
        return Bug([f"{guilty.call};"], surplus * 2, guilty.name)
    return repeated(source, noise.around(source, statement), surplus)


def release(source):
    return source.either("CFRelease(POINTER(item));", "[item release];")


def retain(source):
    return source.either("CFRetain(POINTER(item));", "[item retain];")


def extra_release(source):
    borrowed = f"{{ Item *item = [{source.controller} item]; [item use]; {release(source)} }}"
    twice = f"{noise.sure_hits(source)} {release(source)}"
    return among_noise(source, source.pick(release(source), borrowed, twice), -1)


def extra_autorelease(source):
    """An autorelease is no hit, so the function has one of its own before it, and mostly after."""
    autorelease = source.either("CFAutorelease(POINTER(item));", "[item autorelease];")
    before = source.pick(noise.sure_hits, noise.autoreleased)(source)
    after = noise.sure_hits(source) if source.chance(0.75) else ""
    return repeated(source, [before, autorelease, after], -1)


def release_on_error_path(source):
    """The error path releases, and so does the common exit."""
    failed = source.variable("int")
    body = [
        retain(source),
        f"if ({failed}) {release(source)}",
        noise.beside_bug(source),
        release(source),
    ]
    return sometimes(source, body, failed, -1)


def early_return(source):
    failed = source.variable("int")
    body = [retain(source), noise.beside_bug(source), f"if ({failed}) return;", "[item use];"]
    return sometimes(source, [*body, release(source)], failed, 1)


def sometimes(source, body, flag, surplus):
    """A function that is wrong only in the calls for which a flag is set."""
    guilty = source.function(body)
    flags = [1] + [source.pick(0, 0, 1) for _ in range(source.pick(0, 1, 2))]
    source.random.shuffle(flags)
    steps = [f"{flag} = {value}; {guilty.call};" for value in flags]
    return Bug(steps, surplus * sum(flags), guilty.name)


def transfer_of_borrowed(source):
    """A callback takes over a context that was never retained for it."""
    slot, allocate = holdings.context_slot(source)
    bug = among_noise(source, holdings.consume_pointer(source, slot), -1)
    return dataclasses.replace(bug, steps=[f"{allocate} {slot} = POINTER(item);", *bug.steps])


def transfer_at_each_call(source):
    """A callback that fires several times takes over its context each time."""
    slot, allocate = holdings.context_slot(source)
    guilty = source.function(noise.around(source, holdings.consume_pointer(source, slot)))
    times = source.pick(2, 3)
    register = f"{allocate} {slot} = {holdings.retained_pointer(source)};"
    return Bug([register, *[f"{guilty.call};"] * times], 1 - times, guilty.name)


def release_in_block(source):
    handler = f"Handler handler = [^{{ [item use]; {release(source)} }} copy];"
    statement = f"{{ {handler} handler(); {source.either('', '[handler release];')} }}"
    return repeated(source, noise.around(source, statement), -1)


def setter_without_retain(source):
    methods = {holdings.SETTER: ["[_item release];", "_item = item;"], **holdings.dealloc(source)}
    holding = holdings.in_property(source, methods)
    other_half = "" if ".item =" in holding.give_up else "dealloc"
    return in_class(holding, -1, "setItem:", other_half)


def init_without_retain(source):
    holding = holdings.from_initializer(source, "item", holdings.dealloc(source))
    return in_class(holding, -1, "initWithItem:", "dealloc")


def setter_without_release(source):
    methods = {holdings.SETTER: ["_item = [item retain];"], **holdings.dealloc(source)}
    return in_class(holdings.in_property(source, methods, ["clear", "replace"]), 1, "setItem:")


def dealloc_without_release(source):
    forgetful = holdings.dealloc(source, release="")
    if source.chance(0.5):
        holding = holdings.from_initializer(source, "[item retain]", forgetful)
        return in_class(holding, 1, "dealloc", "initWithItem:")
    return in_class(holdings.in_property(source, forgetful, ["discard"]), 1, "dealloc", "setItem:")


def in_class(holding, surplus, guilty, other_half=""):
    def method(selector):
        return selector and f"-[{holding.owner_class} {selector}]"

    return Bug([holding.take, holding.give_up], surplus, method(guilty), method(other_half))


def extra_retain(source):
    bridged = f"[OBJECT({holdings.retained_pointer(source)}) use];"
    return among_noise(source, source.pick(retain(source), bridged), 1)


def retain_before_setter(source):
    """`owner.item = [item retain]`."""
    holding = holdings.synthesized_property(source)
    take = holding.take.replace("= item;", "= [item retain];")
    guilty = source.function(noise.around(source, take))
    return Bug([f"{guilty.call};", holding.give_up], 1, guilty.name)


def context_never_released(source):
    slot, allocate = holdings.context_slot(source)
    bug = among_noise(source, f"{allocate} {slot} = {holdings.retained_pointer(source)};", 1)
    callback = f"[(Item *)OBJECT({slot}) use]; {source.pick(f'{slot} = NULL;', '')}"
    return dataclasses.replace(bug, steps=[*bug.steps, callback])


def block_never_released(source):
    block = "[^{ [item use]; } copy]"
    slot = source.variable("void *")
    copy = f"{slot} = {source.either('(__bridge_retained void *)', '')}{block};"
    return repeated(source, noise.around(source, f"{copy} {slot} = NULL;"), 1)


def result_never_released(source):
    """The caller of a `copy` or `new` function drops the result. Other callers may do it right."""
    maker = noise.returning_retained(source)
    bug = among_noise(source, f"[{maker.call} use];", 1)
    if source.chance(0.5):
        return dataclasses.replace(bug, other_half=maker.name)
    return dataclasses.replace(bug, steps=[noise.owned_result(source, maker=maker), *bug.steps])


IN_BOTH = [
    extra_release,
    extra_autorelease,
    release_on_error_path,
    release_in_block,
    transfer_at_each_call,
    extra_retain,
    early_return,
    context_never_released,
    block_never_released,
]
WITH_ARC = [*IN_BOTH, transfer_of_borrowed, transfer_of_borrowed, context_never_released]
WITHOUT_ARC = [
    *IN_BOTH,
    extra_release,
    setter_without_retain,
    init_without_retain,
    setter_without_release,
    dealloc_without_release,
    retain_before_setter,
    result_never_released,
]

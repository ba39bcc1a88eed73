"""Statements that retain and release `item`, and leave its count as it was once pools drain."""


def borrow(source, inside="[item use];"):
    """Holds the item in a local."""
    if source.has_arc:
        return f"{{ __attribute__((objc_precise_lifetime)) Item *held = item; {inside} }}"
    return f"[item retain]; {inside} [item release];"


def cf_pair(source, inside="[item use];"):
    """Unlike ARC's own pairs, this one survives the optimizer."""
    return f"CFRetain(POINTER(item)); {inside} CFRelease(POINTER(item));"


def sure_hits(source):
    return cf_pair(source) if source.has_arc else borrow(source)


def getter(source):
    return f"[[{source.controller} item] use];"


def autoreleased(source, inside="[item use];"):
    if source.has_arc:
        return f"{{ __autoreleasing Item *kept = item; [kept use]; {inside} }}"
    return f"[[item retain] autorelease]; {inside}"


def nested_pool(source, inside=""):
    return f"@autoreleasepool {{ {autoreleased(source)} {inside} {getter(source)} }}"


def weak_load(source):
    return "{ __weak Item *weak = item; [weak use]; }"


def synchronized(source):
    return "@synchronized(item) { [item use]; }"


def copied_block(source):
    release = source.either("", "[handler release];")
    return f"{{ Handler handler = [^{{ [item use]; }} copy]; handler(); {release} }}"


def block_variable(source):
    return "{ __block Item *found = nil; ^{ found = item; }(); [found use]; }"


def returning_retained(source):
    """A function whose caller must release the result."""
    return source.function(
        [source.either("return item;", "return [item retain];")],
        result="Item *",
        verbs=["copy", "new"],
        attribute="__attribute__((ns_returns_retained))",
    )


def owned_result(source, inside="", maker=None):
    maker = maker or returning_retained(source)
    release = source.either("", "[result release];")
    return f"{{ Item *result = {maker.call}; {inside} [result use]; {release} }}"


def autoreleased_result(source):
    body = [source.either("return item;", "return [[item retain] autorelease];")]
    return f"[{source.function(body, result='Item *').call} use];"


def consumed_argument(source):
    """The caller retains, and the callee releases."""
    release = source.either("CFRelease(POINTER(item));", "[item release];")
    retain = source.either("CFRetain(POINTER(item));", "[item retain];")
    return f"{retain} {source.function(['[item use];', release]).call};"


def shared_helper(source):
    if not source.helpers or source.chance(0.3):
        source.helpers.append(source.function([sure_hits(source)]))
    return f"{source.pick(*source.helpers).call};"


def loop(source):
    return repeat(2, source.pick(borrow, getter, shared_helper)(source))


def repeat(times, statement):
    return f"for (int i = 0; i < numbers[{times}]; i++) {{ {statement} }}"


def plain_use(source):
    return "[item use];"


STATEMENTS = [
    *[borrow, getter, shared_helper, plain_use] * 3,
    *[cf_pair, autoreleased, nested_pool, weak_load, synchronized, copied_block, block_variable],
    *[owned_result, autoreleased_result, consumed_argument, loop],
]

# Each of these can hold the item while another statement runs.
BRACKETS = [borrow, borrow, autoreleased, nested_pool, owned_result]


def some(source, probability):
    """One statement, or none."""
    return source.pick(*STATEMENTS)(source) if source.chance(probability) else ""


def beside_bug(source):
    """The same, but no hand-off: its callee could not be told from the guilty function."""
    statement = source.pick(*STATEMENTS) if source.chance(0.4) else None
    statement = borrow if statement is consumed_argument else statement
    return statement(source) if statement else ""


def around(source, bug):
    return [beside_bug(source), bug, beside_bug(source)]

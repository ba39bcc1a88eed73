"""What the tests of heap, owners and cycles share."""

from .config import config


def scan_flags(program):
    """Under qemu, the --range that the program wrote down (see heap_range.h)."""
    if not config().emulated:
        return ""
    return "--range {start}-{end}".format(**program.answers["heap"])


def counts(rows):
    """{class name: count} of a census's rows."""
    return {row["name"]: row["count"] for row in rows}


def loops(cycles):
    """Each cycle as a frozenset of its (object, via) steps."""
    return [frozenset((m["object"], m["via"]) for m in cycle["members"]) for cycle in cycles]


def reachable(edges, starts):
    """The nodes that `starts` lead to, themselves too. `edges` maps a node to its targets."""
    seen, pending = set(starts), list(starts)
    while pending:
        for target in edges.get(pending.pop(), ()):
            if target not in seen:
                seen.add(target)
                pending.append(target)
    return seen


def fields_by_tangle(references):
    """{objects of a tangle: its fields}, for strong references (holder, field, target)."""
    edges = {}
    for holder, _, target in references:
        edges.setdefault(holder, []).append(target)
    leads_to = {holder: reachable(edges, targets) for holder, targets in edges.items()}
    fields = {}
    for holder, field, target in references:
        if holder in leads_to.get(target, ()):
            tangle = frozenset(n for n in leads_to[holder] if holder in leads_to.get(n, ()))
            fields.setdefault(tangle, set()).add(field)
    return fields


def check_tangles(test, found, references, steps_of):
    """Each tangle is listed once, with real cycles that show all its fields."""
    listed = {}
    for cycle in found["cycles"]:
        listed.setdefault(cycle["tangle"], []).append(steps_of(cycle))
    expected = fields_by_tangle(references)
    test.assertTrue(expected)
    test.assertEqual((found["tangles"], len(listed)), (len(expected), len(expected)))
    actual = {}
    for cycles in listed.values():
        steps = set().union(*cycles)
        test.assertLessEqual(steps, set(references))
        tangle = next(objects for objects in expected if min(steps)[0] in objects)
        actual[tangle] = {field for _, field, _ in steps}
    test.assertEqual(actual, expected)

"""LLDB's own formatters read the forged collections as they were meant."""

import lldb
from macho import Core, Runtime, cocoa
from macho.case import MachOTest, loaded
from macho.foundation import ARRAYS, DICTIONARIES, SETS, Foundation, fitting_count

ENVIRONMENTS = ["offline"]

# LLDB lists the elements of none of these.
NOT_LISTED = {"__NSCFArray", "__NSSingleObjectSetI", "__NSFrozenSetM"}


def forge_every_class(size):
    """Returns a `Foundation`, and {collection: its elements, or its (key, value) pairs}."""
    objc = Runtime(Core("arm64e"), signed=True)
    foundation = Foundation(objc, seed=size)
    stale, *objects = (objc.instance(objc.NSObject) for _ in range(1 + 2 * max(size, 1)))
    contents = {}
    for name in ARRAYS:
        items = objects[: fitting_count(name, size)]
        contents[foundation.array(items, name, stale=stale)] = items
    for name in DICTIONARIES:
        pairs = list(zip(objects[::2], objects[1::2]))[: fitting_count(name, size)]
        removed = 2 if name.endswith("M") else 0
        contents[foundation.dictionary(dict(pairs), name, removed=removed)] = pairs
    for name in SETS:
        members = objects[: fitting_count(name, size)]
        contents[foundation.set(members, name)] = members
    for address, cls in list(foundation.classes.items()):
        if cls.name in ("__NSArrayM", "__NSDictionaryM", "__NSSetM"):
            contents[foundation.frozen_copy(address)] = contents[address]
    return foundation, contents


def formatted(debugger, foundation):
    """As `cocoa.formatted`, but with each object typed as its abstract class.

    LLDB picks a formatter by the type's name, and misses the frozen classes, whose superclasses it
    cannot see here. The formatter then picks the layout by the object's own class.
    """
    results = {}
    with loaded(debugger, cocoa._legacy_copy(foundation.objc, foundation.classes)) as target:
        options = lldb.SBExpressionOptions()
        options.SetLanguage(lldb.eLanguageTypeObjC)
        types = {}
        for name in ("NSArray", "NSDictionary", "NSSet"):
            null = target.EvaluateExpression(f"struct {name} {{}}; (struct {name} *)0", options)
            types[name] = null.GetType()
        for address, cls in foundation.classes.items():
            data = lldb.SBData.CreateDataFromUInt64Array(lldb.eByteOrderLittle, 8, [address])
            typed = target.CreateValueFromData("object", data, types[cls.superclass.name])
            typed.SetPreferDynamicValue(lldb.eNoDynamicValues)
            children = [cocoa._child(child) for child in typed] if typed.IsSynthetic() else []
            results[address] = cocoa.Formatted(typed.GetSummary(), children)
    return results


class Formatters(MachOTest):
    def test_every_class(self):
        for size in (0, 1, 5, 40):
            foundation, contents = forge_every_class(size)
            answers = formatted(self.debugger, foundation)
            for address, expected in contents.items():
                name = foundation.classes[address].name
                summary, children = answers[address]
                with self.subTest(name, size=size):
                    if name == "__NSCFArray":
                        self.assertIn(f"{size} element", summary)
                    if name not in NOT_LISTED:
                        order = list if name in ARRAYS else sorted
                        self.assertEqual(order(children), order(expected))


class Indexing(MachOTest):
    def test_every_element_of_every_array(self):
        foundation, contents = forge_every_class(5)
        foundation.core.add_thread()
        self.open(foundation.core)
        for address, items in contents.items():
            name = foundation.classes[address].name
            with self.subTest(name):
                if name not in ARRAYS:
                    refusal = "no key" if "Dictionary" in name else "not an array"
                    self.error(f"decode {address:#x}[0]", refusal)
                    continue
                found = [
                    self.json(f"decode {address:#x}[{i}]")["object"] for i in range(len(items))
                ]
                self.assertEqual(found, [hex(item) for item in items])
                self.error(f"decode {address:#x}[{len(items)}]", "out of range")

    def test_nesting_and_refusals(self):
        objc = Runtime(Core("arm64e"), signed=True)
        foundation = Foundation(objc)
        item = objc.instance(objc.NSObject)
        outer = foundation.array([item, foundation.array([item], "__NSArrayM")])
        subclass = objc.instance(objc.add_class("Stack", foundation.class_named("NSArray")))
        damaged = foundation.array([item], "__NSArrayM")
        objc.core.write(damaged + 36, b"\x63")
        objc.core.add_thread(arg1=outer)
        self.open(objc.core)
        self.assertEqual(self.json("decode $arg1[1][0]")["object"], hex(item))
        self.error("decode $arg1[0][0]", "instance of NSObject, not an array")
        self.error("decode nil[0]", "is nil")
        self.error(f"decode {subclass:#x}[0]", "layout of Stack is unknown")
        self.error(f"decode {damaged:#x}[0]", "count is above its capacity")

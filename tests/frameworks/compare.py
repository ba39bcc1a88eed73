"""Compares what the plugin says about a framework's classes with an oracle's reading."""

import re
from collections import Counter

from macho.loader import SLIDE, SWIFT_ROOT
from macho.memory import round_up
from oracle import UNREAD

_SWIFT_SCALARS = {
    "Int": "q",
    "UInt": "Q",
    "Bool": "Bc",
    "Float": "f",
    "Double": "d",
    "CGFloat": "d",
}


def _identifiers(rest):
    """Those that a mangling starts with, and what is left of it."""
    parts = []
    while part := re.match(r"(P?)(\d+)", rest):
        end = part.end() + int(part[2])
        if not part[1]:  # P begins the discriminator of a private type.
            parts.append(rest[part.end() : end])
        rest = rest[end:]
    return parts, rest


def swift_name(name):
    """Module.Name for a mangled Swift class or protocol, so that either spelling matches."""
    if not isinstance(name, str):
        return name
    if local := re.fullmatch(r"_TtCF+([CVO]*)(\d.*)L_\d+(\w+)", name):
        # A class inside a function goes by the types around that function.
        outer = _identifiers(local[2])[0][: 1 + len(local[1])]
        return ".".join([*outer, local[3]])
    mangled = re.fullmatch(r"_Tt[CPOV]+(s?)(\d.*)", name)
    if not mangled:
        return re.sub(r"\((\w+) in _\w+\)", r"\1", name)
    parts, rest = _identifiers(mangled[2])
    return ".".join(["Swift"] * len(mangled[1]) + parts) if rest in ("", "_") else name


def _name(value):
    """The JSON names a class by a string, or by an object with a name."""
    return swift_name(value.get("name") if isinstance(value, dict) else value)


def _own_ivars(report, cls):
    """The reported ivars that the class itself declares."""
    own = swift_name(cls.name)
    return [ivar for ivar in report["ivars"] if _name(ivar.get("owner", own)) == own]


class Comparison:
    """Counts the values compared, by kind, and keeps each difference."""

    def __init__(self, classes):
        self.classes = {cls.name: cls for cls in classes}
        self.counts = Counter()
        self.differences = []

    def same(self, kind, where, actual, expected):
        if expected == UNREAD:
            self.counts["values that the oracle could not read"] += 1
            return
        self.counts[kind] += 1
        if actual != expected:
            self.differences.append(f"{where}: {kind}: isa says {actual!r}, expected {expected!r}")

    def _entries(self, kind, where, actual, expected):
        """Compares two lists of dictionaries that are in the same order, on the oracle's keys."""
        if expected == UNREAD:
            self.same(kind, where, actual, expected)
            return
        if len(actual) != len(expected):
            self.differences.append(f"{where}: {len(actual)} {kind}, expected {len(expected)}")
            return
        for ours, theirs in zip(actual, expected):
            known = {key: value for key, value in theirs.items() if value != UNREAD}
            if len(known) < len(theirs):
                self.counts["values that the oracle could not read"] += len(theirs) - len(known)
            self.same(kind, where, {key: ours.get(key) for key in known}, known)

    def _ivars(self, command, cls, report):
        # Reports are in memory order, which need not be the list's where Swift sets offsets late.
        order = {ivar["name"]: at for at, ivar in enumerate(cls.ivars)}
        actual = [
            {**ivar, "encoding": ivar.get("encoding") or ""} for ivar in _own_ivars(report, cls)
        ]
        if UNREAD not in order:
            actual.sort(key=lambda ivar: order.get(ivar["name"], -1))
        expected = cls.ivars
        if command != "class":
            # Swift has yet to place these, so a picture of an instance has no room for them.
            unplaced = {ivar["name"] for ivar in expected if ivar["offset"] == UNREAD}
            self.counts["ivars without an offset yet"] += len(unplaced)
            actual = [ivar for ivar in actual if ivar["name"] not in unplaced]
            expected = [ivar for ivar in expected if ivar["name"] not in unplaced]
        if command == "layout":
            expected = [{**ivar, "offset": ivar["offset"] + self._move(cls)} for ivar in expected]
        self._entries("ivars", f"{command} {cls.name}", actual, expected)

    def _methods(self, kind, cls, actual, expected):
        if expected != UNREAD:
            expected = [{**method, "imp": hex(method["imp"] + SLIDE)} for method in expected]
            expected.sort(key=lambda method: (method["selector"], method["imp"]))
        actual = sorted(actual, key=lambda method: (str(method["selector"]), str(method["imp"])))
        self._entries(kind, f"class {cls.name}", actual, expected)

    def _move(self, cls):
        """How far the runtime will move the ivars when it realizes the class.

        The file holds what the compiler assumed. `layout` and `classes` give the runtime's answer.
        """
        parent = self.classes.get(cls.superclass)
        imported = 16 if cls.superclass == SWIFT_ROOT else 8 if cls.superclass else 0
        inherited = parent.size + self._move(parent) if parent else imported
        return round_up(max(inherited - cls.start, 0), cls.alignment)

    def _instance_size(self, where, cls, report, move=0):
        self.same("sizes", where, report["instance_size"], round_up(cls.size + move, 8))

    def ancestors(self, cls):
        """The class and those of its superclasses that the framework defines."""
        while cls:
            yield cls
            cls = self.classes.get(cls.superclass)

    def check_classes(self, report):
        listed = {int(entry["address"], 16) - SLIDE: entry for entry in report["classes"]}
        self.same("class counts", "classes", len(report["classes"]), len(self.classes))
        for cls in self.classes.values():
            where, entry = f"classes {cls.name}", listed.get(cls.address)
            self.same("names", where, _name(entry), swift_name(cls.name))
            if entry:
                self.same(
                    "superclasses", where, _name(entry["superclass"]), swift_name(cls.superclass)
                )
                self._instance_size(where, cls, entry, self._move(cls))

    def _backing_ivars(self, cls, report):
        """Neither tool reads strengths or Swift's field descriptors. The compiler also describes
        each property in its attributes, so those are the oracle."""
        attributes = {
            each["attributes"].rpartition(",V")[2]: each["attributes"].split(",")
            for each in cls.properties
            if ",V" in each["attributes"]
        }
        for ivar in report["ivars"]:
            if ivar["name"] not in attributes or not ivar["type"]:
                continue
            where, (encoding, *flags) = f"class {cls.name}.{ivar['name']}", attributes[ivar["name"]]
            if "W" in flags or "&" in flags:
                expected = "weak" if "W" in flags else "strong"
                kind = "Swift strengths" if cls.swift else "strengths"
                self.same(kind, where, ivar.get("strength"), expected)
            if not cls.swift:
                continue
            name = ivar["type"].rstrip("?").rpartition(".")[2]
            if declared := re.fullmatch(r'T@"<?(\w+)>?"', encoding):
                if "C" not in flags:  # A copied one may be a Swift value that is bridged.
                    expected = swift_name(declared[1]).rpartition(".")[2]
                    self.same("Swift types", where, name in expected, True)
            elif name in _SWIFT_SCALARS:
                self.same("Swift types", where, encoding[1:] in _SWIFT_SCALARS[name], True)

    def check_class(self, cls, report):
        where = f"class {cls.name}"
        self.same("names", where, _name(report["class"]), swift_name(cls.name))
        self.same("realized flags", where, report["realized"], False)
        chain = [swift_name(each.superclass) for each in self.ancestors(cls) if each.superclass]
        self.same("superclasses", where, [*map(_name, report["superclasses"])][: len(chain)], chain)
        self._ivars("class", cls, report)
        self._backing_ivars(cls, report)
        self._methods("methods", cls, report["methods"], cls.methods)
        self._methods("class methods", cls, report["class_methods"], cls.class_methods)
        for kind, actual, expected in (
            ("properties", report["properties"], cls.properties),
            (
                "protocols",
                [{"name": _name(protocol)} for protocol in report["protocols"]],
                [{"name": _name(protocol)} for protocol in cls.protocols],
            ),
        ):
            lists = (
                sorted(each, key=lambda entry: str(entry["name"])) for each in (actual, expected)
            )
            self._entries(kind, where, *lists)

    def check_layout(self, cls, report):
        self._instance_size(f"layout {cls.name}", cls, report, self._move(cls))
        self.counts["classes whose ivars will move"] += self._move(cls) > 0
        self._ivars("layout", cls, report)

    def check_dump(self, cls, report):
        where = f"dump {cls.name}"
        self.same("names", where, _name(report["class"]), swift_name(cls.name))
        self._instance_size(where, cls, report)
        self._ivars("dump", cls, report)
        for ivar in _own_ivars(report, cls):
            if ivar.get("encoding"):
                label = f"{where}.{ivar['name']} {ivar['encoding']}"
                self.same("encodings parsed", label, ivar["type"] is not None, True)

"""A framework's classes as llvm-objdump or Apple's otool reads them, with no code of ours.

The two tools print the same fields under the same names, so one parser serves both.
"""

import re
import subprocess
from dataclasses import dataclass, field

UNREAD = "<not read>"  # Stands for a value that the tool or the file does not give.

_LISTS = ("baseMethods", "baseProtocols", "ivars", "baseProperties")


@dataclass
class Class:
    """Addresses are unslid. The lists hold dictionaries with the keys of the plugin's JSON."""

    address: int
    name: str = None
    name_address: int = None
    superclass: str = None
    swift: bool = False
    start: int = None
    size: int = None
    alignment: int = 1  # the strictest among its ivars
    ivars: list = field(default_factory=list)
    properties: list = field(default_factory=list)
    protocols: list = field(default_factory=list)
    methods: list = field(default_factory=list)
    class_methods: list = field(default_factory=list)


@dataclass
class _Hints:
    """What the tool says elsewhere, to make up for gaps in its listing of classes."""

    selectors: dict = field(default_factory=dict)  # by the address of their reference
    functions: dict = field(default_factory=dict)  # addresses, by name
    zero_filled: set = field(default_factory=set)  # addresses of variables


def _run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def _section(output, name):
    return re.search(rf"(?ms)^Contents of \(\w+,{name}\) section\n(.*?)(?=^Contents|\Z)", output)[1]


def _target(value):
    """Where a pointer leads, and the text after it. A relative one prints as `offset (target)`."""
    pointer, relative, text = re.fullmatch(r"(\w+)(?: \((0x\w+)\))? ?(.*)", value).groups()
    return int(relative or pointer, 16), text


def _ivar_string(value):
    # otool takes some ivar fields for binds. It then prints `0x0 + ADDRESS SYMBOL TEXT`, or with
    # chained fixups only `0x0 SYMBOL`.
    if mistaken := re.fullmatch(r"0x0 \+ \w+ \S+ ?(.*)", value):
        return mistaken[1]
    address, text = _target(value)
    return UNREAD if text and not address else text


def _ivar_offset(value, hints):
    # Swift sets some offsets at run time; until then they are 0. If the variable is zero-filled,
    # otool prints no number and llvm-objdump prints other bytes of the file.
    number = re.search(r" (\d+)$", value)
    if not number or _target(value)[0] in hints.zero_filled:
        return UNREAD
    # llvm-objdump reads 64 bits where the runtime reads 32.
    return int(number[1]) & 0xFFFFFFFF or UNREAD


def _rows(lines, *keys):
    """Groups a list's lines into one tuple of values for each entry."""
    values = [value for _, key, value in lines if key in keys]
    return zip(*[iter(values)] * len(keys))


def _methods(lines, hints):
    methods = []
    for name, types, imp in _rows(lines, "name", "types", "imp"):
        reference, selector = _target(name)
        methods.append(
            {
                "selector": selector or hints.selectors[reference],
                "types": _target(types)[1],
                # For an absolute IMP, llvm-objdump prints the symbol alone.
                "imp": _target(imp)[0] if imp.startswith("0x") else hints.functions[imp],
            }
        )
    return methods


def _protocols(lines):
    """Those adopted directly. otool indents the ones that they adopt in turn."""
    entries = [(at, depth) for at, (depth, key, _) in enumerate(lines) if key.startswith("list[")]
    return [
        {"name": _target(lines[at + 2][2])[1]} for at, depth in entries if depth == entries[0][1]
    ]


def _split(text):
    """The fields of a class or metaclass, and the (indent, key, value) lines of each list."""
    fields, lists = {}, {name: [] for name in _LISTS}
    current = None
    for indent, key, value in re.findall(r"(?m)^([ \t]+)(\S+) +(.*)", text):
        if key in _LISTS:
            current = lists[key]
        elif current is None:
            fields[key] = value
        else:
            current.append((len(indent), key, value))
    return fields, lists


def _parse_class(address, text, hints):
    own, _, meta = text.partition("\nMeta Class\n")
    fields, lists = _split(own)
    cls = Class(address, size=int(fields["instanceSize"]), swift="Swift class" in fields["data"])
    cls.start = int(fields["instanceStart"])
    exponents = [int(value) for (value,) in _rows(lists["ivars"], "alignment")]
    cls.alignment = max([1] + [1 << exponent if exponent < 32 else 8 for exponent in exponents])
    cls.name_address, cls.name = _target(fields["name"])
    superclass, symbol = _target(fields["superclass"])
    cls.superclass = superclass or symbol.removeprefix("_OBJC_CLASS_$_") or None
    cls.methods = _methods(lists["baseMethods"], hints)
    # llvm-objdump prints only the first 100 metaclasses of a file.
    cls.class_methods = _methods(_split(meta)[1]["baseMethods"], hints) if meta else UNREAD
    cls.protocols = _protocols(lists["baseProtocols"])
    cls.properties = [
        {"name": _target(name)[1], "attributes": _target(attributes)[1]}
        for name, attributes in _rows(lists["baseProperties"], "name", "attributes")
    ]
    cls.ivars = [
        {
            "name": _ivar_string(name).removeprefix("$__lazy_storage_$_"),
            "offset": _ivar_offset(offset, hints),
            "size": int(size),
            "encoding": _ivar_string(encoding),
        }
        for offset, name, encoding, size in _rows(lists["ivars"], "offset", "name", "type", "size")
    ]
    return cls


def _parse(output, hints):
    parts = re.split(r"(?m)^[0-9a-f]{16} (0x\w+).*", _section(output, "__objc_classlist"))
    classes = [
        _parse_class(int(address, 16), text, hints)
        for address, text in zip(parts[1::2], parts[2::2])
    ]
    names = {cls.address: cls.name for cls in classes}
    for cls in classes:
        cls.superclass = names.get(cls.superclass, cls.superclass)
    return classes


def read_with_objdump(objdump, file, arch):
    """It cannot read chained fixups."""
    command = (objdump, "--macho", f"--arch={arch}", file)
    hints = _Hints()
    symbol = r"(?m)^(\w+) .* __\w+,(__text|__bss|__common) (?:\.hidden )?(.*)"
    for address, section, name in re.findall(symbol, _run(*command, "--syms")):
        if section == "__text":
            hints.functions[name] = int(address, 16)
        else:
            hints.zero_filled.add(int(address, 16))
    return _parse(_run(*command, "--objc-meta-data"), hints)


def read_with_otool(otool, file, arch):
    output = _run(otool, "-arch", arch, "-lov", file)
    # With chained fixups it leaves out some selectors, but lists their references in order.
    start = int(re.search(r"sectname __objc_selrefs\n.*\n +addr (\w+)", output)[1], 16)
    lines = _section(output, "__objc_selrefs").splitlines()
    selectors = {start + 8 * at: line.split()[1] for at, line in enumerate(lines)}
    return _parse(output, _Hints(selectors))

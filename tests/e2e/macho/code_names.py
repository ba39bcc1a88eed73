"""Checks the names that the plugin gives to a stripped file's code against the real symbols."""

import re
from collections import Counter

from .heap import Blocks
from .loader import SLIDE
from .memory import words
from .metadata import Ivar

_METHOD = re.compile(r"[-+]\[\S+ \S+\]")
_BLOCK = re.compile(r"___\d*(.+)_block_invoke([._]\d+)*")


def add_probe(objc, functions):
    """Forges an object that points to each function, and to a block of each block's code.

    `functions` is {address in the file: its symbols}. Returns the object's address.
    """
    blocks, pointers = Blocks(objc), {}
    for address, symbols in functions.items():
        pointers[f"f{address:x}"] = address + SLIDE
        if any(map(_BLOCK.fullmatch, symbols)):
            pointers[f"b{address:x}"] = block = blocks.add("placeholder")
            objc.core.write(block + 16, words(address + SLIDE))
    ivars = [Ivar(name, "^?" if name[0] == "f" else "@?") for name in pointers]
    image = objc.core.add_image("/usr/lib/libProbe.dylib", capacity=0x400000)
    return objc.instance(objc.add_class("Probe", ivars=ivars, image=image), **pointers)


def _is_same_method(name, symbol):
    """Only the symbol has the category, and only the name has a Swift class's module."""
    return re.sub(r"\[\w+\.", "[", name) == re.sub(r"\(\w*\)", "", symbol)


def _judge_function(name, symbols, location):
    """The kind of answer, or None if it is wrong."""
    methods = [symbol for symbol in symbols if _METHOD.fullmatch(symbol)]
    if name == location:
        return None if methods else "other functions by offset"
    named = re.findall(r"[-+]\[.*?\]", name)
    if not methods:
        if not named:
            return "exported functions"
        is_thunk = any(re.fullmatch(r"_\$s.*To", symbol) for symbol in symbols)
        return "Swift's methods for Objective-C" if is_thunk else None
    others = re.search(r" or (\d+) other methods", name)
    if len(named) + int(others[1] if others else 0) != len(methods):
        return None
    is_right = all(any(_is_same_method(each, real) for real in methods) for each in named)
    return ("methods" if len(methods) == 1 else "merged methods") if is_right else None


def _judge_block(name, symbols, location):
    shown, _, maker = name.partition(", made in ")
    if shown != location:
        return None
    if not maker:
        return "blocks by offset"
    writers = [block[1] for block in map(_BLOCK.fullmatch, symbols) if block]
    if any(maker == writer or _is_same_method(maker, writer) for writer in writers):
        return "blocks with the function that has the literal"
    # Only the optimizer's inlining can put the literal elsewhere, and no method is inlined.
    return None if any(map(_METHOD.fullmatch, writers)) else "blocks of inlined functions"


def judge(dump, functions, image, header):
    """Takes the probe's dump. Returns a Counter of the kinds of answers, and the wrong ones."""
    counts, wrong = Counter(), []
    for ivar in dump["ivars"]:
        if not re.fullmatch(r"[fb][0-9a-f]+", ivar["name"]):
            continue
        address = int(ivar["name"][1:], 16)
        name, symbols = ivar["symbol"], functions[address]
        check = _judge_function if ivar["name"][0] == "f" else _judge_block
        if kind := check(name, symbols, f"{image}+{address - header:#x}"):
            counts[kind] += 1
        else:
            wrong.append(f"{address:#x}: isa says {name!r}, the symbols are {symbols}")
    return counts, wrong

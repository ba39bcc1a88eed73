"""Generates a chain of classes with many methods. It stops at a checkpoint over and over.

`model` is an instance of the last class. Each class overrides -layout, and so does a category of
every third. Only the first class has `INHERITED`.
"""

import functools
from pathlib import Path

from .config import config

DEPTH = 12
INHERITED = "level1Action50:"

_MAIN = """
int main(void) {
    id model = [Level%d new];
    NOTE(model);
    for (;;) {
        [model layout];
        checkpoint("again");
    }
}
"""


def _class_source(level, methods):
    superclass = f"Level{level - 1}" if level > 1 else "NSObject"
    lines = [f"@interface Level{level} : {superclass}", "@end", f"@implementation Level{level}"]
    lines += [f"- (void)level{level}Action{n}:(id)sender {{}}" for n in range(methods)]
    lines += ["- (void)layout {}", "@end"]
    if level % 3 == 0:
        lines += [f"@implementation Level{level} (Extras)", "- (void)layout {}", "@end"]
    return lines


@functools.cache
def source(methods):
    """The program, as `Program` takes it, with this many methods in each class."""
    lines = ["// objc-cc: -fno-objc-arc -w", '#include "checkpoint.h"']
    for level in range(1, DEPTH + 1):
        lines += _class_source(level, methods)
    path = Path(config().scratch, f"methods{methods}.m")
    path.write_text("\n".join([*lines, _MAIN % DEPTH]))
    return path

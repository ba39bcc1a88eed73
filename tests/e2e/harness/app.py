"""Generates a program with the shape of an app. It stops at a checkpoint over and over.

`subject` is an instance of the last of a chain of classes. It has a count in the side table, weak
references and associations. Between stops the program changes the subject's first ivar, makes
objects and realizes more classes. Linux only: the libraries are patched copies of one ELF file.
"""

import functools
import os
from collections import namedtuple
from pathlib import Path

from . import programs
from .config import config

CHAIN = [f"Level{number}" for number in range(1, 7)] + ["Subject"]
IVARS_PER_CLASS = 110
METHODS = 1000
LIBRARIES = 200
CLASSES_PER_LIBRARY = 50
THREADS = 50
OBJECTS = 100_000
RETAIN_COUNT = 1000
WEAK_IVARS = 3
ASSOCIATIONS = 3

# A command's most round trips as the first in the process and at a later stop, and its most bytes.
Budget = namedtuple("Budget", "command first later bytes")
MB = 1_000_000
BUDGETS = {
    "decode": Budget("decode {address}", 12, 4, MB),
    "dump": Budget("dump {address}", 60, 30, MB),
    "refcount": Budget("refcount {address}", 30, 30, MB),
    "class": Budget("class {address}", 30, 30, MB),
    "method": Budget("method {address} performAction500WithCompletionHandler:", 25, 10, MB),
    "layout": Budget("layout Subject", 40, 10, MB),
    "classes": Budget("classes", 700, 700, 12 * MB),
    "heap": Budget("heap --limit 0", 600, 600, 16 * MB),
}
ROUND_TRIP_SECONDS = 0.003
SECONDS_TO_CANCEL = 0.5
MISSPELT = "layout Subjcet"
SCANS = {"heap": "heap", "owners": "owners {address}", "cycles": "cycles"}
CANCELLABLE = {"classes": "classes", "look-up": MISSPELT, **SCANS}

# `value` is source code, or None for an ivar that stays zero. `shown` is part of `dump --json`.
Ivar = namedtuple("Ivar", "name owner type value shown")

# What the subject's ivars point to: a few classes of the app's, and of some libraries.
_VALUE_CLASSES = ["Item", "Observer", "NSObject"]
_VALUE_CLASSES += [f"Kit{kit:03}View{view}" for kit in (0, 70, 140) for view in (0, 10, 20)]


def selector(number):
    return f"performAction{number}WithCompletionHandler:"


def _ivar(owner, number):
    """Of each 22 ivars, 10 are references and 6 of those are set."""
    cls = _VALUE_CLASSES[number // 22 % len(_VALUE_CLASSES)]
    text = f"text {number}"
    nil = {"class": None}
    kinds = [
        ("long", number, {"value": number}),
        ("id", f'make("{cls}")', {"class": cls, "strength": "strong"}),
        ("int", -number, {"value": -number}),
        ("bool", "true", {"value": True}),
        ("NSString *", f'@"{text}"', {"text": text}),
        ("double", number + 0.5, {"value": number + 0.5}),
        ("id", None, nil),
        ("Item *", "[Item new]", {"class": "Item", "strength": "strong"}),
        ("struct Size", f"(struct Size){{{number}, 2}}", {"value": {"width": number, "height": 2}}),
        ("Handler", "make_handler([Item new])", {"class": "__NSMallocBlock__"}),
        ("short", number, {"value": number}),
        ("float", number + 0.25, {"value": number + 0.25}),
        ("NSString *", None, nil),
        ("unsigned long", None, {"value": 0}),
        ("Item *", "[Item new]", {"class": "Item", "strength": "strong"}),
        ("bool", None, {"value": False}),
        ("Handler", None, nil),
        ("SEL", f"@selector({selector(number)})", {"text": selector(number)}),
        ("NSString *", f'@"{text}"', {"text": text}),
        ("double", None, {"value": 0}),
        ("__weak id", None, nil),
        ("unsigned", number, {"value": number}),
    ]
    return Ivar(f"_storedContentValue{number}", owner, *kinds[number % len(kinds)])


IVARS = [
    _ivar(CHAIN[number // IVARS_PER_CLASS], number)
    for number in range(len(CHAIN) * IVARS_PER_CLASS)
]


def library_classes():
    return [
        f"Kit{kit:03}View{view}" for kit in range(LIBRARIES) for view in range(CLASSES_PER_LIBRARY)
    ]


def _library_source():
    """Chains of five classes, each with four properties and so nine methods."""
    lines = ["// objc-cc: -shared -g0 -fvisibility=hidden -Wl,--build-id=none"]
    lines += ["#include <objc/NSObject.h>"]
    for view in range(CLASSES_PER_LIBRARY):
        superclass = f"KitNNNView{view - 1}" if view % 5 else "NSObject"
        lines += [
            f"@interface KitNNNView{view} : {superclass}",
            f"@property(nonatomic) id content{view}, delegate{view};",
            f"@property(nonatomic) long state{view};",
            f"@property(nonatomic) double alpha{view};",
            f"@end\n@implementation KitNNNView{view}\n@end",
        ]
    return "\n".join(lines)


def _chain_source():
    """Each class makes its own ivars' objects together, and the app makes others in between."""
    lines = []
    for superclass, name in zip(["NSObject", *CHAIN], CHAIN):
        ivars = [ivar for ivar in IVARS if ivar.owner == name]
        lines += [f"@interface {name} : {superclass} {{\n@public"]
        lines += [f"{ivar.type} {ivar.name};" for ivar in ivars]
        lines += [f"}}\n@end\n@implementation {name}"]
        if name == CHAIN[-1]:
            lines += [f"- (int){selector(n)}(id)object {{ return {n}; }}" for n in range(METHODS)]
        lines += [f"@end\nstatic void set_up_{name}({name} *object) {{"]
        lines += [f"object->{i.name} = {i.value};" for i in ivars if i.value is not None]
        lines += [f"make_items(OBJECTS / {len(CHAIN) + 1});", "}"]
    lines += ["static void set_up(Subject *object) {"]
    lines += [f"set_up_{name}(object);" for name in CHAIN]
    return "\n".join([*lines, "}"])


_BEFORE_THE_CHAIN = """
#include "checkpoint.h"
#include <pthread.h>
#include <unistd.h>

@class NSString;
typedef void (^Handler)(void);
struct Size { double width, height; };

@interface Item : NSObject { @public Item *next; long number; id payload; }
@end
@implementation Item
@end

@interface Observer : NSObject { @public long number; __weak id observed; }
@end
@implementation Observer
@end

static Item *gLists[1000];
static Observer *gObservers[WEAK_IVARS];
static id gViews[LIBRARIES * CLASSES_PER_LIBRARY];
static id gRetains[RETAIN_COUNT - 1];
static __weak id gWeakSubject;
static char gKeys[ASSOCIATIONS];
static long gItemCount;
static _Atomic int gThreadCount = 1;

static id make(const char *class_name) {
    return [objc_getClass(class_name) new];
}

static Handler make_handler(Item *item) {
    return ^{ item->number++; };
}

static void make_items(long count) {
    for (long i = 0; i < count; i++) {
        Item *item = [Item new];
        item->number = gItemCount++;
        item->next = gLists[item->number % 1000];
        gLists[item->number % 1000] = item;
    }
}

static void use_view(int library, int view) {
    char name[32];
    snprintf(name, sizeof name, "Kit%03dView%d", library, view);
    gViews[library * CLASSES_PER_LIBRARY + view] = make(name);
}

static void *wait_for_ever(void *unused) {
    gThreadCount++;
    for (;;)
        pause();
}

static void start_threads(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 << 10); // as on Apple's platforms
    for (int i = 1; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, &attributes, wait_for_ever, NULL);
    }
    while (gThreadCount < THREADS)
        usleep(1000);
}
"""

_MAIN = """
int main(void) {
    start_threads();
    for (int library = 0; library < LIBRARIES; library++)
        for (int view = 0; view < CLASSES_PER_LIBRARY; view += 10)
            use_view(library, view + 1); // with its superclass, so a fifth of the classes

    Subject *subject = [Subject new];
    @autoreleasepool {
        set_up(subject);
        for (int i = 0; i < RETAIN_COUNT - 1; i++)
            gRetains[i] = subject;
        gWeakSubject = subject;
        for (int i = 0; i < WEAK_IVARS; i++) {
            gObservers[i] = [Observer new];
            gObservers[i]->observed = subject;
            make_items(1000);
        }
        for (int i = 0; i < ASSOCIATIONS; i++)
            objc_setAssociatedObject(subject, &gKeys[i], [Item new], OBJC_ASSOCIATION_RETAIN);
        make_items(OBJECTS - gItemCount);
    }
    NOTE(subject);

    for (int stop = 0;; stop++) {
        subject->_storedContentValue0 = stop;
        note_number("subject", "stop", stop);
        checkpoint("again");
        @autoreleasepool {
            use_view(stop * 7 % LIBRARIES, CLASSES_PER_LIBRARY - 1);
            make_items(10);
        }
    }
}
"""


def _write(name, text):
    path = Path(config().scratch, name)
    path.write_text(text + "\n")
    return path


def _build_libraries():
    """Returns their folder. Linking each would take a minute, so they are copies of one."""
    template = programs.build(_write("library.m", _library_source()))
    content = template.read_bytes()
    for number in range(LIBRARIES):
        library = template.with_name(f"libKit{number:03}.so")
        if not library.exists():
            # By renaming, so that a test that runs beside this one never sees half of it.
            draft = library.with_suffix(f".{os.getpid()}")
            draft.write_bytes(content.replace(b"KitNNN", b"Kit%03d" % number))
            draft.rename(library)
    return template.parent


@functools.cache
def source():
    """The program, as `Program` takes it."""
    folder = _build_libraries()
    libraries = " ".join(f"-lKit{number:03}" for number in range(LIBRARIES))
    sizes = dict(
        LIBRARIES=LIBRARIES,
        CLASSES_PER_LIBRARY=CLASSES_PER_LIBRARY,
        THREADS=THREADS,
        OBJECTS=OBJECTS,
        RETAIN_COUNT=RETAIN_COUNT,
        WEAK_IVARS=WEAK_IVARS,
        ASSOCIATIONS=ASSOCIATIONS,
    )
    lines = [f'// objc-cc: "-L{folder}" "-Wl,-rpath,{folder}" {libraries}']
    lines += [f"#define {name} {value}" for name, value in sizes.items()]
    return _write("app.m", "\n".join([*lines, _BEFORE_THE_CHAIN, _chain_source(), _MAIN]))


def spell(command, program):
    """One of the commands above, with the subject's address."""
    return command.format(address=program.answers["subject"]["address"])

"""Ways to own `item` from one statement until another, which does not need `item` in scope."""

import dataclasses

from . import noise

RETAINING_SETTERS = [
    ["[item retain];", "[_item release];", "_item = item;"],
    ["if (_item == item) return;", "[_item release];", "_item = [item retain];"],
    ["Item *old = _item;", "_item = [item retain];", "[old release];"],
    ["[_item autorelease];", "_item = [item retain];"],
]
SETTER = "- (void)setItem:(Item *)item"
INITIALIZER = "- (instancetype)initWithItem:(Item *)item"


@dataclasses.dataclass(frozen=True)
class Holding:
    take: str
    give_up: str
    owner_class: str = ""


def dealloc(source, release="[_item release];"):
    return source.either({}, {"- (void)dealloc": [release, "[super dealloc];"]})


def discard(source, variable):
    return source.either(f"{variable} = nil;", f"[{variable} release]; {variable} = nil;")


def in_property(source, methods, endings=("clear", "replace", "discard"), is_atomic=False):
    """An object of a new class holds the item in a property."""
    atomicity = "atomic" if is_atomic else "nonatomic"
    name = source.new_class(methods, properties=f"@property({atomicity}, retain) Item *item;")
    owner = source.variable(f"{name} *")
    give_up = {
        "clear": f"{owner}.item = nil;",
        "replace": f"{owner}.item = spare_item;",
        "discard": discard(source, owner),
    }
    take = f"{owner} = [{name} new]; {owner}.item = item;"
    return Holding(take, give_up[source.pick(*endings)], name)


def synthesized_property(source):
    release = source.pick("[_item release];", "self.item = nil;")
    return in_property(source, dealloc(source, release), is_atomic=source.chance(0.3))


def written_setter(source):
    body = source.either(["_item = item;", "[item use];"], source.pick(*RETAINING_SETTERS))
    return in_property(source, {SETTER: body, **dealloc(source)})


def from_initializer(source, value, methods):
    """An object of a new class is given the item when it is made, and holds it until it dies."""
    body = [f"if ((self = [super init])) _item = {value};", "return self;"]
    declared = source.pick("@property(nonatomic, readonly, retain) Item *item;", "")
    name = source.new_class({INITIALIZER: body, **methods}, "Item *_item;", declared)
    owner = source.variable(f"{name} *")
    return Holding(f"{owner} = [[{name} alloc] initWithItem:item];", discard(source, owner), name)


def initializer(source):
    return from_initializer(source, source.either("item", "[item retain]"), dealloc(source))


def container(source):
    add = source.either("_objects[_count++] = object;", "_objects[_count++] = [object retain];")
    remove = source.either("", "[_objects[_count] release];")
    methods = {
        "- (void)addObject:(id)object": [add],
        "- (void)removeAllObjects": [
            f"while (_count) {{ _count--; {remove} _objects[_count] = nil; }}"
        ],
    }
    name = source.new_class(methods, "id _objects[4]; int _count;")
    owner = source.variable(f"{name} *")
    take = f"{owner} = [{name} new]; [{owner} addObject:spare_item]; [{owner} addObject:item];"
    return Holding(take, f"[{owner} removeAllObjects];")


def association(source):
    owner, key = source.variable("NSObject *"), source.variable("char")
    policy = source.pick("OBJC_ASSOCIATION_RETAIN", "OBJC_ASSOCIATION_RETAIN_NONATOMIC")
    take = f"{owner} = [NSObject new]; objc_setAssociatedObject({owner}, &{key}, item, {policy});"
    clear = f"objc_setAssociatedObject({owner}, &{key}, nil, {policy});"
    return Holding(take, source.pick(clear, discard(source, owner)))


def completion_handler(source):
    declared = "@property(nonatomic, copy) Handler handler;"
    name = source.new_class(dealloc(source, "[_handler release];"), properties=declared)
    owner = source.variable(f"{name} *")
    take = f"{owner} = [{name} new]; {owner}.handler = ^{{ [item use]; }};"
    call = f"{owner}.handler(); {owner}.handler = nil;"
    return Holding(take, source.pick(call, discard(source, owner)))


def global_variable(source):
    variable = source.variable("Item *")
    take = f"{variable} = {source.either('item', '[item retain]')};"
    return Holding(take, discard(source, variable))


def context_slot(source):
    """Returns a `void *` in a global, a malloc block or an ivar, and what makes room for it."""
    place = source.pick("global", "malloc", "ivar")
    if place == "global":
        return source.variable("void *"), ""
    if place == "malloc":
        record = source.variable("void **")
        return f"{record}[1]", f"{record} = calloc(4, sizeof(void *));"
    name = source.new_class({}, "@public void *_context;")
    owner = source.variable(f"{name} *")
    return f"{owner}->_context", f"{owner} = [{name} new];"


def retained_pointer(source):
    if source.has_arc:
        return source.pick("(__bridge_retained void *)item", "(void *)CFBridgingRetain(item)")
    return source.pick("[item retain]", "(void *)CFRetain(item)")


def consume_pointer(source, pointer):
    if not source.has_arc:
        return f"[(Item *){pointer} use]; [(Item *){pointer} release];"
    value = source.pick(f"(__bridge_transfer Item *){pointer}", f"CFBridgingRelease({pointer})")
    return f"{{ Item *taken = {value}; [taken use]; }}"


def context(source):
    """A hand-off through a `void *`, as to a C callback."""
    slot, allocate = context_slot(source)
    clear = source.pick(f"{slot} = NULL;", "")
    take = f"{allocate} {slot} = {retained_pointer(source)};"
    return Holding(take, f"{consume_pointer(source, slot)} {clear}")


def worker(source):
    """A local of another thread."""
    stage, thread, name = source.variable("int"), source.variable("pthread_t"), source.name()
    wait = f"set_stage(&{stage}, 1); await_stage(&{stage}, 2);"
    body = ["__unsafe_unretained Item *item = OBJECT(argument);", noise.borrow(source, wait)]
    source.c_function(f"void *{name}(void *argument)", [*body, "return NULL;"])
    take = f"pthread_create(&{thread}, NULL, {name}, POINTER(item)); await_stage(&{stage}, 1);"
    return Holding(take, f"set_stage(&{stage}, 2); pthread_join({thread}, NULL);")


def bystander(source):
    """A statement that points to the item for good, without owning it."""
    ownership = source.pick("weak", "assign")
    name = source.new_class({}, properties=f"@property(nonatomic, {ownership}) Item *delegate;")
    owner = source.variable(f"{name} *")
    return f"{owner} = [{name} new]; {owner}.delegate = item;"


OWNERS = [
    *[synthesized_property] * 4,
    *[written_setter, initializer, completion_handler] * 2,
    *[container, association, global_variable],
]

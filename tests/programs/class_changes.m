// Changes classes between checkpoints. The first argument names the change.
// objc-cc: -fno-objc-arc class_changes_hidden.m
#include "checkpoint.h"
#include "class_surgery.h"

@interface Ancestor : NSObject
@end
@implementation Ancestor
@end

@interface Parent : Ancestor {
  @public
    long inherited;
}
@end
@implementation Parent
@end

@interface Child : Parent {
  @public
    long first, second;
}
@end
@implementation Child
@end

@interface Foster : NSObject {
    long fostered;
}
@end
@implementation Foster
@end

// Its ivars are in class_changes_hidden.m, so those of a subclass slide.
@interface Grown : NSObject
@end

@interface Sliding : Grown {
    long slid;
}
@end
@implementation Sliding
@end

static Child *child;
static IMP original_retain;

static id forwarding_retain(id self, SEL selector) {
    return ((id (*)(id, SEL))original_retain)(self, selector);
}

static void added_method(id self, SEL selector) {
}

// What the tests overwrite. An Ivar starts with the addresses of its offset and of its name.
static void note_records(void) {
    void **first = (void **)class_getInstanceVariable([Child class], "first");
    note_pointer("records", "class_name", class_getName([Child class]));
    note_pointer("records", "superclass_name", class_getName([Parent class]));
    note_pointer("records", "ivar_offset", first[0]);
    note_pointer("records", "ivar_name", first[1]);
    note_pointer("records", "superclass", [Parent class]);
    note_pointer("records", "root", [NSObject class]);
}

static void realize(void) {
    note_object("sliding", [objc_getClass("Sliding") new]);
}

static void reparent(void) {
    set_superclass([Child class], [Foster class]);
    NOTE(child);
}

static void reparent_superclass(void) {
    set_superclass([Parent class], [NSObject class]);
    NOTE(child);
}

// The cache that class_setSuperclass has flushed then grows past its earlier size.
static void reparent_and_refill(void) {
    set_superclass([Parent class], [NSObject class]);
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "filler%d", i);
        SEL selector = sel_registerName(name);
        class_addMethod([Parent class], selector, (IMP)added_method, "v16@0:8");
        class_getMethodImplementation([Child class], selector);
    }
    NOTE(child);
}

static void add_methods(void) {
    class_addMethod([Child class], sel_registerName("one"), (IMP)added_method, "v16@0:8");
    checkpoint("one added");
    class_addMethod([Child class], sel_registerName("two"), (IMP)added_method, "v16@0:8");
    checkpoint("two added");
    Method one = class_getInstanceMethod([Child class], sel_registerName("one"));
    method_setImplementation(one, (IMP)forwarding_retain);
}

static void override_retain(void) {
    class_addMethod([Parent class], @selector(retain), (IMP)forwarding_retain, "@16@0:8");
}

static void swizzle_retain(void) {
    Method retain = class_getInstanceMethod([NSObject class], @selector(retain));
    method_setImplementation(retain, (IMP)forwarding_retain);
}

// There are many, so that malloc is sure to give some of their addresses to the next ones.
enum { MADE_COUNT = 64 };

static void make_classes(id *objects, const char *prefix, Class superclass, const char *ivar) {
    for (int i = 0; i < MADE_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "%s%d", prefix, i);
        Class cls = objc_allocateClassPair(superclass, name, 0);
        class_addIvar(cls, ivar, 8, 3, "q");
        objc_registerClassPair(cls);
        objects[i] = class_createInstance(cls, 0);
        note_object(name, objects[i]);
    }
}

static void replace_classes(void) {
    static id objects[MADE_COUNT];
    make_classes(objects, "Old", [Parent class], "before");
    checkpoint("made");
    for (int i = 0; i < MADE_COUNT; i++) {
        Class cls = object_getClass(objects[i]);
        object_dispose(objects[i]);
        dispose_of_class(cls);
    }
    make_classes(objects, "New", [Foster class], "after");
}

// Each library has a function `bundle_class`.
static void load_in_turn(char **paths) {
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        Class cls = ((Class(*)(void))dlsym(library, "bundle_class"))();
        id loaded = [cls new];
        NOTE(loaded);
        checkpoint("loaded");
        object_dispose(loaded);
        unload(library, cls);
    }
}

static const struct {
    const char *name;
    void (*make)(void);
} changes[] = {
    {"realize", realize},
    {"reparent", reparent},
    {"reparent_superclass", reparent_superclass},
    {"reparent_and_refill", reparent_and_refill},
    {"add_methods", add_methods},
    {"override_retain", override_retain},
    {"swizzle_retain", swizzle_retain},
    {"replace_classes", replace_classes},
};

int main(int argc, char **argv) {
    const char *change = argc > 1 ? argv[1] : "";
    original_retain = class_getMethodImplementation([NSObject class], @selector(retain));
    [Foster class];
    child = [Child new];
    child->inherited = 7;
    child->first = 1;
    child->second = 2;
    NOTE(child);
    note_records();
    checkpoint("before");

    if (strcmp(change, "load") == 0)
        load_in_turn(argv + 2);
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        if (strcmp(change, changes[i].name) == 0)
            changes[i].make();
    for (;;)
        checkpoint("after");
}

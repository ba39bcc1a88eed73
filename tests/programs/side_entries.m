// Native Swift objects whose counts have moved to side entries, laid out as Swift's runtime would.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"
#include "scrub.h"

uintptr_t *gKept, *gWeakToLost;

// Returns the side entry, to which a weak reference would point.
static uintptr_t *add_side_entry(uintptr_t *object) {
    uintptr_t *entry = calloc(4, sizeof *entry);
    entry[0] = (uintptr_t)object;
    entry[2] = 3;
    object[1] = (uintptr_t)3 << 62 | (uintptr_t)entry >> 3;
    return entry;
}

static uintptr_t *new_object(const char *name) {
    Class cls = objc_allocateClassPair([NSObject class], name, 64);
    class_addIvar(cls, "counts", 8, 3, "q");
    objc_registerClassPair(cls);
    ((uintptr_t *)cls)[4] |= 2; // a Swift class
    ((uint32_t *)cls)[10] = 2;  // with Swift's own counts
    uintptr_t *object = calloc(2, sizeof *object);
    object[0] = (uintptr_t)cls;
    return object;
}

__attribute__((noinline)) static void make_objects(void) {
    gKept = new_object("_TtC3App4Kept");
    add_side_entry(gKept);
    gWeakToLost = add_side_entry(new_object("_TtC3App4Lost"));
    note_pointer("kept", "address", gKept);
}

int main(void) {
    make_objects();
    scrub();
    checkpoint("ready");
    return 0;
}

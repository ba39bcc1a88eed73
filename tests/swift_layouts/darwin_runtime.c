// What code that was compiled for Darwin calls while it makes its values. Nothing is counted or
// freed.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef uintptr_t word;

// The marks in pointers, which the test defines from the toolchain's own header.
extern const word weak_marker, tag_bits, objc_bit, bridge_tag;

enum { POOL_SIZE = 4 };
static word objects[POOL_SIZE], side_entries[POOL_SIZE];

#define DEFINE(name, body)                                                                         \
    word name(word a) {                                                                            \
        return body;                                                                               \
    }

DEFINE(yes, 1)
DEFINE(no, 0)
DEFINE(object, objects[a])
DEFINE(object_as_pointer, objects[a])
DEFINE(object_as_imported, objects[a])
DEFINE(object_as_derived, objects[a])
DEFINE(object_as_block, objects[a])
DEFINE(object_as_bridge, objects[a])
DEFINE(foreign_bridge, objects[a] | objc_bit)
// Without their marks, these would be addresses.
DEFINE(small_bridge, objects[0] | bridge_tag)
DEFINE(tagged_object, objects[0] | tag_bits)
DEFINE(tagged_imported, objects[0] | tag_bits)

DEFINE(swift_retain, a)
DEFINE(swift_retain_n, a)
DEFINE(swift_release, a)
DEFINE(swift_release_n, a)
DEFINE(swift_bridgeObjectRetain, a)
DEFINE(swift_bridgeObjectRetain_n, a)
DEFINE(swift_bridgeObjectRelease, a)
DEFINE(swift_bridgeObjectRelease_n, a)
DEFINE(swift_unknownObjectRetain, a)
DEFINE(swift_unknownObjectRetain_n, a)
DEFINE(swift_unknownObjectRelease, a)
DEFINE(swift_unknownObjectRelease_n, a)
DEFINE(swift_unownedRetain, a)
DEFINE(swift_unownedRetain_n, a)
DEFINE(swift_unownedRelease, a)
DEFINE(swift_unownedRelease_n, a)
DEFINE(swift_weakDestroy, a)
DEFINE(swift_unknownObjectWeakDestroy, a)
DEFINE(swift_unknownObjectUnownedDestroy, a)
DEFINE(objc_retain, a)
DEFINE(objc_release, a)
DEFINE(objc_opt_self, a)
DEFINE(swift_getInitializedObjCClass, a)
DEFINE(_Block_copy, a)
DEFINE(_Block_release, a)

static word weak_word(word object) {
    for (size_t i = 0; i < POOL_SIZE; i++)
        if (objects[i] == object)
            return (word)&side_entries[i] | weak_marker;
    return 0;
}

#define DEFINE_STORE(name, value)                                                                  \
    word *name(word *to, word *from) {                                                             \
        *to = value;                                                                               \
        return to;                                                                                 \
    }
#define DEFINE_STORES(prefix, value)                                                               \
    DEFINE_STORE(prefix##Init, value)                                                              \
    DEFINE_STORE(prefix##Assign, value)                                                            \
    DEFINE_STORE(prefix##CopyInit, *from)                                                          \
    DEFINE_STORE(prefix##TakeInit, *from)

DEFINE_STORES(swift_weak, weak_word((word)from))
DEFINE_STORES(swift_unknownObjectWeak, weak_word((word)from))
DEFINE_STORES(swift_unknownObjectUnowned, (word)from)

word *swift_allocObject(word metadata, size_t size) {
    word *made = calloc(1, size);
    *made = metadata;
    return made;
}

word *swift_allocEmptyBox(void) {
    return swift_allocObject(objects[0], 2 * sizeof(word));
}

// What the value does not set looks like a pointer.
word *make_room(size_t size, size_t alignment, size_t stride) {
    size_t count = stride / sizeof(word) + 1;
    word *room = calloc(count, sizeof(word));
    for (size_t i = 0; i < count; i++)
        room[i] = objects[0];
    printf("value %zu %zu %zu %zu\n", (word)room, size, alignment, stride);
    return room;
}

void finish(word types) {
    printf("types %zu\n", types);
    fflush(stdout);
    close(STDOUT_FILENO);
    getchar();
}

void run(void);

int main(void) {
    for (size_t i = 0; i < POOL_SIZE; i++) {
        objects[i] = (word)calloc(2, sizeof(word));
        side_entries[i] = objects[i];
        printf("object %zu\n", objects[i]);
    }
    run();
}

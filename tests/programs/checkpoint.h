// How a test program talks to the harness, with or without ARC.
//
// The program writes down the runtime's own answers under labels, then calls checkpoint(). The
// harness stops it there, in the caller's frame. The answers are JSON lines on stdout, so they are
// as good on a core as on a live process. A later note of the same label and key replaces the
// first.
#ifndef ISA_TESTS_CHECKPOINT_H
#define ISA_TESTS_CHECKPOINT_H

#include "notes.h"

#include <objc/NSObject.h>
#include <objc/runtime.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C"
#endif
    uintptr_t
    _objc_rootRetainCount(id object);

// Objects travel as plain pointers, so that writing an answer down never changes a count.
#if __has_feature(objc_arc)
#define POINTER(object) ((__bridge void *)(object))
#define OBJECT(pointer) ((__bridge id)(void *)(pointer))
#else
#define POINTER(object) ((void *)(object))
#define OBJECT(pointer) ((id)(void *)(pointer))
#endif

// Notes an object under the name of its variable.
#define NOTE(variable) note_object(#variable, POINTER(variable))

__attribute__((noinline, used)) static void checkpoint_reached(const char *name) {
    __asm__ volatile("" : : "r"(name) : "memory");
}

__attribute__((always_inline, nodebug)) static inline void checkpoint(const char *name) {
    printf("{\"checkpoint\": \"%s\"}\n", name);
    fflush(stdout);
    checkpoint_reached(name);
}

// Notes "address" and "isa" without asking the runtime anything.
static inline void note_memory(const char *label, const void *object) {
    note_pointer(label, "address", object);
    note_word(label, "isa", *(const uintptr_t *)object);
}

// Notes "class_address", "class_name", "instance_size" and "superclasses" (nearest first).
static inline void note_class(const char *label, Class cls) {
    note_pointer(label, "class_address", POINTER(cls));
    note_text(label, "class_name", class_getName(cls));
    note_number(label, "instance_size", (long long)class_getInstanceSize(cls));
    begin_note(label, "superclasses");
    putchar('[');
    for (Class up = class_getSuperclass(cls); up; up = class_getSuperclass(up)) {
        print_json_string(class_getName(up));
        if (class_getSuperclass(up))
            putchar(',');
    }
    puts("]}");
}

// Notes "ivars": the name, owner, offset and encoding of each, inherited ones too, without the isa.
static inline void note_ivars(const char *label, Class cls) {
    const char *separator = "";
    begin_note(label, "ivars");
    putchar('[');
    for (; cls; cls = class_getSuperclass(cls)) {
        unsigned count = 0;
        Ivar *ivars = class_copyIvarList(cls, &count);
        for (unsigned i = 0; i < count; i++) {
            if (ivar_getOffset(ivars[i]) == 0)
                continue;
            printf("%s{\"offset\": %ld, \"name\": ", separator, (long)ivar_getOffset(ivars[i]));
            print_json_string(ivar_getName(ivars[i]));
            printf(", \"owner\": ");
            print_json_string(class_getName(cls));
            printf(", \"encoding\": ");
            print_json_string(ivar_getTypeEncoding(ivars[i]));
            putchar('}');
            separator = ", ";
        }
        free(ivars);
    }
    puts("]}");
}

// All of the above for an instance that is not a tagged pointer, and its "retain_count".
static inline void note_object(const char *label, const void *object) {
    note_memory(label, object);
    note_class(label, object_getClass(OBJECT(object)));
    note_ivars(label, object_getClass(OBJECT(object)));
    note_number(label, "retain_count", (long long)_objc_rootRetainCount(OBJECT(object)));
}

#endif

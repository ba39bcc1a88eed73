// A class's own record: objc_class, class_rw_t and class_ro_t, without the lists they point to.
#pragma once

#include "runtime_model/layouts/class.h"
#include "runtime_model/runtime.h"

#define RM_MAX_CLASS_DEPTH 1024
#define RM_MAX_INSTANCE_SIZE 1073741824
// For one command, the bytes of all the class names that are longer than RM_USUAL_CLASS_NAME.
#define RM_MAX_LONG_CLASS_NAMES 16777216
#define RM_USUAL_CLASS_NAME 512

// Pointers have lost their signatures, and keep their low flag bits.
typedef struct rm_class {
    uint64_t address;
    uint64_t metaclass_address, superclass_address;
    uint64_t cache[2]; // the two words of cache_t
    uint64_t bits;
    uint64_t rw, rw_ext, ro; // the first two are 0 where there is none
    uint32_t rw_flags, ro_flags;
    uint32_t instance_start;
    uint32_t unaligned_size; // class_ro_t.instanceSize
    uint64_t ivar_layout, weak_ivar_layout;
    uint64_t base_methods, base_protocols, base_properties, ivars;

    const char *name;         // for people: Swift names are demangled; never null
    const char *runtime_name; // as stored; null for a Swift class that is named lazily
    bool is_metaclass, is_realized, is_swift;

    // Set by rm_class_at.
    const struct rm_class *superclass;
    unsigned depth; // 1 for a root class

    struct rm_instance_layout *instance_layout;         // rm_layout_of's memo
    struct rm_instance_layout *own_ivars;               // and that of what the class itself adds
    struct rm_final_size *final_size;                   // rm_final_size_of's memo
    uint64_t used;                                      // rm_count_used_bytes's memo
    bool has_examined_overrides, is_counted_by_runtime; // rm_is_counted_by_runtime's memo
} rm_class;

// Reads one class and nothing that it inherits from. The runtime does not remember it.
bool rm_read_class(rm_runtime *runtime, uint64_t address, rm_class *cls);

// The class at `address`, with its superclasses, once its isa chain and its superclass chain both
// end as a class's must. One address gives one pointer for the life of the runtime.
const rm_class *rm_class_at(rm_runtime *runtime, uint64_t address);
// For a walk over all classes: `cls` can stand for a result of rm_class_at, but the runtime
// remembers only its superclasses, and its isa chain is not checked.
bool rm_read_class_in_passing(rm_runtime *runtime, uint64_t address, rm_class *cls);

// From now on, a superclass at libobjc's symbol for NSObject is taken for what it is without being
// read, which nearly halves the round trips to a simple class. That stand-in has only a name, a
// size and no ivars, so this is for commands that ask no more of superclasses.
void rm_assume_root(rm_runtime *runtime);

// Whether `cls` or one of its superclasses has this name.
bool rm_inherits_from(const rm_class *cls, const char *name);
// Whether a weak-linked superclass is missing. The runtime ignores such a class: it has no
// instances, and the program sees nil in its place.
bool rm_is_disowned(const rm_class *cls);
// Whether the runtime has recorded that the class overrides none of retain, release and their kin.
bool rm_has_default_rr(const rm_runtime *runtime, const rm_class *cls);
// The two halves of cache_t's last 32 bits, from objc4-779.1 on.
uint16_t rm_cache_flags(const rm_runtime *runtime, const rm_class *cls);
uint16_t rm_cache_occupied(const rm_runtime *runtime, const rm_class *cls);
// Whether the runtime gives the class's instances a plain pointer for an isa.
bool rm_needs_raw_isa(const rm_runtime *runtime, const rm_class *cls);
// For a zombie class, the name of the class it replaced; otherwise null.
const char *rm_zombie_of(const rm_class *cls);
// For a subclass made by key-value observing, the name of the observed class; otherwise null.
const char *rm_observed_class(const rm_class *cls);
// Whether the class lies in one of the system's libraries.
bool rm_is_system_class(const rm_runtime *runtime, const rm_class *cls);

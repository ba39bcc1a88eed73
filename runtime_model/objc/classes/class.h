// Classes: objc_class, class_rw_t and class_ro_t, without the lists that they point to. Swift's
// metadata that has none of these stands as a class too.
//
// An rm_class has only what stays the same once the class is realized, so that it can outlive a
// stop. What the runtime keeps changing is read when it is needed: see class_state.h.
#pragma once

#include "runtime_model/objc/abi/abi.h"
#include "runtime_model/objc/classes/layouts.h"
#include "runtime_model/types/type.h"

#define RM_MAX_CLASS_DEPTH 1024
#define RM_MAX_INSTANCE_SIZE 1073741824
// For one request, the bytes of all the class names that are longer than RM_USUAL_CLASS_NAME.
#define RM_MAX_LONG_CLASS_NAMES 16777216
#define RM_USUAL_CLASS_NAME 512

// What is worked out about a class on first use. It is allocated in `arena`, and so lasts as long
// as the class.
typedef struct rm_class_memos {
    rm_arena *arena;
    const struct rm_instance_layout *layout, *own_ivars;
    const struct rm_final_size *final_size;
    const struct rm_property_strengths *property_strengths;
    struct rm_swift_memo *swift; // for the decoders in swift/
    uint64_t used_bytes;
    uint64_t cache[2]; // cache_t, when the class was last checked
    // Methods can change, so this one holds only for the snapshot whose serial is one less.
    uint64_t overrides_examined_at;
    bool is_counted_by_runtime;
} rm_class_memos;

// Swift counts more than instances of classes. The metadata of each of these stands as a class too.
typedef enum rm_swift_heap_kind {
    RM_SWIFT_INSTANCE,
    RM_SWIFT_CONTEXT, // of a closure, or the box of a value of fixed size
    RM_SWIFT_GENERIC_BOX,
    RM_SWIFT_ERROR_BOX,
    RM_SWIFT_TASK,
} rm_swift_heap_kind;

// Pointers have lost their signatures, and keep their low flag bits.
typedef struct rm_class {
    uint64_t address;
    uint64_t metaclass_address, superclass_address;
    uint64_t rw, ro; // `rw` is 0 where there is none yet
    uint32_t ro_flags;
    uint32_t instance_start;
    uint32_t unaligned_size; // class_ro_t.instanceSize
    uint64_t ivar_layout, weak_ivar_layout;
    uint64_t base_methods, base_protocols, base_properties, ivars;

    const char *name;         // for people: Swift names are demangled; never null
    const char *runtime_name; // as stored; null for a Swift class that has none, or none yet
    bool is_nameless;         // `name` only says so
    bool is_metaclass;
    bool is_realized;   // if it is Swift's only: its metadata is complete
    bool has_copied_ro; // the runtime has moved the ivars, or made the class
    bool is_swift;
    bool is_stable_swift;   // it has the metadata of Swift 5 and later
    bool uses_swift_counts; // not so a Swift subclass of NSObject
    // It is no objc_class, so it has no metaclass, `rw`, `ro` or lists. Without `is_swift`, it is
    // one of those in c_classes.h.
    bool is_swift_only;
    // For any kind but an instance, `unaligned_size` is only that of the header.
    rm_swift_heap_kind swift_kind;
    // A class's descriptor, a context's capture descriptor, or the metadata of a generic box's
    // value. 0 where there is none, as in a subclass that Objective-C made at run time.
    uint64_t swift_record;
    uint32_t swift_value_offset; // of a box or a context, as its metadata has it

    // Set by rm_class_at and rm_link_superclass.
    const struct rm_class *superclass;
    unsigned depth; // 1 for a root class
    rm_class_memos memos;
} rm_class;

// objc_class itself.
typedef struct rm_class_header {
    uint64_t first_word; // as stored
    uint64_t metaclass, superclass;
    uint64_t cache[2]; // the two words of cache_t
    uint64_t bits;
    uint64_t data; // where `bits` points: class_rw_t, or class_ro_t until the class is realized
} rm_class_header;

// Call it before anything else is asked about classes or objects.
bool rm_open_runtime(rm_request *request, rm_overrides overrides);

bool rm_read_class_header(rm_request *request, uint64_t address, rm_class_header *header);

// Reads one class and nothing that it inherits from. Nothing remembers it.
bool rm_read_class(rm_request *request, uint64_t address, rm_class *cls);
// The same for many in few round trips, from the `address` of each. One that cannot be read is left
// with a null `name`, and rm_read_class says why.
void rm_read_classes(rm_request *request, rm_class *classes, size_t count);
// Lets a result of those two stand for one of rm_class_at, without a check of its isa chain.
bool rm_link_superclass(rm_request *request, rm_class *cls);

// The class at `address`, with its superclasses, once its isa chain and its superclass chain both
// end as a class's must. It lasts as long as the snapshot.
//
// A realized class of an image's or of Swift's is kept from one stop to the next. Its own
// objc_class, if it has one, is then read again once at each stop, and those of its superclasses if
// its method cache may have been flushed.
const rm_class *rm_class_at(rm_request *request, uint64_t address);
// Fetches what rm_class_at will need for each of these, in few round trips.
void rm_prefetch_classes(rm_request *request, const uint64_t *addresses, size_t count);
// The class that an isa word names, if the word's other bits fit this runtime.
const rm_class *rm_class_of_isa(rm_request *request, uint64_t word);

// The class at `address` if it is Swift's only, and so is no object itself. It keeps the error.
const rm_class *rm_swift_metadata_at(rm_request *request, uint64_t address);
// The type of a Swift class, with its generic arguments as `members`; for a generic box, that of
// its value. Null for any other class.
const rm_type *rm_swift_type_of_class(rm_request *request, const rm_class *cls);

static inline rm_class_memos *rm_memos_of(const rm_class *cls) {
    return (rm_class_memos *)&cls->memos;
}

// Replaces a class's two names with copies in `arena`. Those that were one pointer stay one.
void rm_copy_class_names(rm_arena *arena, const char **name, const char **runtime_name);

// Whether `cls` or one of its superclasses has this name.
bool rm_inherits_from(const rm_class *cls, const char *name);
// Whether a weak-linked superclass is missing. The runtime ignores such a class: it has no
// instances, and the program sees nil in its place.
bool rm_is_disowned(const rm_class *cls);
// For a zombie class, the name of the class it replaced; otherwise null.
const char *rm_zombie_of(const rm_class *cls);
// For a subclass made by key-value observing, the name of the observed class; otherwise null.
const char *rm_observed_class(const rm_class *cls);
// Whether its name is that of a Swift type, as a KVO subclass's is not.
bool rm_has_swift_name(const rm_class *cls);
// An address in the image that defines the class. Swift makes generic classes elsewhere.
uint64_t rm_home_of_class(const rm_class *cls);
// Whether the class comes from one of the system's libraries.
bool rm_is_system_class(rm_request *request, const rm_class *cls);

// Where an instance's ivars are, and which of them own what they point to.
#pragma once

#include "runtime_model/objc/classes/class.h"
#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/types/strength.h"
#include "runtime_model/types/type.h"

// In one class, with all that it inherits.
#define RM_MAX_IVARS 65536
#define RM_MAX_IVAR_TEXT 8388608
// For one request, the bytes of all the encodings of structs, unions, arrays and pointers, which
// take over a hundred times as much once parsed. Further such ivars have no type.
#define RM_MAX_NESTED_ENCODINGS 2097152

typedef struct rm_ivar {
    const char *name;
    const char *encoding; // "" when there is none
    const rm_class *owner;
    size_t declared_index;            // in the owner's ivar list
    uint64_t offset, size, alignment; // a bitfield has those of its declared type
    const rm_type *type;              // null when no encoding or Swift field descriptor gives it
    const char *type_name;            // null when the type is unknown
    bool is_laid_out;      // the type accounts for the size, so that values can be read through it
    unsigned bit_offset;   // of a laid-out bitfield, within the byte at `offset`
    rm_strength strength;  // of an object or a block, or of the one reference in a Swift value
    const char *label;     // shown in paths in place of a made-up name such as "capture0"; or null
    bool is_byref;         // in a block: it points to the cell of a __block variable
    bool may_have_padding; // Swift's type has no known size: `size` reaches to the next ivar
    bool is_lazy;          // Swift's lazy property: `type` is that of its storage, an optional
    bool is_in_ivar_list;  // as the fields that a decoder describes are not
    bool is_strength_from_property; // and not from the compiler's layout: see rm_apply_properties
    bool may_hide_references;       // a C++ class in it may own what no run describes
} rm_ivar;

// Consecutive words of an instance that hold references with one strength. The offsets are in
// bytes.
typedef struct rm_owned_run {
    uint64_t start, end;
    rm_strength strength;
    const rm_class *owner; // until it is realized, its runs may overlap those of its superclass
} rm_owned_run;

typedef struct rm_instance_layout {
    RM_ARRAY(rm_ivar) ivars;      // in memory order, inherited ones too, without the isa
    RM_ARRAY(rm_owned_run) owned; // by owner, the root class first, then by offset
    RM_ARRAY(rm_ivar) unplaced;   // Swift gives these their offsets when the class is first used
    uint64_t used;                // the isa and every byte that an ivar takes
    size_t text_size;             // of the names and encodings
} rm_instance_layout;

// `cls` comes from rm_class_at, and the result lasts as long as it does.
const rm_instance_layout *rm_layout_of(rm_request *request, const rm_class *cls);
// The same with the offsets that realizing the class will give; `owned` is then left empty.
const rm_instance_layout *rm_final_layout_of(rm_request *request, const rm_class *cls);

// Only the ivars that `cls` itself declares, in that order. Those of Objective-C have no strength.
const rm_instance_layout *rm_own_ivars_of(rm_request *request, const rm_class *cls);

// The class's own ivar list as stored, to be freed with rm_release.
bool rm_read_ivar_list(rm_request *request, const rm_class *cls, rm_entries *entries);
// In bytes, for an entry of that list.
uint64_t rm_ivar_alignment(const uint8_t *entry);
bool rm_is_bitfield(const rm_ivar *ivar);

// The byte after the last that the ivar touches.
uint64_t rm_ivar_end(const rm_ivar *ivar);
// The ivar that covers `offset`, or null.
const rm_ivar *rm_ivar_at(const rm_instance_layout *layout, uint64_t offset);
// A subclass's ivar hides its superclass's. Null when there is none.
const rm_ivar *rm_ivar_named(const rm_instance_layout *layout, const char *name);
// "_name", "_pair.first" or "_items[2]", for an `offset` in the instance that is inside `ivar`.
const char *rm_path_in_ivar(rm_arena *arena, const rm_ivar *ivar, uint64_t offset);
// The standard C++ class that such an offset lies in, or null.
const rm_type *rm_cxx_type_in_ivar(const rm_ivar *ivar, uint64_t offset);

// How `ivar` holds the object at `offset` in the instance, given that its type has one there.
rm_strength rm_strength_at(const rm_instance_layout *layout, const rm_ivar *ivar, uint64_t offset);
// How an instance holds what any word of it points to. Unknown where no type says that the word is
// an object, since a `void *` or an integer may hold a manual retain.
rm_strength rm_word_strength(const rm_instance_layout *layout, uint64_t offset);

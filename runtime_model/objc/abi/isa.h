// The isa word by itself: no memory is read here.
#pragma once

#include "runtime_model/objc/abi/abi.h"

typedef struct rm_isa {
    uint64_t word;
    const rm_isa_layout *layout; // null when unknown or when the runtime has only raw isas
    rm_count_rule count_rule;
    uint64_t class_mask;
    uint64_t class_address;
    bool is_raw;     // a plain class pointer, with no fields
    bool has_fields; // nonpointer, in a known layout
} rm_isa;

rm_isa rm_split_isa(uint64_t word, const rm_isa_layout *layout, uint64_t class_mask,
                    rm_count_rule count_rule);
// Splits a word as this runtime does.
rm_isa rm_isa_of_word(rm_request *request, uint64_t word);

// Bit 0 tells an isa with fields from a plain pointer to the class.
static inline bool rm_is_nonpointer(uint64_t word) {
    return word & 1;
}

// Whether the bits beside the class are those of an isa in this runtime.
static inline bool rm_has_isa_form(const rm_abi *abi, uint64_t word) {
    if (rm_is_nonpointer(word))
        return !abi->is_raw_only && (word & abi->magic_mask) == abi->magic_value;
    return (word & ~abi->raw_isa_bits) == 0;
}

bool rm_isa_has(const rm_isa *isa, rm_isa_field field);
// 0 for a field that the word does not have.
uint64_t rm_isa_value(const rm_isa *isa, rm_isa_field field);
// The name in objc4's source, under the isa's count rule.
const char *rm_isa_field_name(const rm_isa *isa, rm_isa_field field);
// The part of the retain count that the word holds under `rule`, with the old rule's implicit 1.
uint64_t rm_isa_count(const rm_isa *isa, rm_count_rule rule);
// False also when the count rule is unknown and the rules disagree.
bool rm_isa_is_deallocating(const rm_isa *isa);
// Whether the answer above is certain, for an isa that has fields.
bool rm_isa_tells_deallocating(const rm_isa *isa);

// The rest judge a word by a layout alone, as when there is no process to check its class against.

bool rm_has_magic(const rm_isa_layout *layout, uint64_t word);
// The same, but false for a null layout, and for arm64e's, whose test any odd word passes.
bool rm_has_distinct_magic(const rm_isa_layout *layout, uint64_t word);
// Whether the word is more likely an isa than an address or a tagged pointer. A null `layout` is
// inferred.
bool rm_looks_like_isa(const rm_isa_layout *layout, uint64_t word);
// The first layout whose magic bits the word has; null for a raw pointer.
const rm_isa_layout *rm_infer_layout(uint64_t word);

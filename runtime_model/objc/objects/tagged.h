// Tagged pointers: objects that live in the bits of their own pointer.
#pragma once

#include "runtime_model/objc/abi/tag_schemes.h"
#include "runtime_model/objc/classes/class.h"
#include "runtime_model/objc/objects/tagged_value.h"

// What it takes to undo one launch's tagging.
typedef struct rm_tagging {
    const rm_tag_scheme *scheme; // null when the runtime has tagging turned off
    uint64_t obfuscator;
    bool knows_permutation;
    uint8_t permutation[8]; // the stored form of each basic tag
} rm_tagging;

typedef struct rm_tagged {
    const rm_tag_scheme *scheme;
    uint64_t obfuscator;
    uint64_t plain; // the pointer without obfuscation
    bool is_extended;
    unsigned slot; // in the class table
    bool has_tag;  // false when the launch's permutation is unknown
    unsigned tag;
    uint64_t payload;
    unsigned payload_bits;
    rm_tagged_value value;
} rm_tagged;

// Without a process. An obfuscator of 0 means that tags were not shuffled either.
rm_tagging rm_assume_tagging(const rm_tag_scheme *scheme, uint64_t obfuscator);
bool rm_read_tagging(rm_request *request, rm_tagging *tagging);

// A test that needs no read: false means that no scheme would call this pointer tagged.
bool rm_may_be_tagged(uint64_t pointer);
bool rm_is_tagged(const rm_tagging *tagging, uint64_t pointer);
rm_tagged rm_untag(const rm_tagging *tagging, uint64_t pointer);

// The class that is registered for the pointer's slot.
const rm_class *rm_tagged_class(rm_request *request, const rm_tagged *tagged);

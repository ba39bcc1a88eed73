#include "runtime_model/objc/objects/tagged.h"

#include "runtime_model/memory/memory.h"

enum { BASIC_TAG_BITS = 3, EXTENDED_TAG_BITS = 8, FIRST_EXTENDED_TAG = 8 };

rm_tagging rm_assume_tagging(const rm_tag_scheme *scheme, uint64_t obfuscator) {
    return (rm_tagging){.scheme = scheme,
                        .obfuscator = obfuscator,
                        .knows_permutation = !scheme->is_permuted || obfuscator == 0,
                        .permutation = {0, 1, 2, 3, 4, 5, 6, 7}};
}

bool rm_read_tagging(rm_request *request, rm_tagging *tagging) {
    uint64_t mask, slot_mask, obfuscator = 0;
    *tagging = (rm_tagging){0};
    if (!request->abi->has_objc)
        return true;
    if (!rm_read_variable(request, "objc_debug_taggedpointer_mask", &mask))
        return false;
    if (mask == 0)
        return true;
    if (!rm_read_variable(request, "objc_debug_taggedpointer_slot_mask", &slot_mask) ||
        (rm_symbol(request, "objc_debug_taggedpointer_obfuscator") &&
         !rm_read_variable(request, "objc_debug_taggedpointer_obfuscator", &obfuscator)))
        return false;
    for (size_t i = 0; i < RM_TAG_SCHEME_COUNT; i++)
        if (rm_tag_schemes[i].basic.mask == mask && rm_tag_schemes[i].basic.slot_mask == slot_mask)
            *tagging = rm_assume_tagging(&rm_tag_schemes[i], obfuscator);
    if (!tagging->scheme)
        return rm_fail(request, RM_UNSUPPORTED, 0,
                       "libobjc tags pointers in an unknown way (mask " RM_WORD ")", mask);
    uint64_t permutation = rm_symbol(request, "objc_debug_tag60_permutations");
    if (!tagging->scheme->is_permuted || !permutation)
        return true;
    tagging->knows_permutation = true;
    return rm_read(request, permutation, sizeof tagging->permutation, "the tag permutation",
                   tagging->permutation);
}

bool rm_may_be_tagged(uint64_t pointer) {
    const uint64_t lowest_bit = 1, highest_bit = UINT64_C(1) << 63;
    return pointer & (lowest_bit | highest_bit);
}

bool rm_is_tagged(const rm_tagging *tagging, uint64_t pointer) {
    return tagging->scheme && (pointer & tagging->scheme->basic.mask);
}

static bool has_all(uint64_t word, uint64_t bits) {
    return bits && (word & bits) == bits;
}

rm_tagged rm_untag(const rm_tagging *tagging, uint64_t pointer) {
    const rm_tag_scheme *scheme = tagging->scheme;
    rm_tagged tagged = {.scheme = scheme, .obfuscator = tagging->obfuscator};
    tagged.plain = has_all(pointer, scheme->unobfuscated) ? pointer : pointer ^ tagging->obfuscator;
    tagged.is_extended = has_all(tagged.plain, scheme->extended.mask);
    const rm_tag_form *form = tagged.is_extended ? &scheme->extended : &scheme->basic;
    // The tables are indexed by the obfuscated bits, so that objc_msgSend need not undo them.
    tagged.slot = (unsigned)((pointer >> form->slot_shift) & form->slot_mask);
    tagged.payload = tagged.plain << form->payload_lshift >> form->payload_rshift;
    tagged.payload_bits = 64 - form->payload_rshift;

    if (tagged.is_extended) {
        tagged.has_tag = true;
        tagged.tag = FIRST_EXTENDED_TAG +
                     (unsigned)rm_field(tagged.plain, form->slot_shift, EXTENDED_TAG_BITS);
    } else if (tagging->knows_permutation) {
        int stored = (int)rm_field(tagged.plain, scheme->tag_shift, BASIC_TAG_BITS);
        const uint8_t *found = memchr(tagging->permutation, stored, sizeof tagging->permutation);
        tagged.has_tag = found != NULL;
        tagged.tag = found ? (unsigned)(found - tagging->permutation) : 0;
    }
    if (tagged.has_tag)
        tagged.value = rm_decode_payload(tagged.tag, tagged.payload);
    return tagged;
}

const rm_class *rm_tagged_class(rm_request *request, const rm_tagged *tagged) {
    uint64_t table = rm_symbol(request, tagged->is_extended ? "objc_debug_taggedpointer_ext_classes"
                                                            : "objc_debug_taggedpointer_classes");
    uint64_t entry = 0;
    if (table && !rm_read_word(request, table + 8 * (uint64_t)tagged->slot,
                               "the tagged pointer class table", &entry))
        return NULL;
    if (entry) {
        const rm_class *cls = rm_class_at(request, entry & request->abi->class_mask);
        if (!cls || strcmp(cls->name, "__NSUnrecognizedTaggedPointer") != 0)
            return cls;
    }
    rm_fail(request, RM_ABSENT, table, "no class is registered for %s slot %u",
            tagged->is_extended ? "extended tag" : "tag", tagged->slot);
    return NULL;
}

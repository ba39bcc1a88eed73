#include "runtime_model/foundation/cf_header.h"

#include "runtime_model/target/images.h"

// The info word's fields, in bits.
enum {
    OWN_BITS = 7,
    TYPE_SHIFT = 8,
    TYPE_BITS = 10,
    DEALLOCATED_BIT = 21,
    DEALLOCATING_BIT = 22,
    CUSTOM_COUNT_BIT = 23,
    MARK_SHIFT = 24, // a byte that is all ones with a custom count, and otherwise zero
    COUNT_SHIFT = 32,
    COUNT_BITS = 32,

    STEADY_BYTE = TYPE_SHIFT / 8,
};

// Other classes share the prefix __NSCF, and are not CF objects.
static const rm_cf_class darwin_classes[] = {
    {"__NSCFType", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFString", RM_DARWIN_CF_INFO, RM_CF_STRING},
    {"__NSCFConstantString", RM_DARWIN_CF_INFO, RM_CF_STRING},
    {"__NSCFArray", RM_DARWIN_CF_INFO, RM_CF_ARRAY},
    {"__NSCFDictionary", RM_DARWIN_CF_INFO, RM_CF_DICTIONARY},
    {"__NSCFSet", RM_DARWIN_CF_INFO, RM_CF_SET},
    {"__NSCFData", RM_DARWIN_CF_INFO, RM_CF_DATA},
    {"__NSCFBoolean", RM_DARWIN_CF_INFO, RM_CF_BOOLEAN},
    {"__NSCFNumber", RM_DARWIN_CF_INFO, RM_CF_NUMBER},
    {"__NSCFAttributedString", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFCalendar", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFCharacterSet", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFError", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFInputStream", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFLocale", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFOutputStream", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    {"__NSCFTimer", RM_DARWIN_CF_INFO, RM_CF_ANY_TYPE},
    // An instance of this class itself is a CFURL, whatever its ivars say.
    {"NSURL", RM_DARWIN_CF_INFO, RM_CF_URL},
};

// In the module Foundation, from NSSwiftRuntime.swift.
static const rm_cf_class corelibs_classes[] = {
    {"__NSCFType", RM_CORELIBS_CF_INFO, RM_CF_ANY_TYPE},
    {"_NSCFString", RM_CORELIBS_CF_INFO, RM_CF_STRING},
    {"_NSCFConstantString", RM_CORELIBS_CF_INFO, RM_CF_STRING},
    {"_NSCFArray", RM_CORELIBS_CF_INFO, RM_CF_ARRAY},
    {"_NSCFDictionary", RM_CORELIBS_CF_INFO, RM_CF_DICTIONARY},
    {"_NSCFSet", RM_CORELIBS_CF_INFO, RM_CF_SET},
    {"__NSCFBoolean", RM_CORELIBS_CF_INFO, RM_CF_BOOLEAN},
    // These declare CF's fields as their own.
    {"NSData", RM_CORELIBS_CF_INFO, RM_CF_DATA},
    {"NSMutableData", RM_CORELIBS_CF_INFO, RM_CF_DATA},
    {"NSDate", RM_CORELIBS_CF_INFO, RM_CF_DATE},
    {"NSNumber", RM_CORELIBS_CF_INFO, RM_CF_NUMBER},
    {"NSURL", RM_CORELIBS_CF_INFO, RM_CF_URL},
};

static const rm_cf_class *find_class(const rm_cf_class *classes, size_t count, const char *name) {
    // Nearly every class is asked about, and nearly none is CF's.
    if (strncmp(name + strspn(name, "_"), "NS", 2) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strcmp(classes[i].name, name) == 0)
            return &classes[i];
    return NULL;
}

const rm_cf_class *rm_cf_class_of(const rm_class *cls) {
    static const char module[] = "Foundation.";
    if (!cls->uses_swift_counts)
        return find_class(darwin_classes, RM_COUNT_OF(darwin_classes), cls->name);
    if (strncmp(cls->name, module, strlen(module)) != 0)
        return NULL;
    return find_class(corelibs_classes, RM_COUNT_OF(corelibs_classes), cls->name + strlen(module));
}

static bool decode_info(uint64_t word, rm_cf_header *header) {
    *header = (rm_cf_header){
        .type_id = (unsigned)rm_field(word, TYPE_SHIFT, TYPE_BITS),
        .bits = (unsigned)rm_field(word, 0, OWN_BITS),
        .count = (uint32_t)rm_field(word, COUNT_SHIFT, COUNT_BITS),
        .has_custom_count = rm_field(word, CUSTOM_COUNT_BIT, 1),
        .is_deallocating =
            rm_field(word, DEALLOCATING_BIT, 1) || rm_field(word, DEALLOCATED_BIT, 1),
    };
    uint64_t mark = rm_field(word, MARK_SHIFT, 8);
    return header->type_id != RM_CF_ANY_TYPE && mark == (header->has_custom_count ? UINT8_MAX : 0);
}

bool rm_decode_cf_header(const rm_cf_class *cls, uint64_t address, uint64_t word,
                         rm_cf_header *header) {
    if (!decode_info(word, header))
        return false;
    header->body = address + cls->info + sizeof word;
    return cls->type_id == RM_CF_ANY_TYPE || cls->type_id == header->type_id;
}

bool rm_read_cf_header(rm_request *request, const rm_object *object, rm_cf_header *header) {
    const rm_cf_class *cls = rm_cf_class_of(object->cls);
    uint64_t address = object->address;
    if (!cls)
        return rm_fail(request, RM_ABSENT, address, "%s is not known to be one of CF's types",
                       object->cls->name);
    uint64_t word;
    if (!rm_read_word(request, address + cls->info, "a CF object's header", &word))
        return false;
    return rm_decode_cf_header(cls, address, word, header) ||
           rm_fail(request, RM_INVALID, address,
                   "the %s at " RM_ADDRESS " does not have CF's header", cls->name, address);
}

static rm_retain_count unknown_count(const rm_object *object, const char *reason) {
    rm_retain_count count = rm_unknown_count(RM_COUNTED_BY_CLASS, reason);
    count.may_be_deallocating = !object->isa.has_fields;
    return count;
}

rm_retain_count rm_count_cf_object(rm_request *request, const rm_object *object) {
    rm_cf_header header;
    if (!rm_read_cf_header(request, object, &header))
        return unknown_count(object, rm_format(request->arena, "the isa has no count, and %s",
                                               request->error.message));
    if (header.has_custom_count)
        return unknown_count(object, "this CF type keeps its count in a way of its own");
    if (header.count == 0 && !header.is_deallocating) {
        rm_region segment;
        return rm_segment_at(request, object->address, &segment)
                   ? rm_no_count("a constant CF object is immortal, and has no count")
                   : unknown_count(object, "CF's header has no count, as in an immortal object");
    }
    return (rm_retain_count){
        .home = RM_COUNTED_BY_CF,
        .certainty = RM_EXACT,
        .total = header.count,
        .is_deallocating = header.is_deallocating,
        .word = {object->address + RM_DARWIN_CF_INFO, sizeof(uint64_t), STEADY_BYTE},
    };
}

rm_count_state rm_decode_cf_count_word(rm_request *request, uint64_t value) {
    (void)request;
    rm_cf_header header;
    bool is_valid = decode_info(value, &header) && !header.has_custom_count &&
                    (header.count || header.is_deallocating);
    return (rm_count_state){
        .is_valid = is_valid, .count = header.count, .is_deallocating = header.is_deallocating};
}

// Booleans, numbers and dates. The closed classes' ivars are those in published dumps of iOS 14 and
// later.
#include "runtime_model/foundation/value_layouts.h"
#include "runtime_model/foundation/value_readers.h"
#include "runtime_model/target/images.h"

typedef struct number_type {
    const char *name;
    char encoding;
    uint8_t size;
    enum { SIGNED, UNSIGNED, REAL } form;
} number_type;

// The first seven are in the order of CFNumber's index.
enum { CF_FLOAT = 4, CF_DOUBLE = 5, CF_TYPE_COUNT = 7 };
static const number_type types[] = {
    {"char", 'c', 1, SIGNED},
    {"short", 's', 2, SIGNED},
    {"int", 'i', 4, SIGNED},
    {"long", 'q', 8, SIGNED},
    {"float", 'f', 4, REAL},
    {"double", 'd', 8, REAL},
    {"__int128", 't', 16, SIGNED},
    {"long", 'l', 8, SIGNED},
    {"unsigned char", 'C', 1, UNSIGNED},
    {"unsigned short", 'S', 2, UNSIGNED},
    {"unsigned int", 'I', 4, UNSIGNED},
    {"unsigned long", 'L', 8, UNSIGNED},
    {"unsigned long", 'Q', 8, UNSIGNED},
};

// For a type of at most 8 bytes.
static rm_object_value decode_number(const number_type *type, uint64_t bits) {
    rm_object_value value = {.kind = RM_IS_INTEGER, .type = type->name};
    if (type->form == REAL) {
        float single;
        memcpy(&single, &bits, sizeof single);
        memcpy(&value.real, &bits, sizeof value.real);
        value.kind = RM_IS_REAL;
        value.is_single = type->size == sizeof single;
        if (value.is_single)
            value.real = single;
        return value;
    }
    unsigned unused_bits = 64 - 8U * type->size;
    if (type->form == SIGNED)
        value.integer = (int64_t)(bits << unused_bits) >> unused_bits;
    else
        value.integer = bits << unused_bits >> unused_bits;
    return value;
}

// Whether an exported variable of the object's own image points to it.
static bool is_constant_named(const rm_value_source *source, const char *name) {
    rm_request *request = source->request;
    rm_place place;
    if (!rm_locate(request, source->object->address, &place))
        return false;
    uint64_t variable = rm_image_symbol(request, place.image_index, name);
    uint64_t pointer;
    return variable && rm_read_word(request, variable, name, &pointer) &&
           rm_strip(request, pointer) == source->object->address;
}

// The two booleans differ only in their addresses.
bool rm_read_cf_boolean(const rm_value_source *source, rm_summary *summary) {
    bool is_true = is_constant_named(source, "kCFBooleanTrue");
    if (!is_true && !is_constant_named(source, "kCFBooleanFalse"))
        return rm_fail_value(source, "neither kCFBooleanTrue nor kCFBooleanFalse points to it");
    summary->value = (rm_object_value){.kind = RM_IS_BOOL, .integer = is_true};
    return true;
}

bool rm_read_cf_number(const rm_value_source *source, rm_summary *summary) {
    unsigned index = source->cf.bits & RM_CF_NUMBER_TYPE;
    if (source->cf.bits & RM_CF_NUMBER_IS_PRESERVED || index >= CF_TYPE_COUNT)
        return rm_fail_value(source, "its type of number is unknown");
    const number_type *type = &types[index];
    uint64_t first, second;
    if (!rm_read_cf_word(source, 0, &first))
        return false;
    if (type->size <= sizeof first) {
        summary->value = decode_number(type, first);
        return true;
    }
    if (!rm_read_cf_word(source, sizeof first, &second))
        return false;
    // The high half comes first.
    unsigned __int128 bits = (unsigned __int128)first << 64 | second;
    summary->value =
        (rm_object_value){.kind = RM_IS_INTEGER, .type = type->name, .integer = (__int128)bits};
    return true;
}

bool rm_read_constant_integer(const rm_value_source *source, rm_summary *summary) {
    rm_request *request = source->request;
    uint64_t pointer, bits;
    char encoding;
    if (!rm_read_value_ivar(source, "_encoding", 8, &pointer) ||
        !rm_read_value_ivar(source, "_value", 8, &bits) ||
        !rm_read(request, rm_strip(request, pointer), 1, "a number's encoding", &encoding))
        return false;
    for (size_t i = 0; i < RM_COUNT_OF(types); i++) {
        if (types[i].encoding == encoding && types[i].form != REAL && types[i].size <= 8) {
            summary->value = decode_number(&types[i], bits);
            return true;
        }
    }
    return rm_fail_value(source, "its encoding is no integer's");
}

static bool read_real_ivar(const rm_value_source *source, const char *name, const number_type *type,
                           rm_summary *summary) {
    uint64_t bits;
    if (!rm_read_value_ivar(source, name, type->size, &bits))
        return false;
    summary->value = decode_number(type, bits);
    return true;
}

bool rm_read_constant_float(const rm_value_source *source, rm_summary *summary) {
    return read_real_ivar(source, "_value", &types[CF_FLOAT], summary);
}

bool rm_read_constant_double(const rm_value_source *source, rm_summary *summary) {
    return read_real_ivar(source, "_value", &types[CF_DOUBLE], summary);
}

static rm_object_value decode_date(uint64_t bits) {
    return (rm_object_value){.kind = RM_IS_DATE,
                             .real = decode_number(&types[CF_DOUBLE], bits).real};
}

static bool read_date_ivar(const rm_value_source *source, const char *name, rm_summary *summary) {
    uint64_t bits;
    if (!rm_read_value_ivar(source, name, sizeof bits, &bits))
        return false;
    summary->value = decode_date(bits);
    return true;
}

bool rm_read_cf_date(const rm_value_source *source, rm_summary *summary) {
    uint64_t bits;
    if (!rm_read_cf_word(source, 0, &bits))
        return false;
    summary->value = decode_date(bits);
    return true;
}

bool rm_read_date(const rm_value_source *source, rm_summary *summary) {
    return read_date_ivar(source, "_time", summary);
}

bool rm_read_constant_date(const rm_value_source *source, rm_summary *summary) {
    return read_date_ivar(source, "_ti", summary);
}

#include "runtime_model/foundation/values.h"

#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/value_layouts.h"
#include "runtime_model/foundation/value_readers.h"

typedef bool (*value_reader)(const rm_value_source *source, rm_summary *summary);

// Its text is that of other objects, which the caller has to identify.
static bool read_cf_url(const rm_value_source *source, rm_summary *summary) {
    rm_object_value url = {.kind = RM_IS_URL};
    if (!rm_read_cf_word(source, RM_CF_URL_STRING, &url.string) ||
        !rm_read_cf_word(source, RM_CF_URL_BASE, &url.base))
        return false;
    summary->value = url;
    return true;
}

static value_reader reader_of_cf_type(unsigned type_id) {
    static const value_reader readers[] = {
        [RM_CF_STRING] = rm_read_cf_string,
        [RM_CF_DATA] = rm_read_cf_data,
        [RM_CF_BOOLEAN] = rm_read_cf_boolean,
        [RM_CF_NUMBER] = rm_read_cf_number,
        [RM_CF_URL] = read_cf_url,
        [RM_CF_DATE] = rm_read_cf_date,
    };
    return type_id < RM_COUNT_OF(readers) ? readers[type_id] : NULL;
}

// A class that is not CF's, and is read by its ivars.
typedef struct value_class {
    const char *name;
    value_reader read;
    bool is_constant; // the compiler makes its instances
} value_class;

static const value_class classes[] = {
    {"NSPathStore2", rm_read_path_store, false},
    {"NSSimpleCString", rm_read_simple_string, false},
    {"NSConstantString", rm_read_simple_string, true},
    {"__NSLocalizedString", rm_read_localized_string, false},
    {"NSConcreteAttributedString", rm_read_attributed_string, false},
    {"NSConcreteMutableAttributedString", rm_read_mutable_attributed_string, false},
    {"NSConstantIntegerNumber", rm_read_constant_integer, true},
    {"NSConstantFloatNumber", rm_read_constant_float, true},
    {"NSConstantDoubleNumber", rm_read_constant_double, true},
    {"__NSDate", rm_read_date, false},
    {"NSConstantDate", rm_read_constant_date, true},
    {"NSConcreteData", rm_read_concrete_data, false},
    {"NSConcreteMutableData", rm_read_concrete_data, false},
    {"_NSInlineData", rm_read_inline_data, false},
    {"_NSZeroData", rm_read_zero_data, false},
    {"Foundation.NSString", rm_read_corelibs_string, false},
    {"Foundation.NSMutableString", rm_read_corelibs_string, false},
};

static const value_class *find_class(const rm_class *cls) {
    // Nearly every class is asked about, and nearly none is a value's.
    if (!strstr(cls->name, "NS"))
        return NULL;
    for (size_t i = 0; i < RM_COUNT_OF(classes); i++)
        if (strcmp(classes[i].name, cls->name) == 0)
            return &classes[i];
    return NULL;
}

static value_reader reader_of_cf_class(const rm_class *cls) {
    const rm_cf_class *cf = rm_cf_class_of(cls);
    return cf ? reader_of_cf_type(cf->type_id) : NULL;
}

bool rm_is_value_class(const rm_class *cls) {
    return reader_of_cf_class(cls) || find_class(cls);
}

// Only Swift's count is read for this: the runtime's may be in a side table.
static bool is_deallocating(const rm_value_source *source) {
    const rm_object *object = source->object;
    if (object->cls->uses_swift_counts)
        return rm_count_retains(source->request, object).is_deallocating;
    return source->cf.is_deallocating || rm_isa_is_deallocating(&object->isa);
}

bool rm_summarize_value(rm_request *request, const rm_object *object, rm_summary *summary) {
    rm_value_source source = {.request = request, .object = object};
    const value_class *cls = find_class(object->cls);
    value_reader read = cls ? cls->read : reader_of_cf_class(object->cls);
    if (!read)
        return true;
    if (!cls && !rm_read_cf_header(request, object, &source.cf))
        return false;
    if (is_deallocating(&source))
        return rm_fail(request, RM_ABSENT, object->address,
                       "the %s at " RM_ADDRESS " is deallocating, so its value may be gone",
                       object->cls->name, object->address);
    return read(&source, summary);
}

void rm_want_value(rm_request *request, rm_batch *batch, const rm_object *object) {
    rm_value_source source = {.request = request, .object = object};
    rm_characters characters;
    if (reader_of_cf_class(object->cls) != rm_read_cf_string ||
        !rm_read_cf_header(request, object, &source.cf) ||
        !rm_find_cf_characters(&source, &characters))
        return;
    size_t size = characters.length ? rm_wanted_of_characters(characters) + 1 : 1;
    rm_want(request, batch, characters.address, size);
}

static bool claims_instance(rm_request *request, const rm_class *cls) {
    (void)request;
    return !cls->uses_swift_counts && rm_is_value_class(cls);
}

const rm_decoder rm_value_decoder = {
    .has_value = true,
    .claims = claims_instance,
    .count = rm_count_instance,
    .read_fields = rm_read_instance_fields,
    .summarize = rm_summarize_value,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
};

static bool claims_constant(rm_request *request, const rm_class *cls) {
    (void)request;
    const value_class *found = find_class(cls);
    return found && found->is_constant;
}

static rm_retain_count count_constant(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a constant is immortal, and has no count");
}

const rm_decoder rm_constant_value_decoder = {
    .trait = "constant",
    .is_constant = true,
    .has_value = true,
    .claims = claims_constant,
    .count = count_constant,
    .read_fields = rm_read_instance_fields,
    .summarize = rm_summarize_value,
};

// The decoders of CoreFoundation's objects and of collections. A class such as __NSCFArray is both.
#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/foundation/collections.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/value_layouts.h"
#include "runtime_model/foundation/values.h"
#include "runtime_model/objc/classes/class_state.h"

// Other classes share CF's prefix, but only its bridged types override retain.
static bool is_bridged(rm_request *request, const rm_class *cls) {
    static const char prefix[] = "__NSCF";
    bool has_name = strncmp(cls->name, prefix, strlen(prefix)) == 0 || rm_cf_class_of(cls);
    return has_name && !rm_has_default_rr(request, cls);
}

static bool is_collection(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_collection_layout_named(cls->name) != NULL;
}

static bool is_bridged_collection(rm_request *request, const rm_class *cls) {
    return is_bridged(request, cls) && is_collection(request, cls);
}

static bool is_cf_url(rm_request *request, const rm_object *object) {
    rm_cf_header header;
    return object->address && strcmp(object->cls->name, "NSURL") == 0 &&
           rm_read_cf_header(request, object, &header);
}

// NSURL's ivars are for its subclasses, and are not what a CFURL has there.
static const rm_instance_layout *layout_of_url(rm_request *request, const rm_class *cls) {
    enum { BODY = RM_DARWIN_CF_INFO + 8 };
    static const rm_fixed_field fields[] = {
        {"info", "I", RM_DARWIN_CF_INFO, 4},
        {"count", "I", RM_DARWIN_CF_INFO + 4, 4},
        {"flags", "I", BODY, 4},
        {"encoding", "I", BODY + 4, 4},
        {"string", "@", BODY + RM_CF_URL_STRING, 8},
        {"base", "@", BODY + RM_CF_URL_BASE, 8},
    };
    return rm_layout_of_fields(request->arena, cls, fields, RM_COUNT_OF(fields));
}

static bool read_cf_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    if (!rm_read_instance_fields(request, object, fields))
        return false;
    if (is_cf_url(request, object)) {
        fields->layout = layout_of_url(request, object->cls);
        fields->size = fields->layout->used;
    }
    fields->is_allocation_size = false;
    fields->caveat = "the class of a CF object does not describe all of its storage";
    return true;
}

#define CF_OBJECT                                                                                  \
    .trait = "cf", .has_hidden_fields = true, .has_value = true, .count = rm_count_cf_object,      \
    .decode_count_word = rm_decode_cf_count_word, .read_fields = read_cf_fields,                   \
    .looks_alive = rm_instance_looks_alive

const rm_decoder rm_cf_decoder = {CF_OBJECT, .claims = is_bridged, .summarize = rm_summarize_value};

const rm_decoder rm_cf_collection_decoder = {CF_OBJECT, .claims = is_bridged_collection,
                                             .summarize = rm_summarize_collection,
                                             .elements = &rm_foundation_elements};

const rm_decoder rm_collection_decoder = {
    .has_value = true,
    .claims = is_collection,
    .summarize = rm_summarize_collection,
    .count = rm_count_instance,
    .read_fields = rm_read_instance_fields,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
    .elements = &rm_foundation_elements,
};

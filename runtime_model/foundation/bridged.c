// The decoders of CoreFoundation's objects and of collections. A class such as __NSCFArray is both.
#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/foundation/collections.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/objc/classes/class_state.h"

// Other classes share CF's prefix, but only its bridged types override retain.
static bool is_bridged(rm_request *request, const rm_class *cls) {
    static const char prefix[] = "__NSCF";
    return strncmp(cls->name, prefix, strlen(prefix)) == 0 && !rm_has_default_rr(request, cls);
}

static bool is_collection(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_collection_layout_named(cls->name) != NULL;
}

static bool is_bridged_collection(rm_request *request, const rm_class *cls) {
    return is_bridged(request, cls) && is_collection(request, cls);
}

static bool read_cf_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    if (!rm_read_instance_fields(request, object, fields))
        return false;
    fields->is_allocation_size = false;
    fields->caveat = "the class of a CF object does not describe all of its storage";
    return true;
}

#define CF_OBJECT                                                                                  \
    .trait = "cf", .has_hidden_fields = true, .count = rm_count_cf_object,                         \
    .decode_count_word = rm_decode_cf_count_word, .read_fields = read_cf_fields,                   \
    .looks_alive = rm_instance_looks_alive

const rm_decoder rm_cf_decoder = {CF_OBJECT, .claims = is_bridged};

const rm_decoder rm_cf_collection_decoder = {CF_OBJECT, .claims = is_bridged_collection,
                                             .elements = &rm_foundation_elements};

const rm_decoder rm_collection_decoder = {
    .claims = is_collection,
    .count = rm_count_instance,
    .read_fields = rm_read_instance_fields,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
    .elements = &rm_foundation_elements,
};

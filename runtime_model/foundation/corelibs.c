// The decoders of swift-corelibs-foundation's values and of its CF collections, which are Swift
// objects.
#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/foundation/collections.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/values.h"
#include "runtime_model/swift/decoder.h"

static void build_cf_shape(rm_shape_builder *builder) {
    rm_add_fixed_field(builder, (rm_fixed_field){"_cfinfo", "Q", RM_CORELIBS_CF_INFO, 8});
    builder->shape.tail = RM_TAIL_UNKNOWN;
}

// CF gives its C structs these classes, which inherit fields that the structs lack.
static bool find_cf_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    *shape = rm_build_shape(instance, NULL, 0, build_cf_shape);
    return true;
}

static bool find_declared_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    return rm_shape_of_class(instance, RM_TAIL_PLAIN, shape);
}

static const rm_swift_contents cf_contents = {.find_shape = find_cf_shape};
static const rm_swift_contents declared_contents = {.find_shape = find_declared_shape};

static bool is_cf_struct(rm_request *request, const rm_class *cls) {
    (void)request;
    static const char prefix[] = "Foundation._NSCF";
    return cls->is_swift_only && strncmp(cls->name, prefix, strlen(prefix)) == 0;
}

static bool is_cf_collection(rm_request *request, const rm_class *cls) {
    return is_cf_struct(request, cls) && rm_collection_layout_named(cls->name);
}

static bool is_value(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->is_swift_only && rm_is_value_class(cls);
}

#define CF_STRUCT                                                                                  \
    RM_SWIFT_OBJECT, .has_hidden_fields = true, .has_tail = true, .has_value = true,               \
                     .swift = &cf_contents

const rm_decoder rm_corelibs_collection_decoder = {CF_STRUCT, .claims = is_cf_collection,
                                                   .summarize = rm_summarize_collection,
                                                   .elements = &rm_foundation_elements};

const rm_decoder rm_corelibs_cf_decoder = {CF_STRUCT, .claims = is_cf_struct,
                                           .summarize = rm_summarize_value};

const rm_decoder rm_corelibs_value_decoder = {RM_SWIFT_OBJECT, .has_value = true,
                                              .claims = is_value, .summarize = rm_summarize_value,
                                              .swift = &declared_contents};

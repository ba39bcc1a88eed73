#include "runtime_model/types/swift/existential.h"

#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/generics.h"
#include "runtime_model/types/swift/type_name.h"

typedef enum protocol_kind {
    UNKNOWN,
    MARKER, // it leaves no trace at run time
    FOR_ANY_TYPE,
    FOR_CLASSES,
    OBJC, // for classes, and without a witness table
} protocol_kind;

// The ABI fixes these, so they are known without the standard library's image.
static const struct {
    const char *name;
    protocol_kind kind;
} standard_protocols[] = {
    {"AnyObject", OBJC},
    {"BitwiseCopyable", MARKER},
    {"Copyable", MARKER},
    {"Escapable", MARKER},
    {"Sendable", MARKER},
    {"SendableMetatype", MARKER},
    {"Actor", FOR_CLASSES},
    {"Executor", FOR_CLASSES},
    {"SerialExecutor", FOR_CLASSES},
    {"CodingKey", FOR_ANY_TYPE},
    {"CustomStringConvertible", FOR_ANY_TYPE},
    {"Decodable", FOR_ANY_TYPE},
    {"Decoder", FOR_ANY_TYPE},
    {"Encodable", FOR_ANY_TYPE},
    {"Encoder", FOR_ANY_TYPE},
    {"Error", FOR_ANY_TYPE},
};

static protocol_kind kind_of(const rm_swift_declaration *protocol) {
    if (protocol->is_objc)
        return OBJC;
    if (protocol->descriptor)
        return protocol->flags & RM_PROTOCOL_ALLOWS_VALUES ? FOR_ANY_TYPE : FOR_CLASSES;
    for (size_t i = 0; i < RM_COUNT_OF(standard_protocols); i++)
        if (rm_is_standard_declaration(protocol, standard_protocols[i].name))
            return standard_protocols[i].kind;
    return UNKNOWN;
}

static const rm_type *any_object(rm_request *request) {
    rm_swift_name name = {RM_TYPE_SWIFT_PROTOCOL, RM_STANDARD_MODULE, .own_name = "AnyObject"};
    return rm_swift_nominal(request, rm_name_swift_declaration(request, name), (rm_member_list){0});
}

// Only the name is left.
static const rm_type *make_opaque(rm_request *request, const rm_type *type) {
    char *name = rm_swift_type_name(request->arena, type);
    const rm_type *opaque = rm_intern_swift_type(request, (rm_type){.name = name});
    rm_release(request->arena, name);
    return opaque;
}

const rm_type *rm_swift_existential(rm_request *request, rm_member_list members,
                                    bool is_class_bound) {
    rm_swift_info info = {.is_native = !rm_swift_abi_of(request).has_objc_interop};
    rm_member_list kept = {0};
    bool is_known = true;
    for (size_t i = 0; i < members.count; i++) {
        const rm_type *member = members.items[i].type;
        if (member->kind == RM_TYPE_SWIFT_CLASS) {
            info.is_class_bound = true;
            info.is_native = info.is_native || rm_is_native_swift_class(request, member);
        } else if (member->kind == RM_TYPE_SWIFT_PROTOCOL) {
            protocol_kind kind = kind_of(member->swift->declaration);
            if (kind == MARKER)
                continue;
            is_known &= kind != UNKNOWN;
            info.is_class_bound |= kind == FOR_CLASSES || kind == OBJC;
            info.witness_tables += kind != OBJC;
        } else {
            is_known = false;
        }
        rm_add_member(request, &kept, NULL, member);
    }
    if (is_class_bound && !info.is_class_bound) {
        rm_add_member(request, &kept, NULL, any_object(request));
        info.is_class_bound = true;
    }
    info.is_native &= info.is_class_bound;
    info.is_error = is_known && kept.count == 1 && kept.items[0].type->swift->declaration &&
                    rm_is_standard_declaration(kept.items[0].type->swift->declaration, "Error");

    rm_type model = {.kind = RM_TYPE_SWIFT_EXISTENTIAL, .members = kept, .swift = &info};
    const rm_type *existential = rm_intern_swift_type(request, model);
    rm_release(request->arena, kept.items);
    return is_known ? existential : make_opaque(request, existential);
}

// A copy to change, which is another type and so has other metadata.
static rm_swift_info info_for_copy(const rm_type *type) {
    rm_swift_info info = *type->swift;
    info.metadata = 0;
    return info;
}

const rm_type *rm_constrain_swift_existential(rm_request *request, const rm_type *existential,
                                              rm_member_list constraints) {
    if (existential->kind == RM_TYPE_SWIFT_METATYPE && existential->swift->is_existential) {
        const rm_type *instance =
            rm_constrain_swift_existential(request, existential->element, constraints);
        return rm_swift_existential_metatype(request, instance);
    }
    if (existential->kind != RM_TYPE_SWIFT_EXISTENTIAL || !constraints.count)
        return existential;
    rm_swift_info info = info_for_copy(existential);
    rm_type model = *existential;
    model.swift = &info;
    model.element = (rm_type *)rm_swift_list(request, RM_TYPE_SWIFT_TUPLE, constraints);
    return rm_intern_swift_type(request, model);
}

const rm_type *rm_swift_existential_metatype(rm_request *request, const rm_type *instance) {
    rm_swift_info info = {.is_existential = true,
                          .witness_tables = instance->swift->witness_tables};
    rm_type model = {
        .kind = RM_TYPE_SWIFT_METATYPE, .element = (rm_type *)instance, .swift = &info};
    const rm_type *metatype = rm_intern_swift_type(request, model);
    bool is_known = instance->kind == RM_TYPE_SWIFT_EXISTENTIAL || instance->swift->is_existential;
    return is_known ? metatype : make_opaque(request, metatype);
}

const rm_type *rm_swift_type_of_shape(rm_request *request, uint64_t shape,
                                      rm_member_list arguments) {
    uint64_t mangling = rm_read_swift_offset(request, shape + RM_SHAPE_TYPE);
    return rm_bind_swift_level(request, rm_demangle_swift_type(request, mangling), arguments);
}

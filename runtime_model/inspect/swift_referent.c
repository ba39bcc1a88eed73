#include "runtime_model/inspect/swift_referent.h"

#include "runtime_model/swift/contents.h"
#include "runtime_model/swift/decoder.h"

bool rm_is_any_standard_struct(const rm_type *type, const char *const *names) {
    for (; *names; names++)
        if (rm_is_standard_struct(type, *names))
            return true;
    return false;
}

bool rm_read_swift_word(rm_request *request, rm_swift_value value, uint64_t offset,
                        uint64_t *word) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (!layout || layout->size.size < offset + sizeof *word)
        return rm_fail(request, RM_INVALID, value.address, "its type has the wrong size");
    *word = rm_u64(value.bytes + offset);
    return true;
}

static void keep_first(void *context, rm_swift_reference reference) {
    rm_swift_reference *first = context;
    if (!first->pointer)
        *first = reference;
}

// Its pointer is 0 when the value has none.
static rm_swift_reference first_reference(rm_request *request, rm_swift_value value) {
    rm_swift_reference first = {0};
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (layout)
        rm_each_swift_reference(request, value.type, value.bytes, layout->size.size,
                                (rm_swift_visitor){&first, keep_first});
    return first;
}

static bool refer_to(uint64_t object, rm_swift_referent *referent) {
    *referent = (rm_swift_referent){.kind = object ? RM_REFERS_TO_OBJECT : RM_REFERS_TO_NIL,
                                    .object = object};
    return true;
}

static bool follow_weak_or_unowned(rm_request *request, rm_swift_value value,
                                   rm_swift_referent *referent) {
    rm_swift_reference reference = first_reference(request, value);
    if (reference.kind != RM_SWIFT_TO_SIDE_ENTRY)
        return refer_to(reference.pointer, referent);
    uint64_t object;
    if (!rm_follow_swift_weak(request, reference, &object))
        return false;
    refer_to(object, referent);
    referent->has_expired = !object;
    return true;
}

static bool starts_with_plain_reference(const rm_type *type) {
    return type->kind == RM_TYPE_SWIFT_CLASS || type->kind == RM_TYPE_SWIFT_BLOCK ||
           (type->kind == RM_TYPE_SWIFT_EXISTENTIAL && type->swift->is_class_bound) ||
           (type->kind == RM_TYPE_SWIFT_OWNERSHIP && type->ownership == RM_UNRETAINED) ||
           rm_is_standard_struct(type, "Unmanaged");
}

bool rm_find_swift_referent(rm_request *request, rm_swift_value value,
                            rm_swift_referent *referent) {
    for (int i = 0; i < RM_MAX_SWIFT_WRAPPERS; i++) {
        uint64_t word;
        if (!rm_swift_layout_of(request, value.type))
            return rm_fail(request, RM_UNSUPPORTED, value.address, "its layout is not known");
        if (starts_with_plain_reference(value.type))
            return rm_read_swift_word(request, value, 0, &word) && refer_to(word, referent);
        if (value.type->kind == RM_TYPE_SWIFT_OWNERSHIP)
            return follow_weak_or_unowned(request, value, referent);
        if (value.type->kind == RM_TYPE_SWIFT_EXISTENTIAL) {
            if (!rm_open_swift_existential(request, value, &value))
                return false;
        } else if (value.type->kind == RM_TYPE_SWIFT_OPTIONAL) {
            rm_swift_case found;
            if (!rm_swift_case_of(request, value, &found))
                return false;
            if (!found.payload.type)
                return refer_to(0, referent);
            value = found.payload;
        } else {
            *referent = (rm_swift_referent){.kind = RM_REFERS_TO_VALUE, .value = value};
            return true;
        }
    }
    return rm_fail(request, RM_OVER_LIMIT, value.address,
                   "the value is inside more than %d optionals and existentials",
                   RM_MAX_SWIFT_WRAPPERS);
}

static rm_swift_pointee heap_object_of(rm_request *request, rm_swift_value value, const char *kind,
                                       const char *role) {
    uint64_t pointer = first_reference(request, value).pointer;
    return (rm_swift_pointee){kind, role, pointer != 0, pointer};
}

rm_swift_pointee rm_find_swift_pointee(rm_request *request, rm_swift_value value) {
    static const char *const pointers[] = {"UnsafePointer",
                                           "UnsafeMutablePointer",
                                           "UnsafeRawPointer",
                                           "UnsafeMutableRawPointer",
                                           "AutoreleasingUnsafeMutablePointer",
                                           "OpaquePointer",
                                           "ObjectIdentifier",
                                           NULL};
    const rm_type *type = value.type;
    bool is_class =
        type->kind == RM_TYPE_SWIFT_METATYPE && type->element->kind == RM_TYPE_SWIFT_CLASS;
    uint64_t word;
    if ((is_class || rm_is_any_standard_struct(type, pointers)) &&
        rm_read_swift_word(request, value, 0, &word))
        return (rm_swift_pointee){"a pointer", NULL, true, word};
    if (rm_is_swift_string(type))
        return heap_object_of(request, value, "a string", "storage");
    if (rm_is_swift_collection(type))
        return heap_object_of(request, value, "a collection", "storage");
    if (rm_is_standard_struct(type, "Task"))
        return heap_object_of(request, value, "a task", "object");
    if (type->kind == RM_TYPE_SWIFT_CLOSURE)
        return heap_object_of(request, value, "a closure", "context");
    return (rm_swift_pointee){.kind = type->kind == RM_TYPE_SWIFT_STRUCT  ? "a struct"
                                      : type->kind == RM_TYPE_SWIFT_ENUM  ? "an enum"
                                      : type->kind == RM_TYPE_SWIFT_TUPLE ? "a tuple"
                                                                          : "a value"};
}

// How Swift stores values, for the types whose bytes are those of a C type or hold one reference.
#include "runtime_model/types/swift/type_name.h"

#include <string.h>

// These types are constants, already laid out, which all ivars share. Nothing writes through the
// pointers that the casts make.
#define SIMPLE(code) (&rm_simple_types[code])
#define MEMBER(member_name, member_type, offset)                                                   \
    {                                                                                              \
        .name = (member_name), .type = (rm_type *)(member_type), .is_placed = true,                \
        .bit_offset = UINT64_C(8) * (offset)                                                       \
    }
#define STRUCT(tag, list, bytes)                                                                   \
    {                                                                                              \
        .kind = RM_TYPE_STRUCT, .code = '{', .name = (tag),                                        \
        .members = {.items = (rm_member *)(list), .count = RM_COUNT_OF(list)}, .size = (bytes)     \
    }

static const rm_type object = {.kind = RM_TYPE_OBJECT, .code = '@', .size = 8};
static const rm_type block = {.kind = RM_TYPE_BLOCK, .code = '@', .size = 8};
static const rm_type void_pointer = {
    .kind = RM_TYPE_POINTER, .code = '^', .element = (rm_type *)SIMPLE('v'), .size = 8};

static const rm_member existential_members[] = {MEMBER("object", &object, 0),
                                                MEMBER("witnesses", &void_pointer, 8)};
static const rm_type class_existential = STRUCT(NULL, existential_members, 16);

static const rm_member point_members[] = {MEMBER("x", SIMPLE('d'), 0), MEMBER("y", SIMPLE('d'), 8)};
static const rm_type cg_point = STRUCT("CGPoint", point_members, 16);

static const rm_member size_members[] = {MEMBER("width", SIMPLE('d'), 0),
                                         MEMBER("height", SIMPLE('d'), 8)};
static const rm_type cg_size = STRUCT("CGSize", size_members, 16);

static const rm_member rect_members[] = {MEMBER("origin", &cg_point, 0),
                                         MEMBER("size", &cg_size, 16)};
static const rm_type cg_rect = STRUCT("CGRect", rect_members, 32);

static const struct {
    const char *name;
    const rm_type *storage;
} c_values[] = {
    {"Int", SIMPLE('q')},
    {"Int8", SIMPLE('c')},
    {"Int16", SIMPLE('s')},
    {"Int32", SIMPLE('i')},
    {"Int64", SIMPLE('q')},
    {"UInt", SIMPLE('Q')},
    {"UInt8", SIMPLE('C')},
    {"UInt16", SIMPLE('S')},
    {"UInt32", SIMPLE('I')},
    {"UInt64", SIMPLE('Q')},
    {"Bool", SIMPLE('B')},
    {"Float", SIMPLE('f')},
    {"Double", SIMPLE('d')},
    {"CoreGraphics.CGFloat", SIMPLE('d')},
    {"CoreFoundation.CGFloat", SIMPLE('d')},
    {"ObjectiveC.Selector", SIMPLE(':')},
    {"CGPoint", &cg_point},
    {"CGSize", &cg_size},
    {"CGRect", &cg_rect},
};

static const rm_type *value_storage(const rm_type *type) {
    for (size_t i = 0; i < RM_COUNT_OF(c_values); i++)
        if (strcmp(type->name, c_values[i].name) == 0)
            return c_values[i].storage;
    return NULL;
}

// The type inside any optionals.
static const rm_type *unwrap(const rm_type *type, unsigned *optionals) {
    *optionals = 0;
    while (type->kind == RM_TYPE_SWIFT_OPTIONAL) {
        ++*optionals;
        type = type->element;
    }
    return type;
}

// `any Error` points to a box of its own kind, which need not be an object.
static bool is_error(const rm_type *existential) {
    return existential->members.count == 1 &&
           strcmp(existential->members.items[0].type->name, "Error") == 0;
}

// Null unless the reference is a plain pointer. A collection has flags in its spare bits, and a
// second optional stores its nil as a small number.
static const rm_type *reference_storage(const rm_type *type, uint64_t size) {
    unsigned optionals;
    const rm_type *inner = unwrap(type, &optionals);
    if (optionals > 1)
        return NULL;
    if (inner->kind == RM_TYPE_SWIFT_CLASS)
        return &object;
    if (inner->kind == RM_TYPE_SWIFT_BLOCK)
        return &block;
    if (inner->kind == RM_TYPE_SWIFT_EXISTENTIAL && !is_error(inner))
        return size == class_existential.size ? &class_existential : &object;
    return NULL;
}

static const rm_type *storage_of(const rm_type *type, uint64_t size) {
    if (type->kind == RM_TYPE_SWIFT_STRUCT)
        return value_storage(type);
    if (type->kind != RM_TYPE_SWIFT_OWNERSHIP)
        return reference_storage(type, size);
    // A weak or unowned reference may point to a side table, or carry flags.
    return type->ownership == RM_UNRETAINED ? reference_storage(type->element, size) : NULL;
}

const rm_type *rm_swift_storage(const rm_type *type, uint64_t size) {
    const rm_type *storage = storage_of(type, size);
    return storage && storage->size == size ? storage : NULL;
}

rm_sole_reference rm_swift_reference_in(const rm_type *type, uint64_t size) {
    const rm_sole_reference none = {RM_STRENGTH_UNKNOWN, 0};
    const rm_sole_reference first_word = {RM_STRONG, 0};
    const rm_sole_reference second_word = {RM_STRONG, 8};
    if (type->kind == RM_TYPE_SWIFT_OWNERSHIP)
        return (rm_sole_reference){type->ownership, 0};
    unsigned optionals;
    const rm_type *inner = unwrap(type, &optionals);
    switch (inner->kind) {
    case RM_TYPE_SWIFT_CLASS:
    case RM_TYPE_SWIFT_BLOCK:
        return size == 8 ? first_word : none;
    case RM_TYPE_SWIFT_STRUCT: {
        bool is_collection = strcmp(inner->name, "Array") == 0 || strcmp(inner->name, "Set") == 0 ||
                             strcmp(inner->name, "Dictionary") == 0;
        return is_collection && size == 8 ? first_word : none;
    }
    case RM_TYPE_SWIFT_EXISTENTIAL: {
        // One that is bound to a class is the object, then a witness table for each Swift protocol.
        // Any other takes 32 bytes or more.
        bool is_class_bound = size == 8 || size == 16 || size == 24;
        return is_class_bound && !is_error(inner) ? first_word : none;
    }
    case RM_TYPE_SWIFT_CLOSURE: // its code, then its context
        return size == 16 ? second_word : none;
    default:
        return none;
    }
}

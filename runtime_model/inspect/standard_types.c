#include "runtime_model/inspect/standard_types.h"

#include "runtime_model/types/swift/layout.h"

#include <stdlib.h>

// Each of these is a struct around one builtin, which a programmer never sees.
static const struct {
    const char *name;
    rm_value_kind kind;
    uint8_t size;
} scalars[] = {
    {"Int", RM_VALUE_SIGNED, 8},
    {"Int8", RM_VALUE_SIGNED, 1},
    {"Int16", RM_VALUE_SIGNED, 2},
    {"Int32", RM_VALUE_SIGNED, 4},
    {"Int64", RM_VALUE_SIGNED, 8},
    {"Int128", RM_VALUE_SIGNED, 16},
    {"UInt", RM_VALUE_UNSIGNED, 8},
    {"UInt8", RM_VALUE_UNSIGNED, 1},
    {"UInt16", RM_VALUE_UNSIGNED, 2},
    {"UInt32", RM_VALUE_UNSIGNED, 4},
    {"UInt64", RM_VALUE_UNSIGNED, 8},
    {"UInt128", RM_VALUE_UNSIGNED, 16},
    {"Bool", RM_VALUE_BOOL, 1},
    {"Float16", RM_VALUE_FLOAT, 2},
    {"Float", RM_VALUE_FLOAT, 4},
    {"Double", RM_VALUE_FLOAT, 8},
    {"Float80", RM_VALUE_FLOAT, 16},
    {"CoreGraphics.CGFloat", RM_VALUE_FLOAT, 8},
    {"CoreFoundation.CGFloat", RM_VALUE_FLOAT, 8},
    {"Foundation.CGFloat", RM_VALUE_FLOAT, 8},
    {"UnsafePointer", RM_VALUE_POINTER, 8},
    {"UnsafeMutablePointer", RM_VALUE_POINTER, 8},
    {"UnsafeRawPointer", RM_VALUE_POINTER, 8},
    {"UnsafeMutableRawPointer", RM_VALUE_POINTER, 8},
    {"AutoreleasingUnsafeMutablePointer", RM_VALUE_POINTER, 8},
    {"OpaquePointer", RM_VALUE_POINTER, 8},
    {"ObjectIdentifier", RM_VALUE_POINTER, 8},
    // The standard library's own structs have these.
    {"Builtin.RawPointer", RM_VALUE_POINTER, 8},
    {"Builtin.Word", RM_VALUE_UNSIGNED, 8},
    {"Builtin.Int8", RM_VALUE_UNSIGNED, 1},
    {"Builtin.Int16", RM_VALUE_UNSIGNED, 2},
    {"Builtin.Int32", RM_VALUE_UNSIGNED, 4},
    {"Builtin.Int64", RM_VALUE_UNSIGNED, 8},
};

rm_value_kind rm_scalar_kind(const rm_type *type, uint64_t size) {
    for (size_t i = 0; i < RM_COUNT_OF(scalars); i++)
        if (scalars[i].size == size && strcmp(type->name, scalars[i].name) == 0)
            return scalars[i].kind;
    return RM_VALUE_BYTES;
}

bool rm_is_any_hashable(const rm_type *type) {
    static const char *const names[] = {
        "AnyHashable",          "_ConcreteHashableBox",      "_IntegerAnyHashableBox",
        "_FloatAnyHashableBox", "_DoubleAnyHashableBox",     "_ArrayAnyHashableBox",
        "_SetAnyHashableBox",   "_DictionaryAnyHashableBox", "_NewtypeWrapperAnyHashableBox"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        if (strcmp(type->name, names[i]) == 0)
            return true;
    return false;
}

size_t rm_count_lanes(rm_request *request, const rm_type *type) {
    static const char prefix[] = "SIMD";
    if (strncmp(type->name, prefix, strlen(prefix)) != 0 || type->members.count != 1)
        return 0;
    char *end;
    size_t count = strtoul(type->name + strlen(prefix), &end, 10);
    const rm_swift_layout *whole = rm_swift_layout_of(request, type);
    const rm_swift_layout *lane = rm_swift_layout_of(request, type->members.items[0].type);
    if (*end || !whole || !lane || !lane->size.size)
        return 0;
    return count <= whole->size.size / lane->size.size ? count : 0;
}

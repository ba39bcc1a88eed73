#include "runtime_model/types/swift/frozen.h"

#include "runtime_model/types/swift/generics.h"
#include "runtime_model/types/swift/store.h"

#include <string.h>

// Each field's name and mangled type, in which x and q_ are the generic parameters.
typedef struct frozen_type {
    const char *name, *fields;
} frozen_type;

static const frozen_type swift_types[] = {
    {"Bool", "_value:Bi1_"},
    {"Int", "_value:Bi64_"},
    {"Int8", "_value:Bi8_"},
    {"Int16", "_value:Bi16_"},
    {"Int32", "_value:Bi32_"},
    {"Int64", "_value:Bi64_"},
    {"Int128", "_value:Bi128_"},
    {"UInt", "_value:Bi64_"},
    {"UInt8", "_value:Bi8_"},
    {"UInt16", "_value:Bi16_"},
    {"UInt32", "_value:Bi32_"},
    {"UInt64", "_value:Bi64_"},
    {"UInt128", "_value:Bi128_"},
    {"Float16", "_value:Bf16_"},
    {"Float", "_value:Bf32_"},
    {"Double", "_value:Bf64_"},
    {"Float80", "_value:Bf80_"},
    {"Duration", "_low:Su _high:Si"},

    {"String", "_countAndFlagsBits:Su _object:Bb"},
    {"String.Index", "_rawBits:Su"},
    {"Character", "_str:SS"},
    {"Substring", "_startIndex:Su _endIndex:Su _base:SS"},
    {"StaticString", "_startPtrOrData:Bw _utf8CodeUnitCount:Bw _flags:Bi8_"},
    {"Unicode.Scalar", "_value:Bi32_"},

    {"ContiguousArray", "_storage:Bo"},
    {"ArraySlice", "owner:yXl subscriptBaseAddress:Sv startIndex:Si endIndexAndFlags:Su"},
    {"Dictionary", "object:Bb"},
    {"Set", "object:Bb"},
    {"Range", "lowerBound:x upperBound:x"},
    {"ClosedRange", "lowerBound:x upperBound:x"},
    {"Result", "success:x failure:q_"},
    {"Never", ""},

    {"OpaquePointer", "_rawValue:Bp"},
    {"UnsafePointer", "_rawValue:Bp"},
    {"UnsafeMutablePointer", "_rawValue:Bp"},
    {"UnsafeRawPointer", "_rawValue:Bp"},
    {"UnsafeMutableRawPointer", "_rawValue:Bp"},
    {"AutoreleasingUnsafeMutablePointer", "_rawValue:Bp"},
    {"UnsafeBufferPointer", "_position:SPyxGSg count:Si"},
    {"UnsafeMutableBufferPointer", "_position:SpyxGSg count:Si"},
    {"UnsafeRawBufferPointer", "_position:SVSg _end:SVSg"},
    {"UnsafeMutableRawBufferPointer", "_position:SvSg _end:SvSg"},
    {"ObjectIdentifier", "_value:Bp"},
    {"Unmanaged", "_value:xXu"},
    {"Task", "_task:Bo"},
    {"TaskPriority", "rawValue:Bi8_"},
    {"CheckedContinuation", "canary:Bo"},
    {"Synchronization.Mutex", "handle:s6UInt32V value:x"},

    {"CoreFoundation.CGFloat", "native:Sd"},
    {"CoreGraphics.CGFloat", "native:Sd"},
    {"ObjectiveC.Selector", "ptr:Bp"},
};

static const frozen_type c_types[] = {
    {"CGPoint", "x:Sd y:Sd"},
    {"CGSize", "width:Sd height:Sd"},
    {"CGVector", "dx:Sd dy:Sd"},
    {"CGRect", "origin:So7CGPointV size:So6CGSizeV"},
    {"CGAffineTransform", "a:Sd b:Sd c:Sd d:Sd tx:Sd ty:Sd"},
    {"UIEdgeInsets", "top:Sd left:Sd bottom:Sd right:Sd"},
    {"NSEdgeInsets", "top:Sd left:Sd bottom:Sd right:Sd"},
    {"_NSRange", "location:Si length:Si"},
};

static const char *find_in(const frozen_type *types, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].fields;
    return NULL;
}

static const char *find_fields(const rm_request *request, const rm_type *type) {
    if (type->swift->is_imported)
        return find_in(c_types, RM_COUNT_OF(c_types), type->name);
    // Only on Darwin can an array be an NSArray.
    if (strcmp(type->name, "Array") == 0)
        return request->target->is_darwin ? "_storage:Bb" : "_storage:Bo";
    return find_in(swift_types, RM_COUNT_OF(swift_types), type->name);
}

const rm_swift_field_list *rm_frozen_swift_fields(rm_request *request, const rm_type *type) {
    const char *text = find_fields(request, type);
    if (!text)
        return NULL;
    rm_swift_field_list *list = rm_keep_swift(request, 1, sizeof *list);
    rm_arena *arena = type->swift->arena;
    while (*text) {
        size_t name_length = strcspn(text, ":");
        const char *mangled = text + name_length + 1;
        size_t length = strcspn(mangled, " ");
        rm_swift_field field = {
            .name = rm_copy_string(arena, text, name_length),
            .declared = rm_swift_type_from_text(request, rm_copy_string(arena, mangled, length))};
        field.type = rm_bind_within_swift_type(request, field.declared, type);
        RM_PUSH(arena, *list, field);
        text = mangled + length + strspn(mangled + length, " ");
    }
    return list;
}

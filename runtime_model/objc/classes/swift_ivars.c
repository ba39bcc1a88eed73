#include "runtime_model/objc/classes/swift_ivars.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift_layouts.h"
#include "runtime_model/types/swift_mangling.h"

enum { STEPS_PER_CLASS = 1024, STEPS_PER_FIELD = 48 };

rm_swift_fields rm_find_swift_fields(rm_request *request, const rm_class *cls, size_t ivar_count) {
    static const char what[] = "a Swift descriptor";
    const rm_swift_fields none = {0};
    uint64_t descriptor;
    uint8_t context[RM_SWIFT_CONTEXT_FIELDS + 4], header[RM_SWIFT_FIELDS_HEADER_SIZE];
    if (!cls->is_stable_swift ||
        !rm_read_word(request, cls->address + RM_SWIFT_CLASS_DESCRIPTOR, what, &descriptor) ||
        !rm_read(request, descriptor = rm_strip_code(request, descriptor), sizeof context, what,
                 context) ||
        (context[0] & RM_SWIFT_KIND_MASK) != RM_SWIFT_CLASS ||
        !rm_u32(context + RM_SWIFT_CONTEXT_FIELDS))
        return none;
    uint64_t fields =
        rm_relative(descriptor + RM_SWIFT_CONTEXT_FIELDS, context + RM_SWIFT_CONTEXT_FIELDS);
    if (!rm_read(request, fields, sizeof header, what, header) ||
        rm_u32(header + RM_SWIFT_FIELDS_COUNT) != ivar_count ||
        rm_u16(header + RM_SWIFT_FIELDS_RECORD_SIZE) < RM_SWIFT_FIELD_SIZE)
        return none;
    return (rm_swift_fields){fields + sizeof header, rm_u16(header + RM_SWIFT_FIELDS_RECORD_SIZE),
                             STEPS_PER_CLASS + STEPS_PER_FIELD * ivar_count};
}

// Records and ivars are in the same order. The names confirm it, unless they were left out.
static bool read_field_type(rm_request *request, rm_swift_fields *fields, const rm_ivar *ivar,
                            rm_swift_type *type) {
    uint64_t address = fields->records + ivar->declared_index * fields->record_size;
    uint8_t record[RM_SWIFT_FIELD_SIZE];
    if (!fields->records || !rm_read(request, address, sizeof record, "a Swift field", record) ||
        !rm_u32(record + RM_SWIFT_FIELD_TYPE))
        return false;
    if (rm_u32(record + RM_SWIFT_FIELD_NAME)) {
        const char *name = rm_read_name(
            request, rm_relative(address + RM_SWIFT_FIELD_NAME, record + RM_SWIFT_FIELD_NAME),
            "a Swift field's name");
        if (!name || strcmp(name, ivar->name) != 0)
            return false;
    }
    *type = rm_read_swift_type(
        request, rm_relative(address + RM_SWIFT_FIELD_TYPE, record + RM_SWIFT_FIELD_TYPE),
        &fields->steps_left);
    return true;
}

#define POINT "{CGPoint=\"x\"d\"y\"d}"
#define SIZE "{CGSize=\"width\"d\"height\"d}"

// The types whose bytes are those of a C type.
static const char *plain_encoding(const rm_swift_type *type) {
    static const char *const encodings[][2] = {
        {"Int", "q"},
        {"Int8", "c"},
        {"Int16", "s"},
        {"Int32", "i"},
        {"Int64", "q"},
        {"UInt", "Q"},
        {"UInt8", "C"},
        {"UInt16", "S"},
        {"UInt32", "I"},
        {"UInt64", "Q"},
        {"Bool", "B"},
        {"Float", "f"},
        {"Double", "d"},
        {"CoreGraphics.CGFloat", "d"},
        {"CoreFoundation.CGFloat", "d"},
        {"ObjectiveC.Selector", ":"},
        {"CGPoint", POINT},
        {"CGSize", SIZE},
        {"CGRect", "{CGRect=\"origin\"" POINT "\"size\"" SIZE "}"},
    };
    for (size_t i = 0; type->name && i < RM_COUNT_OF(encodings); i++)
        if (strcmp(type->name, encodings[i][0]) == 0)
            return encodings[i][1];
    return NULL;
}

// Where the ivar keeps the one reference that it owns, or -1. An existential that is bound to a
// class is the object, then a witness table for each Swift protocol; any other takes 32 bytes or
// more. A closure is its code, then its context.
static int reference_offset(const rm_swift_type *type, uint64_t size) {
    switch (type->shape) {
    case RM_SWIFT_OBJECT:
    case RM_SWIFT_BLOCK:
    case RM_SWIFT_COLLECTION:
        return size == 8 ? 0 : -1;
    case RM_SWIFT_EXISTENTIAL:
        return size == 8 || size == 16 || size == 24 ? 0 : -1;
    case RM_SWIFT_CLOSURE:
        return size == 16 ? 8 : -1;
    default:
        return -1;
    }
}

// A weak or unowned reference may point to a side table or carry flags, a second optional is a
// small number, and a collection has flags in its spare bits. None of these is a plain pointer.
static const char *reference_encoding(const rm_swift_type *type, const rm_ivar *ivar) {
    if (type->optionals > 1 || (ivar->strength != RM_STRONG && ivar->strength != RM_UNRETAINED))
        return NULL;
    if (type->shape == RM_SWIFT_EXISTENTIAL && ivar->size == 16)
        return "{?=\"object\"@\"witnesses\"^v}";
    return type->shape == RM_SWIFT_BLOCK                                           ? "@?"
           : type->shape == RM_SWIFT_OBJECT || type->shape == RM_SWIFT_EXISTENTIAL ? "@"
                                                                                   : NULL;
}

void rm_apply_swift_field(rm_request *request, rm_swift_fields *fields, rm_ivar *ivar,
                          rm_instance_layout *layout) {
    // "?" is how Swift encodes a type that Objective-C does not have.
    if (strcmp(ivar->encoding, "?") == 0) {
        ivar->type = NULL;
        ivar->type_name = NULL;
        ivar->is_laid_out = false;
    }
    rm_swift_type type;
    if (!read_field_type(request, fields, ivar, &type))
        return;
    int owned = type.ownership ? 0 : reference_offset(&type, ivar->size);
    if (owned >= 0)
        ivar->strength = type.ownership ? type.ownership : RM_STRONG;
    if (owned >= 0 && ivar->offset >= 8) {
        uint64_t start = ivar->offset + (unsigned)owned;
        RM_PUSH(request->arena, layout->owned,
                (rm_owned_run){start, start + 8, ivar->strength, ivar->owner});
    }
    if (ivar->is_laid_out && ivar->strength != RM_WEAK && ivar->strength != RM_UNOWNED)
        return;
    const char *encoding = owned >= 0 ? reference_encoding(&type, ivar) : plain_encoding(&type);
    rm_type *plain = encoding ? rm_parse_type(request->arena, &encoding) : NULL;
    ivar->is_laid_out = plain && rm_lay_out_type(plain, ivar->size, ivar->alignment, 8);
    ivar->type = ivar->is_laid_out ? plain : NULL;
    ivar->type_name = type.name;
}

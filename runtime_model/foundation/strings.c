// String literals, and tagged pointers.
#include "runtime_model/foundation/characters.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/string_layouts.h"

// A tagged constant string holds its address without the low bits, which are zero.
enum { TAGGED_ADDRESS_SHIFT = 3 };

static bool read_constant_string(rm_request *request, uint64_t address, rm_text *text) {
    uint8_t header[RM_CFSTRING_SIZE];
    if (!rm_read(request, address, sizeof header, "the constant string", header))
        return false;
    uint32_t flags = rm_u32(header + RM_CFSTRING_FLAGS);
    if (flags != RM_CFSTRING_8_BIT && flags != RM_CFSTRING_UTF16)
        return rm_fail(request, RM_INVALID, address,
                       "the constant string at " RM_ADDRESS " has unknown flags 0x%x", address,
                       flags);
    rm_characters characters = {
        .address = rm_strip(request, rm_u64(header + RM_CFSTRING_CHARACTERS)),
        .length = rm_u64(header + RM_CFSTRING_LENGTH),
        .form = flags == RM_CFSTRING_UTF16 ? RM_UTF16 : RM_UTF8,
    };
    return rm_read_characters(request, characters, text);
}

static bool is_constant_string(rm_request *request, const rm_class *cls) {
    (void)request;
    return strcmp(cls->name, "__NSCFConstantString") == 0;
}

static rm_retain_count count_constant_string(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a constant string is immortal, and has no count");
}

static bool read_string_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    static const rm_fixed_field header[] = {
        {"flags", "I", RM_CFSTRING_FLAGS, 4},
        {"characters", "r^v", RM_CFSTRING_CHARACTERS, 8},
        {"length", "q", RM_CFSTRING_LENGTH, 8},
    };
    *fields = (rm_fields){
        .layout = rm_layout_of_fields(request->arena, object->cls, header, RM_COUNT_OF(header)),
        .cls = object->cls,
        .size = RM_CFSTRING_SIZE};
    return true;
}

static bool summarize_constant_string(rm_request *request, const rm_object *object,
                                      rm_summary *summary) {
    return read_constant_string(request, object->address, &summary->text);
}

const rm_decoder rm_constant_string_decoder = {
    .trait = "constant",
    .is_constant = true,
    .has_hidden_fields = true,
    .claims = is_constant_string,
    .count = count_constant_string,
    .read_fields = read_string_fields,
    .summarize = summarize_constant_string,
};

static rm_retain_count count_tagged_pointer(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a tagged pointer has no retain count");
}

static bool summarize_tagged_pointer(rm_request *request, const rm_object *object,
                                     rm_summary *summary) {
    const rm_tagged *tagged = &object->tagged;
    if (tagged->tag == RM_TAG_CONSTANT_STRING && tagged->scheme->unobfuscated)
        return read_constant_string(request, tagged->payload << TAGGED_ADDRESS_SHIFT,
                                    &summary->text);
    if (tagged->tag == RM_TAG_STRING && tagged->value.is_known) {
        size_t length = strlen(tagged->value.text);
        summary->text =
            (rm_text){rm_copy_string(request->arena, tagged->value.text, length), length, false};
    }
    if (tagged->tag == RM_TAG_NUMBER && tagged->value.is_known)
        summary->value = (rm_object_value){
            .kind = RM_IS_INTEGER, .type = tagged->value.type, .integer = tagged->value.number};
    if (tagged->tag == RM_TAG_DATE && tagged->value.is_known)
        summary->value = (rm_object_value){.kind = RM_IS_DATE, .real = tagged->value.seconds};
    return true;
}

const rm_decoder rm_tagged_pointer_decoder = {.count = count_tagged_pointer,
                                              .summarize = summarize_tagged_pointer};

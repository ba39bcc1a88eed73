// What decoders share, and those of nil and of class objects.
#include "runtime_model/objc/objects/object.h"

bool rm_summarize(rm_request *request, const rm_object *object, rm_summary *summary) {
    *summary = (rm_summary){0};
    return !object->decoder->summarize || object->decoder->summarize(request, object, summary);
}

const char *rm_name_by_key(rm_arena *arena, rm_text key) {
    enum { LONGEST_KEY = 40 };
    if (key.is_cut || key.length > LONGEST_KEY)
        return NULL;
    for (size_t i = 0; i < key.length; i++)
        if ((uint8_t)key.bytes[i] < ' ' || key.bytes[i] == '"' || key.bytes[i] == '\\')
            return NULL;
    return rm_format(arena, "[\"%s\"]", key.bytes);
}

const char *rm_element_label(rm_arena *arena, rm_collection_kind kind, rm_element_role role,
                             uint32_t index) {
    if (role != RM_ELEMENT)
        return role == RM_KEY ? "key" : "value";
    return kind == RM_KIND_ARRAY ? rm_format(arena, "[%" PRIu32 "]", index) : "member";
}

rm_ivar *rm_add_field(rm_arena *arena, rm_instance_layout *layout, const rm_class *owner,
                      rm_fixed_field field) {
    const char *cursor = field.encoding;
    const rm_type *type = *cursor ? rm_parse_type(arena, &cursor) : NULL;
    RM_PUSH(arena, layout->ivars,
            (rm_ivar){.name = field.name,
                      .encoding = field.encoding,
                      .owner = owner,
                      .declared_index = layout->ivars.count,
                      .offset = field.offset,
                      .size = field.size,
                      .alignment = 1,
                      .type = type,
                      .type_name = type ? rm_declare(arena, type, "") : NULL,
                      .is_laid_out = type != NULL});
    layout->used += field.size;
    return &layout->ivars.items[layout->ivars.count - 1];
}

rm_instance_layout *rm_layout_of_fields(rm_arena *arena, const rm_class *owner,
                                        const rm_fixed_field *fields, size_t count) {
    rm_instance_layout *layout = rm_alloc(arena, 1, sizeof *layout);
    layout->used = sizeof(uint64_t); // the isa
    for (size_t i = 0; i < count; i++)
        rm_add_field(arena, layout, owner, fields[i]);
    return layout;
}

static rm_retain_count count_nil(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("nil has no retain count");
}

const rm_decoder rm_nil_decoder = {.count = count_nil};

static rm_retain_count count_class_object(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a class object has no retain count");
}

static bool read_class_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    static const rm_fixed_field header[] = {
        {"superclass", "#", RM_CLASS_SUPERCLASS, 8},
        {"cache", "", RM_CLASS_CACHE, 16},
        {"bits", "^v", RM_CLASS_BITS, 8},
    };
    *fields = (rm_fields){
        .layout = rm_layout_of_fields(request->arena, object->cls, header, RM_COUNT_OF(header)),
        .cls = object->cls,
        .size = RM_CLASS_SIZE};
    return true;
}

const rm_decoder rm_class_object_decoder = {.count = count_class_object,
                                            .read_fields = read_class_fields};

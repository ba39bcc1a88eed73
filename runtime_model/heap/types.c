#include "runtime_model/heap/types.h"

#include "runtime_model/layouts/tables.h"
#include "runtime_model/sizes.h"

#include <stdlib.h>

enum { MEMO_WORDS = 512, SWIFT_HEADER_SIZE = 16 };

static uint32_t add_type(rm_heap *heap, rm_heap_type type) {
    type.malloc_size = rm_malloc_size(heap->runtime, type.size);
    RM_PUSH(heap->runtime->arena, heap->types, type);
    return (uint32_t)heap->types.count - 1;
}

uint32_t rm_add_class_type(rm_heap *heap, uint64_t class_address) {
    rm_runtime *runtime = heap->runtime;
    rm_heap_type type = {.cls = rm_class_at(runtime, class_address)};
    if (!type.cls || !rm_family_of(runtime, type.cls, &type.family)) {
        if (!heap->missing_classes)
            heap->missing_classes = rm_keep_error(runtime);
        return RM_NO_TYPE;
    }
    const rm_class *cls = type.cls;
    // Swift and libclosure make instances without the runtime's help.
    bool needs_realizing = type.family != RM_NATIVE_SWIFT && type.family != RM_BLOCK;
    if (cls->is_metaclass || type.family == RM_CONSTANT_STRING ||
        (needs_realizing && !cls->is_realized) ||
        (type.family == RM_BLOCK && strcmp(cls->name, "__NSMallocBlock__") != 0))
        return RM_NO_TYPE;
    uint64_t header = type.family == RM_NATIVE_SWIFT ? SWIFT_HEADER_SIZE : 8;
    type.size = rm_instance_size(cls) > header ? rm_instance_size(cls) : header;
    type.is_os_object = rm_inherits_from(cls, "OS_object");
    type.needs_raw_isa = type.is_os_object || rm_needs_raw_isa(runtime, cls);
    return add_type(heap, type);
}

uint32_t rm_add_block_type(rm_heap *heap, uint32_t class_type, uint64_t address) {
    rm_heap_type type = {.cls = heap->types.items[class_type].cls, .family = RM_BLOCK};
    if (!rm_read_block(heap->runtime, address, &type.block))
        return RM_NO_TYPE;
    type.size = rm_round_up(type.block.size, 8);
    return add_type(heap, type);
}

static int against_ivar(const void *offset, const void *item) {
    const rm_ivar *ivar = item;
    return *(const uint64_t *)offset < ivar->offset
               ? -1
               : *(const uint64_t *)offset >= rm_ivar_end(ivar);
}

const rm_ivar *rm_ivar_at(const rm_instance_layout *layout, uint64_t offset) {
    return layout && layout->ivars.count
               ? bsearch(&offset, layout->ivars.items, layout->ivars.count, sizeof(rm_ivar),
                         against_ivar)
               : NULL;
}

static int against_capture(const void *offset, const void *item) {
    uint64_t a = *(const uint64_t *)offset, b = ((const rm_capture *)item)->offset;
    return RM_ORDER(a, b);
}

const rm_capture *rm_capture_at(const rm_captures *captures, uint64_t offset) {
    return captures->count ? bsearch(&offset, captures->items, captures->count, sizeof(rm_capture),
                                     against_capture)
                           : NULL;
}

// One level down in an array or a struct: moves `offset` into the part that covers it, and gives
// that part's index. Null for any other type; no member of a union is known to be the live one.
static const rm_type *part_at(const rm_type *type, uint64_t *offset, uint64_t *index) {
    if (type->kind == RM_TYPE_ARRAY && type->element->size) {
        *index = *offset / type->element->size;
        *offset %= type->element->size;
        return type->element;
    }
    for (size_t i = 0; type->kind == RM_TYPE_STRUCT && i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (member->is_placed && *offset - member->bit_offset / 8 < member->type->size) {
            *index = i;
            *offset -= member->bit_offset / 8;
            return member->type;
        }
    }
    return NULL;
}

const char *rm_path_in_ivar(rm_arena *arena, const rm_ivar *ivar, uint64_t offset) {
    const char *path = ivar->name;
    uint64_t index;
    offset -= ivar->offset;
    uint64_t offset_in_path = offset;
    for (const rm_type *type = ivar->type, *part;
         ivar->is_laid_out && (part = part_at(type, &offset, &index)); type = part) {
        if (type->kind == RM_TYPE_ARRAY)
            path = rm_format(arena, "%s[%" PRIu64 "]", path, index);
        else if (type->members.items[index].is_anonymous)
            continue;
        else if (type->members.items[index].name)
            path = rm_format(arena, "%s.%s", path, type->members.items[index].name);
        else
            path = rm_format(arena, "%s.%" PRIu64, path, index);
        offset_in_path = offset;
    }
    return offset_in_path ? rm_format(arena, "%s + %" PRIu64, path, offset_in_path) : path;
}

static rm_strength find_strength(const rm_heap_type *type, uint64_t offset) {
    if (type->family == RM_BLOCK) {
        const rm_capture *capture = rm_capture_at(&type->captures, offset);
        return capture ? capture->strength : RM_STRENGTH_UNKNOWN;
    }
    const rm_ivar *ivar = rm_ivar_at(type->layout, offset);
    if (!ivar)
        return RM_STRENGTH_UNKNOWN;
    if (ivar->strength && offset == ivar->offset)
        return ivar->strength;
    rm_strength strength = rm_strength_at(type->layout, ivar, offset);
    if (strength != RM_UNRETAINED)
        return strength;
    // ARC speaks only for object types: a `void *` or an integer may hold a manual retain.
    uint64_t index;
    offset -= ivar->offset;
    const rm_type *inner = ivar->is_laid_out ? ivar->type : NULL;
    while (inner && !rm_is_reference(inner))
        inner = part_at(inner, &offset, &index);
    return inner ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN;
}

rm_strength rm_word_strength(rm_heap *heap, rm_heap_type *type, uint64_t offset) {
    uint64_t words = type->size / 8 < MEMO_WORDS ? type->size / 8 : MEMO_WORDS;
    if (offset / 8 >= words)
        return find_strength(type, offset);
    if (!type->strengths) {
        type->strengths = rm_alloc(heap->runtime->arena, words, 1);
        for (uint64_t i = 0; i < words; i++)
            type->strengths[i] = (uint8_t)find_strength(type, 8 * i);
    }
    return type->strengths[offset / 8];
}

// The standard library's arrays, dictionaries and strings keep their elements after their fields.
static bool is_swift_storage(const rm_class *cls) {
    return cls->is_swift && (!cls->runtime_name || strncmp(cls->runtime_name, "_TtGCs", 6) == 0);
}

void rm_prepare_type(rm_heap *heap, rm_heap_type *type) {
    rm_runtime *runtime = heap->runtime;
    if (type->is_prepared)
        return;
    type->is_prepared = true;
    if (type->family == RM_BLOCK) {
        if (!rm_read_captures(runtime, &type->block, &type->captures))
            type->captures.count = 0;
        return;
    }
    const rm_class *cls = type->cls;
    type->layout = rm_layout_of(runtime, cls);
    type->collection = rm_collection_layout_of(cls);
    type->is_open_ended = type->collection || is_swift_storage(cls) ||
                          (cls->superclass && rm_is_system_class(runtime, cls));
    // Swift keeps flags in the spare bits of its references.
    for (uint64_t i = 1; !cls->is_swift && i < 64 && i < type->size / 8; i++)
        type->strong_words |= (uint64_t)(find_strength(type, 8 * i) == RM_STRONG) << i;
}

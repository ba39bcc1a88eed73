#include "runtime_model/heap/strengths.h"

#include "runtime_model/heap/types.h"
#include "runtime_model/objc/interface/property_strength.h"

enum { MEMO_WORDS = 512 };

static rm_strength find_strength(const rm_heap *heap, const rm_heap_type *type, uint64_t offset) {
    rm_strength strength = rm_word_strength(type->layout, offset);
    const rm_ivar *ivar = strength ? NULL : rm_ivar_at(type->layout, offset);
    return ivar ? rm_strength_by_property(heap->request, ivar) : strength;
}

rm_strength rm_find_strength_in_type(const rm_heap *heap, rm_heap_type *type, uint64_t offset) {
    if (!type->strengths) {
        type->strength_count = rm_min(type->size / 8, MEMO_WORDS);
        type->strengths = rm_alloc(heap->arena, type->strength_count, 1);
    }
    rm_strength strength = find_strength(heap, type, offset);
    if (offset / 8 < type->strength_count)
        type->strengths[offset / 8] = (uint8_t)(strength + 1);
    return strength;
}

// The words of one type that need a property, and in which no instance has shown a pointer yet.
typedef struct unseen_words {
    bool *is_unseen; // MEMO_WORDS of them; null when there never were any
    size_t count;
} unseen_words;

typedef RM_ARRAY(const rm_ivar *) ivar_list;

static unseen_words find_words_in_need(rm_arena *arena, const rm_instance_layout *layout) {
    unseen_words words = {0};
    for (size_t i = 0; layout && i < layout->ivars.count; i++) {
        const rm_ivar *ivar = &layout->ivars.items[i];
        if (ivar->offset / 8 >= MEMO_WORDS || !rm_needs_property(ivar))
            continue;
        if (!words.is_unseen)
            words.is_unseen = rm_alloc(arena, MEMO_WORDS, sizeof(bool));
        words.is_unseen[ivar->offset / 8] = true;
        words.count++;
    }
    return words;
}

static void add_ivars_at_stake(const rm_heap *heap, uint32_t index, unseen_words *words,
                               ivar_list *at_stake) {
    const rm_node *node = &heap->nodes.items[index];
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, index); i < end; i++) {
        uint64_t offset = rm_pointer_offset(heap, node, i);
        if (offset / 8 >= MEMO_WORDS || !words->is_unseen[offset / 8])
            continue;
        words->is_unseen[offset / 8] = false;
        words->count--;
        const rm_ivar *ivar = rm_ivar_at(rm_type_of(heap, node)->layout, offset);
        if (ivar && rm_needs_property(ivar))
            RM_PUSH(heap->request->arena, *at_stake, ivar);
    }
}

void rm_read_properties_at_stake(const rm_heap *heap) {
    rm_request *request = heap->request;
    unseen_words *of_types = rm_alloc(request->arena, heap->types.count, sizeof *of_types);
    bool has_any = false;
    for (size_t i = 0; i < heap->types.count; i++) {
        of_types[i] = find_words_in_need(request->arena, heap->types.items[i].layout);
        has_any |= of_types[i].count > 0;
    }
    if (!has_any)
        return;

    ivar_list at_stake = {0};
    for (uint32_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (rm_kind_of(node) == RM_NODE_OBJECT && of_types[node->type].count)
            add_ivars_at_stake(heap, i, &of_types[node->type], &at_stake);
    }
    request->takes_names_from_files = at_stake.count >= RM_MANY_CLASSES;
    rm_read_property_strengths(request, at_stake.items, at_stake.count);
    request->takes_names_from_files = false;
}

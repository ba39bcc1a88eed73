#include "runtime_model/heap/buffers.h"

#include "runtime_model/base/names.h"
#include "runtime_model/cxx/types.h"
#include "runtime_model/heap/filter.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/swift/references.h"

// What the words of an owner's buffers are. malloc does not clear a block, so some may be stale.
typedef enum contents { ANYTHING, LINKED_NODES, NO_POINTERS } contents;

typedef struct search {
    rm_arena *arena;
    const rm_heap *heap;
    rm_buffers result;
    rm_filter *filter;    // of the buffers' addresses
    uint64_t *addresses;  // of the buffers, in order
    size_t recent;        // the index that was found last
    rm_map owner_of_word; // by type and offset, to an index in `owners`
    rm_names names;
    RM_ARRAY(contents) contents; // by owner
    RM_ARRAY(rm_buffer *) owned; // in the order that their owners were found
} search;

const char *rm_name_type(rm_arena *arena, const rm_heap_type *type) {
    const char *function = type->closure.function;
    if (!function)
        return type->cls->name;
    rm_source_line source = rm_source_of_type(type);
    if (!source.line)
        return rm_format(arena, "block in %s", function);
    return rm_format(arena, "block in %s at %s:%" PRIu32, function, source.file, source.line);
}

static bool is_storage(const rm_heap *heap, const rm_node *node) {
    return rm_is_live_object(node) && rm_type_of(heap, node)->is_storage;
}

static void list_buffers(search *s) {
    const rm_heap *heap = s->heap;
    uint64_t storage = 0;
    for (size_t i = 0; i < heap->types.count; i++)
        storage += heap->types.items[i].is_storage ? heap->types.items[i].live : 0;
    uint64_t count = heap->plain_blocks + storage;
    for (uint32_t i = 0; i < heap->nodes.count && s->result.buffers.count < count; i++)
        if (rm_is_plain_block(&heap->nodes.items[i]) ||
            (storage && is_storage(heap, &heap->nodes.items[i])))
            RM_PUSH(s->arena, s->result.buffers, (rm_buffer){.node = i, .holder = RM_NO_NODE});
    s->addresses = rm_alloc(s->arena, s->result.buffers.count, sizeof *s->addresses);
    for (size_t i = 0; i < s->result.buffers.count; i++) {
        uint64_t address = rm_node_address(&heap->nodes.items[s->result.buffers.items[i].node]);
        s->addresses[i] = address;
        rm_filter_add(s->filter, address, address + 1);
    }
}

// The heap outlives this request, whose reads may yet fail, so the layout is not kept in the type.
static const rm_instance_layout *layout_of(search *s, const rm_heap_type *type) {
    if (type->is_prepared)
        return type->layout;
    rm_request *request = s->heap->request;
    rm_object object = rm_object_of_type(type, type->example);
    rm_fields fields;
    request->takes_names_from_files = s->heap->types.count >= RM_MANY_CLASSES;
    bool was_read = type->decoder->read_fields(request, &object, &fields);
    request->takes_names_from_files = false;
    return was_read ? fields.layout : NULL;
}

// Swift clears neither padding nor the payload of nil, so such a word may be an old pointer.
static bool is_plain_swift_value(search *s, const rm_ivar *ivar, uint64_t offset) {
    if (!ivar->type || !rm_is_swift_type(ivar->type) || !ivar->is_laid_out)
        return false;
    const rm_swift_layout *layout = rm_swift_layout_of(s->heap->request, ivar->type);
    return offset + 8 > rm_ivar_end(ivar) || (layout && !layout->has_references);
}

static const char *name_in_ivar(search *s, const rm_heap_type *type, const rm_ivar *ivar,
                                uint64_t offset) {
    rm_request *request = s->heap->request;
    const char *name =
        type->is_swift ? rm_name_fixed_swift_slot(request, type->decoder, type->cls, offset) : NULL;
    return name ? name : rm_path_in_ivar(s->arena, ivar, offset);
}

// Null when this word of an instance owns no buffer, or with `is_to_storage` no storage.
static const char *name_word(search *s, const rm_heap_type *type, uint64_t offset,
                             bool is_to_storage) {
    if (type->cls->swift_kind != RM_SWIFT_INSTANCE)
        return type->cls->name;
    const rm_instance_layout *layout = layout_of(s, type);
    const rm_ivar *ivar = rm_ivar_at(layout, offset);
    // Past an instance's ivars are mostly the remains of the block's last use.
    if (!ivar) {
        bool is_past_fields = !type->is_swift || offset >= type->size;
        bool has_more =
            !layout || (type->is_open_ended && is_past_fields) || type->decoder->has_hidden_fields;
        return has_more ? rm_name_type(s->arena, type) : NULL;
    }
    if (is_plain_swift_value(s, ivar, offset))
        return NULL;
    rm_strength strength = rm_word_strength(layout, offset);
    if (!ivar->is_byref && strength != RM_STRENGTH_UNKNOWN &&
        !(is_to_storage && strength == RM_STRONG))
        return NULL;
    if (type->decoder->is_closure)
        return rm_name_type(s->arena, type);
    bool is_array = ivar->type && ivar->type->kind == RM_TYPE_ARRAY;
    const char *path = is_array ? ivar->name : name_in_ivar(s, type, ivar, offset);
    return rm_format(s->arena, "%s.%s", type->cls->name, path);
}

static uint32_t number_owner(search *s, const char *name) {
    return 1 + rm_number_name(s->arena, &s->names, name);
}

static contents contents_behind(search *s, const rm_heap_type *type, uint64_t offset) {
    const rm_ivar *ivar =
        type->cls->swift_kind == RM_SWIFT_INSTANCE ? rm_ivar_at(layout_of(s, type), offset) : NULL;
    const rm_type *value = ivar ? rm_cxx_type_in_ivar(ivar, offset) : NULL;
    if (!value)
        return ANYTHING;
    rm_cxx_form form = value->cxx->form;
    if (form == RM_CXX_TREE || form == RM_CXX_HASH_TABLE)
        return LINKED_NODES;
    bool has_small_elements = form == RM_CXX_VECTOR && value->element->kind != RM_TYPE_OPAQUE &&
                              value->element->size < sizeof(uint64_t);
    return form == RM_CXX_STRING || has_small_elements ? NO_POINTERS : ANYTHING;
}

// 0 for none.
static uint32_t owner_of_word(search *s, const rm_node *object, uint64_t offset,
                              bool is_to_storage) {
    uint64_t key = (uint64_t)object->type << 32 | offset | is_to_storage;
    uint32_t *owner = rm_map_get(&s->owner_of_word, key);
    if (owner)
        return *owner;
    owner = rm_alloc(s->arena, 1, sizeof *owner);
    const char *name = name_word(s, rm_type_of(s->heap, object), offset, is_to_storage);
    if (name)
        *owner = number_owner(s, name);
    while (s->contents.count <= *owner)
        RM_PUSH(s->arena, s->contents, ANYTHING);
    if (name)
        s->contents.items[*owner] = contents_behind(s, rm_type_of(s->heap, object), offset);
    rm_map_put(s->arena, &s->owner_of_word, key, owner);
    return *owner;
}

// The last buffer that starts at or before an address, or else the first. Neighbouring objects
// usually have neighbouring buffers, so those after the recent one are searched alone if they can
// be.
static size_t find_buffer(search *s, uint64_t address) {
    enum { NEIGHBOURS = 8 };
    size_t first = 0, count = s->result.buffers.count;
    if (s->recent + NEIGHBOURS < count && s->addresses[s->recent] <= address &&
        address < s->addresses[s->recent + NEIGHBOURS]) {
        first = s->recent;
        count = NEIGHBOURS;
    }
    for (; count > 1; count -= count / 2)
        first += s->addresses[first + count / 2] <= address ? count / 2 : 0;
    s->recent = first;
    return first;
}

// The buffer that a pointer leads to, if that has no owner yet.
static rm_buffer *unowned_buffer(search *s, size_t pointer) {
    uint64_t address = rm_pointer_value(s->heap, pointer);
    size_t index = find_buffer(s, address);
    rm_buffer *buffer = &s->result.buffers.items[index];
    return s->addresses[index] == address && !buffer->owner ? buffer : NULL;
}

// The pointer that lies `distance` words from this one in the holder, or 0.
static uint64_t neighbour(const rm_heap *heap, uint32_t holder, size_t pointer, int distance) {
    const rm_node *node = &heap->nodes.items[holder];
    size_t other = pointer + (size_t)distance;
    if (other < node->first_pointer || other >= rm_end_of_pointers(heap, holder))
        return 0;
    uint64_t expected = rm_pointer_offset(heap, node, pointer) + (uint64_t)(8 * distance);
    return rm_pointer_offset(heap, node, other) == expected ? rm_pointer_value(heap, other) : 0;
}

// libmalloc's blocks have no headers, so the end of a std::vector's storage is the start of the
// next block. A vector is three words: its start, the end of its elements, and the end of its
// storage.
static bool ends_vector(const search *s, uint32_t holder, size_t pointer, const rm_buffer *buffer) {
    // The vector's start comes first, and has given its storage an owner.
    if (buffer == s->result.buffers.items || !buffer[-1].owner)
        return false;
    const rm_heap *heap = s->heap;
    const rm_node *before = &heap->nodes.items[buffer[-1].node];
    uint64_t start = rm_node_address(before), end = rm_pointer_value(heap, pointer);
    if (start + rm_node_size(heap, before) != end)
        return false;
    uint64_t previous = neighbour(heap, holder, pointer, -1);
    if (previous == start && neighbour(heap, holder, pointer, 1) == end)
        return true;
    return start <= previous && previous <= end && neighbour(heap, holder, pointer, -2) == start;
}

static void give(search *s, rm_buffer *buffer, uint32_t owner, uint32_t holder) {
    buffer->owner = owner;
    buffer->holder = holder;
    RM_PUSH(s->arena, s->owned, buffer);
}

static bool was_read_by_census(const rm_heap *heap, const rm_node *node) {
    return rm_node_size(heap, node) <= RM_LARGEST_CENSUS_READ;
}

// What is left of Swift's objects has no one owner, and owns nothing in turn.
static void name_remains(search *s) {
    const rm_heap *heap = s->heap;
    uint32_t of_entries = 0, *of_types = rm_alloc(s->arena, heap->types.count, sizeof *of_types);
    for (size_t i = 0; i < s->result.buffers.count; i++) {
        rm_buffer *buffer = &s->result.buffers.items[i];
        const rm_node *node = &heap->nodes.items[buffer->node];
        if (rm_kind_of(node) == RM_NODE_SIDE_ENTRY) {
            of_entries = of_entries ? of_entries : number_owner(s, "Swift's weak references");
            buffer->owner = of_entries;
        } else if (rm_kind_of(node) == RM_NODE_DEINITIALIZED) {
            const char *name = rm_type_of(heap, node)->cls->name;
            if (!of_types[node->type])
                of_types[node->type] =
                    number_owner(s, rm_format(s->arena, "deinitialized %s", name));
            buffer->owner = of_types[node->type];
        }
    }
    rm_release(s->arena, of_types);
}

// Few pointers lead to buffers, so this goes through the pointers, and finds the holder of those.
static void follow_objects(search *s) {
    const rm_heap *heap = s->heap;
    const rm_filter *filter = s->filter;
    uint32_t holder = 0;
    for (size_t p = 0, count = heap->pointers.count; p < count; p++) {
        if (!rm_filter_passes(filter, rm_pointer_value(heap, p)))
            continue;
        rm_buffer *buffer = unowned_buffer(s, p);
        if (!buffer)
            continue;
        while (rm_end_of_pointers(heap, holder) <= p)
            holder++;
        const rm_node *node = &heap->nodes.items[holder];
        if (rm_kind_of(node) != RM_NODE_OBJECT || is_storage(heap, node) ||
            !was_read_by_census(heap, node) || ends_vector(s, holder, p, buffer))
            continue;
        uint32_t owner = owner_of_word(s, node, rm_pointer_offset(heap, node, p),
                                       is_storage(heap, &heap->nodes.items[buffer->node]));
        if (owner)
            give(s, buffer, owner, holder);
    }
}

static void follow_buffers(search *s, contents wanted) {
    const rm_heap *heap = s->heap;
    for (size_t next = 0; next < s->owned.count; next++) {
        const rm_buffer *outer = s->owned.items[next];
        const rm_node *node = &heap->nodes.items[outer->node];
        if (s->contents.items[outer->owner] != wanted || !was_read_by_census(heap, node))
            continue;
        for (size_t p = node->first_pointer; p < rm_end_of_pointers(heap, outer->node); p++) {
            rm_buffer *inner = unowned_buffer(s, p);
            if (inner && !ends_vector(s, outer->node, p, inner))
                give(s, inner, outer->owner, outer->holder);
        }
    }
}

rm_buffers rm_find_buffers(rm_arena *arena, const rm_heap *heap) {
    search s = {.arena = arena, .heap = heap, .filter = rm_alloc(arena, 1, sizeof(rm_filter))};
    list_buffers(&s);
    if (s.result.buffers.count) {
        name_remains(&s);
        follow_objects(&s);
        follow_buffers(&s, LINKED_NODES);
        follow_buffers(&s, ANYTHING);
    }
    RM_PUSH(arena, s.result.owners, NULL);
    for (size_t i = 0; i < s.names.list.count; i++)
        RM_PUSH(arena, s.result.owners, s.names.list.items[i]);
    rm_release(arena, s.addresses);
    rm_release(arena, s.filter);
    rm_release(arena, s.owned.items);
    return s.result;
}

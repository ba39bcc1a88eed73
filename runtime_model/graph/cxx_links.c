// The edges of C++ values: in ivars and captures, in __block variables, and in what a shared_ptr's
// control block owns.
//
// A container's holder gets an edge to each of its elements, and one to each block of its storage.
// A control block has several holders, and so stays a node with edges of its own.
#include "runtime_model/graph/builder.h"

enum { PREFETCHED_HOLDERS = 1024 };

typedef struct rm_control_node {
    uint32_t node;
    uint32_t owned; // the node of what it owns, or RM_NO_NODE
    uint64_t use_count;
    rm_cxx_library library;
} rm_control_node;

static uint32_t node_around(rm_builder *b, uint64_t address) {
    return rm_look_up_node(&b->index, rm_strip_memory_tag(b->heap->request, address));
}

static bool starts_buffer(const rm_builder *b, uint32_t node, uint64_t address) {
    rm_node_kind kind = rm_kind_at(b->graph, node);
    return (kind == RM_NODE_BUFFER || kind == RM_NODE_INFERRED) &&
           rm_address_at(b->graph, node) == address;
}

static bool read_control(rm_builder *b, uint32_t node, rm_cxx_library library,
                         rm_control_block *control) {
    b->cxx.control_classes.arena = b->arena;
    return rm_read_control_block(b->heap->request, rm_address_at(b->graph, node), library,
                                 &b->cxx.control_classes, control);
}

// Null for memory that is no control block.
static const rm_control_node *find_control(rm_builder *b, uint32_t node,
                                           const rm_cxx_reference *reference) {
    if (!starts_buffer(b, node, reference->pointer))
        return NULL;
    rm_control_node *found = rm_map_get(&b->cxx.control_of_node, node);
    rm_control_block control;
    if (found || !read_control(b, node, reference->library, &control))
        return found;
    found = rm_alloc(b->arena, 1, sizeof *found);
    *found = (rm_control_node){node, node_around(b, control.owned.address), control.use_count,
                               reference->library};
    rm_map_put(b->arena, &b->cxx.control_of_node, node, found);
    RM_PUSH(b->arena, b->cxx.controls, found);
    return found;
}

// False where the pointer is to stay a plain word.
static bool hold_control(rm_builder *b, uint32_t to, const rm_cxx_reference *reference,
                         rm_held *held) {
    const rm_control_node *control = find_control(b, to, reference);
    uint64_t pointee;
    if (!control || !rm_read_word(b->heap->request, reference->pointee_slot, "a pointer", &pointee))
        return false;
    // Once the object is gone, its weak_ptrs are what keeps the block.
    if (control->use_count == 0)
        held->strength = RM_STRENGTH_UNKNOWN;
    // A shared_ptr may also point to something that its control block does not own.
    uint32_t node = node_around(b, pointee);
    if (reference->strength == RM_WEAK || node == to || node == control->owned)
        rm_claim_range(b, (rm_range){reference->pointee_slot, sizeof pointee});
    return true;
}

static bool hold(rm_builder *b, const rm_cxx_reference *reference, rm_held *held) {
    uint32_t to = node_around(b, reference->pointer);
    if (to == RM_NO_NODE)
        return false;
    bool is_to_object = reference->referent == RM_CXX_TO_OBJECT;
    held->is_to_buffer = !is_to_object;
    if (reference->referent == RM_CXX_TO_CONTROL)
        return hold_control(b, to, reference, held);
    if (reference->class_name) {
        const rm_heap_type *type = rm_type_at(b->graph, to);
        if (!type || !rm_inherits_from(type->cls, reference->class_name))
            held->strength = RM_STRENGTH_UNKNOWN;
    }
    // Only as a plain word can it be found in the weak table.
    return held->strength != RM_STRENGTH_UNKNOWN || !is_to_object;
}

// A value is believed only if all its storage is in blocks of its own, which are large enough.
static bool fits_heap(rm_builder *b, const rm_cxx_references *found) {
    for (size_t i = 0; i < found->references.count; i++) {
        const rm_cxx_reference *reference = &found->references.items[i];
        if (reference->referent != RM_CXX_TO_STORAGE)
            continue;
        uint32_t node = node_around(b, reference->pointer);
        if (node == RM_NO_NODE || !starts_buffer(b, node, reference->pointer))
            return false;
        bool has_size = !rm_is_guessed(rm_node_at(b->graph, node));
        if (has_size && reference->least_size > rm_bytes_at(b->graph, node))
            return false;
    }
    return true;
}

// The scan has kept the pointers in each block that it read.
static bool copy_links(void *builder, uint64_t address, size_t count, uint64_t *words) {
    rm_builder *b = builder;
    const rm_heap *heap = b->heap;
    uint32_t found = node_around(b, address);
    if (found == RM_NO_NODE || !starts_buffer(b, found, address))
        return false;
    const rm_node *node = rm_node_at(b->graph, found);
    if (rm_is_guessed(node) || node->words < count)
        return false;
    memset(words, 0, count * sizeof *words);
    for (size_t i = node->first_pointer; i < rm_end_of_pointers(heap, found); i++) {
        uint64_t word = rm_pointer_offset(heap, node, i) / 8;
        if (word >= count)
            break;
        if (rm_pointer_has_high_bits(heap, i))
            return false;
        words[word] = rm_pointer_value(heap, i);
    }
    return true;
}

static rm_cxx_references begin_list(rm_builder *b) {
    b->cxx.links = (rm_known_links){b, copy_links};
    b->cxx.destructors.arena = b->arena;
    // An element is worth a visit only for its pointers, so real values stay far below this.
    uint64_t most = RM_MAX_CXX_ELEMENTS + 4 * (b->heap->pointers.count + b->heap->nodes.count);
    return (rm_cxx_references){.budget = most - rm_min(b->cxx.visited, most),
                               .destructors = &b->cxx.destructors,
                               .links = &b->cxx.links};
}

static void link_list(rm_builder *b, uint32_t from, const rm_cxx_references *found,
                      rm_held_list list) {
    rm_request *request = b->heap->request;
    b->cxx.visited += begin_list(b).budget - found->budget;
    if (!fits_heap(b, found))
        return;
    list.explained.items = found->explained.items;
    list.explained.count = found->explained.count;
    for (size_t i = 0; i < found->references.count; i++) {
        const rm_cxx_reference *reference = &found->references.items[i];
        rm_held held = {.name = reference->name,
                        .slot = reference->slot,
                        .pointer = reference->pointer,
                        .strength = reference->strength};
        if (hold(b, reference, &held))
            rm_add_held(request, &list, held);
    }
    rm_link_held(b, from, &list);
}

static bool has_cxx_ivars(const rm_heap *heap, const rm_node *node) {
    // Those of an object that is deallocating may have been destroyed.
    return rm_is_live_object(node) && rm_type_of(heap, node)->has_cxx_ivars;
}

// Fetches this holder and the next ones, with the small blocks that they point to.
static void prefetch_holders(rm_builder *b, rm_request *request, uint32_t from) {
    const rm_heap *heap = b->heap;
    if (from < b->cxx.prefetched_until || request->target->is_core)
        return;
    rm_batch batch = {0};
    for (size_t count = 0; from < heap->nodes.count && count < PREFETCHED_HOLDERS; from++) {
        const rm_node *node = &heap->nodes.items[from];
        if (!has_cxx_ivars(heap, node))
            continue;
        count++;
        rm_want(request, &batch, rm_node_address(node), rm_min(rm_node_size(heap, node), RM_PAGE));
        size_t end = rm_min(rm_end_of_pointers(heap, from), node->first_pointer + RM_PAGE / 8);
        for (size_t i = node->first_pointer; i < end; i++) {
            uint32_t to = node_around(b, rm_pointer_value(heap, i));
            if (to != RM_NO_NODE && starts_buffer(b, to, rm_pointer_value(heap, i)))
                rm_want(request, &batch, rm_address_at(b->graph, to),
                        rm_min(rm_bytes_at(b->graph, to), RM_CACHE_LINE));
        }
    }
    b->cxx.prefetched_until = from;
    rm_fetch(request, &batch);
}

void rm_link_cxx_ivars(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    if (!has_cxx_ivars(heap, node))
        return;
    const rm_instance_layout *layout = rm_type_of(heap, node)->layout;
    const rm_ivar *last = NULL;
    // An ivar with no pointer into the heap holds nothing, and is not read.
    for (size_t i = node->first_pointer; i < rm_end_of_pointers(heap, from); i++) {
        const rm_ivar *ivar = rm_ivar_at(layout, rm_pointer_offset(heap, node, i));
        if (!ivar || ivar == last || !ivar->is_laid_out || !rm_has_cxx_part(ivar->type))
            continue;
        last = ivar;
        rm_request *request = rm_begin_reading(b, from);
        if (!request)
            return;
        prefetch_holders(b, request, from);
        rm_cxx_references found = begin_list(b);
        rm_cxx_value value = {ivar->type, rm_node_address(node) + ivar->offset};
        rm_list_cxx_references(request, value, ivar->label ? ivar->label : ivar->name, &found);
        link_list(b, from, &found, (rm_held_list){.ivar = ivar});
    }
}

static void link_cell(rm_builder *b, uint32_t from) {
    rm_byref cell;
    if (!rm_read_cell(b, from, &cell))
        return;
    rm_cxx_references found = begin_list(b);
    uint64_t start = cell.cxx.type ? cell.cxx.address : cell.address + cell.variable_offset;
    rm_list_cxx_members(b->heap->request, &cell.destructor, cell.address, start, "__block variable",
                        &found);
    link_list(b, from, &found, (rm_held_list){0});
}

static void link_control(rm_builder *b, const rm_control_node *from) {
    // A block with no pointer into the heap holds nothing, and is not read again.
    if (rm_node_at(b->graph, from->node)->first_pointer == rm_end_of_pointers(b->heap, from->node))
        return;
    rm_request *request = rm_begin_reading(b, from->node);
    uint64_t address = rm_address_at(b->graph, from->node);
    rm_control_block control;
    if (!request || !read_control(b, from->node, from->library, &control))
        return;
    if (control.use_count == 0) {
        rm_claim_range(b, (rm_range){address, rm_bytes_at(b->graph, from->node)});
        return;
    }
    rm_cxx_references found = begin_list(b);
    rm_list_owned_by_control(request, address, &control, &found);
    const char *owned = control.owned.type ? control.owned.type->name : NULL;
    const char *name = owned ? rm_format(request->arena, "shared_ptr<%s>", owned) : "shared_ptr";
    link_list(b, from->node, &found, (rm_held_list){.holder_name = name});
}

void rm_link_cells_and_controls(rm_builder *b) {
    rm_graph *graph = b->graph;
    size_t cells = b->cxx.cells.count;
    // Each may add control blocks to the list.
    for (size_t i = 0; i < cells + b->cxx.controls.count; i++) {
        const rm_control_node *control = i < cells ? NULL : b->cxx.controls.items[i - cells];
        uint32_t from = control ? control->node : b->cxx.cells.items[i];
        if (rm_is_linked(graph, from))
            continue;
        graph->spans[from].first = (uint32_t)graph->edges.count;
        if (control)
            link_control(b, control);
        else
            link_cell(b, from);
        rm_link_words(b, from);
        graph->spans[from].end = (uint32_t)graph->edges.count;
    }
}

bool rm_is_fully_shared(const rm_builder *b, uint32_t node, uint32_t retains) {
    const rm_control_node *control = rm_map_get(&b->cxx.control_of_node, node);
    return control && control->use_count && control->use_count == retains;
}

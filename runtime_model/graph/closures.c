#include "runtime_model/graph/closures.h"

// In a key, in place of an edge's label.
#define AS_CONTEXT UINT32_MAX

static uint64_t key_of(uint32_t node, uint64_t label) {
    return (uint64_t)node << 32 | label;
}

static bool is_context(const rm_graph *graph, uint32_t node) {
    const rm_heap_type *type = rm_type_at(graph, node);
    return type && rm_is_context_or_box(type);
}

// The map holds pointers, and an address of the target's fits in one.
static void put_code(rm_arena *arena, rm_graph *graph, uint64_t key, uint64_t code) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    rm_map_put(arena, &graph->closure_codes, key, (const void *)(uintptr_t)code);
}

static uint64_t get_code(const rm_graph *graph, uint64_t key) {
    return (uintptr_t)rm_map_get(&graph->closure_codes, key);
}

void rm_keep_closure_code(rm_arena *arena, rm_graph *graph, uint32_t from, uint64_t offset,
                          uint32_t to, uint64_t code) {
    if (!code)
        return;
    put_code(arena, graph, key_of(from, offset / 8), code);
    if (is_context(graph, to))
        put_code(arena, graph, key_of(to, AS_CONTEXT), code);
}

uint64_t rm_code_of_link(const rm_graph *graph, rm_link link) {
    return link.edge.role == RM_ROLE_WORD ? get_code(graph, key_of(link.from, link.edge.label)) : 0;
}

uint64_t rm_code_of_context(const rm_graph *graph, uint32_t node) {
    return get_code(graph, key_of(node, AS_CONTEXT));
}

bool rm_is_box(const rm_graph *graph, uint32_t node) {
    return is_context(graph, node) && !rm_code_of_context(graph, node);
}

bool rm_find_capturing_closure(const rm_graph *graph, rm_link link, rm_swift_closure *closure) {
    uint32_t context = link.edge.to;
    uint64_t code = is_context(graph, context) ? 0 : rm_code_of_link(graph, link);
    if (!code) {
        context = link.from;
        code = rm_code_of_context(graph, context);
    }
    if (code)
        *closure = rm_read_swift_closure(graph->heap->request, code, rm_address_at(graph, context));
    return code != 0;
}

#include "runtime_model/graph/labels.h"

#include "runtime_model/heap/buffers.h"
#include "runtime_model/swift/counts.h"
#include "runtime_model/swift/references.h"
#include "runtime_model/target/images.h"

static uint32_t number_of(rm_labels *labels, const char *name) {
    return rm_number_name(labels->arena, &labels->names, name);
}

static const char *name_untyped(const rm_labels *labels, uint32_t node) {
    const rm_heap *heap = labels->graph->heap;
    uint64_t address = rm_address_at(labels->graph, node);
    rm_place place;
    switch (rm_kind_at(labels->graph, node)) {
    case RM_NODE_POSSIBLE:
        return "(possible object)";
    case RM_NODE_CELL:
        return "__block variable";
    case RM_NODE_DEINITIALIZED:
        return rm_format(labels->arena, "deinitialized %s",
                         rm_type_of(heap, rm_node_at(labels->graph, node))->cls->name);
    case RM_NODE_SIDE_ENTRY:
        return "side entry";
    case RM_NODE_BUFFER:
        return "buffer";
    case RM_NODE_ZOMBIE:
        return "(zombie)";
    case RM_NODE_POOL:
        return "(autorelease pool)";
    case RM_NODE_GLOBALS:
        if (!rm_locate(heap->request, address, &place))
            return "(globals)";
        return rm_format(labels->arena, "(globals of %s)", place.image.name);
    case RM_NODE_STACK: {
        const rm_thread *thread = rm_thread_with_stack_at(heap, address);
        return thread ? rm_format(labels->arena, "(stack of thread %" PRIu32 ")", thread->number)
                      : "(stack)";
    }
    case RM_NODE_REGISTERS:
        return rm_format(labels->arena, "(registers of thread %" PRIu32 ")",
                         rm_thread_of_registers(heap, rm_node_at(labels->graph, node))->number);
    case RM_NODE_MAPPING:
        return "(mapped memory)";
    case RM_NODE_UNSEEN:
        return "(held by the runtimes)";
    default:
        return "(memory of unknown use)";
    }
}

static void label_owned_buffers(rm_labels *labels) {
    rm_buffers found = rm_find_buffers(labels->arena, labels->graph->heap);
    uint32_t *numbers = rm_alloc(labels->arena, found.owners.count, sizeof *numbers);
    for (size_t i = 1; i < found.owners.count; i++)
        numbers[i] =
            number_of(labels, rm_format(labels->arena, "buffer of %s", found.owners.items[i]));
    for (size_t i = 0; i < found.buffers.count; i++) {
        const rm_buffer *buffer = &found.buffers.items[i];
        if (buffer->owner && rm_kind_at(labels->graph, buffer->node) == RM_NODE_BUFFER)
            labels->of_nodes[buffer->node] = numbers[buffer->owner];
    }
    rm_release(labels->arena, found.buffers.items);
}

rm_labels rm_label_nodes(rm_arena *arena, const rm_graph *graph) {
    const rm_heap *heap = graph->heap;
    rm_labels labels = {.of_nodes = rm_alloc(arena, graph->node_count, sizeof(uint32_t)),
                        .arena = arena,
                        .graph = graph};
    uint32_t *of_types = rm_alloc(arena, heap->types.count, sizeof *of_types);
    for (size_t i = 0; i < heap->types.count; i++)
        of_types[i] = number_of(&labels, rm_name_type(arena, &heap->types.items[i]));
    for (uint32_t node = 0; node < graph->node_count; node++)
        labels.of_nodes[node] = rm_kind_at(graph, node) == RM_NODE_OBJECT
                                    ? of_types[rm_node_at(graph, node)->type]
                                    : number_of(&labels, name_untyped(&labels, node));
    label_owned_buffers(&labels);
    return labels;
}

// Only the part of a name that all instances share is known without reading the object.
static const char *name_swift_word(const rm_labels *labels, const rm_heap_type *type,
                                   uint64_t offset) {
    if (offset == RM_SWIFT_OBJECT_COUNTS && type->cls->uses_swift_counts)
        return "side entry";
    rm_request *request = labels->graph->heap->request;
    const char *name = rm_name_fixed_swift_slot(request, type->decoder, type->cls, offset);
    return name ? name : "unnamed";
}

static uint32_t describe(rm_labels *labels, rm_link link) {
    const rm_heap_type *type = rm_type_at(labels->graph, link.from);
    if (type && type->is_swift && link.edge.role == RM_ROLE_WORD)
        return number_of(labels, name_swift_word(labels, type, UINT64_C(8) * link.edge.label));
    rm_holding holding = rm_describe_field(labels->arena, labels->graph, link);
    if (link.edge.role == RM_ROLE_ASSOCIATION)
        return number_of(labels, rm_format(labels->arena, "association %s", holding.name));
    return number_of(labels, holding.name ? holding.name : "unnamed");
}

// All instances of a type have the same names for their words, and for their keys and values.
static uint32_t describe_once(rm_labels *labels, rm_link link) {
    uint64_t type = rm_node_at(labels->graph, link.from)->type;
    uint64_t word = link.edge.role == RM_ROLE_WORD ? link.edge.label : 0;
    uint64_t key = type << 32 | word << 3 | link.edge.role;
    uint32_t *number = rm_map_get(&labels->of_words, key);
    if (!number) {
        number = rm_alloc(labels->arena, 1, sizeof *number);
        *number = describe(labels, link);
        rm_map_put(labels->arena, &labels->of_words, key, number);
    }
    return *number;
}

rm_edge_label rm_label_edge(rm_labels *labels, rm_link link) {
    rm_node_kind kind = rm_kind_at(labels->graph, link.from);
    if (link.edge.role == RM_ROLE_ASSOCIATION || link.edge.role == RM_ROLE_HELD ||
        kind == RM_NODE_GLOBALS)
        return (rm_edge_label){.value = describe(labels, link)};
    if (link.edge.role == RM_ROLE_POOL)
        return (rm_edge_label){.value = number_of(labels, "pending release")};
    if (kind == RM_NODE_OBJECT && link.edge.role != RM_ROLE_ELEMENT)
        return (rm_edge_label){.value = describe_once(labels, link)};
    return (rm_edge_label){.is_index = true, .value = link.edge.label};
}

#include "runtime_model/graph/fields.h"

#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/held.h"
#include "runtime_model/objc/interface/property_strength.h"

const rm_ivar *rm_ivar_of(const rm_graph *graph, rm_link link) {
    const rm_heap_type *type = rm_type_at(graph, link.from);
    if (link.edge.role == RM_ROLE_HELD)
        return rm_named_edge_of(graph, link)->ivar;
    if (!type || link.edge.role != RM_ROLE_WORD)
        return NULL;
    return rm_ivar_at(type->layout, UINT64_C(8) * link.edge.label);
}

bool rm_is_strength_from_property(const rm_graph *graph, rm_link link) {
    const rm_ivar *ivar = link.edge.strength ? rm_ivar_of(graph, link) : NULL;
    return ivar && rm_strength_by_property(graph->heap->request, ivar) == link.edge.strength;
}

// All the elements of a container are one field.
static uint64_t hash_up_to_index(const char *name) {
    uint64_t hash = 0;
    for (; *name && *name != '['; name++)
        hash = rm_mix(hash, (uint8_t)*name);
    return hash;
}

// Such as a std::deque's several pointers into its storage, which are all one field.
static bool is_plain_pointer_to_buffer(const rm_graph *graph, rm_link link) {
    return link.edge.strength == RM_STRENGTH_UNKNOWN && !rm_type_at(graph, link.edge.to);
}

static uint64_t place_of(const rm_graph *graph, rm_link link) {
    if (link.edge.role == RM_ROLE_ASSOCIATION)
        return rm_mix(RM_ROLE_ASSOCIATION, graph->associations.items[link.edge.label].key);
    if (link.edge.role == RM_ROLE_HELD) {
        const rm_named_edge *named = rm_named_edge_of(graph, link);
        uint64_t holder = named->holder_name ? rm_hash_name(named->holder_name)
                                             : rm_node_at(graph, link.from)->type;
        return rm_mix(rm_mix(holder, named->teardown), hash_up_to_index(named->name));
    }
    const rm_heap_type *type = rm_type_at(graph, link.from);
    if (!type)
        return rm_mix(0, rm_kind_at(graph, link.from));
    uint64_t offset = UINT64_C(8) * link.edge.label;
    if (type->decoder->is_closure)
        return rm_mix(type->closure.code, offset);
    if (rm_is_context_or_box(type))
        return rm_mix(rm_mix(type->cls->address, rm_code_of_context(graph, link.from)), offset);
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    if (!ivar)
        return rm_mix(type->cls->address, UINT64_MAX - link.edge.role);
    bool is_array = ivar->type && ivar->type->kind == RM_TYPE_ARRAY;
    bool is_one_field = is_array || is_plain_pointer_to_buffer(graph, link);
    return rm_mix(ivar->owner->address, is_one_field ? ivar->offset : offset);
}

uint64_t rm_field_of(const rm_graph *graph, rm_link link) {
    uint64_t place = place_of(graph, link), code = rm_code_of_link(graph, link);
    return code ? rm_mix(place, code) : place;
}

bool rm_is_field_of_type(const rm_graph *graph, rm_link link) {
    const rm_heap_type *type = rm_type_of(graph->heap, rm_node_at(graph, link.from));
    return link.edge.role == RM_ROLE_WORD && !type->decoder->has_tail &&
           !is_plain_pointer_to_buffer(graph, link) && !rm_code_of_link(graph, link);
}

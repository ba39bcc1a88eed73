#include "runtime_model/graph/fields.h"

const rm_ivar *rm_ivar_of(const rm_graph *graph, rm_link link) {
    const rm_heap_type *type = rm_type_at(graph, link.from);
    if (!type || link.edge.role != RM_ROLE_WORD)
        return NULL;
    return rm_ivar_at(type->layout, UINT64_C(8) * link.edge.label);
}

uint64_t rm_field_of(const rm_graph *graph, rm_link link) {
    if (link.edge.role == RM_ROLE_ASSOCIATION)
        return rm_mix(RM_ROLE_ASSOCIATION, graph->associations.items[link.edge.label].key);
    const rm_heap_type *type = rm_type_at(graph, link.from);
    if (!type)
        return rm_mix(0, rm_kind_at(graph, link.from));
    uint64_t offset = UINT64_C(8) * link.edge.label;
    if (type->decoder->is_closure)
        return rm_mix(type->closure.code, offset);
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    if (!ivar)
        return rm_mix(type->cls->address, UINT64_MAX - link.edge.role);
    bool is_array = ivar->type && ivar->type->kind == RM_TYPE_ARRAY;
    return rm_mix(ivar->owner->address, is_array ? ivar->offset : offset);
}

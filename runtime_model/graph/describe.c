#include "runtime_model/graph/describe.h"

#include "runtime_model/code/code_name.h"
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/count_evidence.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/held.h"
#include "runtime_model/graph/pool_holding.h"
#include "runtime_model/heap/buffers.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/keys.h"
#include "runtime_model/swift/counts.h"
#include "runtime_model/swift/references.h"
#include "runtime_model/swift/symbols.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

static const char *symbol_at(rm_arena *arena, rm_request *request, uint64_t address) {
    rm_place place;
    if (!rm_locate(request, address, &place) || !place.symbol || place.is_made_up)
        return NULL;
    const char *name = rm_name_swift_symbol(request, rm_mangled_symbol(&place));
    name = name ? name : place.symbol;
    return place.offset ? rm_format(arena, "%s + %" PRIu64, name, place.offset) : name;
}

static const char *location_of(rm_arena *arena, rm_request *request, uint64_t address) {
    rm_arena *results = rm_switch_arena(request, arena);
    const char *location = rm_name_location(request, address);
    rm_switch_arena(request, results);
    return location;
}

const rm_thread *rm_thread_with_stack_at(const rm_heap *heap, uint64_t address) {
    const rm_heap_thread *nearest = NULL;
    for (size_t i = 0; i < heap->threads.count; i++) {
        const rm_heap_thread *thread = &heap->threads.items[i];
        if (address - thread->stack.start < thread->stack.size &&
            (!nearest || thread->stack.start > nearest->stack.start))
            nearest = thread;
    }
    return nearest ? &nearest->thread : NULL;
}

static void describe_stack(const rm_heap *heap, rm_holding *holding) {
    const rm_thread *thread = rm_thread_with_stack_at(heap, holding->slot);
    if (!thread)
        return;
    rm_stack_slot slot;
    rm_name_stack_slot(heap->request, thread->number, holding->slot, &slot);
    holding->thread = slot.thread;
    holding->function = rm_name_frame(heap->request, slot.function, slot.code);
    holding->name = slot.variable;
}

static void describe_word_of_object(rm_arena *arena, const rm_heap_type *type, uint64_t offset,
                                    rm_holding *holding) {
    const rm_ivar *ivar = rm_ivar_at(type->layout, offset);
    holding->name = ivar ? rm_path_in_ivar(arena, ivar, offset) : "bytes outside its ivars";
    holding->function = type->closure.function;
    if (type->decoder->is_closure)
        holding->kind = RM_HELD_BY_BLOCK;
    else
        holding->kind = ivar ? RM_HELD_BY_IVAR : RM_HELD_BY_BUFFER;
}

static rm_holder_kind kind_of_swift_holder(const rm_graph *graph, rm_link link) {
    const rm_heap_type *type = rm_type_of(graph->heap, rm_node_at(graph, link.from));
    if (type->is_storage)
        return RM_HELD_BY_COLLECTION;
    if (rm_is_context_or_box(type))
        return rm_code_of_context(graph, link.from) ? RM_HELD_BY_CLOSURE : RM_HELD_BY_BOX;
    return type->cls->swift_kind == RM_SWIFT_TASK ? RM_HELD_BY_TASK : RM_HELD_BY_IVAR;
}

static const char *name_swift_word(rm_request *request, const rm_heap_type *type, uint64_t holder,
                                   uint64_t offset) {
    if (offset == RM_SWIFT_OBJECT_COUNTS && type->cls->uses_swift_counts)
        return "side entry";
    rm_object object = rm_object_of_type(type, holder);
    const char *name = rm_name_swift_slot(request, &object, offset);
    return name ? name : rm_format(request->arena, "word%" PRIu64, offset / 8);
}

static void describe_capture(const rm_graph *graph, rm_link link, rm_holding *holding) {
    rm_swift_closure closure;
    if (!rm_find_capturing_closure(graph, link, &closure))
        return;
    holding->closure_code = closure.code;
    holding->function = closure.function;
    holding->source = closure.source;
    if (!closure.function)
        holding->location = rm_name_location(graph->heap->request, closure.code);
    if (holding->kind == RM_HELD_BY_BLOCK)
        holding->kind = RM_HELD_BY_CLOSURE;
}

static void describe_object(rm_arena *arena, const rm_graph *graph, rm_link link,
                            rm_holding *holding) {
    rm_request *request = graph->heap->request;
    const rm_heap_type *type = rm_type_of(graph->heap, rm_node_at(graph, link.from));
    uint64_t offset = holding->slot - holding->holder;
    rm_arena *results = rm_switch_arena(request, arena);
    if (type->is_swift) {
        holding->kind = kind_of_swift_holder(graph, link);
        holding->name = name_swift_word(request, type, holding->holder, offset);
    } else {
        describe_word_of_object(arena, type, offset, holding);
        holding->source = rm_source_of_type(type);
    }
    describe_capture(graph, link, holding);
    rm_switch_arena(request, results);
}

static void describe_element(rm_arena *arena, const rm_heap_type *type, rm_edge edge,
                             rm_holding *holding) {
    rm_element_role role = (rm_element_role)(edge.role - RM_ROLE_ELEMENT);
    holding->kind = RM_HELD_BY_COLLECTION;
    holding->name =
        rm_element_label(arena, type->decoder->elements->kind_of(type->cls), role, edge.label);
}

static const char *cxx_class_of(rm_arena *arena, rm_request *request, uint64_t address) {
    rm_arena *results = rm_switch_arena(request, arena);
    const char *name = rm_plain_cxx_class_at(request, address);
    rm_switch_arena(request, results);
    return name;
}

static void describe_word(rm_arena *arena, const rm_graph *graph, rm_link link,
                          rm_holding *holding) {
    const rm_heap *heap = graph->heap;
    const rm_node *node = rm_node_at(graph, link.from);
    switch (rm_kind_at(graph, link.from)) {
    case RM_NODE_OBJECT:
    case RM_NODE_DEINITIALIZED:
        describe_object(arena, graph, link, holding);
        return;
    case RM_NODE_CELL:
        holding->kind = RM_HELD_BY_BLOCK;
        holding->name = "__block variable";
        return;
    case RM_NODE_GLOBALS:
        holding->kind = RM_HELD_BY_GLOBAL;
        holding->name = symbol_at(arena, heap->request, holding->slot);
        if (!holding->name)
            holding->location = location_of(arena, heap->request, holding->slot);
        break;
    case RM_NODE_STACK:
        holding->kind = RM_HELD_BY_STACK;
        describe_stack(heap, holding);
        break;
    case RM_NODE_REGISTERS:
        holding->kind = RM_HELD_BY_STACK;
        holding->thread = rm_thread_of_registers(heap, node)->number;
        holding->slot = 0;
        break;
    default:
        holding->kind = RM_HELD_BY_BUFFER;
        if (rm_kind_at(graph, link.from) == RM_NODE_BUFFER)
            holding->class_name = cxx_class_of(arena, heap->request, holding->holder);
        return;
    }
    holding->holder = 0;
}

static void describe_association(rm_arena *arena, const rm_graph *graph, size_t index,
                                 rm_holding *holding) {
    rm_request *request = graph->heap->request;
    const rm_association *association = &graph->associations.items[index];
    rm_object holder;
    holding->kind = RM_HELD_BY_ASSOCIATION;
    holding->holder = association->holder;
    holding->slot = association->value_slot;
    holding->name = symbol_at(arena, request, association->key);
    if (!holding->name)
        holding->name = rm_format(arena, RM_ADDRESS, association->key);
    if (!holding->class_name && rm_identify_quickly(request, association->holder, &holder) &&
        holder.cls) {
        holding->is_object = true;
        holding->class_name = holder.as_class ? rm_format(arena, "class %s", holder.as_class->name)
                                              : holder.cls->name;
    }
}

static void describe_held(rm_arena *arena, const rm_graph *graph, rm_link link,
                          rm_holding *holding) {
    const rm_named_edge *named = rm_named_edge_of(graph, link);
    holding->kind = named->slot ? RM_HELD_BY_IVAR : RM_HELD_BY_RUNTIME;
    if (named->ivar || rm_kind_at(graph, link.from) == RM_NODE_CELL) {
        holding->slot = holding->holder + (named->ivar ? named->ivar->offset : 0);
        describe_word(arena, graph, link, holding);
    }
    holding->name = named->name;
    holding->slot = named->slot;
    holding->is_internal = named->slot && link.edge.is_shared;
    if (named->holder_name)
        holding->class_name = named->holder_name;
    if (!named->slot)
        holding->holder = 0;
}

uint64_t rm_hash_description(const rm_graph *graph, rm_link link) {
    const rm_node *node = rm_node_at(graph, link.from);
    const rm_heap_type *type = rm_type_of(graph->heap, node);
    uint64_t key = (uint64_t)node->type << 32 | (uint64_t)link.edge.role << 29 |
                   (uint64_t)(rm_kind_of(node) == RM_NODE_OBJECT) << 28 | link.edge.label;
    if (type->is_swift && !type->has_fixed_references)
        return 0;
    key = rm_mix(key, link.edge.strength);
    uint64_t codes = rm_mix(rm_code_of_link(graph, link), rm_code_of_context(graph, link.from));
    return rm_mix(codes, key) | 1;
}

rm_holding rm_describe_field(rm_arena *arena, const rm_graph *graph, rm_link link) {
    const rm_heap *heap = graph->heap;
    const rm_node *node = rm_node_at(graph, link.from);
    bool is_object =
        rm_kind_of(node) == RM_NODE_OBJECT || rm_kind_of(node) == RM_NODE_DEINITIALIZED;
    bool has_class = is_object || rm_has_type(node);
    rm_holding holding = {.strength = (rm_strength)link.edge.strength,
                          .holder = rm_node_address(node),
                          .is_object = is_object,
                          .teardown = rm_teardown_of(graph, link),
                          .is_deallocating = rm_is_deallocating(node),
                          .class_name = has_class ? rm_type_of(heap, node)->cls->name : NULL};
    holding.is_strength_from_property = rm_is_strength_from_property(graph, link);
    holding.is_suggested_by_count = rm_count_points_to(graph, link.edge);
    switch ((rm_role)link.edge.role) {
    case RM_ROLE_WORD:
        holding.slot = holding.holder + UINT64_C(8) * link.edge.label;
        describe_word(arena, graph, link, &holding);
        break;
    case RM_ROLE_ASSOCIATION:
        describe_association(arena, graph, link.edge.label, &holding);
        break;
    case RM_ROLE_POOL:
        rm_describe_pool(heap, node, &holding);
        break;
    case RM_ROLE_HELD:
        describe_held(arena, graph, link, &holding);
        break;
    default:
        describe_element(arena, rm_type_of(heap, node), link.edge, &holding);
    }
    return holding;
}

static const char *name_by_key(rm_arena *arena, const rm_graph *graph, rm_link link) {
    rm_request *request = graph->heap->request;
    rm_object dictionary =
        rm_object_of_type(rm_type_at(graph, link.from), rm_address_at(graph, link.from));
    rm_arena *results = rm_switch_arena(request, arena);
    const char *name = rm_name_dictionary_value(request, &dictionary, link.edge.label);
    rm_switch_arena(request, results);
    return name;
}

rm_holding rm_describe_link(rm_arena *arena, const rm_graph *graph, rm_link link) {
    rm_holding holding = rm_describe_field(arena, graph, link);
    const char *name = link.edge.role == RM_ROLE_VALUE ? name_by_key(arena, graph, link) : NULL;
    if (name)
        holding.name = name;
    return holding;
}

#include "runtime_model/trace/blame/holders.h"

#include "runtime_model/target/images.h"

#include <fnmatch.h>

// Closures whose own owners are looked for; each takes a pass over the graph.
enum { MOST_CLOSURES = 16 };

typedef struct finder {
    rm_code_reader *reader;
    const rm_graph *graph;
    const rm_paths *paths;
    size_t closures;
} finder;

bool rm_is_raw_global(rm_code_reader *reader, uint64_t address) {
    // Swift's symbols end with the type: a raw pointer, an OpaquePointer or an Unmanaged.
    static const char *const raw_types[] = {"$s*S[vV]vp*", "$s*S[vV]Sgvp*", "$s*s13OpaquePointerV*",
                                            "$s*s9UnmanagedV*"};
    rm_place place;
    if (!rm_locate(reader->request, address, &place) || !place.symbol)
        return false;
    const char *symbol = rm_mangled_symbol(&place);
    for (size_t i = 0; i < RM_COUNT_OF(raw_types); i++)
        if (fnmatch(raw_types[i], symbol, 0) == 0)
            return true;
    return symbol[0] != '$' && reader->is_raw_pointer(reader->context, address, NULL);
}

bool rm_points_to_raw_field(rm_code_reader *reader, uint64_t global, uint64_t offset) {
    rm_place place;
    return rm_locate(reader->request, global, &place) && place.symbol &&
           rm_mangled_symbol(&place)[0] != '$' &&
           reader->is_raw_pointer(reader->context, global, &offset);
}

bool rm_is_raw_ivar(const rm_ivar *ivar) {
    const rm_type *type = ivar ? ivar->type : NULL;
    if (type && type->kind == RM_TYPE_POINTER)
        return true;
    const char *name = ivar && ivar->type_name ? ivar->type_name : "";
    return strstr(name, "RawPointer") || strstr(name, "OpaquePointer") || strstr(name, "Unmanaged");
}

static bool has_raw_type(const finder *f, uint32_t node, const rm_holding *holding) {
    if (holding->kind == RM_HELD_BY_GLOBAL)
        return rm_is_raw_global(f->reader, holding->slot);
    const rm_heap_type *type = node == RM_NO_NODE ? NULL : rm_type_at(f->graph, node);
    return type && type->layout &&
           rm_is_raw_ivar(rm_ivar_at(type->layout, holding->slot - holding->holder));
}

// False for a pointer that says nothing of the count.
static bool find_claim(const finder *f, const rm_holding *holding, rm_claim *claim) {
    uint32_t node = holding->holder ? rm_node_around(f->graph->heap, holding->holder) : RM_NO_NODE;
    bool has_node = node != RM_NO_NODE;
    if (holding->strength == RM_WEAK || holding->strength == RM_UNOWNED)
        return false;
    // A holder that is being destroyed may have let go already, and a guessed one may be freed.
    bool is_doubtful =
        holding->is_deallocating || (has_node && rm_is_guessed(rm_node_at(f->graph, node)));
    bool is_in_leaked_buffer = has_node && !holding->is_object &&
                               holding->strength != RM_UNRETAINED &&
                               rm_verdict_at(f->graph, node) == RM_VERDICT_LEAKED;
    *claim = RM_MAY_OWN;
    if (holding->strength == RM_STRONG)
        *claim = is_doubtful ? RM_MAY_OWN : RM_OWNS;
    else if (holding->kind == RM_HELD_BY_STACK ||
             (has_node && rm_kind_at(f->graph, node) == RM_NODE_MAPPING))
        *claim = RM_IS_LOCAL;
    else if (is_in_leaked_buffer || has_raw_type(f, node, holding))
        *claim = RM_IS_RAW;
    else if (holding->strength == RM_UNRETAINED)
        *claim = RM_ASSIGNS;
    return holding->kind != RM_HELD_BY_STACK || holding->name;
}

static const rm_class *class_of(const finder *f, const rm_holding *holding) {
    uint32_t node =
        holding->is_object ? rm_node_around(f->graph->heap, holding->holder) : RM_NO_NODE;
    const rm_heap_type *type = node == RM_NO_NODE ? NULL : rm_type_at(f->graph, node);
    return type ? type->cls : NULL;
}

static rm_owners owners_of(const finder *f, const rm_subject *subject) {
    rm_owner_limits limits = {.rows = RM_MAX_TRACE_HOLDERS, .steps = 2};
    return rm_find_owners(f->reader->request->arena, f->graph, f->paths, subject, limits);
}

static bool is_leaked_block(finder *f, const rm_holding *holding) {
    rm_subject block;
    if (holding->kind != RM_HELD_BY_BLOCK || !holding->is_object ||
        f->closures++ >= MOST_CLOSURES || !rm_find_subject(f->graph, holding->holder, &block))
        return false;
    rm_owners found = owners_of(f, &block);
    for (size_t i = 0; i < found.owners.count; i++) {
        rm_claim claim;
        if (find_claim(f, &found.owners.items[i].holding, &claim) && claim != RM_IS_RAW)
            return false;
    }
    return found.count == found.owners.count;
}

bool rm_find_holders(rm_code_reader *reader, const rm_trace *trace, const rm_graph *graph,
                     const rm_paths *paths, rm_holders *holders) {
    finder f = {.reader = reader, .graph = graph, .paths = paths};
    rm_subject subject;
    if (!rm_find_subject(graph, trace->object, &subject))
        return false;
    bool is_dead = trace->state == RM_TRACE_DEALLOCATED;
    *holders = (rm_holders){.count = trace->count,
                            .is_reused = is_dead && subject.life == RM_LIFE_LIVE,
                            .is_whole = !rm_has_unread_holders(graph) && !graph->has_unread_table};
    if (subject.offset || subject.life == RM_LIFE_UNKNOWN || (!is_dead && !subject.is_object))
        return false;
    if (holders->is_reused && subject.is_object) {
        if (subject.count.certainty != RM_EXACT)
            return false;
        holders->count = subject.count.total;
    }
    // The graph counts no reference to a Swift object as strong once its deinit has begun.
    if (subject.node != RM_NO_NODE && rm_kind_at(graph, subject.node) == RM_NODE_DEINITIALIZED)
        subject.node = RM_NO_NODE;
    rm_owners found = owners_of(&f, &subject);
    holders->strong = found.retains;
    holders->is_whole &= found.count == found.owners.count;
    for (size_t i = 0; i < found.owners.count; i++) {
        const rm_owner *owner = &found.owners.items[i];
        rm_holder holder = {.holding = owner->holding, .cls = class_of(&f, &owner->holding)};
        if (owner->is_shared || !find_claim(&f, &owner->holding, &holder.claim))
            continue;
        if (owner->holding.strength == RM_STRONG && holder.claim != RM_OWNS)
            holders->strong -= rm_min(holders->strong, owner->times);
        holder.is_leaked_block = holder.claim == RM_OWNS && is_leaked_block(&f, &owner->holding);
        // Only a strong reference is sure to be to an object, and so perhaps to the old one.
        if (!holders->is_reused || holder.claim == RM_OWNS)
            RM_PUSH(reader->request->arena, holders->list, holder);
    }
    return true;
}

#include "runtime_model/crash/cause.h"

bool rm_crash_needs_graph(rm_request *request, const rm_crash *crash) {
    const rm_receiver *receiver = &crash->receiver;
    bool is_uncounted = receiver->is_object && receiver->object.kind != RM_INSTANCE;
    return crash->has_receiver && !receiver->is_wild && !is_uncounted &&
           rm_may_be_in_heap(request, receiver->pointer);
}

// The runtime's own frames are full of copies of the receiver, and others of leftovers.
static void drop_nameless_stack_slots(rm_owners *holders) {
    size_t kept = 0;
    for (size_t i = 0; i < holders->owners.count; i++) {
        const rm_holding *holding = &holders->owners.items[i].holding;
        if (holding->kind != RM_HELD_BY_STACK || holding->name ||
            holding->strength != RM_STRENGTH_UNKNOWN)
            holders->owners.items[kept++] = holders->owners.items[i];
    }
    holders->count -= holders->owners.count - kept;
    holders->times -= holders->owners.count - kept;
    holders->owners.count = kept;
}

static rm_owners find_holders(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                              uint64_t address, uint64_t most) {
    rm_subject subject;
    // The references to a block that has taken the address are not those to the address.
    if (!rm_find_subject(graph, address, &subject) || subject.offset)
        subject = (rm_subject){.address = address, .node = RM_NO_NODE};
    rm_owners holders = rm_find_owners(arena, graph, paths, &subject, (rm_owner_limits){most, 1});
    drop_nameless_stack_slots(&holders);
    return holders;
}

// Under manual counting, a dealloc leaves its ivars as they were once it has released them.
static bool has_retain(const rm_owner *owner) {
    return owner->holding.strength == RM_STRONG && !owner->holding.is_deallocating;
}

static bool is_unretained(const rm_owner *owner) {
    return owner->holding.strength == RM_UNRETAINED;
}

static bool declares_other_class(const rm_owner *owner) {
    return owner->declared_class != NULL;
}

static bool is_named(const rm_owner *owner) {
    return owner->holding.name != NULL;
}

static const rm_owner *first_that(const rm_owners *holders, bool (*test)(const rm_owner *)) {
    for (size_t i = 0; i < holders->owners.count; i++)
        if (test(&holders->owners.items[i]))
            return &holders->owners.items[i];
    return NULL;
}

static rm_crash_cause cause_of_death(const rm_crash *crash, rm_crash_findings *findings) {
    findings->witness = first_that(&findings->holders, has_retain);
    if (findings->witness || rm_is_release(crash))
        return RM_CAUSE_OVER_RELEASE;
    findings->witness = first_that(&findings->holders, is_unretained);
    return findings->witness ? RM_CAUSE_DANGLING : RM_CAUSE_UNKNOWN;
}

static rm_crash_cause find_cause(const rm_crash *crash, rm_crash_findings *findings) {
    const rm_receiver *receiver = &crash->receiver;
    switch (receiver->state) {
    case RM_RECEIVER_FREED:
    case RM_RECEIVER_ZOMBIE:
        return cause_of_death(crash, findings);
    case RM_RECEIVER_CORRUPT:
        return receiver->before.runs_on ? RM_CAUSE_OVERFLOW : RM_CAUSE_UNKNOWN;
    case RM_RECEIVER_UNKNOWN:
        return receiver->is_mid_store ? RM_CAUSE_RACE : RM_CAUSE_UNKNOWN;
    default:
        break;
    }
    if (crash->action == RM_STORING_WEAK && receiver->state == RM_RECEIVER_DEALLOCATING)
        return RM_CAUSE_WEAK_IN_DEALLOC;
    if (crash->action != RM_NOT_RECOGNIZING)
        return RM_CAUSE_UNKNOWN;
    findings->witness = first_that(&findings->holders, declares_other_class);
    return findings->witness ? RM_CAUSE_OTHER_CLASS : RM_CAUSE_MISSING_METHOD;
}

rm_crash_findings rm_find_crash_cause(rm_arena *arena, const rm_crash *crash, const rm_graph *graph,
                                      const rm_paths *paths, uint64_t most_holders) {
    const rm_receiver *receiver = &crash->receiver;
    rm_crash_findings findings = {.has_searched = graph != NULL};
    if (graph)
        findings.holders = find_holders(arena, graph, paths, receiver->address,
                                        rm_max(most_holders, RM_MAX_WEIGHED_HOLDERS));
    if (graph && receiver->before.range.size && !receiver->before.cls) {
        rm_owners holders =
            find_holders(arena, graph, paths, receiver->before.range.start, RM_MAX_WEIGHED_HOLDERS);
        findings.neighbour_holder = first_that(&holders, is_named);
    }
    findings.cause = find_cause(crash, &findings);
    findings.holders.owners.count = rm_min(findings.holders.owners.count, most_holders);
    return findings;
}

#include "plugin/heap/kept.h"

#include "plugin/heap/options.h"
#include "plugin/reading.h"
#include "plugin/session.h"
#include "plugin/target.h"
#include "plugin/views/amount.h"
#include "plugin/views/object.h"

// Finding the object or the class that the user named gets this long, however short the --timeout.
static const double SECONDS_TO_NAME = 0.25;

typedef struct kept_scan {
    rm_arena arena;
    bool is_whole;     // it was not stopped, so it can be used again
    bool was_reused;   // by the current command
    uint64_t snapshot; // the serial of the one that it belongs to
    uint64_t refused;  // an address that is mapped but could not be read, or 0
    rm_scan_scope scope;
    rm_overrides overrides;
    rm_heap heap;
    rm_graph *graph;
    rm_cycles *cycles[2]; // possible, certain
    rm_paths paths;
    rm_dominators dominators;
} kept_scan;

typedef struct marked_heap {
    rm_arena arena;
    bool is_set, is_partial;
    uint32_t process_id;
    rm_scan_scope scope;
    rm_mark mark;
} marked_heap;

static void forget_scan(void *state) {
    kept_scan *kept = state;
    rm_arena_clear(&kept->arena);
    *kept = (kept_scan){0};
}

static void forget_mark(void *state) {
    marked_heap *marked = state;
    rm_arena_clear(&marked->arena);
    *marked = (marked_heap){0};
}

// Some mappings can never be read, and those must not cost a scan for each command.
static void recover_scan(void *state, const invocation *call) {
    if (call->is_out_of_memory || call->has_lost_target)
        forget_scan(state);
}

// The mark is whole or unset at all times, and cannot be made again.
static void keep_mark(void *state, const invocation *call) {
    (void)state;
    (void)call;
}

static const session_user scan_user = {sizeof(kept_scan), forget_scan, recover_scan};
static const session_user mark_user = {sizeof(marked_heap), forget_mark, keep_mark};

static bool is_same_range(rm_range a, rm_range b) {
    return a.start == b.start && a.size == b.size;
}

// The read marks this command's answer as partial too.
static bool is_still_refused(invocation *call, uint64_t address) {
    return !rm_is_readable(call->request, address);
}

static bool can_reuse(invocation *call, const kept_scan *kept, rm_scan_scope scope) {
    return kept->is_whole && kept->snapshot == call->request->process->snapshot.serial &&
           is_same_range(kept->scope.range, scope.range) && kept->scope.mode == scope.mode &&
           kept->overrides.layout == call->overrides.layout &&
           kept->overrides.count_rule == call->overrides.count_rule &&
           (!kept->refused || is_still_refused(call, kept->refused));
}

static bool scan(invocation *call, kept_scan *kept, rm_scan_scope scope) {
    forget_scan(kept);
    kept->arena.on_exhaustion = call->arena->on_exhaustion;
    kept->snapshot = call->request->process->snapshot.serial;
    kept->scope = scope;
    kept->overrides = call->overrides;
    if (rm_scan_heap(call->request, &kept->arena, scope, &kept->heap))
        return true;
    forget_scan(kept);
    return fail_with_model(call);
}

static const char *describe_stop(invocation *call, const kept_scan *kept) {
    const rm_heap *heap = &kept->heap;
    const char *read = describe_bytes(call, heap->bytes_read), *reason = call->monitor.stop_reason;
    if (heap->bytes_left)
        return FORMAT(call, "read %s of %s before %s stopped the scan", read,
                      describe_bytes(call, heap->bytes_read + heap->bytes_left), reason);
    if (heap->was_stopped)
        return FORMAT(call, "read %s of the heap before %s stopped the scan", read, reason);
    return FORMAT(call, "read %s, but %s came before all collections and counts were read", read,
                  reason);
}

static const char *describe_guess(invocation *call, const rm_heap *heap) {
    const char *guessed =
        FORMAT(call, "no allocator's records confirm %s, found by their contents in %s",
               describe_amount(call, heap->without_allocator, "object"),
               describe_bytes(call, heap->bytes_guessed));
    return heap->why_guessed ? FORMAT(call, "%s: %s", guessed, heap->why_guessed) : guessed;
}

static void note_gaps(invocation *call, const kept_scan *kept) {
    const rm_heap *heap = &kept->heap;
    if (heap->was_stopped || (kept->graph && kept->graph->was_stopped))
        mark_stopped(call, describe_stop(call, kept));
    if (heap->bytes_unreadable)
        mark_partial(call, FORMAT(call, "%s of the memory to scan could not be read",
                                  describe_bytes(call, heap->bytes_unreadable)));
    if (heap->missing_classes)
        mark_partial(call, FORMAT(call, "objects of some classes may be missing: %s",
                                  heap->missing_classes));
    if (heap->missing_blocks)
        mark_partial(call, heap->missing_blocks);
    if (heap->without_allocator || heap->why_guessed)
        mark_guess(call, describe_guess(call, heap));
    if (heap->bytes_skipped_but_pointed_to)
        note(call,
             "%s of other mappings that something points into were not read; --scan all reads them",
             describe_bytes(call, heap->bytes_skipped_but_pointed_to));
    if (heap->is_restricted)
        mark_limited(call, FORMAT(call,
                                  "objects and buffers outside " RM_ADDRESS "-" RM_ADDRESS
                                  " were not looked for",
                                  kept->scope.range.start, rm_range_end(kept->scope.range)));
}

static const kept_scan *open_scan(invocation *call, bool needs_graph) {
    scan_options options;
    if (!read_scan_options(call, &options) || !open_runtime(call))
        return NULL;
    call->monitor.timeout = options.timeout;
    kept_scan *kept = session_state(call, &scan_user);
    bool is_reused = can_reuse(call, kept, options.scope);
    if (!is_reused && !scan(call, kept, options.scope))
        return NULL;
    kept->was_reused = is_reused;
    kept->heap.request = call->request;
    if (needs_graph && !rm_scan_roots(&kept->heap)) {
        forget_scan(kept);
        fail_with_model(call);
        return NULL;
    }
    if (needs_graph && !kept->graph) {
        kept->graph = rm_alloc(&kept->arena, 1, sizeof(rm_graph));
        rm_build_graph(&kept->heap, kept->graph);
    }
    if (!require_answering_target(call))
        return NULL;
    const rm_reads *reads = &call->request->reads;
    kept->is_whole = reads->worst <= RM_READ_REFUSED;
    kept->refused = reads->worst == RM_READ_REFUSED ? reads->address : 0;
    // The time limit is for the scan. Describing what it found is quick.
    call->monitor.timeout = 0;
    note_gaps(call, kept);
    return kept;
}

bool check_scan_options(invocation *call) {
    scan_options options;
    if (!read_scan_options(call, &options))
        return false;
    if (options.timeout > 0)
        call->monitor.timeout =
            options.timeout > SECONDS_TO_NAME ? options.timeout : SECONDS_TO_NAME;
    return true;
}

const rm_heap *open_heap(invocation *call) {
    const kept_scan *kept = open_scan(call, false);
    return kept ? &kept->heap : NULL;
}

const rm_graph *open_graph(invocation *call) {
    const kept_scan *kept = open_scan(call, true);
    if (!kept)
        return NULL;
    const rm_graph *graph = kept->graph;
    if (graph->has_unread_table)
        mark_partial(call,
                     "one of the runtime's tables could not be read, so references may be missing");
    if (graph->association_problem)
        note(call, "associated objects count as buffers of unknown strength: %s",
             graph->association_problem);
    if (graph->weak_problem)
        note(call, "weak variables other than ivars count as unknown: %s", graph->weak_problem);
    if (graph->unread_collections)
        note(call, "the elements of %s count as unknown; the first: %s",
             describe_amount(call, graph->unread_collections, "collection"),
             graph->collection_problem);
    return graph;
}

const rm_cycles *kept_cycles(invocation *call, bool is_certain) {
    kept_scan *kept = session_state(call, &scan_user);
    if (!kept->cycles[is_certain]) {
        kept->cycles[is_certain] = rm_alloc(&kept->arena, 1, sizeof(rm_cycles));
        *kept->cycles[is_certain] =
            rm_find_cycles(&kept->arena, kept->graph, is_certain, RM_NO_NODE);
    }
    return kept->cycles[is_certain];
}

const rm_paths *kept_paths(invocation *call) {
    kept_scan *kept = session_state(call, &scan_user);
    if (!kept->paths.from_globals)
        kept->paths = rm_find_paths(&kept->arena, kept->graph);
    return &kept->paths;
}

const rm_dominators *kept_dominators(invocation *call) {
    kept_scan *kept = session_state(call, &scan_user);
    if (!kept->dominators.parent)
        kept->dominators = rm_find_dominators(&kept->arena, kept->graph);
    return &kept->dominators;
}

const char *why_not_found(const rm_heap *heap) {
    if (heap->was_stopped)
        return "it was stopped early";
    return heap->is_restricted ? "it is outside --range, or not a block of the heap"
                               : "it is not a block of the heap, or has been freed";
}

bool find_node(invocation *call, const rm_object *object, uint32_t *node) {
    const rm_heap *heap = &((const kept_scan *)session_state(call, &scan_user))->heap;
    uint64_t address = object->address;
    *node = rm_node_around(heap, address);
    if (*node != RM_NO_NODE && rm_node_address(&heap->nodes.items[*node]) == address &&
        rm_kind_of(&heap->nodes.items[*node]) <= RM_NODE_STALE) {
        if (rm_kind_of(&heap->nodes.items[*node]) == RM_NODE_POSSIBLE)
            note(call, "the scan could not prove that this is an object, so its own ivars count as "
                       "a buffer");
        return true;
    }
    return fail(call, "the scan found no %s at " RM_ADDRESS ": %s", describe_object(call, object),
                object->address, why_not_found(heap));
}

void set_mark(invocation *call) {
    const kept_scan *kept = session_state(call, &scan_user);
    marked_heap *marked = session_state(call, &mark_user);
    forget_mark(marked);
    marked->arena.on_exhaustion = call->arena->on_exhaustion;
    marked->mark = rm_mark_heap(&marked->arena, &kept->heap);
    marked->process_id = bridge_process_id(call->lldb);
    marked->scope = kept->scope;
    marked->is_partial = call->is_partial || have_reads_failed(call);
    marked->is_set = true;
}

const rm_mark *kept_mark(invocation *call) {
    const marked_heap *marked = session_state(call, &mark_user);
    scan_options options;
    if (!read_scan_options(call, &options) || !require_stopped_process(call))
        return NULL;
    if (!marked->is_set || marked->process_id != bridge_process_id(call->lldb)) {
        fail(call, "%s: run `isa heap --mark` first",
             marked->is_set ? "the mark is from an earlier run of the program"
                            : "there is no mark");
        return NULL;
    }
    if (marked->is_partial)
        mark_partial(call, "the mark was partial, so the objects that it missed count as new");
    if (!is_same_range(marked->scope.range, options.scope.range))
        note(call, "the mark had another --range: objects outside that one count as new, and "
                   "objects outside this one as gone");
    if ((marked->scope.mode == RM_SCAN_GUESS) != (options.scope.mode == RM_SCAN_GUESS))
        note(call,
             "only one of the mark and this scan had --scan guess, which finds no plain blocks");
    return &marked->mark;
}

void report_scan(invocation *call) {
    const kept_scan *kept = session_state(call, &scan_user);
    const rm_heap *heap = &kept->heap;
    output *out = &call->out;
    if (!call->json) {
        text_styled(out, STYLE_QUIET,
                    FORMAT(call, "%s %s and skipped %s",
                           kept->was_reused ? "an earlier scan at this stop read" : "read",
                           describe_bytes(call, heap->bytes_read),
                           describe_bytes(call, heap->bytes_skipped)));
        text_end_line(out);
        return;
    }
    json_open_object(out, "scan");
    json_count(out, "bytes_read", heap->bytes_read);
    json_count(out, "bytes_skipped", heap->bytes_skipped);
    json_count(out, "bytes_unreadable", heap->bytes_unreadable);
    json_count(out, "objects_without_allocator_records", heap->without_allocator);
    json_count(out, "bytes_guessed", heap->bytes_guessed);
    json_count_if(out, "bytes_skipped_but_pointed_to", !heap->scanner,
                  heap->bytes_skipped_but_pointed_to);
    json_bool(out, "reused", kept->was_reused);
    json_close_object(out);
}

#include "runtime_model/trace/summary.h"

#include <stdlib.h>

typedef struct builder {
    rm_arena *arena;
    rm_trace_summary summary;
    rm_site *site_of_function;
    RM_ARRAY(rm_branch *) branches; // parents before their children
    rm_map children;                // by the parent's index and the function's
} builder;

static rm_site *site_of(const builder *b, const rm_backtrace *backtrace) {
    return &b->site_of_function[backtrace->frames[backtrace->site]->function->index];
}

static rm_branch *new_branch(builder *b, rm_branch *parent, const rm_function *function) {
    rm_branch *branch = rm_alloc(b->arena, 1, sizeof *branch);
    *branch = (rm_branch){.function = function, .parent = parent, .index = b->branches.count};
    RM_PUSH(b->arena, b->branches, branch);
    return branch;
}

// The branch at the end of the path from the outermost frame to the site. Makes those that are new.
static rm_branch *branch_of(builder *b, const rm_backtrace *backtrace) {
    rm_branch *branch = b->summary.root;
    for (size_t end = backtrace->count; end > backtrace->site; end--) {
        size_t i = end - 1;
        const rm_function *function = backtrace->frames[i]->function;
        if (function->origin != RM_IN_PROGRAM && i != backtrace->site)
            continue;
        uint64_t key = (uint64_t)branch->index << 32 | function->index;
        rm_branch *child = rm_map_get(&b->children, key);
        if (!child) {
            child = new_branch(b, branch, function);
            RM_PUSH(b->arena, branch->children, child);
            rm_map_put(b->arena, &b->children, key, child);
        }
        branch = child;
    }
    return branch;
}

static int compare_branches(const void *left, const void *right) {
    const rm_branch *a = *(rm_branch *const *)left, *b = *(rm_branch *const *)right;
    int order = RM_ORDER(llabs(rm_net(b->tally)), llabs(rm_net(a->tally)));
    return order ? order : RM_ORDER(a->index, b->index);
}

// Sums each branch into its parent, and folds those whose retains and releases cancel out. A branch
// that holds every retain, the trunk, never folds: a leaked object's changes also cancel out there,
// once its first owner has released it.
static void fold(builder *b) {
    for (size_t i = b->branches.count; i > 0; i--) {
        const rm_branch *branch = b->branches.items[i - 1];
        if (branch->parent)
            rm_add_tally(&branch->parent->tally, branch->tally);
    }
    for (size_t i = 0; i < b->branches.count; i++) {
        rm_branch *branch = b->branches.items[i];
        bool is_trunk = branch->tally.retains == b->summary.root->tally.retains;
        branch->is_folded = (branch->parent && branch->parent->is_folded) ||
                            (rm_net(branch->tally) == 0 && !is_trunk);
        if (branch->children.count > 1)
            qsort(branch->children.items, branch->children.count, sizeof(rm_branch *),
                  compare_branches);
    }
}

static void add_to_site(builder *b, const rm_backtrace *backtrace) {
    const rm_frame *frame = backtrace->frames[backtrace->site];
    rm_tally tally = backtrace->tally;
    rm_site *site = site_of(b, backtrace);
    if (!site->function)
        RM_PUSH(b->arena, b->summary.sites, site);
    site->function = frame->function;
    rm_add_tally(&site->tally, tally);
    if (frame->file)
        RM_PUSH(b->arena, site->lines, (rm_site_line){frame->file, frame->line, tally});
}

static int compare_lines(const void *left, const void *right) {
    const rm_site_line *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : RM_ORDER(a->line, b->line);
}

static void merge_lines(rm_site *site) {
    if (site->lines.count == 0)
        return;
    rm_site_line *lines = site->lines.items;
    qsort(lines, site->lines.count, sizeof *lines, compare_lines);
    size_t kept = 1;
    for (size_t i = 1; i < site->lines.count; i++) {
        rm_site_line *last = &lines[kept - 1];
        if (compare_lines(last, &lines[i]) == 0)
            rm_add_tally(&last->tally, lines[i].tally);
        else
            lines[kept++] = lines[i];
    }
    site->lines.count = kept;
}

static int compare_sites(const void *left, const void *right) {
    const rm_site *a = *(rm_site *const *)left, *b = *(rm_site *const *)right;
    int64_t net_a = rm_net(a->tally), net_b = rm_net(b->tally);
    const int orders[] = {RM_ORDER(a->rank, b->rank), RM_ORDER(llabs(net_b), llabs(net_a)),
                          RM_ORDER(net_b, net_a)};
    for (size_t i = 0; i < RM_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return RM_ORDER(a->function->index, b->function->index);
}

rm_trace_summary rm_summarize_trace(rm_arena *arena, const rm_trace *trace,
                                    rm_trace_verdict verdict) {
    const rm_history *history = &trace->history;
    builder b = {.arena = arena,
                 .summary.verdict = verdict,
                 .site_of_function = rm_alloc(arena, history->functions.count, sizeof(rm_site))};
    b.summary.root = new_branch(&b, NULL, NULL);
    for (size_t i = 0; i < history->backtraces.count; i++) {
        const rm_backtrace *backtrace = history->backtraces.items[i];
        b.summary.has_cut_backtraces |= backtrace->is_cut;
        if (backtrace->tally.retains || backtrace->tally.releases) {
            rm_add_tally(&branch_of(&b, backtrace)->tally, backtrace->tally);
            add_to_site(&b, backtrace);
        }
    }
    fold(&b);
    for (size_t i = 0; i < b.summary.sites.count; i++) {
        merge_lines(b.summary.sites.items[i]);
        b.summary.sites.items[i]->rank = verdict.candidates.count;
    }
    for (size_t i = 0; i < verdict.candidates.count; i++)
        b.site_of_function[verdict.candidates.items[i].function->index].rank = i;
    if (b.summary.sites.count > 1)
        qsort(b.summary.sites.items, b.summary.sites.count, sizeof(rm_site *), compare_sites);
    return b.summary;
}

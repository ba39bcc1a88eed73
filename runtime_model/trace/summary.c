#include "runtime_model/trace/summary.h"

#include <stdlib.h>

typedef struct builder {
    rm_arena *arena;
    const rm_trace *trace;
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

// Whether the site, or something between it and the store, has this in its name.
static bool goes_through(const rm_backtrace *backtrace, const char *part) {
    for (size_t i = 0; i <= backtrace->site; i++)
        if (strstr(backtrace->frames[i]->function->name, part))
            return true;
    return false;
}

static bool is_pool_drain(const rm_backtrace *backtrace) {
    return goes_through(backtrace, "utoreleasePoolP"); // ...Pop, and AutoreleasePoolPage
}

// Whether this is a retain or release of the site's own, rather than one made for it on behalf of a
// variable, a property, a block, an association or a pool.
static bool is_by_hand(const rm_backtrace *backtrace) {
    static const char *const automatic[] = {
        "objc_storeStrong", "objc_setProperty", "objc_getProperty",    "objc_retainAutorelease",
        "objc_loadWeak",    ".cxx_destruct",    "__copy_helper_block", "__destroy_helper_block",
        "_Block_object_",   "AssociatedObject", "_associative_",       "swift_array",
        "deinit",
    };
    for (size_t i = 0; i < RM_COUNT_OF(automatic); i++)
        if (goes_through(backtrace, automatic[i]))
            return false;
    return !is_pool_drain(backtrace);
}

static void add_to_site(builder *b, const rm_backtrace *backtrace, const rm_branch *branch) {
    const rm_frame *frame = backtrace->frames[backtrace->site];
    rm_tally tally = backtrace->tally;
    rm_site *site = site_of(b, backtrace);
    if (!site->function)
        RM_PUSH(b->arena, b->summary.sites, site);
    site->function = frame->function;
    rm_add_tally(&site->tally, tally);
    if (frame->file)
        RM_PUSH(b->arena, site->lines, (rm_site_line){frame->file, frame->line, tally});
    if (branch->is_folded)
        return;
    site->unfolded += rm_net(tally);
    if (is_pool_drain(backtrace))
        site->drained += rm_net(tally);
    bool by_hand = is_by_hand(backtrace);
    site->retains_by_hand |= by_hand && tally.retains;
    site->releases_by_hand |= by_hand && tally.releases;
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

// The retains of one event that no release has been paired with.
typedef struct open_retains {
    const rm_site *site;
    uint64_t times;
} open_retains;

typedef struct pairing {
    RM_ARRAY(open_retains) open;
    // For each function: its retains in `open`, and those of them that it has released itself.
    rm_tally *held;
} pairing;

// Returns how many of the releases find no retain.
static uint64_t pair_releases(pairing *p, const rm_site *site, uint64_t times) {
    rm_tally *own = &p->held[site->function->index];
    uint64_t of_own = rm_min(times, own->retains - own->releases);
    own->releases += of_own;
    times -= of_own;
    while (times > 0 && p->open.count > 0) {
        open_retains *latest = &p->open.items[p->open.count - 1];
        rm_tally *other = &p->held[latest->site->function->index];
        // Skip the retains that their own function has released already.
        uint64_t skipped = rm_min(latest->times, other->releases);
        uint64_t paired = rm_min(latest->times - skipped, times);
        other->releases -= skipped;
        other->retains -= skipped + paired;
        latest->times -= skipped + paired;
        times -= paired;
        if (latest->times == 0)
            p->open.count--;
    }
    return times;
}

// Pairs each release with the latest open retain, its own function's before any other.
static void pair_in_time(builder *b) {
    const rm_history *history = &b->trace->history;
    pairing p = {.held = rm_alloc(b->arena, history->functions.count, sizeof *p.held)};
    for (size_t i = 0; i < history->ring.count; i++) {
        const rm_event *event = rm_event_at(history, i);
        rm_site *site = event->backtrace ? site_of(b, event->backtrace) : NULL;
        if (!site || !site->function)
            continue;
        site->made_last_release = event->kind == RM_DEALLOC;
        if (event->kind == RM_RETAIN) {
            RM_PUSH(b->arena, p.open, (open_retains){site, event->times});
            p.held[site->function->index].retains += event->times;
        } else if (event->kind == RM_RELEASE) {
            site->unpaired -= (int64_t)pair_releases(&p, site, event->times);
        }
    }
    for (size_t i = 0; i < history->functions.count; i++)
        b->site_of_function[i].unpaired += rm_net(p.held[i]);
}

// Under ARC the largest imbalances are innocent: a setter's retains against .cxx_destruct's
// releases, a getter's against a pool's. The suspect is the one whose imbalance could by itself be
// what is left in the end. Each test below outweighs all that follow it.
static unsigned suspicion_of(const rm_trace *trace, rm_site *site) {
    if (rm_net(site->tally) == 0)
        return 0;
    int64_t own = site->unfolded - site->drained;
    int64_t net = own > 0 ? own : site->unfolded;
    int64_t first = (int64_t)trace->first_count;
    int64_t last = (int64_t)trace->count;
    bool fits = net > 0 ? net <= last : net < 0 && last < first;
    site->fits = fits;
    bool suffices = fits && (net > 0 ? net >= last - first : -net <= first);
    const bool tests[] = {
        true,
        fits,
        fits && (net > 0 ? site->retains_by_hand : site->releases_by_hand),
        fits && net > 0 && site->unpaired == net,
        suffices,
        suffices && !site->made_last_release,
        suffices && net == last - first,
        suffices && site->unpaired == net,
    };
    unsigned suspicion = 0;
    for (size_t i = 0; i < RM_COUNT_OF(tests); i++)
        suspicion = suspicion << 1 | tests[i];
    return suspicion;
}

static int compare_sites(const void *left, const void *right) {
    const rm_site *a = *(rm_site *const *)left, *b = *(rm_site *const *)right;
    int64_t net_a = rm_net(a->tally), net_b = rm_net(b->tally);
    const int orders[] = {RM_ORDER(b->suspicion, a->suspicion),
                          RM_ORDER(llabs(net_b), llabs(net_a)), RM_ORDER(net_b, net_a)};
    for (size_t i = 0; i < RM_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return RM_ORDER(a->function->index, b->function->index);
}

rm_trace_summary rm_summarize_trace(rm_arena *arena, const rm_trace *trace) {
    const rm_history *history = &trace->history;
    builder b = {.arena = arena,
                 .trace = trace,
                 .site_of_function = rm_alloc(arena, history->functions.count, sizeof(rm_site))};
    b.summary.root = new_branch(&b, NULL, NULL);
    rm_branch **ends = rm_alloc(arena, history->backtraces.count, sizeof(rm_branch *));
    for (size_t i = 0; i < history->backtraces.count; i++) {
        const rm_backtrace *backtrace = history->backtraces.items[i];
        b.summary.has_cut_backtraces |= backtrace->is_cut;
        if (backtrace->tally.retains || backtrace->tally.releases) {
            ends[i] = branch_of(&b, backtrace);
            rm_add_tally(&ends[i]->tally, backtrace->tally);
        }
    }
    fold(&b);
    for (size_t i = 0; i < history->backtraces.count; i++)
        if (ends[i])
            add_to_site(&b, history->backtraces.items[i], ends[i]);
    pair_in_time(&b);
    for (size_t i = 0; i < b.summary.sites.count; i++) {
        rm_site *site = b.summary.sites.items[i];
        merge_lines(site);
        site->suspicion = suspicion_of(trace, site);
    }
    if (b.summary.sites.count > 1)
        qsort(b.summary.sites.items, b.summary.sites.count, sizeof(rm_site *), compare_sites);
    const rm_site *first = b.summary.sites.count > 0 ? b.summary.sites.items[0] : NULL;
    if (first && (first->fits || (rm_net(first->tally) && rm_net(b.summary.root->tally))))
        b.summary.suspect = first;
    return b.summary;
}

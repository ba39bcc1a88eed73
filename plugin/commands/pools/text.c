#include "plugin/commands/pools/pools.h"
#include "plugin/views/amount.h"
#include "plugin/views/holding.h"

enum { CLASSES_SHOWN = 8, POOLS_SHOWN = 20 };

static void print_rest(invocation *call, const char *indent, size_t count, const char *noun) {
    text_wrapped_styled(
        &call->out, strlen(indent), STYLE_QUIET,
        FORMAT(call, "%s... and %s; --all shows them", indent, describe_amount(call, count, noun)));
    text_end_line(&call->out);
}

static const char *describe_objects(invocation *call, const rm_pool_class *row) {
    if (row->objects == 1)
        return FORMAT(call, RM_ADDRESS, row->example);
    return FORMAT(call, RM_ADDRESS " and %s more", row->example,
                  describe_number(call, row->objects - 1));
}

static void print_classes(invocation *call, const rm_pool *pool, bool shows_all) {
    table rows = {.out = &call->out,
                  .indent = 4,
                  .styles = {STYLE_PLAIN, STYLE_NAME, STYLE_ADDRESS},
                  .aligns_right = {true}};
    for (size_t i = 0; i < pool->classes.count; i++) {
        const rm_pool_class *row = &pool->classes.items[i];
        // Entries that lead to no object are never hidden: the drain will crash on them.
        if (shows_all || i < CLASSES_SHOWN || !row->name)
            table_add(&rows, (table_row){{describe_number(call, row->releases),
                                          row->name ? row->name : "(no object)",
                                          describe_objects(call, row)},
                                         .style = row->name ? STYLE_PLAIN : STYLE_WARNING});
    }
    size_t hidden = pool->classes.count - rows.rows.count;
    table_print(&rows);
    if (hidden)
        print_rest(call, "    ", hidden, "more class");
}

static void print_pool(invocation *call, const rm_pool *pool, size_t number, bool shows_all) {
    const char *amount =
        pool->releases ? describe_amount(call, pool->releases, "release") : "empty";
    text_paragraph(&call->out, 4,
                   pool->boundary
                       ? FORMAT(call, "  pool %zu: %s", number, amount)
                       : FORMAT(call, "  in no pool, until the thread exits: %s", amount));
    print_classes(call, pool, shows_all);
}

static void print_thread(invocation *call, const rm_thread_pools *thread, bool shows_all) {
    const char *name = describe_thread(call, thread->thread);
    if (thread->problem) {
        text_paragraph(&call->out, 2, FORMAT(call, "%s: unknown, as %s", name, thread->problem));
        return;
    }
    size_t count = thread->pools.count;
    size_t unpooled = thread->pools.items[0].boundary == 0;
    const char *pools =
        count > unpooled ? describe_amount(call, count - unpooled, "pool") : "no pool";
    text_paragraph(&call->out, 2,
                   FORMAT(call, "%s: %s, %s", name, pools,
                          describe_amount(call, thread->releases, "pending release")));
    // Both ends of a deep stack are of interest.
    size_t hidden = shows_all || count <= POOLS_SHOWN ? 0 : count - POOLS_SHOWN;
    for (size_t i = 0; i < count; i++) {
        if (hidden && i == POOLS_SHOWN / 2) {
            print_rest(call, "  ", hidden, "more pool");
            i += hidden;
        }
        print_pool(call, &thread->pools.items[i], i + 1 - unpooled, shows_all);
    }
    if (thread->parked)
        text_paragraph(&call->out, 4,
                       FORMAT(call, "  the newest is a parked return value: " RM_ADDRESS " %s",
                              thread->parked,
                              thread->parked_class ? thread->parked_class : "(no object)"));
}

void print_pools(invocation *call, const rm_pool_report *report, uint32_t thread_number,
                 bool shows_all) {
    for (size_t i = 0; i < report->threads.count; i++)
        print_thread(call, &report->threads.items[i], shows_all);
    if (report->threads.count)
        return;
    const char *what = report->has_only_pages ? "pool page in use" : "autorelease pool";
    text_paragraph(&call->out, 0,
                   thread_number ? FORMAT(call, "thread %" PRIu32 " has no %s", thread_number, what)
                                 : FORMAT(call, "no thread has a%s %s",
                                          report->has_only_pages ? "" : "n", what));
}

#include "plugin/answer.h"
#include "plugin/commands/pools/pools.h"

static void json_pool(output *out, const rm_pool *pool) {
    json_open_object(out, NULL);
    json_address_or_null(out, "boundary", pool->boundary);
    json_count(out, "count", pool->releases);
    json_open_array(out, "classes");
    for (size_t i = 0; i < pool->classes.count; i++) {
        const rm_pool_class *row = &pool->classes.items[i];
        json_open_object(out, NULL);
        json_string(out, "name", row->name);
        json_count(out, "count", row->releases);
        json_count(out, "objects", row->objects);
        json_address(out, "example", row->example);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
}

static void json_thread(invocation *call, const rm_thread_pools *thread) {
    output *out = &call->out;
    json_open_object(out, NULL);
    json_count_if(out, "thread", thread->thread, thread->thread);
    json_count(out, "count", thread->releases);
    json_count(out, "pages", thread->pages);
    if (thread->parked)
        json_address(out, "parked", thread->parked);
    json_open_array(out, "pools");
    for (size_t i = 0; i < thread->pools.count; i++) {
        json_pool(out, &thread->pools.items[i]);
        flush_long_json(call);
    }
    json_close_array(out);
    json_close_object(out);
}

void json_pools(invocation *call, const rm_pool_report *report) {
    output *out = &call->out;
    json_open_array(out, "threads");
    for (size_t i = 0; i < report->threads.count; i++)
        if (!report->threads.items[i].problem)
            json_thread(call, &report->threads.items[i]);
    json_close_array(out);
    json_open_array(out, "unknown_threads");
    for (size_t i = 0; i < report->threads.count; i++) {
        const rm_thread_pools *thread = &report->threads.items[i];
        if (!thread->problem)
            continue;
        json_open_object(out, NULL);
        json_count_if(out, "thread", thread->thread, thread->thread);
        json_string(out, "reason", thread->problem);
        json_close_object(out);
    }
    json_close_array(out);
}

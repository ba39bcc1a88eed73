#include "runtime_model/target/request.h"

#include <stdio.h>

void rm_begin_request(const rm_target *target, rm_process *process, rm_arena *arena,
                      rm_monitor monitor, rm_request *request) {
    *request = (rm_request){.target = target,
                            .process = process,
                            .arena = arena,
                            .monitor = monitor,
                            .masks = {UINT64_MAX, UINT64_MAX}};
    if (process->is_stale)
        rm_forget(process, RM_MEMORY_WRITTEN);
    rm_cache *caches[] = {&process->symbols,
                          &process->class_names.compiled,
                          &process->class_names.made_at_run_time,
                          &process->code_indexes,
                          &process->constant_pages,
                          &process->classes,
                          &process->method_lists,
                          &process->selectors,
                          &process->swift_types,
                          &process->snapshot.pages,
                          &process->snapshot.classes};
    for (size_t i = 0; i < RM_COUNT_OF(caches); i++)
        caches[i]->arena.on_exhaustion = arena->on_exhaustion;
    process->segment_arena.on_exhaustion = arena->on_exhaustion;
    process->snapshot.arena.on_exhaustion = arena->on_exhaustion;
    process->scratch.on_exhaustion = arena->on_exhaustion;
}

rm_arena *rm_switch_arena(rm_request *request, rm_arena *arena) {
    rm_arena *previous = request->arena;
    request->arena = arena;
    return previous;
}

void rm_set_error(rm_request *request, rm_error_kind kind, uint64_t address, const char *format,
                  ...) {
    rm_error error = {.kind = kind, .address = address};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    request->error = error;
}

const char *rm_keep_error(rm_request *request) {
    return rm_copy_string(request->arena, request->error.message, strlen(request->error.message));
}

void rm_record_status(rm_request *request, rm_read_status status, uint64_t address) {
    rm_reads *reads = &request->reads;
    if (status > RM_READ_UNMAPPED)
        reads->failures++;
    if (status > reads->worst) {
        reads->worst = status;
        reads->address = address;
    }
}

bool rm_must_stop(rm_request *request) {
    const rm_monitor *monitor = &request->monitor;
    if (request->reads.worst < RM_READ_CANCELLED && monitor->wants_to_cancel &&
        monitor->wants_to_cancel(monitor->context))
        rm_record_status(request, RM_READ_CANCELLED, 0);
    return request->reads.worst >= RM_READ_CANCELLED;
}

bool rm_report_progress(rm_request *request, const char *activity, uint64_t done, uint64_t total) {
    if (rm_must_stop(request))
        return false;
    if (request->monitor.show_progress)
        request->monitor.show_progress(request->monitor.context, activity, done, total);
    return true;
}

bool rm_check_target(rm_request *request) {
    request->reads.is_in_doubt = false;
    if (request->reads.worst != RM_READ_TARGET_LOST &&
        !request->target->is_answering(request->target->context))
        rm_record_status(request, RM_READ_TARGET_LOST, 0);
    return request->reads.worst != RM_READ_TARGET_LOST;
}

rm_read_status rm_worst_status(rm_request *request) {
    if (request->reads.is_in_doubt)
        rm_check_target(request);
    return request->reads.worst;
}

#include "runtime_model/target/threads.h"

// A list also just ends when the target is gone.
static bool note_end(rm_request *request, bool has_item) {
    request->reads.is_in_doubt |= !has_item;
    return has_item;
}

bool rm_region_at(rm_request *request, uint64_t address, rm_region *region) {
    const rm_target *target = request->target;
    return !rm_must_stop(request) &&
           note_end(request, target->region(target->context, address, region));
}

bool rm_thread_at(rm_request *request, size_t index, rm_thread *thread) {
    const rm_target *target = request->target;
    return !rm_must_stop(request) &&
           note_end(request, target->thread(target->context, index, thread));
}

bool rm_thread_ids_at(rm_request *request, size_t index, rm_thread *thread) {
    const rm_target *target = request->target;
    if (!target->thread_ids)
        return rm_thread_at(request, index, thread);
    return target->thread_ids(target->context, index, thread);
}

bool rm_find_thread(rm_request *request, uint32_t number, size_t *index, rm_thread *thread) {
    for (*index = 0; rm_thread_ids_at(request, *index, thread); ++*index)
        if (thread->number == number)
            return true;
    return rm_fail(request, RM_ABSENT, 0, "the process has no thread %" PRIu32, number);
}

uint64_t rm_pthread_of(rm_request *request, uint32_t thread_number) {
    const rm_target *target = request->target;
    if (!target->pthread_of || rm_must_stop(request))
        return 0;
    return target->pthread_of(target->context, thread_number);
}

bool rm_read_registers(rm_request *request, uint32_t thread_number, uint64_t *values) {
    if (rm_must_stop(request))
        return false;
    request->target->registers(request->target->context, thread_number, values);
    request->reads.is_in_doubt = true; // a target that is gone gives zeros
    return true;
}

bool rm_read_register(rm_request *request, uint32_t thread_number, const char *name,
                      uint64_t *value) {
    const rm_target *target = request->target;
    return target->named_register && !rm_must_stop(request) &&
           note_end(request, target->named_register(target->context, thread_number, name, value));
}

bool rm_frame_at(rm_request *request, uint32_t thread_number, uint32_t index,
                 rm_stack_frame *frame) {
    const rm_target *target = request->target;
    return !rm_must_stop(request) &&
           note_end(request, target->frame(target->context, thread_number, index, frame));
}

bool rm_may_use_red_zone(rm_request *request, uint32_t thread_number) {
    const rm_target *target = request->target;
    return rm_must_stop(request) || !target->makes_calls(target->context, thread_number);
}

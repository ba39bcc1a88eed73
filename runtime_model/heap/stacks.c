// Which part of each thread's stack is in use, and what else the thread holds.
#include "runtime_model/heap/plan.h"
#include "runtime_model/objc/tables/thread_slots.h"
#include "runtime_model/target/threads.h"

enum {
    RED_ZONE = 128, // a leaf function's locals lie below the stack pointer
    LARGEST_STACK = 1 << 30,
    // Linux lists a stack and an unrelated mapping above it as one region. Where more than this
    // lies above the stack pointer, the frames say where the stack ends.
    MOST_BYTES_TRUSTED = 8 << 20,
    THREAD_RECORD = 16 << 10, // the thread library keeps it above the outermost frame
    LARGEST_GUARD = 1 << 20,
    FAR_END = 512,
    NEARLY_OVERFLOWED = 1024,
};

// A signal handler or a coroutine may run on a block of the heap. An allocator's region starts with
// its records, but a stack's far end is unused, unless it has overflowed.
static bool looks_like_a_stack(rm_request *request, rm_range region, uint64_t pointer) {
    static const uint8_t unused[FAR_END] = {0};
    uint8_t bytes[FAR_END];
    return region.size <= LARGEST_STACK &&
           (pointer - region.start < NEARLY_OVERFLOWED ||
            rm_read_some(request, region.start, FAR_END, bytes) < FAR_END ||
            memcmp(bytes, unused, FAR_END) == 0);
}

// Where the outermost frame within `limit` ends.
static uint64_t end_of_frames(rm_request *request, const rm_thread *thread, uint64_t limit) {
    uint64_t end = thread->stack_pointer;
    rm_stack_frame frame;
    for (uint32_t i = 0; i < RM_MAX_STACK_FRAMES && rm_frame_at(request, thread->number, i, &frame);
         i++)
        if (frame.end > end && frame.end <= limit)
            end = frame.end;
    return end;
}

// Adds the part below the one in use to `unused`.
static rm_range find_stack(rm_heap *heap, const rm_plan *plan, const rm_thread *thread,
                           rm_ranges *unused) {
    rm_request *request = heap->request;
    uint64_t pointer = thread->stack_pointer;
    if (pointer < RED_ZONE || pointer >= RM_ADDRESS_LIMIT)
        return (rm_range){0};
    uint64_t start = pointer - RED_ZONE;
    const rm_range *region = rm_range_around(&plan->unclaimed, pointer);
    uint64_t end = region ? rm_range_end(*region) : pointer + LARGEST_STACK;
    if (!region || (plan->guesses_others && !looks_like_a_stack(request, *region, pointer)))
        return (rm_range){start, end_of_frames(request, thread, end) - start};
    if (end - pointer > MOST_BYTES_TRUSTED)
        end = rm_min(end, end_of_frames(request, thread, end) + THREAD_RECORD);
    start = rm_max(start, region->start);
    rm_add_range(heap->arena, unused, region->start, start);
    return (rm_range){start, end - start};
}

// A stack inside a block is read as that block.
static void leave_out_zones(rm_heap *heap, rm_plan *plan) {
    rm_ranges zones = {0};
    for (size_t i = 0; i < plan->regions.count; i++)
        RM_PUSH(heap->arena, zones, plan->regions.items[i].range);
    rm_subtract_ranges(heap->arena, &plan->stacks, &zones);
    rm_release(heap->arena, zones.items);
}

// Where the slots cannot be found, the value is left to be a word like any other.
static void find_parked(rm_request *request, rm_pthreads *pthreads, rm_heap_thread *thread) {
    rm_thread_slots slots;
    rm_pool_state state;
    if (request->target->cpu != RM_CPU_ARM64 || !request->abi->has_objc ||
        !rm_find_thread_slots(request, pthreads, &thread->thread, &slots) ||
        !rm_read_pool_state(request, &slots, &state) || !state.parked)
        return;
    thread->parked = state.parked;
    thread->parked_slot = state.parked_slot;
}

bool rm_find_stacks(rm_heap *heap, rm_plan *plan) {
    if (plan->has_stacks)
        return true;
    plan->has_stacks = true;
    rm_ranges unused = {0};
    rm_pthreads pthreads = {0};
    rm_thread thread;
    for (size_t i = 0; rm_thread_at(heap->request, i, &thread); i++) {
        if (i == RM_MAX_THREADS)
            return rm_fail(heap->request, RM_OVER_LIMIT, 0, "the process has more than %d threads",
                           RM_MAX_THREADS);
        rm_heap_thread found = {.thread = thread,
                                .stack = find_stack(heap, plan, &thread, &unused)};
        find_parked(heap->request, &pthreads, &found);
        RM_PUSH(heap->arena, heap->threads, found);
        rm_add_range(heap->arena, &plan->stacks, found.stack.start, rm_range_end(found.stack));
    }
    rm_sort_ranges(&unused);
    rm_sort_ranges(&plan->stacks);
    leave_out_zones(heap, plan);
    rm_subtract_ranges(heap->arena, &plan->others, &unused);
    rm_subtract_ranges(heap->arena, &plan->others, &plan->stacks);
    rm_subtract_ranges(heap->arena, &plan->globals, &plan->stacks);
    return true;
}

static bool has_id_of_a_thread(const rm_heap *heap, const uint8_t *page) {
    for (size_t i = 0; i < heap->threads.count; i++)
        for (size_t offset = 0; offset < RM_PAGE; offset += 4)
            if (rm_u32(page + offset) == heap->threads.items[i].thread.id)
                return true;
    return false;
}

// glibc's struct pthread has the start of the stack's mapping, guard included, and then its size.
static bool describes_stack(const uint8_t *page, rm_range mapping) {
    for (size_t offset = 0; offset + 16 <= RM_PAGE; offset += 8) {
        rm_range stack = {rm_u64(page + offset), rm_u64(page + offset + 8)};
        if (mapping.start - stack.start <= LARGEST_GUARD &&
            rm_range_end(stack) == rm_range_end(mapping))
            return true;
    }
    return false;
}

rm_range rm_without_finished_stack(rm_heap *heap, rm_range mapping) {
    uint8_t page[RM_PAGE];
    uint64_t end = rm_range_end(mapping);
    if (mapping.size <= THREAD_RECORD ||
        rm_read_once(heap->request, end - RM_PAGE, RM_PAGE, page) < RM_PAGE)
        return mapping;
    // A thread that is running on another stack, as in a signal handler, will come back to this
    // one.
    if (!describes_stack(page, mapping) || has_id_of_a_thread(heap, page))
        return mapping;
    return (rm_range){end - RM_PAGE, RM_PAGE};
}

#include "runtime_model/objc/tables/thread_slots.h"

#include "runtime_model/malloc/glibc_threads.h"
#include "runtime_model/objc/tables/pool_layouts.h"
#include "runtime_model/target/threads.h"

// Linux reserves no slots. A libobjc there can keep its own in thread-local storage, and export
// their distance from a thread's pthread_t.
#define SLOTS_OFFSET_SYMBOL "objc_debug_tsd_offset"

static bool read_slots_offset(rm_request *request, uint64_t *offset) {
    *offset = RM_PTHREAD_TSD;
    if (request->target->is_darwin)
        return true;
    if (!rm_symbol(request, SLOTS_OFFSET_SYMBOL))
        return rm_fail(request, RM_UNSUPPORTED, 0,
                       "this libobjc does not say where its thread-local storage is");
    return rm_read_variable(request, SLOTS_OFFSET_SYMBOL, offset);
}

static uint64_t slot_address(uint64_t slots, uint64_t key) {
    return slots + 8 * key;
}

// Fetches the slots too, which are wanted next.
static bool read_darwin_record(rm_request *request, uint64_t address, rm_pthread *pthread,
                               uint64_t *next) {
    uint8_t bytes[RM_PTHREAD_TSD + 8 * (RM_TSD_PARKED + 1)];
    if (!rm_read(request, address, sizeof bytes, "a thread's record", bytes))
        return false;
    if (rm_u64(bytes + slot_address(RM_PTHREAD_TSD, RM_TSD_SELF)) != address)
        return rm_fail(request, RM_INVALID, address, RM_ADDRESS " is no thread's record", address);
    uint64_t top = rm_u64(bytes + RM_PTHREAD_STACK_TOP);
    uint64_t bottom = rm_u64(bytes + RM_PTHREAD_STACK_BOTTOM);
    *pthread = (rm_pthread){address, rm_u64(bytes + RM_PTHREAD_ID), {0}};
    if (bottom < top)
        pthread->stack = (rm_range){bottom, top - bottom};
    *next = rm_u64(bytes + RM_PTHREAD_NEXT);
    return true;
}

// The simulator has a library of this name too, which only leads to the host's.
static uint64_t find_darwin_list(rm_request *request) {
    rm_image image;
    uint64_t head = 0;
    for (size_t i = 0; !head && rm_image_at(request, i, &image); i++)
        if (strcmp(image.name, "libsystem_pthread.dylib") == 0)
            head = rm_image_symbol(request, i, "__pthread_head");
    return head;
}

static bool read_darwin_list(rm_request *request, rm_pthreads *pthreads) {
    uint64_t head = find_darwin_list(request), next;
    if (!head)
        return rm_fail(request, RM_ABSENT, 0, "libpthread has no symbol for its list of threads");
    if (!rm_read_word(request, head, "libpthread's list of threads", &next))
        return false;
    while (next) {
        rm_pthread pthread;
        if (pthreads->list.count == RM_MAX_LISTED_THREADS)
            return rm_fail(request, RM_INVALID, next, "libpthread's list of threads is damaged");
        if (!read_darwin_record(request, next, &pthread, &next))
            return false;
        RM_PUSH(request->arena, pthreads->list, pthread);
    }
    return true;
}

static bool open_glibc(rm_request *request, rm_glibc_threads *threads) {
    size_t libc = rm_find_libc(request);
    if (libc == RM_NO_IMAGE)
        return rm_fail(request, RM_UNSUPPORTED, 0, "the threads are not glibc's");
    return rm_open_glibc_threads(request, libc, threads);
}

static bool read_glibc_record(rm_request *request, const rm_glibc_threads *threads,
                              uint64_t address, rm_pthread *pthread) {
    uint32_t id;
    if (!rm_read_u32(request, address + threads->id_offset, "a thread's id", &id))
        return false;
    *pthread = (rm_pthread){address, id, {0}};
    return true;
}

static bool read_glibc_list(rm_request *request, rm_pthreads *pthreads) {
    rm_glibc_threads threads;
    uint64_t offset;
    if (!open_glibc(request, &threads) || !read_slots_offset(request, &offset))
        return false;
    for (uint64_t address; rm_next_glibc_thread(request, &threads, &address);) {
        if (!address)
            return true;
        // All three lie close together, so one round trip serves.
        rm_batch batch = {0};
        rm_want(request, &batch, address + threads.link_offset, 8);
        rm_want(request, &batch, address + threads.id_offset, 4);
        rm_want(request, &batch, slot_address(address + offset, RM_TSD_HOT_PAGE), 16);
        rm_fetch(request, &batch);
        rm_pthread pthread;
        if (!read_glibc_record(request, &threads, address, &pthread))
            return false;
        RM_PUSH(request->arena, pthreads->list, pthread);
    }
    return false;
}

static void read_list(rm_request *request, rm_pthreads *pthreads) {
    if (pthreads->is_read)
        return;
    pthreads->is_read = true;
    bool is_whole = request->target->is_darwin ? read_darwin_list(request, pthreads)
                                               : read_glibc_list(request, pthreads);
    if (!is_whole)
        pthreads->problem = request->error;
}

static uint64_t with_id(const rm_pthreads *pthreads, uint64_t id) {
    for (size_t i = 0; id && i < pthreads->list.count; i++)
        if (pthreads->list.items[i].id == id)
            return pthreads->list.items[i].address;
    return 0;
}

// A Mach-O core need not have the threads' ids. Its threads are then told by their stacks.
static bool may_lack_ids(const rm_request *request) {
    return request->target->is_darwin && request->target->is_core;
}

static uint64_t with_stack_of(rm_request *request, const rm_pthreads *pthreads, uint32_t number) {
    rm_thread thread;
    size_t index;
    if (!rm_find_thread(request, number, &index, &thread) || !rm_thread_at(request, index, &thread))
        return 0;
    for (size_t i = 0; i < pthreads->list.count; i++)
        if (rm_range_has(pthreads->list.items[i].stack, thread.stack_pointer))
            return pthreads->list.items[i].address;
    return 0;
}

static uint64_t from_debug_server(rm_request *request, const rm_thread *thread) {
    uint64_t address = rm_pthread_of(request, thread->number), next;
    rm_pthread pthread;
    if (!address || !read_darwin_record(request, address, &pthread, &next))
        return 0;
    return pthread.address;
}

static bool find_pthread(rm_request *request, rm_pthreads *pthreads, const rm_thread *thread,
                         uint64_t *pthread) {
    *pthread = with_id(pthreads, thread->id);
    if (!*pthread && request->target->is_darwin)
        *pthread = from_debug_server(request, thread);
    if (*pthread)
        return true;
    read_list(request, pthreads);
    *pthread = with_id(pthreads, thread->id);
    if (!*pthread && may_lack_ids(request))
        *pthread = with_stack_of(request, pthreads, thread->number);
    if (*pthread)
        return true;
    if (!pthreads->problem.message[0])
        return rm_fail(request, RM_ABSENT, 0, "the thread library does not list this thread");
    request->error = pthreads->problem;
    return false;
}

bool rm_find_thread_slots(rm_request *request, rm_pthreads *pthreads, const rm_thread *thread,
                          rm_thread_slots *slots) {
    uint64_t pthread, offset;
    if (!read_slots_offset(request, &offset) || !find_pthread(request, pthreads, thread, &pthread))
        return false;
    return rm_slots_of_pthread(request, pthread, slots);
}

bool rm_slots_of_pthread(rm_request *request, uint64_t pthread, rm_thread_slots *slots) {
    uint64_t offset;
    if (!read_slots_offset(request, &offset))
        return false;
    *slots = (rm_thread_slots){pthread, pthread + offset};
    return true;
}

static bool read_record(rm_request *request, uint64_t address, rm_pthread *pthread) {
    uint64_t next;
    if (request->target->is_darwin)
        return read_darwin_record(request, address, pthread, &next);
    rm_glibc_threads threads;
    return open_glibc(request, &threads) && read_glibc_record(request, &threads, address, pthread);
}

uint32_t rm_thread_with_pthread(rm_request *request, uint64_t pthread) {
    rm_pthread record;
    rm_thread thread;
    if (!read_record(request, pthread, &record))
        return 0;
    for (size_t i = 0; record.id && rm_thread_ids_at(request, i, &thread); i++)
        if (thread.id == record.id)
            return thread.number;
    for (size_t i = 0; may_lack_ids(request) && rm_thread_at(request, i, &thread); i++)
        if (rm_range_has(record.stack, thread.stack_pointer))
            return thread.number;
    return 0;
}

bool rm_read_pool_state(rm_request *request, const rm_thread_slots *slots, rm_pool_state *state) {
    _Static_assert(RM_TSD_PARKED == RM_TSD_HOT_PAGE + 1, "one read gets both");
    uint64_t words[2], first = slot_address(slots->address, RM_TSD_HOT_PAGE);
    if (!rm_read(request, first, sizeof words, "a thread's autorelease pool slots", words))
        return false;
    *state = (rm_pool_state){.has_placeholder = words[0] == RM_POOL_PLACEHOLDER,
                             .parked_slot = slot_address(slots->address, RM_TSD_PARKED)};
    if (!state->has_placeholder)
        state->hot_page = rm_strip_memory_tag(request, words[0]);
    if (words[1] != RM_PARKING_BLOCKED)
        state->parked = rm_strip_memory_tag(request, words[1]) & ~(uint64_t)RM_PARKED_FLAGS;
    return true;
}

#include "runtime_model/dispatch/lanes.h"

#include "runtime_model/dispatch/layouts.h"
#include "runtime_model/dispatch/library.h"

enum { LONGEST_KIND = 32 };

typedef struct lane {
    rm_request *request;
    uint64_t address;
    uint8_t bytes[RM_LANE_SIZE];
    bool is_inactive, is_suspended;
    rm_held_list *list;
} lane;

bool rm_check_lane_layout(rm_request *request, const rm_object *object) {
    return rm_find_libdispatch(request).has_known_lanes ||
           rm_fail(request, RM_UNSUPPORTED, object->address,
                   "the layout of this libdispatch's queues and sources is unknown");
}

static uint64_t pointer_at(const lane *l, const uint8_t *word) {
    return rm_strip_memory_tag(l->request, rm_u64(word));
}

static bool is_running(const lane *l) {
    return !l->is_inactive && !l->is_suspended;
}

static bool open_lane(rm_request *request, const rm_object *object, rm_held_list *list, lane *l) {
    *l = (lane){.request = request, .address = object->address, .list = list};
    if (!rm_check_lane_layout(request, object) ||
        !rm_check_room(request, object->address, list, RM_LANE_SIZE) ||
        !rm_read(request, l->address, sizeof l->bytes, "a dispatch object", l->bytes))
        return false;
    uint64_t state = rm_u64(l->bytes + RM_LANE_STATE);
    l->is_inactive = state & RM_LANE_INACTIVE;
    l->is_suspended = state & RM_LANE_SUSPENDED;
    list->state = l->is_inactive ? "inactive" : l->is_suspended ? "suspended" : "active";
    rm_add_held(request, list,
                (rm_held){.name = "target_queue",
                          .slot = l->address + RM_DISPATCH_TARGET,
                          .pointer = rm_u64(l->bytes + RM_DISPATCH_TARGET),
                          .strength = RM_STRONG,
                          .is_internal = true});
    // libdispatch never retains the context, though a finalizer often releases it.
    rm_add_held(request, list,
                (rm_held){.name = "context",
                          .slot = l->address + RM_DISPATCH_CONTEXT,
                          .pointer = rm_u64(l->bytes + RM_DISPATCH_CONTEXT),
                          .strength = RM_STRENGTH_UNKNOWN});
    return true;
}

typedef struct continuation {
    uint64_t next;
    bool has_flags; // otherwise it is an object or a job, of which only `next` is known
    uint64_t flags;
    uint64_t context_slot, context;
} continuation;

static bool read_continuation(const lane *l, uint64_t address, continuation *found) {
    uint8_t bytes[RM_CONTINUATION_DATA];
    if (!rm_read(l->request, address, sizeof bytes, "dispatch's work item", bytes))
        return false;
    *found = (continuation){.next = pointer_at(l, bytes + RM_DISPATCH_NEXT),
                            .has_flags = rm_u64(bytes) <= RM_CONTINUATION_FLAG_BITS,
                            .flags = rm_u64(bytes),
                            .context_slot = address + RM_CONTINUATION_CONTEXT,
                            .context = rm_u64(bytes + RM_CONTINUATION_CONTEXT)};
    return true;
}

// A call that waits, such as dispatch_sync, only lends its block.
static void add_pending(const lane *l, const continuation *item) {
    const uint64_t owns_block = RM_CONTINUATION_HAS_BLOCK | RM_CONTINUATION_CONSUMES;
    bool is_owned = (item->flags & owns_block) == owns_block;
    rm_add_held(l->request, l->list,
                (rm_held){.name = is_owned ? "pending_block" : "pending_context",
                          .slot = item->context_slot,
                          .pointer = item->context,
                          .strength = is_owned ? RM_STRONG : RM_STRENGTH_UNKNOWN,
                          .teardown = is_running(l) ? RM_NO_TEARDOWN : RM_RESUME_QUEUE});
}

// A thread that is adding an item has set the tail before the link, so the list may end early.
static bool list_pending(const lane *l) {
    uint64_t tail = pointer_at(l, l->bytes + RM_LANE_TAIL);
    uint64_t next = tail ? pointer_at(l, l->bytes + RM_LANE_HEAD) : 0;
    rm_map seen = {0};
    while (next) {
        if (seen.count == RM_MAX_PENDING_ITEMS) {
            l->list->is_cut = true;
            break;
        }
        if (rm_map_get(&seen, next))
            return rm_fail(l->request, RM_INVALID, l->address,
                           "the items of the queue at " RM_ADDRESS " form a loop", l->address);
        rm_map_put(l->request->arena, &seen, next, l);
        continuation item;
        if (!read_continuation(l, next, &item))
            return false;
        if (item.has_flags)
            add_pending(l, &item);
        next = next == tail ? 0 : item.next;
    }
    rm_release(l->request->arena, seen.entries);
    return true;
}

bool rm_list_held_by_queue(rm_request *request, const rm_object *object, rm_held_list *list) {
    lane l;
    if (!open_lane(request, object, list, &l))
        return false;
    if (is_running(&l) && rm_u64(l.bytes + RM_LANE_TAIL))
        list->keeper = "libdispatch, until the queue has run its work";
    return list_pending(&l);
}

static const char *read_kind(const lane *l, const uint8_t *refs) {
    static const char what[] = "the kind of a dispatch source";
    uint64_t name;
    rm_text text;
    bool is_read =
        rm_read_word(l->request, rm_strip(l->request, rm_u64(refs + RM_REFS_TYPE)), what, &name) &&
        rm_read_text(l->request, name, LONGEST_KIND, what, &text);
    return is_read ? text.bytes : NULL;
}

static bool is_cancelled(const lane *l) {
    return rm_u32(l->bytes + RM_LANE_FLAGS) & RM_SOURCE_IS_CANCELLED;
}

// The source behind dispatch_after is out of the program's reach.
static bool is_private(const lane *l) {
    return strcmp(l->list->kind, "timer (after)") == 0;
}

// A source gives up its handlers only while it runs.
static rm_teardown teardown_of_source(const lane *l) {
    if (!is_running(l))
        return RM_CANCEL_AND_RESUME_SOURCE;
    return is_private(l) || is_cancelled(l) ? RM_NO_TEARDOWN : RM_CANCEL_SOURCE;
}

enum { EVENT_HANDLER, CANCEL_HANDLER, REGISTRATION_HANDLER, HANDLER_COUNT };

static uint64_t handler_at(const lane *l, const uint8_t *refs, size_t index) {
    return pointer_at(l, refs + RM_REFS_HANDLERS + 8 * index);
}

// A handler that is a plain function is given the source's context, which is listed already.
static bool list_handlers(const lane *l, const uint8_t *refs) {
    static const char *const names[HANDLER_COUNT] = {"event_handler", "cancel_handler",
                                                     "registration_handler"};
    for (size_t i = 0; i < HANDLER_COUNT; i++) {
        continuation handler;
        if (!handler_at(l, refs, i))
            continue;
        if (!read_continuation(l, handler_at(l, refs, i), &handler))
            return false;
        if (handler.has_flags && handler.flags & RM_CONTINUATION_HAS_BLOCK)
            rm_add_held(l->request, l->list,
                        (rm_held){.name = names[i],
                                  .slot = handler.context_slot,
                                  .pointer = handler.context,
                                  .strength = RM_STRONG,
                                  .teardown = teardown_of_source(l)});
    }
    return true;
}

// Only the program fires a data source, and so needs a reference to it.
static bool may_call_handler(const lane *l, const uint8_t *refs) {
    if (!is_running(l))
        return false;
    if (is_cancelled(l))
        return handler_at(l, refs, EVENT_HANDLER) || handler_at(l, refs, CANCEL_HANDLER);
    return strncmp(l->list->kind, "data-", strlen("data-")) != 0 ||
           rm_u64(refs + RM_REFS_PENDING_DATA) || handler_at(l, refs, REGISTRATION_HANDLER);
}

bool rm_list_held_by_source(rm_request *request, const rm_object *object, rm_held_list *list) {
    lane l;
    uint8_t refs[RM_REFS_SIZE];
    if (!open_lane(request, object, list, &l) ||
        !rm_read(request, pointer_at(&l, l.bytes + RM_LANE_REFS), sizeof refs,
                 "a dispatch source's handlers", refs))
        return false;
    if (rm_strip_memory_tag(request, ~rm_u64(refs + RM_REFS_OWNER)) != l.address)
        return rm_fail(request, RM_INVALID, l.address,
                       "the handlers of the source at " RM_ADDRESS " belong to another", l.address);
    list->kind = read_kind(&l, refs);
    if (!list->kind)
        return false;
    if (is_cancelled(&l))
        list->state = is_running(&l) ? "cancelled" : "cancelled, but not resumed";
    if (may_call_handler(&l, refs))
        list->keeper = "libdispatch, while the source can fire";
    // Its handler points back to it, only so that leak checkers can reach it.
    if (is_private(&l) && list->keeper && handler_at(&l, refs, EVENT_HANDLER))
        RM_PUSH(request->arena, list->explained,
                (rm_range){handler_at(&l, refs, EVENT_HANDLER) + RM_CONTINUATION_DATA,
                           sizeof(uint64_t)});
    return list_handlers(&l, refs);
}

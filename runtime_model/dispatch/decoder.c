// A dispatch object's counts and fields.
#include "runtime_model/dispatch/lanes.h"
#include "runtime_model/dispatch/layouts.h"
#include "runtime_model/dispatch/library.h"
#include "runtime_model/objc/classes/c_classes.h"

// The byte of the external count that changes least, for rm_count_word.
enum { STEADY_BYTE = 3 };

// "source" for OS_dispatch_source. Null for other classes, and for dispatch's data, which is an
// NSData on Darwin.
static const char *kind_of_class(const rm_class *cls) {
    static const char prefix[] = "OS_dispatch_";
    if (strncmp(cls->name, prefix, strlen(prefix)) != 0 || !rm_is_os_object(cls))
        return NULL;
    return cls->name + strlen(prefix);
}

static bool is_kind(const rm_class *cls, const char *kind) {
    const char *own = kind_of_class(cls);
    return own && strcmp(own, kind) == 0;
}

static bool claims_any(rm_request *request, const rm_class *cls) {
    (void)request;
    return kind_of_class(cls) != NULL;
}

static bool claims_queue(rm_request *request, const rm_class *cls) {
    (void)request;
    return is_kind(cls, "queue_serial") || is_kind(cls, "queue_concurrent") ||
           is_kind(cls, "queue_main") || is_kind(cls, "queue_runloop");
}

static bool claims_source(rm_request *request, const rm_class *cls) {
    (void)request;
    return is_kind(cls, "source");
}

static int64_t unbiased(rm_request *request, uint32_t stored) {
    return (int64_t)(int32_t)stored + rm_find_libdispatch(request).count_bias;
}

static rm_count_state decode_count_word(rm_request *request, uint64_t value) {
    int64_t count = unbiased(request, (uint32_t)value);
    return (rm_count_state){.is_valid = count >= 0 && value != RM_DISPATCH_IMMORTAL,
                            .count = count > 0 ? (uint64_t)count : 0,
                            .is_deallocating = count == 0};
}

static rm_retain_count count_retains(rm_request *request, const rm_object *object) {
    uint8_t header[RM_DISPATCH_HEADER_SIZE];
    if (!rm_read(request, object->address, sizeof header, "a dispatch object", header))
        return rm_unknown_count(RM_COUNTED_BY_CLASS, rm_keep_error(request));
    uint32_t stored = rm_u32(header + RM_DISPATCH_EXTERNAL_COUNT);
    if (stored == RM_DISPATCH_IMMORTAL)
        return rm_no_count("a global dispatch object is immortal, and has no count");
    if (!rm_find_libdispatch(request).is_known)
        return rm_unknown_count(RM_COUNTED_BY_CLASS, "without libdispatch's symbols, it is unknown "
                                                     "whether it stores a count or that less one");
    int64_t external = unbiased(request, stored);
    int64_t internal = unbiased(request, rm_u32(header + RM_DISPATCH_INTERNAL_COUNT));
    // All external references together have one internal one.
    if (external < 0 || internal < (external > 0))
        return rm_unknown_count(RM_COUNTED_BY_CLASS,
                                "its counts are impossible: it is freed, or released too often");
    return (rm_retain_count){
        .home = RM_COUNTED_BY_DISPATCH,
        .certainty = RM_EXACT,
        .total = (uint64_t)external,
        .dispatch_internal = (uint32_t)(internal - (external > 0)),
        .has_uncounted_holders = internal > (external > 0),
        .is_deallocating = internal == 0,
        .caveat = !external && internal ? "the program has released it, and only libdispatch's "
                                          "own references keep it"
                                        : NULL,
        .word = {object->address + RM_DISPATCH_EXTERNAL_COUNT, sizeof(uint32_t), STEADY_BYTE}};
}

// Nothing targets a source. So while it is idle, its internal references are only those that it
// takes itself, for being registered or suspended.
static rm_retain_count count_source(rm_request *request, const rm_object *object) {
    rm_retain_count count = count_retains(request, object);
    uint64_t state;
    if (count.total && rm_find_libdispatch(request).has_known_lanes &&
        rm_read_word(request, object->address + RM_LANE_STATE, "a dispatch source", &state))
        count.has_uncounted_holders = state & RM_LANE_BUSY;
    return count;
}

static bool looks_alive(rm_request *request, const rm_object *object) {
    return !count_retains(request, object).is_deallocating;
}

static const rm_fixed_field counts[] = {
    {"ref_cnt", "i", RM_DISPATCH_INTERNAL_COUNT, 4},
    {"xref_cnt", "i", RM_DISPATCH_EXTERNAL_COUNT, 4},
};

static bool read_header_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    *fields = (rm_fields){
        .layout = rm_layout_of_fields(request->arena, object->cls, counts, RM_COUNT_OF(counts)),
        .cls = object->cls,
        .size = RM_DISPATCH_HEADER_SIZE,
        .caveat = "of this dispatch object, only the counts are decoded"};
    return true;
}

static bool read_lane_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    static const rm_fixed_field own[] = {
        {"next", "^v", RM_DISPATCH_NEXT, 8},
        {"target_queue", "@", RM_DISPATCH_TARGET, 8},
        {"context", "^v", RM_DISPATCH_CONTEXT, 8},
        {"finalizer", "^?", RM_DISPATCH_FINALIZER, 8},
        {"items_tail", "^v", RM_LANE_TAIL, 8},
        {"state_bits", "Q", RM_LANE_STATE, 8},
        {"serial_number", "Q", RM_LANE_SERIAL_NUMBER, 8},
        {"label", "*", RM_LANE_LABEL, 8},
        {"flags", "I", RM_LANE_FLAGS, 4},
        {"priority", "I", RM_LANE_PRIORITY, 4},
        {"refs", "^v", RM_LANE_REFS, 8},
        {"sref_cnt", "i", RM_LANE_STORAGE_COUNT, 4},
        {"side_lock", "I", RM_LANE_SIDE_LOCK, 4},
        {"items_head", "^v", RM_LANE_HEAD, 8},
        {"side_suspends", "I", RM_LANE_SIDE_SUSPENDS, 4},
        {"source_flags", "I", RM_LANE_SOURCE_FLAGS, 4},
    };
    if (!rm_check_lane_layout(request, object)) {
        read_header_fields(request, object, fields);
        fields->caveat = rm_keep_error(request);
        return true;
    }
    rm_instance_layout *layout =
        rm_layout_of_fields(request->arena, object->cls, counts, RM_COUNT_OF(counts));
    for (size_t i = 0; i < RM_COUNT_OF(own); i++)
        rm_add_field(request->arena, layout, object->cls, own[i]);
    *fields = (rm_fields){.layout = layout, .cls = object->cls, .size = RM_LANE_SIZE};
    return true;
}

#define DISPATCH_OBJECT                                                                            \
    .trait = "dispatch", .has_own_allocator = true, .has_hidden_fields = true, .has_tail = true,   \
    .decode_count_word = decode_count_word, .looks_alive = looks_alive

const rm_decoder rm_dispatch_queue_decoder = {
    DISPATCH_OBJECT, .claims = claims_queue, .count = count_retains,
    .read_fields = read_lane_fields, .list_held = rm_list_held_by_queue};

const rm_decoder rm_dispatch_source_decoder = {
    DISPATCH_OBJECT, .claims = claims_source, .count = count_source,
    .read_fields = read_lane_fields, .list_held = rm_list_held_by_source};

const rm_decoder rm_dispatch_decoder = {DISPATCH_OBJECT, .claims = claims_any,
                                        .count = count_retains, .read_fields = read_header_fields};

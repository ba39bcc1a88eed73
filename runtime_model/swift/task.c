// A task: the runtime's part, then the future with the result, the closure, and the first async
// frame. Further frames lie in slabs from malloc, to which the runtime's part points.
//
// Nothing describes a frame, so its words are of unknown strength. Once the task has finished they
// are stale, and it holds only its slabs, and its result or its error.
#include "runtime_model/swift/decoder.h"

typedef struct future {
    uint64_t offset, prefix; // of its fragment, and of the prefix with the closure
    uint64_t metadata;       // of the result
    rm_swift_future_status status;
} future;

// The words of a shape's key.
enum { KEY_OFFSET, KEY_METADATA, KEY_STATUS, KEY_COUNT };

// The prefix begins with the address of the result, which confirms all that lies between them.
static bool is_future_at(const rm_swift_instance *task, uint64_t offset, future *found) {
    rm_request *request = task->request;
    uint64_t status, metadata, result_address;
    if (!rm_word_in_instance(task, offset, &status) ||
        !rm_word_in_instance(task, offset + RM_SWIFT_FUTURE_TYPE, &metadata))
        return false;
    status = rm_field(status, 0, RM_SWIFT_FUTURE_STATUS_BITS);
    metadata = rm_strip(request, metadata);
    if (status > RM_SWIFT_THREW || metadata < RM_PAGE)
        return false;
    const rm_swift_layout *layout =
        rm_swift_layout_of(request, rm_swift_type_of_metadata(request, metadata));
    if (!layout)
        return false;
    uint64_t result = rm_round_up(offset + RM_SWIFT_FUTURE_SIZE, rm_max(layout->size.alignment, 1));
    uint64_t prefix = rm_round_up(result + layout->size.size, RM_SWIFT_TASK_ALIGNMENT);
    if (!rm_check_extent(task, prefix, 1, RM_SWIFT_PREFIX_SIZE) ||
        !rm_word_in_instance(task, prefix + RM_SWIFT_PREFIX_RESULT, &result_address) ||
        rm_strip_memory_tag(request, result_address) != task->address + result)
        return false;
    *found = (future){offset, prefix, metadata, (rm_swift_future_status)status};
    return true;
}

// The runtime does not say how large its own part is, so each size that it has had is tried.
static bool find_future(const rm_swift_instance *task, future *found) {
    uint32_t flags;
    if (!rm_read_in_instance(task, RM_SWIFT_JOB_FLAGS, sizeof flags, &flags) ||
        !(flags & RM_SWIFT_IS_FUTURE))
        return false;
    uint64_t fragments = 0;
    if (flags & RM_SWIFT_IS_CHILD_TASK)
        fragments += RM_SWIFT_CHILD_FRAGMENT_SIZE;
    if (flags & RM_SWIFT_IS_GROUP_CHILD)
        fragments += RM_SWIFT_GROUP_FRAGMENT_SIZE;
    for (uint64_t size = RM_SWIFT_SMALLEST_TASK; size <= RM_SWIFT_LARGEST_TASK;
         size += RM_SWIFT_TASK_ALIGNMENT)
        if (is_future_at(task, size + fragments, found))
            return true;
    return false;
}

static void build(rm_shape_builder *b) {
    rm_add_fixed_field(b, (rm_fixed_field){"flags", "I", RM_SWIFT_JOB_FLAGS, 4});
    rm_add_fixed_field(b, (rm_fixed_field){"id", "I", RM_SWIFT_JOB_ID, 4});
    uint64_t offset = b->key[KEY_OFFSET];
    if (b->key[KEY_STATUS] == RM_SWIFT_EXECUTING) {
        rm_add_fixed_field(b, (rm_fixed_field){"resume", "^?", RM_SWIFT_TASK_RESUME, 8});
        rm_add_fixed_field(b, (rm_fixed_field){"frame", "^v", RM_SWIFT_TASK_FRAME, 8});
        b->shape.tail = RM_TAIL_DECODED;
        b->shape.caveat = offset ? "the task has not finished, and nothing describes its frames"
                                 : "nothing describes this task, which may not have finished";
        return;
    }
    b->shape.has_stale_gaps = true;
    // The slabs are freed only with the task.
    rm_add_fixed_field(
        b, (rm_fixed_field){"private", "", RM_SWIFT_TASK_PRIVATE, offset - RM_SWIFT_TASK_PRIVATE});
    if (b->key[KEY_STATUS] == RM_SWIFT_THREW) {
        rm_fixed_field error = {"error", "@", offset + RM_SWIFT_FUTURE_ERROR, 8};
        rm_ivar *field = rm_add_fixed_field(b, error);
        field->type_name = "any Error";
        field->strength = RM_STRONG;
        return;
    }
    b->shape.size = offset + RM_SWIFT_FUTURE_SIZE;
    rm_add_swift_field(b, "result", rm_swift_type_of_metadata(b->request, b->key[KEY_METADATA]));
}

static bool find_shape(const rm_swift_instance *task, rm_swift_shape *shape) {
    if (!rm_check_extent(task, 0, 1, RM_SWIFT_SMALLEST_TASK))
        return false;
    future f = {0};
    find_future(task, &f);
    uint64_t key[KEY_COUNT] = {
        [KEY_OFFSET] = f.offset, [KEY_METADATA] = f.metadata, [KEY_STATUS] = f.status};
    *shape = rm_build_shape(task, key, KEY_COUNT, build);
    return true;
}

static bool find_closure(const rm_swift_instance *task, uint64_t *offset) {
    future f;
    if (!find_future(task, &f) || f.status != RM_SWIFT_EXECUTING)
        return false;
    *offset = f.prefix + RM_SWIFT_PREFIX_CODE;
    return true;
}

// The task of an `async let` only borrows its closure. Any other holds it until it finishes.
static bool visit_tail(const rm_swift_instance *task, rm_swift_visitor visitor) {
    uint64_t start = RM_SWIFT_TASK_FRAME + sizeof(uint64_t);
    uint64_t closure;
    bool is_async_let = rm_u32(task->bytes + RM_SWIFT_JOB_FLAGS) & RM_SWIFT_IS_ASYNC_LET;
    if (!is_async_let && find_closure(task, &closure)) {
        uint64_t context = closure + sizeof(uint64_t);
        rm_visit_unknown_words(task, start, context, visitor);
        rm_visit_strong_word(task, context, RM_SWIFT_TO_CONTEXT, visitor);
        start = context + sizeof(uint64_t);
    }
    rm_visit_unknown_words(task, start, task->size, visitor);
    return true;
}

static const char *name_in_tail(const rm_swift_instance *task, uint64_t offset) {
    uint64_t closure;
    bool is_context = find_closure(task, &closure) && offset == closure + sizeof(uint64_t);
    return is_context ? "operation" : "frames";
}

static bool summarize(rm_request *request, const rm_object *object, rm_summary *summary) {
    rm_swift_instance task = rm_swift_instance_of(request, object);
    uint64_t offset, words[2];
    if (!find_closure(&task, &offset) || !rm_read_in_instance(&task, offset, sizeof words, words))
        return true;
    rm_swift_closure closure = rm_read_swift_closure(request, words[0], words[1]);
    summary->code = closure.code;
    summary->symbol = closure.function;
    return true;
}

// What holds a suspended task, such as a timer or a continuation, often cannot be followed.
static bool is_root(rm_request *request, const rm_object *object, const uint8_t *bytes,
                    uint64_t size) {
    rm_swift_instance task = {request, object->cls, object->address, bytes, size};
    future f;
    return !find_future(&task, &f) || f.status == RM_SWIFT_EXECUTING;
}

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->swift_kind == RM_SWIFT_TASK;
}

static const rm_swift_contents contents = {
    .find_shape = find_shape, .visit_tail = visit_tail, .name_in_tail = name_in_tail};

const rm_decoder rm_swift_task_decoder = {RM_SWIFT_OBJECT,    .has_tail = true,
                                          .claims = claims,   .summarize = summarize,
                                          .is_root = is_root, .swift = &contents};

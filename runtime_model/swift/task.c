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
enum { KEY_FUTURE, KEY_OPERATION, KEY_METADATA, KEY_STATUS, KEY_COUNT };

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

static void add_job(rm_shape_builder *b) {
    static const rm_fixed_field fields[] = {
        {"scheduler", "[2^v]", RM_SWIFT_JOB_SCHEDULER, 16},
        {"flags", "I", RM_SWIFT_JOB_FLAGS, 4},
        {"id", "I", RM_SWIFT_JOB_ID, 4},
        {"reserved", "[2^v]", RM_SWIFT_JOB_RESERVED, 16},
        {"resume", "^?", RM_SWIFT_TASK_RESUME, 8},
        {"frame", "^v", RM_SWIFT_TASK_FRAME, 8},
    };
    for (size_t i = 0; i < RM_COUNT_OF(fields); i++)
        rm_add_fixed_field(b, fields[i]);
}

static void add_bytes_up_to(rm_shape_builder *b, const char *name, uint64_t end) {
    rm_add_fixed_field(b, (rm_fixed_field){name, "", b->shape.size, end - b->shape.size});
}

static void add_operation(rm_shape_builder *b, uint64_t offset) {
    add_bytes_up_to(b, "future", offset);
    const rm_type *closure = rm_swift_type_from_text(b->request, "yyYac"); // () async -> Void
    rm_ivar *field = rm_add_swift_field(b, "operation", closure);
    if (field)
        field->type_name = "closure";
}

static void build(rm_shape_builder *b) {
    uint64_t future = b->key[KEY_FUTURE];
    add_job(b);
    if (future)
        add_bytes_up_to(b, "private", future);
    if (b->key[KEY_STATUS] == RM_SWIFT_RETURNED) {
        add_bytes_up_to(b, "future", future + RM_SWIFT_FUTURE_SIZE);
        rm_add_swift_field(b, "result",
                           rm_swift_type_of_metadata(b->request, b->key[KEY_METADATA]));
    } else if (b->key[KEY_STATUS] == RM_SWIFT_THREW) {
        add_bytes_up_to(b, "future", future + RM_SWIFT_FUTURE_ERROR);
        rm_add_swift_field(b, "error", rm_swift_type_from_text(b->request, "s5Error_p"));
    } else {
        if (b->key[KEY_OPERATION])
            add_operation(b, b->key[KEY_OPERATION]);
        b->shape.tail = RM_TAIL_UNKNOWN;
        b->shape.caveat = future ? "the task has not finished, and nothing describes its frames"
                                 : "nothing describes this task, which may not have finished";
    }
}

static bool find_shape(const rm_swift_instance *task, rm_swift_shape *shape) {
    uint32_t flags;
    if (!rm_read_in_instance(task, RM_SWIFT_JOB_FLAGS, sizeof flags, &flags))
        return false;
    future f = {0};
    // The task of an `async let` only borrows its closure. Any other holds it until it finishes.
    bool holds_closure = find_future(task, &f) && !(flags & RM_SWIFT_IS_ASYNC_LET);
    uint64_t key[KEY_COUNT] = {[KEY_FUTURE] = f.offset,
                               [KEY_OPERATION] =
                                   holds_closure ? f.prefix + RM_SWIFT_PREFIX_CODE : 0,
                               [KEY_METADATA] = f.metadata,
                               [KEY_STATUS] = f.status};
    *shape = rm_build_shape(task, key, KEY_COUNT, build);
    return true;
}

static bool summarize(rm_request *request, const rm_object *object, rm_summary *summary) {
    rm_swift_instance task = rm_swift_instance_of(request, object);
    future f;
    uint64_t words[2];
    if (!find_future(&task, &f) || f.status != RM_SWIFT_EXECUTING ||
        !rm_read_in_instance(&task, f.prefix + RM_SWIFT_PREFIX_CODE, sizeof words, words))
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

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_task_decoder = {RM_SWIFT_OBJECT,    .has_tail = true,
                                          .claims = claims,   .summarize = summarize,
                                          .is_root = is_root, .swift = &contents};

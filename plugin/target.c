#include "plugin/target.h"

#include "plugin/lldb_bridge/threads.h"
#include "plugin/monitor.h"
#include "plugin/reading.h"
#include "plugin/session.h"

// What the model keeps about the target's current process.
typedef struct kept_process {
    uint32_t id;
    rm_process model;
} kept_process;

static void forget_process(void *state) {
    rm_forget(&((kept_process *)state)->model, RM_EVERYTHING_CHANGED);
}

// The model keeps nothing that a failed read could have made wrong.
static void recover_process(void *state, const invocation *call) {
    if (call->is_out_of_memory || call->has_lost_target)
        forget_process(state);
}

static const session_user process_user = {sizeof(kept_process), forget_process, recover_process};

static rm_process *current_process(invocation *call) {
    kept_process *kept = session_state(call, &process_user);
    bridge_changes changes = bridge_take_changes(call->lldb);
    unsigned forgotten = 0;
    // A `memory write` may even rename a class. An expression writes too, but to its own memory.
    if (changes.process_id != kept->id || changes.has_unloaded_images ||
        changes.was_written_by_user)
        forgotten |= RM_EVERYTHING_CHANGED;
    if (changes.has_loaded_images)
        forgotten |= RM_IMAGES_LOADED;
    if (changes.was_written)
        forgotten |= RM_MEMORY_WRITTEN;
    if (changes.has_run)
        forgotten |= RM_PROGRAM_RAN;
    rm_forget(&kept->model, forgotten);
    kept->id = changes.process_id;
    return &kept->model;
}

// The rest of rm_target's callbacks. Their context is the invocation.

static bridge *lldb_of(void *call) {
    return ((invocation *)call)->lldb;
}

static bool region_at(void *call, uint64_t address, rm_region *region) {
    return bridge_region(lldb_of(call), address, region);
}

static bool thread_at(void *call, size_t index, rm_thread *thread) {
    return bridge_thread(lldb_of(call), index, thread);
}

static bool thread_ids_at(void *call, size_t index, rm_thread *thread) {
    return bridge_thread_ids(lldb_of(call), index, thread);
}

static uint64_t pthread_of(void *call, uint32_t thread_number) {
    return bridge_pthread_of(lldb_of(call), thread_number);
}

static void registers_of(void *call, uint32_t thread_number, uint64_t *values) {
    static const char *const names[][RM_REGISTERS_KEPT] = {
        [RM_CPU_X86_64] = {"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "r8", "r9", "r10",
                           "r11", "r12", "r13", "r14", "r15"},
        [RM_CPU_ARM64] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",
                          "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
                          "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
                          "x24", "x25", "x26", "x27", "x28", "fp",  "lr"},
    };
    for (const char *const *name = names[((invocation *)call)->target.cpu]; *name; name++)
        *values++ = bridge_thread_register(lldb_of(call), thread_number, *name);
}

static bool named_register(void *call, uint32_t thread_number, const char *name, uint64_t *value) {
    return bridge_read_register(lldb_of(call), thread_number, name, value);
}

static bool frame_at(void *call, uint32_t thread_number, uint32_t index, rm_stack_frame *frame) {
    return bridge_stack_frame(lldb_of(call), thread_number, index, frame);
}

static bool makes_calls(void *call, uint32_t thread_number) {
    bool is_arm64 = ((invocation *)call)->target.cpu == RM_CPU_ARM64;
    return bridge_function_has_mnemonic(lldb_of(call), thread_number, is_arm64 ? "bl" : "call");
}

static const char *variable_at(void *call, uint32_t thread_number, uint32_t frame_index,
                               uint64_t address, uint64_t *offset) {
    return bridge_variable_at(lldb_of(call), thread_number, frame_index, address, offset);
}

static size_t thread_count(void *call, size_t *selected) {
    return bridge_thread_count(lldb_of(call), selected);
}

static bool image_at(void *call, size_t index, rm_image *image) {
    return bridge_image(lldb_of(call), index, image);
}

static uint64_t symbol_in(void *call, size_t image_index, const char *name) {
    return bridge_symbol(lldb_of(call), image_index, name);
}

static bool section_in(void *call, size_t image_index, const char *name, rm_range *range) {
    return bridge_section(lldb_of(call), image_index, name, range);
}

static bool segment_in(void *call, size_t image_index, size_t index, rm_region *segment) {
    return bridge_segment(lldb_of(call), image_index, index, segment);
}

static bool segment_at(void *call, uint64_t address, rm_region *segment) {
    return bridge_segment_at(lldb_of(call), address, segment);
}

static void symbol_at(void *call, uint64_t address, rm_place *place) {
    bridge_symbol_at(lldb_of(call), address, place);
}

static rm_source_line source_at(void *call, uint64_t address) {
    return bridge_source_at(lldb_of(call), address);
}

static bool has_parameter(void *call, uint64_t code, const char *name) {
    return bridge_has_parameter(lldb_of(call), code, name);
}

static size_t read_file(void *call, uint64_t address, void *buffer, size_t size) {
    return bridge_read_file(lldb_of(call), address, buffer, size);
}

static rm_target describe_target(invocation *call) {
    const char *triple = bridge_triple(call->lldb);
    return (rm_target){
        .context = call,
        .cpu = strncmp(triple, "x86_64", 6) == 0 ? RM_CPU_X86_64 : RM_CPU_ARM64,
        .pointer_size = bridge_pointer_size(call->lldb),
        .is_darwin = strstr(triple, "-apple") != NULL,
        .is_simulator = strstr(triple, "-simulator") != NULL,
        .is_core = bridge_is_core(call->lldb),
        .read = read_from_target,
        .is_answering = is_target_answering,
        .region = region_at,
        .thread = thread_at,
        .registers = registers_of,
        .named_register = named_register,
        .pthread_of = pthread_of,
        .frame = frame_at,
        .makes_calls = makes_calls,
        .variable_at = variable_at,
        .thread_count = thread_count,
        .thread_ids = thread_ids_at,
        .image = image_at,
        .symbol = symbol_in,
        .section = section_in,
        .segment = segment_in,
        .segment_at = segment_at,
        .symbol_at = symbol_at,
        .source_at = source_at,
        .has_parameter = has_parameter,
        .read_file = read_file,
    };
}

bool require_stopped_process(invocation *call) {
    static const char *const problems[] = {
        [BRIDGE_NO_TARGET] = "no target: run a program, attach to one or load a core first; "
                             "offsets and addresses are final only once the program runs",
        [BRIDGE_NO_PROCESS] = ("no process: run the program or load a core first; offsets and "
                               "addresses are final only once the program runs"),
        [BRIDGE_RUNNING] = "the process is running: stop it first, with `process interrupt`",
        [BRIDGE_EXITED] = "the process has exited or detached: run it again or load a core",
    };
    bridge_state state = bridge_process_state(call->lldb);
    if (state == BRIDGE_NO_PROCESS && bridge_pointer_size(call->lldb) == 4)
        return fail(call, RM_32_BIT_REFUSAL);
    return state == BRIDGE_STOPPED || fail(call, "%s", problems[state]);
}

bool open_runtime(invocation *call) {
    if (call->request)
        return true;
    if (!require_stopped_process(call))
        return false;
    call->target = describe_target(call);
    rm_begin_request(&call->target, current_process(call), call->arena, begin_monitor(call),
                     &call->attempt);
    if (!rm_open_runtime(&call->attempt, call->overrides))
        return fail_with_model(call);
    call->request = &call->attempt;
    if (!call->request->abi->has_masks)
        note(call, "libobjc has no usable symbols here, so the %s layout is taken from --layout",
             call->request->abi->layout->name);
    return true;
}

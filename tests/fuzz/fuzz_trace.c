// A trace, while the program does anything at all to the watched word, its stacks and its tables.
// The input is a scene, the debugger's quirks, and then steps.
#include "tests/fuzz/patch.h"

typedef enum step {
    CHANGE_COUNT,
    FLIP_BIT,
    SET_WORD,
    STOP,
    STOP_UNSEEN,
    CALL,
    PATCH,
    COMMAND,
    OTHER_REASON,
    END,
    STEP_COUNT
} step;

enum { TO_STORE_EXCLUSIVE = 16 }; // from the world's compare-and-swap

// One thread's compare-and-swap. `how` picks the thread and the shape of its innermost frame.
static void swap(bridge *lldb, uint64_t address, uint64_t value, uint64_t how) {
    debugged_thread *thread = &lldb->threads[how % WORLD_THREADS];
    uint64_t sp = lldb->world->stack_pointers[how % WORLD_THREADS];
    *thread = (debugged_thread){
        .stop = {.reason = BRIDGE_WATCHPOINT, .id = lldb->watchpoints[0].id},
        .top = {.pc = lldb->world->after_swap + (how & 2) + (how & 64 ? TO_STORE_EXCLUSIVE : 0),
                .sp = sp,
                .fp = sp + (how / 4 % 8 + 1) * WORLD_FRAME_SIZE - 16,
                .cfa = how & 32 ? sp + 8 : UINT64_MAX},
        .old_value = load(lldb, address, 8),
        .new_value = value,
        .has_swapped = how < 224,
    };
    if (thread->has_swapped)
        store(lldb, address, 8, value);
}

static void stop(bridge *lldb, bool is_seen) {
    lldb->stop_id++;
    if (is_seen)
        run_words(lldb, (char *[]){"trace", "hit", "1", NULL});
    for (size_t i = 0; i < WORLD_THREADS; i++)
        lldb->threads[i].stop.reason = BRIDGE_NO_REASON;
}

// Gives a frame the return address of another, or one near it.
static void call(bridge *lldb, uint64_t how, uint64_t from) {
    const uint64_t *stacks = lldb->world->stack_pointers;
    uint64_t source = stacks[from % 2] + (from / 2 % WORLD_FRAMES + 1) * WORLD_FRAME_SIZE - 8;
    store(lldb, stacks[how % 2] + (how / 2 % WORLD_FRAMES + 1) * WORLD_FRAME_SIZE - 8, 8,
          load(lldb, source, 8) + from / 16 * 4);
}

static void take_step(bridge *lldb, const scene *scene, const live_words *live, input *in) {
    // Where each kind of word keeps its count.
    static const unsigned shifts[] = {56, 45, 33, 1};
    const char *const commands[] = {"trace report --events", "trace stop", "trace clear",
                                    scene->commands};
    uint64_t address = lldb->watchpoints[0].range.start / 8 * 8, word = load(lldb, address, 8);
    uint64_t kind = take(in, 1), how = take(in, 1), detail = kind / STEP_COUNT;
    switch ((step)(kind % STEP_COUNT)) {
    case CHANGE_COUNT:
        swap(lldb, address, word + ((detail & 4 ? UINT64_MAX : 1) << shifts[detail % 4]), how);
        break;
    case FLIP_BIT:
        swap(lldb, address, word ^ UINT64_C(1) << take(in, 1) % 64, how);
        break;
    case SET_WORD:
        swap(lldb, address, take(in, 8), how);
        break;
    case STOP:
    case STOP_UNSEEN:
        stop(lldb, kind % STEP_COUNT == STOP);
        break;
    case CALL:
        call(lldb, how, take(in, 1));
        break;
    case PATCH:
        apply_patch(lldb, live, in);
        break;
    case COMMAND:
        run_commands(lldb, commands[how % RM_COUNT_OF(commands)]);
        break;
    case OTHER_REASON:
        lldb->threads[how % WORLD_THREADS].stop =
            (bridge_stop){.reason = (bridge_reason)(detail % 5), .id = (int8_t)how / 32};
        break;
    default:
        if (how == 0)
            lldb->state = BRIDGE_EXITED;
        else if (how == 1)
            bridge_unwatch(lldb, lldb->watchpoints[0].id);
        else if (how == 2)
            lldb->watchpoints[0].predates_exec = true;
        else
            lldb->watchpoints[0].is_enabled = how % 2;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const scene *scene = &trace_scenes[take(&in, 1) % trace_scene_count];
    const live_words *live = live_words_of(scene);
    bridge lldb;
    start_debugging(&lldb, scene->world, (unsigned)take(&in, 1));
    run_commands(&lldb, scene->commands);
    while (in.size > 0)
        take_step(&lldb, scene, live, &in);
    run_commands(&lldb, "trace report --events");
    stop_debugging(&lldb);
    return 0;
}

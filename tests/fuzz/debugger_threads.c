// The bridge's calls about threads, frames and watchpoints.
#include "tests/fuzz/debugger.h"

#include "plugin/lldb_bridge/faults.h"
#include "plugin/lldb_bridge/globals.h"
#include "plugin/lldb_bridge/solo_run.h"
#include "plugin/lldb_bridge/threads.h"

#include <string.h>

size_t bridge_thread_count(bridge *lldb, size_t *selected) {
    *selected = 0;
    return WORLD_THREADS;
}

bool bridge_thread(bridge *lldb, size_t index, rm_thread *thread) {
    if (index >= WORLD_THREADS)
        return false;
    *thread = (rm_thread){(uint32_t)index + 1, 0x1001 + index, lldb->world->stack_pointers[index]};
    return true;
}

bool bridge_thread_ids(bridge *lldb, size_t index, rm_thread *thread) {
    return bridge_thread(lldb, index, thread);
}

// The second thread's record lies just above its stack pointer. The first is only in the list.
uint64_t bridge_pthread_of(bridge *lldb, uint32_t thread_number) {
    return thread_number == 2 ? lldb->world->stack_pointers[1] + 512 : 0;
}

uint64_t bridge_thread_register(bridge *lldb, uint32_t thread_number, const char *name) {
    const debugged_thread *thread = &lldb->threads[thread_number - 1];
    if (strcmp(name, "pc") == 0 && thread->stop.reason == BRIDGE_WATCHPOINT)
        return thread->top.pc;
    bool is_first = strcmp(name, "rax") == 0 || strcmp(name, "x0") == 0;
    return is_first ? load(lldb, lldb->world->stack_pointers[thread_number - 1], 8) : 0;
}

bool bridge_read_register(bridge *lldb, uint32_t thread_number, const char *name, uint64_t *value) {
    *value = bridge_thread_register(lldb, thread_number, name);
    return true;
}

bool bridge_stack_frame(bridge *lldb, uint32_t thread_number, uint32_t index,
                        rm_stack_frame *frame) {
    if (thread_number - 1 >= WORLD_THREADS || index >= WORLD_FRAMES)
        return false;
    uint64_t start =
        lldb->world->stack_pointers[thread_number - 1] + (uint64_t)index * WORLD_FRAME_SIZE;
    *frame = (rm_stack_frame){start, start + WORLD_FRAME_SIZE, index % 3 == 2 ? NULL : "work", 0};
    return true;
}

bool bridge_function_has_mnemonic(bridge *lldb, uint32_t thread_number, const char *prefix) {
    return thread_number % 2;
}

const char *bridge_variable_at(bridge *lldb, uint32_t thread_number, uint32_t frame_index,
                               uint64_t address, uint64_t *offset) {
    *offset = address % 8;
    return address % 16 ? "local" : NULL;
}

bool bridge_stop_at(bridge *lldb, uint32_t index, bridge_stop *stop) {
    if (index >= WORLD_THREADS)
        return false;
    *stop = lldb->threads[index].stop;
    stop->thread_number = index + 1;
    return true;
}

bridge_frame bridge_use_top_frame(bridge *lldb, uint32_t thread_number) {
    REQUIRE(thread_number - 1 < WORLD_THREADS);
    lldb->thread = &lldb->threads[thread_number - 1];
    return lldb->thread->top;
}

size_t bridge_sources(bridge *lldb, uint64_t address, bridge_source *sources, size_t capacity) {
    rm_place place = {0};
    locate(lldb, address, &place);
    size_t count = 0;
    if (place.offset % 8 == 7)
        sources[count++] = (bridge_source){"inlined", "inlined.h", 1};
    sources[count++] =
        (bridge_source){place.symbol, place.offset < 24 ? "app.m" : NULL, (uint32_t)place.offset};
    return count;
}

bool bridge_is_void_pointer(bridge *lldb, uint64_t address, const uint64_t *field) {
    return address % 16 == 0;
}

uint32_t bridge_stop_id(bridge *lldb, bool counts_expressions) {
    return lldb->stop_id;
}

uint32_t bridge_process_number(bridge *lldb) {
    return bridge_process_id(lldb);
}

// The trace target decides for itself what the program does next.
void bridge_use_process(bridge *lldb, uint32_t process_number) {
}
void bridge_interrupt_soon(uint32_t process_number) {
}
void bridge_continue(bridge *lldb) {
}
void bridge_step_instruction(bridge *lldb, uint32_t thread_number) {
}

bridge_solo_result bridge_run_alone(bridge *lldb, uint32_t thread_number, int32_t watchpoint,
                                    const uint64_t *exits, size_t exit_count) {
    lldb->stop_id++;
    return (bridge_solo_result){.ending = BRIDGE_SOLO_ARRIVED};
}

const char *bridge_watch(bridge *lldb, rm_range range, int32_t *id) {
    if (lldb->watchpoint_count == DEBUGGER_WATCHPOINTS)
        return "no slot is free";
    *id = ++lldb->last_watchpoint_id;
    lldb->watchpoints[lldb->watchpoint_count++] = (bridge_watchpoint){*id, range, true, false};
    return NULL;
}

bool bridge_watchpoint_at(bridge *lldb, uint32_t index, bridge_watchpoint *watchpoint) {
    if (index >= lldb->watchpoint_count)
        return false;
    *watchpoint = lldb->watchpoints[index];
    return true;
}

bool bridge_stops_only_on_change(bridge *lldb, int32_t id) {
    return !(lldb->quirks & QUIRK_OLD_WATCHPOINTS);
}

void bridge_forget_ended_watchpoints(bridge *lldb) {
}

bool bridge_unwatch(bridge *lldb, int32_t id) {
    for (uint32_t i = 0; i < lldb->watchpoint_count; i++)
        if (lldb->watchpoints[i].id == id) {
            lldb->watchpoints[i] = lldb->watchpoints[--lldb->watchpoint_count];
            return true;
        }
    return false;
}

// The last thread has faulted, unless the stop's number is odd.
bool bridge_thread_stop_at(bridge *lldb, size_t index, bridge_thread_stop *stop) {
    bool has_faulted = index == WORLD_THREADS - 1 && lldb->stop_id % 2 == 0;
    *stop = (bridge_thread_stop){(uint32_t)index + 1, true, has_faulted ? "SIGSEGV" : NULL};
    return index < WORLD_THREADS;
}

// Fails the plugin's reads and allocations on request. tests/e2e/harness/faults.py steers it.
#include "plugin/lldb_bridge/bridge.h"

#include <stdlib.h>

typedef struct fault {
    uint64_t calls;
    uint64_t first, count; // which calls fail, counted from 0
    void (*instead)(void); // if set, runs at call `first`, and no call is made to fail
} fault;

fault faults_in_reads, faults_in_allocations;
int64_t faults_live_blocks;
void (*faults_on_lldb_command)(const char *command);

static void **last_session;

static bool strikes(fault *f) {
    uint64_t call = f->calls++;
    if (f->instead && call == f->first)
        f->instead();
    return !f->instead && call >= f->first && call - f->first < f->count;
}

// Drops all that the plugin keeps for the target of the last command.
void faults_end_session(void) {
    plugin_end_session(*last_session);
    *last_session = NULL;
}

// The linker's --wrap sets these names.
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(size_t, bridge_read, bridge *lldb, uint64_t address, void *buffer, size_t size) {
    return strikes(&faults_in_reads) ? 0 : __real_bridge_read(lldb, address, buffer, size);
}

WRAP(size_t, bridge_read_uncached, bridge *lldb, uint64_t address, void *buffer, size_t size) {
    return strikes(&faults_in_reads) ? 0 : __real_bridge_read_uncached(lldb, address, buffer, size);
}

WRAP(size_t, bridge_read_file, bridge *lldb, uint64_t address, void *buffer, size_t size) {
    return strikes(&faults_in_reads) ? 0 : __real_bridge_read_file(lldb, address, buffer, size);
}

WRAP(const char *, bridge_run, bridge *lldb, const char *command) {
    if (faults_on_lldb_command)
        faults_on_lldb_command(command);
    return __real_bridge_run(lldb, command);
}

WRAP(void **, bridge_session, bridge *lldb) {
    return last_session = __real_bridge_session(lldb);
}

// Every read seems quick, so that a command makes the same calls however busy the machine is.
WRAP(double, seconds_now, void) {
    return 0;
}

WRAP(void *, calloc, size_t count, size_t size) {
    void *block = strikes(&faults_in_allocations) ? NULL : __real_calloc(count, size);
    faults_live_blocks += block != NULL;
    return block;
}

WRAP(void *, realloc, void *old, size_t size) {
    void *block = strikes(&faults_in_allocations) ? NULL : __real_realloc(old, size);
    faults_live_blocks += block && !old;
    return block;
}

WRAP(void, free, void *block) {
    faults_live_blocks -= block != NULL;
    __real_free(block);
}

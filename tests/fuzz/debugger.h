// A debugger that is stopped in a forged process. It is the bridge that the plugin's C links to.
#pragma once

#include "plugin/lldb_bridge/watchpoints.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/world.h"

enum { DEBUGGER_WATCHPOINTS = 4 };

// Ways in which real targets and debuggers differ. Each is a bit of `quirks`.
enum {
    QUIRK_JSON = 1 << 0,
    QUIRK_COLOR = 1 << 1,
    QUIRK_NO_SHORT_READS = 1 << 2, // a read that cannot be finished gives nothing
    QUIRK_NO_REGIONS = 1 << 3,
    QUIRK_CORE = 1 << 4,
    QUIRK_NO_SYMBOLS = 1 << 5, // and the user passes --layout
    QUIRK_SWIFT_FRAME = 1 << 6,
    QUIRK_OLD_WATCHPOINTS = 1 << 7, // they stop whether or not the bytes changed
};

typedef struct debugged_thread {
    bridge_stop stop;
    bridge_frame top;
    uint64_t old_value, new_value; // in the registers of a compare-and-swap
    bool has_swapped;
} debugged_thread;

typedef struct saved_byte {
    uint8_t *place, value;
} saved_byte;

struct bridge {
    const world *world;
    rm_arena *arena;
    unsigned quirks;
    bridge_state state;
    void *session;

    rm_range hole;            // cannot be read
    uint64_t hidden_symbol;   // the address of one that is missing
    uint64_t renamed_symbol;  // and of one whose name is the world's text
    unsigned interrupt_after; // this many questions about Ctrl-C; 0 for never
    unsigned dies_after;      // this many reads; 0 for never
    RM_ARRAY(saved_byte) undo;
    size_t stores_reported; // by bridge_take_changes
                            // one for each byte written
    void (*on_read)(bridge *lldb, rm_range range);

    uint32_t stop_id;
    debugged_thread threads[WORLD_THREADS], *thread;
    bridge_watchpoint watchpoints[DEBUGGER_WATCHPOINTS];
    uint32_t watchpoint_count;
    int32_t last_watchpoint_id;

    RM_ARRAY(char) output;
    bool has_finished, has_failed;
};

void start_debugging(bridge *lldb, const world *world, unsigned quirks);
// Ends the plugin's session, and puts back every byte that was written.
void stop_debugging(bridge *lldb);

// Runs a command, given as its words, and requires well-formed output. The last word is null.
void run_words(bridge *lldb, char **words);
// The same for commands with spaces between their words, and ";" between them.
void run_commands(bridge *lldb, const char *commands);

// Fills the world's spare text with the rest of the input. It always ends in a NUL.
void store_text(bridge *lldb, input in);

// Null where nothing is mapped.
// False when the address is in no section.
bool locate(bridge *lldb, uint64_t address, rm_place *place);
uint8_t *byte_at(const world *world, uint64_t address);
// Bytes that are not mapped read as 0, and are not written.
uint64_t load(const bridge *lldb, uint64_t address, size_t size);
void store(bridge *lldb, uint64_t address, size_t size, uint64_t value);

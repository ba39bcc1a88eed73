// LLDB's SB API as C. The bridge decides nothing, and has no call that writes to the target or runs
// code in it. Strings that it returns are LLDB's, and last at least until the command ends.
#pragma once

#include "runtime_model/target/target.h"

#ifdef __cplusplus
extern "C" {
#endif

// One running command: its debugger, selected target and result.
typedef struct bridge bridge;

// What the bridge needs from the plugin.

typedef struct bridge_command {
    const char *name, *summary, *syntax;
    bool has_subcommands;
    bool repeats; // an empty line runs it again
    char details[4096];
} bridge_command;

// False past the last command.
bool plugin_describe_command(size_t index, bridge_command *command);
// False past the last of that command's.
bool plugin_describe_subcommand(size_t index, size_t sub_index, bridge_command *subcommand);
// `words` ends with a null, and may be null itself. A subcommand's name is the first.
void plugin_run_command(size_t index, bridge *lldb, char **words);
// The target that this session belonged to has been deleted.
void plugin_end_session(void *session);

// The debugger.

// A pointer that lasts as long as the selected target; null when there is no target.
void **bridge_session(bridge *lldb);
bool bridge_uses_color(bridge *lldb);
// LLDB's term-width setting.
size_t bridge_terminal_width(bridge *lldb);
bool bridge_was_interrupted(bridge *lldb);
void bridge_print(bridge *lldb, const char *text, size_t length);
// Whether the debugger's error stream is a terminal.
bool bridge_has_status_line(bridge *lldb);
// Writes to that stream at once, outside the command's result.
void bridge_print_status(bridge *lldb, const char *text);
// `error` is null for success. An error replaces what was printed.
void bridge_finish(bridge *lldb, const char *error);
// The same with an error that follows what was printed.
void bridge_finish_as_failed(bridge *lldb, const char *error);
// Runs a command of LLDB's own. Its output, or null when it failed. It is for what the API cannot
// do or tell: a command's wording may change with any release.
const char *bridge_run(bridge *lldb, const char *command);

// The process.

typedef enum bridge_state {
    BRIDGE_NO_TARGET,
    BRIDGE_NO_PROCESS,
    BRIDGE_RUNNING,
    BRIDGE_EXITED,
    BRIDGE_STOPPED,
} bridge_state;

bridge_state bridge_process_state(bridge *lldb);
// Differs for every launch, attach and core, and changes at each exec.
uint32_t bridge_process_id(bridge *lldb);

typedef struct bridge_changes {
    uint32_t process_id;
    bool has_run, has_loaded_images, has_unloaded_images;
    bool was_written;         // by anything in LLDB, while the process stayed stopped
    bool was_written_by_user; // with `memory write`
} bridge_changes;

// What has happened to the process since the last call. There must be a process.
bridge_changes bridge_take_changes(bridge *lldb);
bool bridge_is_core(bridge *lldb);
const char *bridge_triple(bridge *lldb);
unsigned bridge_pointer_size(bridge *lldb);
size_t bridge_read(bridge *lldb, uint64_t address, void *buffer, size_t size);
// As bridge_read, with LLDB's memory cache off: it would keep a copy of every byte.
size_t bridge_read_uncached(bridge *lldb, uint64_t address, void *buffer, size_t size);
bool bridge_region(bridge *lldb, uint64_t address, rm_region *region);

// Images, by their index in the target.

bool bridge_image(bridge *lldb, size_t index, rm_image *image);
// 0 when the image does not define the symbol.
uint64_t bridge_symbol(bridge *lldb, size_t image_index, const char *name);
bool bridge_section(bridge *lldb, size_t image_index, const char *name, rm_range *range);
bool bridge_segment(bridge *lldb, size_t image_index, size_t index, rm_region *segment);
// False when this LLDB cannot tell. The segment is empty for an address in no image.
bool bridge_segment_at(bridge *lldb, uint64_t address, rm_region *segment);
// From the file of the image at that address, up to the end of the section.
size_t bridge_read_file(bridge *lldb, uint64_t address, void *buffer, size_t size);
void bridge_symbol_at(bridge *lldb, uint64_t address, rm_place *place);
rm_source_line bridge_source_at(bridge *lldb, uint64_t address);
// By the debug info of the function at `code`. What a Swift closure captures is among its
// parameters. A null `name` stands for any.
bool bridge_has_parameter(bridge *lldb, uint64_t code, const char *name);

#ifdef __cplusplus
}
#endif

// Whatever a user may type or paste: flags, numbers, variable paths and class names. The input is
// a world and a process state, the debugger's quirks, and a command with a tab between its words.
#include "tests/fuzz/debugger.h"

#include "plugin/naming/plain_text.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    uint64_t setting = take(&in, 1);
    bridge lldb;
    start_debugging(&lldb, &worlds[setting % 32 % world_count], (unsigned)take(&in, 1));
    if (setting / 32 >= 4)
        lldb.state = (bridge_state)(setting / 32 - 4);
    char *rest = take_text(&in, lldb.arena);
    // These would write to any path that the fuzzer thinks of. The memory target covers them.
    const char *plain = plain_text(lldb.arena, rest);
    if (strstr(plain, "dot") || strstr(plain, "output") || strstr(plain, "snapshot"))
        return -1;

    RM_ARRAY(char *) words = {0};
    for (const char *word; (word = strsep(&rest, "\t"));)
        RM_PUSH(lldb.arena, words, rm_copy_string(lldb.arena, word, strlen(word)));
    RM_PUSH(lldb.arena, words, NULL);
    run_words(&lldb, words.items);
    stop_debugging(&lldb);
    return 0;
}

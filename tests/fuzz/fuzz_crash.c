// The input is an offset in one byte, then a function's code. That is also read as a crash message.
#include "runtime_model/crash/flow.h"
#include "runtime_model/crash/message.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void follow(rm_arena *arena, const rm_processor *processor, input in, size_t offset) {
    size_t size = rm_min(in.size, RM_MAX_FOLLOWED_BYTES);
    uint8_t *code = rm_alloc(arena, size + RM_DECODED_BYTES, 1);
    if (size)
        memcpy(code, in.bytes, size);
    for (int is_in_call = 0; is_in_call < 2; is_in_call++) {
        rm_origins origins;
        if (!rm_follow_code(arena, processor, code, size, offset, is_in_call, &origins))
            continue;
        // Each register that has an origin may be asked of the debugger, by its name.
        for (size_t i = 0; i < RM_GENERAL_REGISTERS; i++) {
            bool is_untouched = rm_is_same_origin(origins.registers[i],
                                                  (rm_origin){RM_ORIGIN_REGISTER, (int32_t)i});
            REQUIRE(processor->register_names[i] || !origins.registers[i].kind || is_untouched);
        }
        REQUIRE(!is_in_call ||
                (origins.has_called && !origins.registers[processor->arguments[0]].kind));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rm_arena *arena = fresh_arena();
    input in = {data, size};
    size_t offset = take(&in, 1);
    follow(arena, &rm_x86_64, in, offset);
    follow(arena, &rm_arm64, in, offset);
    const char *line = take_text(&in, arena);
    rm_crash_message message = rm_parse_crash_message(arena, line);
    REQUIRE(!message.selector || (message.action && strstr(line, message.selector)));
    return 0;
}

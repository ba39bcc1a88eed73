// The compilers' symbols. The input is read as a Swift class's name, and as the symbol of a block's
// descriptor.
#include "runtime_model/blocks/helpers.h"
#include "runtime_model/types/types.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    rm_arena *arena = fresh_arena();
    const char *name = take_text(&in, arena);
    REQUIRE(!name[0] || rm_demangle_swift_name(arena, name)[0]);
    rm_helper_evidence_for(name, 32 + size % 8 * 8);
    return 0;
}

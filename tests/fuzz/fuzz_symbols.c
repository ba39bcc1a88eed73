// The compilers' manglings. The input is read as a Swift type, with the descriptors that it refers
// to, as a Swift class's name, and as the symbol of a block's descriptor.
#include "runtime_model/blocks/helpers.h"
#include "runtime_model/types/types.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { START = 0x100, STEPS = 1024 };

static size_t read_input(void *context, uint64_t address, void *buffer, size_t size) {
    const input *in = context;
    uint64_t offset = address - START;
    if (offset >= in->size)
        return 0;
    size = size < in->size - offset ? size : in->size - offset;
    memcpy(buffer, in->bytes + offset, size);
    return size;
}

static bool is_answering(void *context) {
    return true;
}

static bool no_image(void *context, size_t index, rm_image *image) {
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    rm_target target = {.context = &in,
                        .is_core = true,
                        .read = read_input,
                        .is_answering = is_answering,
                        .image = no_image};
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, fresh_arena(), (rm_monitor){0}, &request);
    request.masks = (rm_pointer_masks){UINT16_MAX, UINT16_MAX};
    size_t steps_left = STEPS;
    rm_type *type = rm_read_swift_type(&request, START, &steps_left);
    const char *type_name = rm_swift_type_name(request.arena, type);
    REQUIRE(steps_left <= STEPS && (!type_name || type_name[0]));
    REQUIRE(!type_name || strlen(type_name) <= RM_MAX_SWIFT_TYPE_NAME);
    for (uint64_t ivar_size = 8; ivar_size <= 32; ivar_size += 8) {
        const rm_type *storage = rm_lay_out_type(type, ivar_size, 8, 16);
        REQUIRE(!storage || (storage->size == ivar_size && !rm_is_swift_type(storage)));
        REQUIRE(rm_swift_reference_in(type, ivar_size).offset + 8 <= ivar_size);
    }

    const char *name = take_text(&in, request.arena);
    REQUIRE(!name[0] || rm_demangle_swift_name(request.arena, name)[0]);
    rm_helper_evidence_for(name, 32 + size % 8 * 8);
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    return 0;
}

#include "runtime_model/blocks/swift_closure.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/abi.h"
#include "runtime_model/swift/symbols.h"
#include "runtime_model/target/images.h"

// Without a symbol its form must tell. clang puts what the helpers retain first, never code.
bool rm_unwrap_swift_closure(rm_request *request, uint64_t address, const rm_block *block,
                             uint64_t *code, uint64_t *context) {
    if (!request->abi->has_swift || block->size != RM_WRAPPER_SIZE ||
        !(block->flags & RM_BLOCK_HAS_HELPERS) || block->flags & RM_BLOCK_HAS_EXTENDED_LAYOUT)
        return false;
    rm_place place;
    if (!rm_locate(request, block->invoke, &place))
        return false;
    bool has_symbol = place.symbol && !place.is_made_up && !place.offset;
    if (has_symbol && !rm_parse_swift_symbol(request, rm_mangled_symbol(&place)).is_thunk)
        return false;
    rm_region segment;
    return rm_read_word(request, address + RM_WRAPPED_CODE, "a block's closure", code) &&
           rm_read_word(request, address + RM_WRAPPED_CONTEXT, "a block's closure", context) &&
           rm_segment_at(request, rm_strip_code(request, *code), &segment) && !segment.is_writable;
}

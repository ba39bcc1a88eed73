#include "runtime_model/types/swift_context.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift_layouts.h"
#include "runtime_model/types/swift_mangling.h"

enum { STEPS_PER_EXTENSION = 64 };

const char *rm_qualify_swift_name(rm_arena *arena, const char *parent, const char *name) {
    return strcmp(parent, "Swift") == 0 || strcmp(parent, "__C") == 0
               ? name
               : rm_format(arena, "%s.%s", parent, name);
}

static const char *read_context(rm_request *request, uint64_t address, size_t *steps_left,
                                unsigned depth, unsigned *kind) {
    static const char what[] = "a Swift descriptor";
    uint8_t bytes[RM_SWIFT_CONTEXT_SIZE];
    if (depth == RM_MAX_SWIFT_NESTING || *steps_left == 0 ||
        !rm_read(request, address, sizeof bytes, what, bytes))
        return NULL;
    --*steps_left;
    *kind = bytes[0] & RM_SWIFT_KIND_MASK;
    uint64_t name_address =
        rm_relative(address + RM_SWIFT_CONTEXT_NAME, bytes + RM_SWIFT_CONTEXT_NAME);
    if (*kind == RM_SWIFT_EXTENSION) {
        // Half the steps, so that extensions of extensions cannot nest deeply.
        size_t allowed =
            *steps_left / 2 < STEPS_PER_EXTENSION ? *steps_left / 2 : STEPS_PER_EXTENSION;
        *steps_left -= allowed;
        const char *extended = rm_read_swift_type(request, name_address, &allowed).name;
        *steps_left += allowed;
        return extended;
    }
    rm_text name = {0};
    if (*kind != RM_SWIFT_ANONYMOUS &&
        (!rm_read_text(request, name_address, RM_MAX_SWIFT_IDENTIFIER, what, &name) ||
         !name.length || name.is_cut))
        return NULL;
    if (*kind == RM_SWIFT_MODULE)
        return name.bytes;

    // An odd offset leads to a pointer to the parent.
    uint64_t parent =
        rm_relative(address + RM_SWIFT_CONTEXT_PARENT, bytes + RM_SWIFT_CONTEXT_PARENT);
    if ((parent & 1) && !rm_read_word(request, parent - 1, what, &parent))
        return NULL;
    unsigned parent_kind;
    const char *outer =
        read_context(request, rm_strip_code(request, parent), steps_left, depth + 1, &parent_kind);
    return outer && name.bytes ? rm_qualify_swift_name(request->arena, outer, name.bytes) : outer;
}

const char *rm_read_swift_context(rm_request *request, uint64_t address, size_t *steps_left,
                                  unsigned *kind) {
    return read_context(request, address, steps_left, 0, kind);
}

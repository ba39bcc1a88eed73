#include "runtime_model/types/swift/context.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift/mangling.h"
#include "runtime_model/types/swift/records.h"
#include "runtime_model/types/swift/type_name.h"

enum { STEPS_PER_EXTENSION = 64 };

static const char what[] = "a Swift descriptor";

const char *rm_qualify_swift_name(rm_arena *arena, const char *parent, const char *name) {
    if (strcmp(parent, "Swift") == 0 || strcmp(parent, "__C") == 0)
        return name;
    return rm_format(arena, "%s.%s", parent, name);
}

// An extension goes by the name of the type that it extends. That gets at most half of the steps,
// so that extensions of extensions cannot nest deeply.
static const char *read_extended_name(rm_request *request, uint64_t mangling, size_t *steps_left) {
    size_t allowed = rm_min(*steps_left / 2, STEPS_PER_EXTENSION);
    size_t unused = allowed;
    const rm_type *extended = rm_read_swift_type(request, mangling, &unused);
    *steps_left -= allowed - unused;
    return rm_swift_type_name(request->arena, extended);
}

static const char *read_identifier(rm_request *request, uint64_t address) {
    rm_text name;
    if (!rm_read_text(request, address, RM_MAX_SWIFT_IDENTIFIER, what, &name))
        return NULL;
    return name.length > 0 && !name.is_cut ? name.bytes : NULL;
}

static bool find_parent(rm_request *request, uint64_t address, const uint8_t *bytes,
                        uint64_t *parent) {
    *parent = rm_relative(address + RM_SWIFT_CONTEXT_PARENT, bytes + RM_SWIFT_CONTEXT_PARENT);
    // An odd offset leads to a pointer to the parent.
    bool is_indirect = *parent & 1;
    if (is_indirect && !rm_read_word(request, *parent - 1, what, parent))
        return false;
    *parent = rm_strip_code(request, *parent);
    return true;
}

static const char *read_context(rm_request *request, uint64_t address, size_t *steps_left,
                                unsigned depth, unsigned *kind) {
    if (depth == RM_MAX_SWIFT_NESTING || *steps_left == 0)
        return NULL;
    uint8_t bytes[RM_SWIFT_CONTEXT_SIZE];
    if (!rm_read(request, address, sizeof bytes, what, bytes))
        return NULL;
    --*steps_left;
    *kind = bytes[0] & RM_SWIFT_KIND_MASK;
    uint64_t name_address =
        rm_relative(address + RM_SWIFT_CONTEXT_NAME, bytes + RM_SWIFT_CONTEXT_NAME);
    if (*kind == RM_SWIFT_EXTENSION)
        return read_extended_name(request, name_address, steps_left);
    const char *name = NULL;
    if (*kind != RM_SWIFT_ANONYMOUS) {
        name = read_identifier(request, name_address);
        if (!name || *kind == RM_SWIFT_MODULE)
            return name;
    }

    uint64_t parent;
    if (!find_parent(request, address, bytes, &parent))
        return NULL;
    unsigned parent_kind;
    const char *outer = read_context(request, parent, steps_left, depth + 1, &parent_kind);
    return outer && name ? rm_qualify_swift_name(request->arena, outer, name) : outer;
}

const char *rm_read_swift_context(rm_request *request, uint64_t address, size_t *steps_left,
                                  unsigned *kind) {
    return read_context(request, address, steps_left, 0, kind);
}

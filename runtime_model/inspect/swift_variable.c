#include "runtime_model/inspect/swift_variable.h"

#include "runtime_model/target/images.h"

#include <string.h>

// A mangling counts "_", "0_", "1_" and so on.
static const char *mangle_index(rm_arena *arena, unsigned index) {
    return index ? rm_format(arena, "%u_", index - 1) : "_";
}

static const char *mangle_parameter(rm_arena *arena, unsigned depth, unsigned index) {
    if (depth > 0)
        return rm_format(arena, "$sqd%s%sD", mangle_index(arena, depth - 1),
                         mangle_index(arena, index));
    return index > 0 ? rm_format(arena, "$sq%sD", mangle_index(arena, index - 1)) : "$sxD";
}

// A type that is declared inside a function has the whole function in its mangling, which is not
// parsed. Its descriptor has a symbol, with "Mn" in place of the last "D".
static const rm_type *find_local_type(rm_request *request, const char *mangling, uint64_t code) {
    rm_place place;
    if (!mangling[0] || !rm_locate(request, code, &place))
        return NULL;
    const char *symbol = rm_format(request->arena, "%.*sMn", (int)strlen(mangling) - 1, mangling);
    uint64_t descriptor = rm_image_symbol(request, place.image_index, symbol);
    return descriptor ? rm_swift_type_of_descriptor(request, descriptor) : NULL;
}

const rm_type *rm_swift_variable_type(rm_request *request, const char *mangling,
                                      rm_swift_frame frame) {
    const rm_type *type = rm_swift_type_from_text(request, mangling);
    if (type->kind == RM_TYPE_OPAQUE) {
        const rm_type *local = find_local_type(request, mangling, frame.code);
        return local ? local : type;
    }
    if (type->kind == RM_TYPE_SWIFT_CLASS)
        return type; // an object tells its own arguments
    rm_swift_binding bindings[RM_MAX_GENERIC_DEPTH * RM_MAX_GENERIC_PARAMETERS];
    size_t count = 0;
    for (unsigned depth = 0; depth < RM_MAX_GENERIC_DEPTH; depth++)
        for (unsigned index = 0; index < RM_MAX_GENERIC_PARAMETERS; index++) {
            uint64_t metadata = frame.argument(frame.context, depth, index);
            if (!metadata)
                continue;
            const char *parameter = mangle_parameter(request->arena, depth, index);
            bindings[count++] = (rm_swift_binding){rm_swift_type_from_text(request, parameter),
                                                   rm_swift_type_of_metadata(request, metadata)};
        }
    return count ? rm_bind_swift_type(request, type, bindings, count) : type;
}

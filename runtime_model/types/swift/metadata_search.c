// From a type that is not generic to its metadata.
#include "runtime_model/machine/addresses.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/metadata.h"
#include "runtime_model/types/swift/metadata_layouts.h"

enum { WORD = 8, POINTER_SIZE = 4 };
// How much of an accessor's code is looked at, and how far before the metadata it may point.
enum { ACCESSOR_SIZE = 128, LONGEST_PREFIX = 16 };

bool rm_is_completed_on_first_use(const rm_swift_declaration *declaration) {
    return !declaration->generic_header &&
           (declaration->flags & RM_TYPE_INITIALIZATION_MASK) == RM_TYPE_SINGLETON_INITIALIZATION;
}

uint64_t rm_completed_swift_metadata(rm_request *request, const rm_swift_declaration *declaration) {
    uint64_t size = RM_VALUE_DESCRIPTOR_SIZE;
    if (declaration->kind == RM_TYPE_SWIFT_CLASS) {
        bool has_superclass_field = declaration->flags & RM_CLASS_HAS_RESILIENT_SUPERCLASS;
        size = RM_CLASS_DESCRIPTOR_SIZE + (has_superclass_field ? POINTER_SIZE : 0);
    }
    uint64_t cache = rm_read_swift_offset(request, declaration->descriptor + size);
    return rm_read_swift_pointer(request, cache);
}

static bool is_metadata_of(rm_request *request, uint64_t address,
                           const rm_swift_declaration *declaration) {
    bool is_struct = declaration->kind == RM_TYPE_SWIFT_STRUCT;
    uint64_t kind = is_struct ? RM_METADATA_STRUCT : RM_METADATA_ENUM;
    return rm_read_swift_pointer(request, address) == kind &&
           rm_read_swift_pointer(request, address + RM_METADATA_SUBJECT) == declaration->descriptor;
}

// Nothing points from a descriptor to constant metadata but the code of its accessor. What that
// seems to load is only a candidate, until it is seen to point back.
static uint64_t find_through_accessor(rm_request *request,
                                      const rm_swift_declaration *declaration) {
    uint64_t accessor =
        rm_read_swift_offset(request, declaration->descriptor + RM_DESCRIPTOR_ACCESSOR);
    uint8_t code[ACCESSOR_SIZE] = {0};
    if (!accessor || !rm_read_swift_bytes(request, accessor, sizeof code, code))
        return 0;
    rm_address_search search = {request->target->cpu, accessor, code, .size = sizeof code};
    rm_formed_address found;
    while (rm_next_formed_address(&search, &found)) {
        uint64_t loaded = found.address;
        if (loaded % WORD || rm_image_of_data(request, loaded) == RM_NO_IMAGE)
            continue;
        for (uint64_t prefix = 0; prefix <= LONGEST_PREFIX; prefix += WORD)
            if (is_metadata_of(request, loaded + prefix, declaration))
                return loaded + prefix;
    }
    return 0;
}

static uint64_t search(rm_request *request, const rm_swift_declaration *declaration) {
    if (declaration->is_imported && declaration->kind == RM_TYPE_SWIFT_STRUCT)
        declaration = rm_find_imported_context(request, declaration);
    if (!declaration || !declaration->descriptor || declaration->generic_header ||
        declaration->kind == RM_TYPE_SWIFT_PROTOCOL)
        return 0;
    if (rm_is_completed_on_first_use(declaration))
        return rm_completed_swift_metadata(request, declaration);
    return declaration->kind == RM_TYPE_SWIFT_CLASS ? 0
                                                    : find_through_accessor(request, declaration);
}

uint64_t rm_find_swift_metadata(rm_request *request, const rm_type *type) {
    if (!type->swift)
        return 0;
    rm_stored_type *stored = rm_stored(type);
    uint64_t now = request->process->snapshot.serial + 1;
    if (!stored->info.metadata && stored->info.declaration && stored->searched_at != now) {
        // The type that it proves to describe remembers it.
        rm_swift_type_of_metadata(request, search(request, stored->info.declaration));
        stored->searched_at = now;
    }
    return stored->info.metadata;
}

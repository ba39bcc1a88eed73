// From a type that is not generic to its metadata.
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

// The address that an instruction loads, or 0. "lea reg, [rip + offset]".
static uint64_t address_in_x86_64(uint64_t address, const uint8_t *code) {
    bool is_lea = (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
    return is_lea ? rm_relative(address + 7, code + 3) : 0;
}

// "adr", or "adrp" and then "add".
static uint64_t address_in_arm64(uint64_t address, const uint8_t *code) {
    uint32_t first = rm_u32(code), second = rm_u32(code + 4);
    uint64_t bits = rm_field(first, 5, 19) << 2 | rm_field(first, 29, 2);
    uint64_t distance = (uint64_t)rm_sign_extend(bits, 21);
    if ((first & 0x9f000000) == 0x10000000)
        return address + distance;
    if ((first & 0x9f000000) != 0x90000000 || (second & 0xffc00000) != 0x91000000)
        return 0;
    return rm_round_down(address, RM_PAGE) + distance * RM_PAGE + rm_field(second, 10, 12);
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
    bool is_arm64 = request->target->cpu == RM_CPU_ARM64;
    for (size_t at = 0; at + WORD <= sizeof code; at += is_arm64 ? 4 : 1) {
        uint64_t loaded = is_arm64 ? address_in_arm64(accessor + at, code + at)
                                   : address_in_x86_64(accessor + at, code + at);
        if (!loaded || loaded % WORD || rm_image_of_data(request, loaded) == RM_NO_IMAGE)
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

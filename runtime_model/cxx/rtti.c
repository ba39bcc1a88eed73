#include "runtime_model/cxx/rtti.h"

#include "runtime_model/cxx/demangler.h"
#include "runtime_model/cxx/names.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

enum {
    LONGEST_HELPER = 128,
    FARTHEST_BASE = 1 << 24, // from the start of its object
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_BRANCH_SIZE = 5,
    ARM64_BRANCH = 5, // in bits 26 to 30 of B and of BL
};

static bool is_in_image(rm_request *request, uint64_t address) {
    rm_region segment;
    return rm_segment_at(request, address, &segment);
}

static bool read_in_image(rm_request *request, uint64_t address, size_t size, void *buffer) {
    return is_in_image(request, address) && rm_read_some(request, address, size, buffer) == size;
}

static const char *name_in_type_info(rm_request *request, uint64_t type_info) {
    uint8_t bytes[RM_TYPE_INFO_NAME + 8];
    if (!read_in_image(request, type_info, sizeof bytes, bytes) ||
        !is_in_image(request, rm_strip(request, rm_u64(bytes))))
        return NULL;
    // Apple's arm64 sets the top bit where several images may have the name, and GCC adds a "*".
    uint64_t address = rm_strip(request, rm_u64(bytes + RM_TYPE_INFO_NAME) & INT64_MAX);
    rm_text name;
    if (!is_in_image(request, address) ||
        !rm_read_text(request, address, RM_MAX_CXX_NAME, "a C++ type's name", &name) || name.is_cut)
        return NULL;
    const char *mangled = name.bytes + (name.bytes[0] == '*');
    bool is_class = mangled[0] && strchr("NSZ123456789", mangled[0]);
    return is_class ? rm_demangle_cxx_type(request->arena, mangled) : NULL;
}

const char *rm_cxx_class_at(rm_request *request, uint64_t address) {
    uint64_t vtable;
    uint8_t prefix[RM_VTABLE_PREFIX];
    if (rm_read_some(request, address, sizeof vtable, &vtable) != sizeof vtable)
        return NULL;
    vtable = rm_strip(request, vtable);
    if (vtable % 8 || !read_in_image(request, vtable - sizeof prefix, sizeof prefix, prefix))
        return NULL;
    uint64_t offset_from_top = 0 - rm_u64(prefix);
    uint64_t type_info = rm_strip(request, rm_u64(prefix + 8));
    if (offset_from_top > FARTHEST_BASE)
        return NULL;
    if (type_info)
        return name_in_type_info(request, type_info);
    rm_place place;
    const char *symbol = rm_locate(request, vtable, &place) ? place.mangled_symbol : NULL;
    if (!symbol || !rm_starts_with(symbol, "_ZTV"))
        return NULL;
    return rm_demangle_cxx_type(request->arena, symbol + strlen("_ZTV"));
}

// Where the call or the jump at `at` leads, or 0. On x86 this may be the middle of an instruction,
// which then hardly leads to the start of a function.
static uint64_t branch_target(const rm_request *request, uint64_t address, const uint8_t *at) {
    if (request->target->cpu == RM_CPU_X86_64)
        return at[0] == X86_CALL || at[0] == X86_JUMP ? rm_relative(address + X86_BRANCH_SIZE, at + 1)
                                                      : 0;
    uint32_t instruction = rm_u32(at);
    if (address % 4 || rm_field(instruction, 26, 5) != ARM64_BRANCH)
        return 0;
    return address + (uint64_t)(4 * rm_sign_extend(instruction, 26));
}

static bool is_in_function(rm_request *request, uint64_t code, uint64_t offset) {
    rm_place place;
    return rm_locate(request, code + offset, &place) && place.symbol && place.offset == offset;
}

const rm_type *rm_cxx_type_destroyed_by(rm_request *request, uint64_t code) {
    uint8_t bytes[LONGEST_HELPER + X86_BRANCH_SIZE] = {0};
    if (!is_in_function(request, code, 0) || is_in_function(request, code, LONGEST_HELPER))
        return NULL;
    size_t size = rm_read_some(request, code, LONGEST_HELPER, bytes);
    const char *callee = NULL;
    for (size_t offset = 0; offset < size; offset++) {
        uint64_t target = branch_target(request, code + offset, bytes + offset);
        rm_place place;
        if (!target || !is_in_function(request, code, offset) ||
            !rm_locate(request, target, &place) || place.offset != 0)
            continue;
        if (callee || !place.mangled_symbol)
            return NULL;
        callee = place.mangled_symbol;
    }
    const char *name = rm_demangle_class_of(request->arena, callee, "D2");
    name = name ? name : rm_demangle_class_of(request->arena, callee, "D1");
    return rm_demangled_cxx_type(request, name);
}

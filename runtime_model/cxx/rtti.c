#include "runtime_model/cxx/rtti.h"

#include "runtime_model/cxx/demangler.h"
#include "runtime_model/cxx/names.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

enum { FARTHEST_BASE = 1 << 24 }; // from the start of its object

static bool read_in_image(rm_request *request, uint64_t address, size_t size, void *buffer) {
    return rm_is_in_image(request, address) && rm_read_some(request, address, size, buffer) == size;
}

static const char *name_in_type_info(rm_request *request, uint64_t type_info) {
    uint8_t bytes[RM_TYPE_INFO_NAME + 8];
    if (!read_in_image(request, type_info, sizeof bytes, bytes) ||
        !rm_is_in_image(request, rm_strip(request, rm_u64(bytes))))
        return NULL;
    // Apple's arm64 sets the top bit where several images may have the name, and GCC adds a "*".
    uint64_t address = rm_strip(request, rm_u64(bytes + RM_TYPE_INFO_NAME) & INT64_MAX);
    rm_text name;
    if (!rm_is_in_image(request, address) ||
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

const char *rm_plain_cxx_class_at(rm_request *request, uint64_t address) {
    const char *name = rm_cxx_class_at(request, address);
    return name ? rm_without_inline_namespaces(request->arena, name) : NULL;
}

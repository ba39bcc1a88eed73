#include "runtime_model/objc/interface/shared_cache.h"

#include "runtime_model/objc/interface/layouts.h"

static bool find_optimization_header(rm_request *request, rm_range *section) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (rm_is_named_libobjc(&image) && rm_image_section(request, i, "__objc_opt_ro", section))
            return true;
    return false;
}

static bool check_base_selector(rm_request *request, uint64_t base) {
    char first[sizeof RM_BASE_SELECTOR];
    if (!rm_read(request, base, sizeof first, "the shared cache's selectors", first))
        return false;
    if (memcmp(first, RM_BASE_SELECTOR, sizeof first) != 0)
        return rm_fail(request, RM_UNSUPPORTED, base,
                       "the shared cache's selectors do not begin at " RM_ADDRESS
                       ", where libobjc's __objc_opt_ro puts them",
                       base);
    return true;
}

bool rm_find_selector_base(rm_request *request, uint64_t *base) {
    static const char what[] = "libobjc's __objc_opt_ro";
    rm_range section;
    if (!find_optimization_header(request, &section)) {
        // The base came with objc4-838, as this symbol did.
        if (request->abi->has_symbols && !rm_symbol(request, "objc_debug_side_tables_map"))
            return true;
        return rm_fail(request, RM_ABSENT, 0,
                       "the shared cache's selectors cannot be found: libobjc has no "
                       "__objc_opt_ro section");
    }
    uint32_t version;
    if (!rm_read_u32(request, section.start, what, &version))
        return false;
    if (version < RM_OPT_VERSION_WITH_BASE)
        return true;
    uint8_t header[RM_OPT_SIZE];
    if (!rm_read(request, section.start, sizeof header, what, header))
        return false;
    *base = section.start + rm_u64(header + RM_OPT_SELECTOR_BASE);
    return check_base_selector(request, *base);
}

// `field` is an offset in the Mach-O header. It gives 0 for an image in another format.
static uint32_t read_header_field(rm_request *request, const rm_image *image, size_t field) {
    uint8_t header[RM_MACH_HEADER_SIZE];
    bool is_mach_o = request->target->is_darwin &&
                     rm_read_some(request, image->header, sizeof header, header) == sizeof header &&
                     rm_u32(header) == RM_MACH_O_64_MAGIC;
    return is_mach_o ? rm_u32(header + field) : 0;
}

bool rm_is_in_shared_cache(rm_request *request, uint64_t address) {
    rm_place place;
    return request->target->is_darwin && rm_locate(request, address, &place) &&
           (read_header_field(request, &place.image, RM_MACH_HEADER_FLAGS) &
            RM_MACH_O_IN_SHARED_CACHE);
}

bool rm_is_libobjc_arm64e(rm_request *request) {
    rm_image image;
    if (request->target->cpu != RM_CPU_ARM64 ||
        !rm_image_at(request, request->abi->image_index, &image))
        return false;
    uint32_t subtype = read_header_field(request, &image, RM_MACH_HEADER_CPU_SUBTYPE);
    return (subtype & RM_CPU_SUBTYPE_MASK) == RM_CPU_SUBTYPE_ARM64E;
}

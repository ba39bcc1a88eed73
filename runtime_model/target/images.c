#define _GNU_SOURCE // memmem
#include "runtime_model/target/images.h"

// A larger section is not searched: listing the image's classes costs less.
enum { LARGEST_STRING_SECTION = 64 << 20 };

// On Linux these lie wherever the toolchain does.
static bool is_swift_library(const char *name) {
    static const char *const prefixes[] = {"libswift", "libFoundation", "lib_Foundation",
                                           "libdispatch", "libBlocksRuntime"};
    for (size_t i = 0; i < RM_COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool rm_is_system_image(const rm_image *image) {
    // Linux's /lib is a link to /usr/lib.
    if (is_swift_library(image->name) || strncmp(image->directory, "/lib/", strlen("/lib/")) == 0)
        return true;
    // Not anchored: simulators and Xcode's device support keep these trees under another root.
    const char *library = strstr(image->directory, "/usr/lib");
    return (library && (library[8] == '/' || library[8] == '\0')) ||
           strstr(image->directory, "/System/Library/") ||
           strstr(image->directory, "/System/iOSSupport/");
}

bool rm_has_parameter(rm_request *request, uint64_t code, const char *name) {
    const rm_target *target = request->target;
    return target->has_parameter && target->has_parameter(target->context, code, name);
}

uint64_t rm_image_symbol(rm_request *request, size_t image_index, const char *name) {
    return request->target->symbol(request->target->context, image_index, name);
}

static const char *elf_section_name(const char *name) {
    static const char *const renamed[][2] = {
        {"__swift5_types", "swift5_type_metadata"},
        {"__swift5_types2", "swift5_type_metadata_2"},
        {"__swift5_protos", "swift5_protocols"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(renamed); i++)
        if (strcmp(name, renamed[i][0]) == 0)
            return renamed[i][1];
    // The others only lose their leading underscores.
    return name + strspn(name, "_");
}

bool rm_image_section(rm_request *request, size_t image_index, const char *name, rm_range *range) {
    if (!request->target->is_darwin)
        name = elf_section_name(name);
    return request->target->section(request->target->context, image_index, name, range);
}

bool rm_image_segment(rm_request *request, size_t image_index, size_t index, rm_region *segment) {
    return request->target->segment(request->target->context, image_index, index, segment);
}

static bool section_may_have_string(rm_request *request, rm_range section, const char *text) {
    if (section.size > LARGEST_STRING_SECTION)
        return true;
    const rm_target *target = request->target;
    char *bytes = rm_alloc(request->arena, section.size, 1);
    size_t size = target->read_file(target->context, section.start, bytes, section.size);
    bool may_have = size < section.size || memmem(bytes, size, text, strlen(text) + 1);
    rm_release(request->arena, bytes);
    return may_have;
}

bool rm_image_may_have_class_name(rm_request *request, size_t image_index, const char *text) {
    // Swift puts the names of its classes among all other C strings. In the system's libraries
    // those are too many to search, and Swift's classes have symbols there.
    static const char *const names[] = {"__objc_classname", ".rodata", "__cstring"};
    rm_image image;
    bool is_system = rm_image_at(request, image_index, &image) && rm_is_system_image(&image);
    bool has_strings = false;
    size_t count = is_system ? RM_COUNT_OF(names) - 1 : RM_COUNT_OF(names);
    for (size_t i = 0; i < count; i++) {
        rm_range section;
        if (!rm_image_section(request, image_index, names[i], &section))
            continue;
        if (section_may_have_string(request, section, text))
            return true;
        has_strings = true;
    }
    return !has_strings;
}

// Swift's manglings, descriptors and metadata. The input is an image: a table of its sections, a
// table of places, and then any bytes. Each place is read as all three. See swift_samples.py.
#include "runtime_model/base/bytes.h"
#include "runtime_model/types/swift/layout.h"
#include "runtime_model/types/types.h"
#include "tests/fuzz/fuzz.h"

enum { START = 0x1000, PLACE_COUNT = 8, FIELDS_VISITED = 16, DEPTH_VISITED = 2 };

static const char *const sections[] = {"swift5_type_metadata", "swift5_protocols",
                                       "swift5_fieldmd",       "swift5_builtin",
                                       "swift5_mpenum",        "swift5_assocty"};

static input bytes_from(const input *image, uint64_t offset) {
    return offset < image->size ? (input){image->bytes + offset, image->size - offset} : (input){0};
}

static size_t read_image(void *context, uint64_t address, void *buffer, size_t size) {
    input rest = bytes_from(context, address - START);
    size = rm_min(size, rest.size);
    if (size)
        memcpy(buffer, rest.bytes, size);
    return size;
}

static bool is_answering(void *context) {
    return true;
}

static bool image_at(void *context, size_t index, rm_image *image) {
    *image = (rm_image){"/app", "App", START};
    return index == 0;
}

static bool segment_at(void *context, size_t image_index, size_t index, rm_region *segment) {
    *segment = (rm_region){{START, ((const input *)context)->size}, true, true};
    return index == 0;
}

static bool find_section(void *context, size_t image_index, const char *name, rm_range *range) {
    for (size_t i = 0; i < RM_COUNT_OF(sections); i++)
        if (strcmp(name, sections[i]) == 0) {
            input entry = bytes_from(context, 4 * i);
            range->start = START + take(&entry, 2);
            range->size = take(&entry, 2);
            return true;
        }
    return false;
}

// What lies at an address is also its symbol.
static void symbol_at(void *context, uint64_t address, rm_place *place) {
    input rest = bytes_from(context, address - START);
    if (rest.size && memchr(rest.bytes, '\0', rest.size))
        place->symbol = (const char *)rest.bytes;
}

static void visit(rm_request *request, const rm_type *type, unsigned depth) {
    const char *name = rm_swift_type_name(request->arena, type);
    REQUIRE(!name || (name[0] && strlen(name) <= RM_MAX_SWIFT_TYPE_NAME));
    rm_swift_size size;
    if (rm_recorded_swift_size(request, type, &size))
        REQUIRE(size.alignment && size.size <= size.stride);
    rm_swift_spare_mask mask;
    rm_recorded_swift_spare_bits(request, type, &mask);
    rm_is_native_swift_class(request, type);
    rm_swift_layout_of(request, type);

    const uint64_t *offsets = rm_recorded_swift_offsets(request, type);
    const rm_swift_field_list *fields = rm_swift_fields_of(request, type);
    if (!fields)
        return;
    // The sanitizer sees whether there is an offset for each field.
    volatile uint64_t last_offset = offsets && fields->count ? offsets[fields->count - 1] : 0;
    (void)last_offset;
    for (size_t i = 0; i < rm_min(fields->count, FIELDS_VISITED) && depth < DEPTH_VISITED; i++) {
        REQUIRE(fields->items[i].name);
        if (fields->items[i].type)
            visit(request, fields->items[i].type, depth + 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input image = {data, size};
    rm_target target = {.context = &image,
                        .cpu = size % 2 ? RM_CPU_ARM64 : RM_CPU_X86_64,
                        .is_core = true,
                        .read = read_image,
                        .is_answering = is_answering,
                        .image = image_at,
                        .segment = segment_at,
                        .section = find_section,
                        .symbol_at = symbol_at};
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, fresh_arena(), (rm_monitor){0}, &request);
    request.masks = (rm_pointer_masks){UINT16_MAX, UINT16_MAX};
    input places = bytes_from(&image, 4 * RM_COUNT_OF(sections));
    for (size_t i = 0; i < PLACE_COUNT; i++) {
        uint64_t address = START + take(&places, 2);
        visit(&request, rm_swift_type_at(&request, address), 0);
        visit(&request, rm_swift_type_of_descriptor(&request, address), 0);
        visit(&request, rm_swift_type_of_metadata(&request, address), 0);
    }
    REQUIRE(request.swift_nesting == 0);
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    return 0;
}

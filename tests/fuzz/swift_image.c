#include "tests/fuzz/swift_image.h"

#include "runtime_model/base/bytes.h"

#include <stdlib.h>

// Where the image's parts begin.
enum {
    MODULE = 0x100,
    DESCRIPTORS = 0x1000,
    DESCRIPTOR_SIZE = 64,
    BUILTINS = 0x6000,
    MASKS = 0x8000,
    RECORD_SIZE = 20, // in both of those
    REST = 0xa000,
    IMAGE_SIZE = 0x40000,
};

#define BASE UINT64_C(0x100000000)

static size_t read_bytes(void *context, uint64_t address, void *buffer, size_t size) {
    const swift_image *image = context;
    if (address - BASE >= IMAGE_SIZE)
        return 0;
    size = rm_min(size, IMAGE_SIZE - (address - BASE));
    memcpy(buffer, image->bytes + (address - BASE), size);
    return size;
}

static bool is_answering(void *context) {
    return context;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static bool image_at(void *context, size_t index, rm_image *image) {
    *image = (rm_image){"/app", "App", BASE};
    return index == 0;
}

static bool segment_at(void *context, size_t image_index, size_t index, rm_region *segment) {
    *segment = (rm_region){{BASE, IMAGE_SIZE}, .is_readable = true};
    return index == 0;
}

static bool section_named(void *context, size_t image_index, const char *name, rm_range *range) {
    const swift_image *image = context;
    if (strstr(name, "swift5_builtin"))
        *range = (rm_range){BASE + BUILTINS, image->builtins_end - BUILTINS};
    else if (strstr(name, "swift5_mpenum"))
        *range = (rm_range){BASE + MASKS, image->masks_end - MASKS};
    else
        return false;
    return true;
}

static uint64_t no_symbol(void *context, size_t image_index, const char *name) {
    return 0;
}

static void no_symbol_at(void *context, uint64_t address, rm_place *place) {
}

static uint32_t allocate(swift_image *image, size_t size) {
    uint32_t offset = image->end;
    image->end += (uint32_t)rm_round_up(size, 8);
    if (image->end > IMAGE_SIZE)
        abort();
    return offset;
}

static void put(swift_image *image, uint32_t at, uint64_t value, size_t size) {
    memcpy(image->bytes + at, &value, size);
}

static void put_relative(swift_image *image, uint32_t at, uint32_t target) {
    put(image, at, target - at, 4);
}

static uint32_t descriptor_of(unsigned number) {
    return DESCRIPTORS + number % SWIFT_IMAGE_TYPES * DESCRIPTOR_SIZE;
}

static uint32_t add_text(swift_image *image, const char *text) {
    uint32_t start = allocate(image, 2 * strlen(text) + 1);
    for (uint32_t at = start; *text; text++) {
        if (*text != '#') {
            image->bytes[at++] = (uint8_t)*text;
            continue;
        }
        char *comma;
        image->bytes[at] = 1;
        put_relative(image, at + 1, descriptor_of((unsigned)strtoul(text + 1, &comma, 10)));
        text = comma;
        at += 5;
    }
    return start;
}

uint64_t add_swift_mangling(swift_image *image, const char *mangling) {
    return BASE + add_text(image, mangling);
}

static uint32_t add_numbered(swift_image *image, const char *format, unsigned number) {
    return add_text(image, rm_format(image->request.arena, format, number));
}

swift_image *new_swift_image(rm_arena *arena, bool is_darwin) {
    swift_image *image = rm_alloc(arena, 1, sizeof *image);
    image->bytes = rm_alloc(arena, IMAGE_SIZE, 1);
    image->builtins_end = BUILTINS;
    image->masks_end = MASKS;
    image->end = REST;
    image->target = (rm_target){.context = image,
                                .cpu = is_darwin ? RM_CPU_ARM64 : RM_CPU_X86_64,
                                .pointer_size = 8,
                                .is_darwin = is_darwin,
                                .read = read_bytes,
                                .read_file = read_bytes,
                                .is_answering = is_answering,
                                .region = no_region,
                                .image = image_at,
                                .symbol = no_symbol,
                                .section = section_named,
                                .segment = segment_at,
                                .symbol_at = no_symbol_at};
    rm_begin_request(&image->target, &image->process, arena, (rm_monitor){0}, &image->request);
    put_relative(image, MODULE + 8, add_text(image, "App"));
    return image;
}

void free_swift_image(swift_image *image) {
    rm_forget(&image->process, RM_EVERYTHING_CHANGED);
}

static uint32_t add_fields(swift_image *image, swift_declaration declaration) {
    uint32_t table = allocate(image, 16 + 12 * declaration.field_count);
    put(image, table + 10, 12, 2);
    put(image, table + 12, declaration.field_count, 4);
    for (uint32_t i = 0; i < declaration.field_count; i++) {
        uint32_t record = table + 16 + 12 * i;
        put(image, record, i < declaration.indirect_cases, 4);
        if (declaration.fields[i])
            put_relative(image, record + 4, add_text(image, declaration.fields[i]));
        put_relative(image, record + 8, add_numbered(image, "m%u", i));
    }
    return table;
}

void declare_swift_type(swift_image *image, unsigned number, swift_declaration declaration) {
    uint32_t at = descriptor_of(number);
    put(image, at, (declaration.is_enum ? 0x52 : 0x51) | (declaration.is_generic ? 0x80 : 0), 4);
    put_relative(image, at + 4, MODULE);
    put_relative(image, at + 8, add_numbered(image, "T%u", number));
    put_relative(image, at + 16, add_fields(image, declaration));
    if (declaration.is_enum) {
        put(image, at + 20, declaration.payload_cases | (declaration.is_dynamic ? 3 << 24 : 0), 4);
        put(image, at + 24, declaration.field_count - declaration.payload_cases, 4);
    } else {
        put(image, at + 20, declaration.field_count, 4);
        put(image, at + 24, 2, 4);
    }
    if (declaration.is_generic) {
        put(image, at + 36, 1, 2);
        put(image, at + 40, 1, 2);
        put(image, at + 44, 0x80, 1);
    }
}

static uint32_t add_record(swift_image *image, unsigned number, uint32_t *section_end) {
    uint32_t at = *section_end;
    *section_end += RECORD_SIZE;
    put_relative(image, at, add_numbered(image, "#%u,", number));
    return at;
}

void record_swift_size(swift_image *image, unsigned number, rm_swift_size size) {
    uint32_t at = add_record(image, number, &image->builtins_end);
    put(image, at + 4, size.size, 4);
    put(image, at + 8, size.alignment | (uint64_t)size.is_bitwise_takable << 16, 4);
    put(image, at + 12, size.stride, 4);
    put(image, at + 16, size.extra_inhabitants, 4);
}

void record_swift_mask(swift_image *image, unsigned number, uint16_t offset, uint64_t bits) {
    uint32_t at = add_record(image, number, &image->masks_end);
    put(image, at + 4, 4 << 16 | 1, 4);
    put(image, at + 8, (uint32_t)offset << 16 | sizeof bits, 4);
    put(image, at + 12, bits, 8);
}

uint64_t add_swift_metadata(swift_image *image, unsigned number, rm_swift_size size,
                            const uint32_t *offsets) {
    uint32_t witnesses = allocate(image, 88);
    put(image, witnesses + 64, size.size, 8);
    put(image, witnesses + 72, size.stride, 8);
    put(image, witnesses + 80,
        (size.alignment - 1) % 256 | (uint64_t)!size.is_bitwise_takable << 20, 4);
    put(image, witnesses + 84, size.extra_inhabitants, 4);

    const uint8_t *descriptor = image->bytes + descriptor_of(number);
    bool is_struct = descriptor[0] & 1;
    size_t count = is_struct ? rm_u32(descriptor + 20) : 0;
    uint32_t at = allocate(image, 32 + 4 * count) + 8;
    put(image, at - 8, BASE + witnesses, 8);
    put(image, at, is_struct ? 0x200 : 0x201, 8);
    put(image, at + 8, BASE + descriptor_of(number), 8);
    for (uint32_t i = 0; i < count; i++)
        put(image, at + 16 + 4 * i, offsets[i], 4);
    return BASE + at;
}

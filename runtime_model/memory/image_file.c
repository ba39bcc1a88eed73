#include "runtime_model/memory/image_file.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// From <mach-o/loader.h> and <mach-o/fixup-chains.h>.
#define MACH_O_MAGIC 0xfeedfacfu
#define LC_DYLD_CHAINED_FIXUPS 0x80000034u
enum {
    MACH_O_CPU_SUBTYPE = 8,
    MACH_O_COMMAND_BYTES = 20,
    MACH_O_HEADER_SIZE = 32,
    SUBTYPE_ARM64E = 2,

    LC_SEGMENT_64 = 0x19,
    LC_FUNCTION_STARTS = 0x26,
    COMMAND_SIZE = 4,
    COMMAND_HEADER_SIZE = 8,
    SEGMENT_NAME = 8,
    SEGMENT_ADDRESS = 24,
    SEGMENT_SIZE = 72,
    MOST_COMMAND_BYTES = 1 << 20,

    CHAINED_TARGET_BITS = 36,
    CHAINED_BIND_BIT = 63,
    ARM64E_TARGET_BITS = 43,
    ARM64E_SIGNED_TARGET_BITS = 32,
    ARM64E_BIND_BIT = 62,
    ARM64E_SIGNED_BIT = 63,
};

// From <elf.h>.
#define ELF_MAGIC 0x464c457fu
enum { ELF_TYPE = 16, ET_EXEC = 2, R_X86_64_RELATIVE = 8, R_AARCH64_RELATIVE = 1027 };

typedef struct rm_relocation {
    uint64_t offset;
    uint32_t type, symbol;
    uint64_t addend;
} rm_relocation;

typedef struct file_page {
    size_t size; // less than a page where a section ends
    uint8_t bytes[RM_PAGE];
} file_page;

size_t rm_read_file_once(rm_request *request, uint64_t address, size_t size, void *buffer) {
    return request->target->read_file(request->target->context, address, buffer, size);
}

static const file_page *page_at(rm_image_file *file, uint64_t start) {
    file_page *page = rm_map_get(&file->pages, start);
    if (page)
        return page;
    page = rm_alloc(file->request->arena, 1, sizeof *page);
    page->size = rm_read_file_once(file->request, start, RM_PAGE, page->bytes);
    rm_map_put(file->request->arena, &file->pages, start, page);
    return page;
}

static bool is_in_file(const rm_image_file *file, uint64_t address) {
    return file->header <= address && address < file->end;
}

bool rm_read_compiled(rm_image_file *file, uint64_t address, size_t size, void *buffer) {
    if (file->format == RM_POINTERS_LOADED)
        return rm_read(file->request, address, size, "an image's methods", buffer);
    if (!is_in_file(file, address))
        return false;
    size_t offset = address % RM_PAGE;
    const file_page *page = page_at(file, address - offset);
    if (offset + size > page->size)
        return rm_read_file_once(file->request, address, size, buffer) == size;
    memcpy(buffer, page->bytes + offset, size);
    return true;
}

static int by_offset(const void *left, const void *right) {
    return RM_ORDER(((const rm_relocation *)left)->offset, ((const rm_relocation *)right)->offset);
}

static bool open_elf(rm_image_file *file, size_t image_index, const uint8_t *header) {
    rm_request *request = file->request;
    file->format = RM_POINTERS_ELF;
    file->lists_functions = true;
    file->linked_header = rm_u16(header + ELF_TYPE) == ET_EXEC ? file->header : 0;
    rm_range table;
    if (!rm_image_section(request, image_index, ".rela.dyn", &table))
        return true;
    if (table.size > RM_MAX_RELOCATION_BYTES)
        return false;
    file->relocation_count = table.size / sizeof(rm_relocation);
    file->relocations = rm_alloc(request->arena, file->relocation_count, sizeof(rm_relocation));
    size_t size = file->relocation_count * sizeof(rm_relocation);
    if (rm_read_file_once(request, table.start, size, file->relocations) != size)
        return false;
    qsort(file->relocations, file->relocation_count, sizeof(rm_relocation), by_offset);
    return true;
}

static void take_load_command(rm_image_file *file, const uint8_t *command, size_t size) {
    uint32_t kind = rm_u32(command);
    if (kind == LC_FUNCTION_STARTS)
        file->lists_functions = true;
    if (kind == LC_DYLD_CHAINED_FIXUPS)
        file->format = RM_POINTERS_CHAINED;
    if (kind == LC_SEGMENT_64 && size >= SEGMENT_SIZE &&
        memcmp(command + SEGMENT_NAME, "__TEXT", sizeof "__TEXT") == 0)
        file->linked_header = rm_u64(command + SEGMENT_ADDRESS);
}

static bool open_mach_o(rm_image_file *file, const uint8_t *header) {
    size_t total = rm_u32(header + MACH_O_COMMAND_BYTES);
    if (total > MOST_COMMAND_BYTES)
        return false;
    uint8_t *commands = rm_alloc(file->request->arena, total, 1);
    if (!rm_read_compiled(file, file->header + MACH_O_HEADER_SIZE, total, commands))
        return false;
    file->format = RM_POINTERS_PLAIN;
    for (size_t at = 0, size; at + COMMAND_HEADER_SIZE <= total; at += size) {
        size = rm_u32(commands + at + COMMAND_SIZE);
        if (size < COMMAND_HEADER_SIZE || size > total - at)
            return false;
        take_load_command(file, commands + at, size);
    }
    // arm64e had these chains before there was a load command for them.
    if (file->request->target->cpu == RM_CPU_ARM64 && header[MACH_O_CPU_SUBTYPE] == SUBTYPE_ARM64E)
        file->format = RM_POINTERS_CHAINED_ARM64E;
    // offset_of_chained_target could not tell an address from an offset.
    return file->format == RM_POINTERS_PLAIN || !file->linked_header ||
           file->linked_header >= file->end - file->header;
}

static bool find_image(rm_request *request, size_t image_index, rm_image_file *file) {
    rm_image image;
    if (!rm_image_at(request, image_index, &image) || !image.header ||
        (request->target->is_darwin && rm_is_system_image(&image)))
        return false;
    *file = (rm_image_file){.request = request, .header = image.header};
    rm_region segment;
    for (size_t i = 0; rm_image_segment(request, image_index, i, &segment); i++)
        file->end = rm_max(file->end, rm_range_end(segment.range));
    return true;
}

bool rm_open_image_file(rm_request *request, size_t image_index, rm_image_file *file) {
    uint8_t header[MACH_O_HEADER_SIZE];
    if (!find_image(request, image_index, file) ||
        !rm_read_compiled(file, file->header, sizeof header, header))
        return false;
    if (rm_u32(header) == ELF_MAGIC)
        return open_elf(file, image_index, header);
    return rm_u32(header) == MACH_O_MAGIC && open_mach_o(file, header);
}

bool rm_open_loaded_image(rm_request *request, size_t image_index, rm_image_file *file) {
    uint8_t header[MACH_O_HEADER_SIZE];
    if (!find_image(request, image_index, file) || !rm_is_readable(request, file->header))
        return false;
    file->format = RM_POINTERS_LOADED;
    bool is_open = rm_read_compiled(file, file->header, sizeof header, header) &&
                   rm_u32(header) == MACH_O_MAGIC && open_mach_o(file, header);
    file->format = RM_POINTERS_LOADED; // whatever the load commands say
    return is_open;
}

// The word as a relocation leaves it before the slide is added; 0 if that binds it.
static uint64_t relocate(const rm_image_file *file, uint64_t address, uint64_t word) {
    rm_relocation key = {.offset = address - file->header + file->linked_header};
    const rm_relocation *found =
        file->relocation_count
            ? bsearch(&key, file->relocations, file->relocation_count, sizeof key, by_offset)
            : NULL;
    if (!found)
        return word;
    bool is_arm64 = file->request->target->cpu == RM_CPU_ARM64;
    return found->type == (is_arm64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE) ? found->addend : 0;
}

// A chain has either addresses or offsets. __LINKEDIT says which, but a debugger may not load that.
// In a library the two are the same, and an executable is linked at 4 GB, above any offset.
static uint64_t offset_of_chained_target(const rm_image_file *file, uint64_t word) {
    unsigned width = CHAINED_TARGET_BITS;
    if (file->format == RM_POINTERS_CHAINED_ARM64E)
        width = word >> ARM64E_SIGNED_BIT ? ARM64E_SIGNED_TARGET_BITS : ARM64E_TARGET_BITS;
    uint64_t target = rm_field(word, 0, width);
    return target >= file->linked_header ? target - file->linked_header : target;
}

static bool is_bind(const rm_image_file *file, uint64_t word) {
    if (file->format == RM_POINTERS_CHAINED)
        return rm_field(word, CHAINED_BIND_BIT, 1);
    return file->format == RM_POINTERS_CHAINED_ARM64E && rm_field(word, ARM64E_BIND_BIT, 1);
}

bool rm_read_compiled_pointer(rm_image_file *file, uint64_t address, uint64_t *pointer) {
    uint64_t word;
    if (!rm_read_compiled(file, address, sizeof word, &word))
        return false;
    if (file->format == RM_POINTERS_LOADED) {
        *pointer = rm_strip(file->request, word);
        return true;
    }
    if (file->format == RM_POINTERS_ELF)
        word = relocate(file, address, word);
    *pointer = 0;
    if (!word || is_bind(file, word))
        return true;
    bool is_chained =
        file->format == RM_POINTERS_CHAINED || file->format == RM_POINTERS_CHAINED_ARM64E;
    uint64_t offset =
        is_chained ? offset_of_chained_target(file, word) : word - file->linked_header;
    if (!is_in_file(file, file->header + offset))
        return false;
    *pointer = file->header + offset;
    return true;
}

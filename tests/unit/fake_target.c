#include "tests/unit/fake_target.h"

enum { PAGE = 4096 };

typedef struct fake_symbol {
    const char *name;
    uint64_t address;
} symbol;

// As LLDB does at the end of a segment, this stops short at the end of each page.
static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    fake_target *fake = context;
    fake->reads++;
    const uint8_t *page = rm_map_get(&fake->pages, address / PAGE);
    if (!page)
        return 0;
    size_t count = size < PAGE - address % PAGE ? size : PAGE - address % PAGE;
    memcpy(buffer, page + address % PAGE, count);
    return count;
}

static uint64_t find_symbol(void *context, size_t image_index, const char *name) {
    const fake_target *fake = context;
    for (size_t i = fake->symbols.count; i-- > 0;)
        if (strcmp(fake->symbols.items[i].name, name) == 0)
            return fake->symbols.items[i].address;
    return 0;
}

static void no_symbol(void *context, uint64_t address, rm_place *place) {
}

static rm_source_line no_source(void *context, uint64_t address) {
    return (rm_source_line){0};
}

static bool only_image(void *context, size_t index, rm_image *image) {
    *image = ((const fake_target *)context)->image;
    return index == 0;
}

static bool is_answering(void *context) {
    return !((const fake_target *)context)->is_lost;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static size_t no_threads(void *context, size_t *selected) {
    (void)context;
    *selected = 0;
    return 0;
}

static bool no_thread(void *context, size_t index, rm_thread *thread) {
    return false;
}

static bool no_section(void *context, size_t image_index, const char *name, rm_range *range) {
    return false;
}

static bool segment_at(void *context, size_t image_index, size_t index, rm_region *segment) {
    const fake_target *fake = context;
    if (index < fake->segments.count)
        *segment = fake->segments.items[index];
    return index < fake->segments.count;
}

void fake_write(fake_target *fake, uint64_t address, const void *bytes, size_t size) {
    // The open request sees the new bytes, and keeps its classes.
    rm_clear_cache(&fake->process.snapshot.pages);
    fake->request.reads = (rm_reads){0};
    for (size_t i = 0; i < size; i++) {
        uint8_t *page = rm_map_get(&fake->pages, (address + i) / PAGE);
        if (!page)
            rm_map_put(test_arena, &fake->pages, (address + i) / PAGE,
                       page = rm_alloc(test_arena, PAGE, 1));
        page[(address + i) % PAGE] = ((const uint8_t *)bytes)[i];
    }
}

void fake_u64(fake_target *fake, uint64_t address, uint64_t value) {
    fake_write(fake, address, &value, sizeof value);
}

void fake_u32(fake_target *fake, uint64_t address, uint32_t value) {
    fake_write(fake, address, &value, sizeof value);
}

uint64_t fake_load(fake_target *fake, uint64_t address) {
    uint64_t value = 0;
    CHECK_EQUAL(read_memory(fake, address, &value, sizeof value), sizeof value);
    return value;
}

uint64_t fake_alloc(fake_target *fake, size_t size) {
    uint64_t address = fake->next_address;
    fake->next_address += rm_round_up(size, 16);
    fake_write(fake, address, rm_alloc(test_arena, size, 1), size);
    return address;
}

uint64_t fake_string(fake_target *fake, const char *text) {
    uint64_t address = fake_alloc(fake, strlen(text) + 1);
    fake_write(fake, address, text, strlen(text));
    return address;
}

void fake_symbol(fake_target *fake, const char *name, uint64_t address) {
    RM_PUSH(test_arena, fake->symbols, (symbol){name, address});
}

void fake_variable(fake_target *fake, const char *name, uint64_t value) {
    uint64_t address = fake_alloc(fake, 8);
    fake_u64(fake, address, value);
    fake_symbol(fake, name, address);
}

static void write_class(fake_target *fake, uint64_t address, uint64_t isa, uint64_t superclass,
                        uint32_t ro_flags, const char *name, uint32_t size) {
    uint64_t rw = fake_alloc(fake, 32), ro = fake_alloc(fake, 72);
    uint64_t words[] = {isa, superclass, 0, 0, rw | 4, 0};
    fake_write(fake, address, words, sizeof words);
    fake_u32(fake, rw, 0xa0000000);
    fake_u64(fake, rw + 8, ro);
    fake_u32(fake, ro, ro_flags);
    fake_u32(fake, ro + 4, superclass ? 8 : 0);
    fake_u32(fake, ro + 8, size);
    fake_u64(fake, ro + 24, fake_string(fake, name));
}

uint64_t fake_class(fake_target *fake, uint64_t address, const char *name, uint64_t superclass,
                    uint32_t size) {
    address = address ? address : fake_alloc(fake, 80);
    uint64_t meta = fake_alloc(fake, 48), root = superclass ? 0 : 2;
    uint64_t super_meta = superclass ? fake_load(fake, superclass) : address;
    write_class(fake, meta, superclass ? fake_load(fake, super_meta) : meta, super_meta, root | 1,
                name, 40);
    write_class(fake, address, meta, superclass, root, name, size);
    return address;
}

uint64_t fake_rw(fake_target *fake, uint64_t cls) {
    return fake_load(fake, cls + 32) & 0x00007ffffffffff8;
}

uint64_t fake_ro(fake_target *fake, uint64_t cls) {
    return fake_load(fake, fake_rw(fake, cls) + 8);
}

void fake_ivars(fake_target *fake, uint64_t cls, const fake_ivar *ivars, size_t count) {
    uint64_t list = fake_alloc(fake, 8 + 32 * count);
    fake_u64(fake, fake_ro(fake, cls) + 48, list);
    fake_u64(fake, list, (uint64_t)count << 32 | 32);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = fake_alloc(fake, 8);
        // Junk in the high half, where arm64 keeps the next variable.
        fake_u64(fake, offset, UINT64_C(0x77) << 32 | ivars[i].offset);
        uint64_t entry[] = {offset, fake_string(fake, ivars[i].name),
                            ivars[i].encoding ? fake_string(fake, ivars[i].encoding) : 0,
                            (uint64_t)ivars[i].size << 32 | ivars[i].log_alignment};
        fake_write(fake, list + 8 + 32 * i, entry, sizeof entry);
    }
}

uint64_t fake_instance(fake_target *fake, uint64_t cls, size_t size) {
    uint64_t magic = fake_load(fake, find_symbol(fake, 0, "objc_debug_isa_magic_value"));
    uint64_t object = fake_alloc(fake, size);
    fake_u64(fake, object, cls | magic | UINT64_C(1) << (magic == 0x000001a000000001 ? 45 : 56));
    return object;
}

fake_target *fake_libobjc(const char *layout, bool is_781) {
    bool is_x86 = strcmp(layout, "x86_64") == 0, is_classic = strcmp(layout, "arm64") == 0;
    fake_target *fake = rm_alloc(test_arena, 1, sizeof *fake);
    fake->next_address = 0x140000000;
    fake->image = (rm_image){"/usr/lib", "libobjc.A.dylib", 0};
    fake->target = (rm_target){.context = fake,
                               .cpu = is_x86 ? RM_CPU_X86_64 : RM_CPU_ARM64,
                               .pointer_size = 8,
                               .is_darwin = true,
                               .read = read_memory,
                               .is_answering = is_answering,
                               .region = no_region,
                               .thread = no_thread,
                               .thread_count = no_threads,
                               .image = only_image,
                               .symbol = find_symbol,
                               .section = no_section,
                               .segment = segment_at,
                               .symbol_at = no_symbol,
                               .source_at = no_source};
    fake_variable(fake, "objc_debug_isa_class_mask", is_classic ? 0xffffffff8 : 0x7ffffffffff8);
    fake_variable(fake, "objc_debug_isa_magic_mask",
                  is_x86       ? 0x001f800000000001
                  : is_classic ? 0x000003f000000001
                               : 1);
    fake_variable(fake, "objc_debug_isa_magic_value",
                  is_x86       ? 0x001d800000000001
                  : is_classic ? 0x000001a000000001
                               : 1);
    fake_variable(fake, "objc_class_abi_version", 1);
    fake_variable(fake, "objc_debug_taggedpointer_mask", is_x86 ? 1 : UINT64_C(1) << 63);
    fake_variable(fake, "objc_debug_taggedpointer_slot_mask", is_x86 || is_781 ? 0xf : 7);
    fake_variable(fake, "objc_debug_taggedpointer_obfuscator", 0);
    if (!is_781)
        fake_variable(fake, "objc_debug_constant_cfstring_tag_bits", 0);
    fake->nsobject = fake_class(fake, 0, "NSObject", 0, 8);
    return fake;
}

rm_request *fake_begin(fake_target *fake) {
    rm_forget(&fake->process, RM_EVERYTHING_CHANGED);
    rm_begin_request(&fake->target, &fake->process, test_arena, (rm_monitor){0}, &fake->request);
    return &fake->request;
}

static rm_request *open_runtime(rm_request *request) {
    if (!rm_open_runtime(request, (rm_overrides){0}))
        fail_test(__FILE__, __LINE__, "%s", request->error.message);
    return request;
}

rm_request *fake_open(fake_target *fake) {
    return open_runtime(fake_begin(fake));
}

rm_request *fake_open_after(fake_target *fake, unsigned changes) {
    rm_forget(&fake->process, changes);
    rm_begin_request(&fake->target, &fake->process, test_arena, (rm_monitor){0}, &fake->request);
    return open_runtime(&fake->request);
}

// Flags and layouts are those of libclosure's Block_private.h.
#include "runtime_model/blocks/captures.h"
#include "runtime_model/blocks/helpers.h"
#include "tests/unit/fake_target.h"

#define HEAP_BLOCK 0xc3000002u // extended layout, signature, helpers, on the heap
enum { INLINE_LAYOUT = 1 << 21, SMALL = 1 << 22, ON_HEAP = 1 << 24, HELPERS = 1 << 25 };

static fake_target *fake;
static rm_captures captures;

static void start(void) {
    fake = fake_libobjc("x86_64", false);
    captures = (rm_captures){0};
}

// Such as "32s 40b": strong, weak, unretained, object of unknown strength, __block, unknown.
static const char *spelled(void) {
    const char *text = "";
    for (size_t i = 0; i < captures.count; i++) {
        rm_capture capture = captures.items[i];
        const char *strength = rm_strength_name(capture.strength);
        const char *kind = capture.kind == RM_CAPTURED_WORD    ? "?"
                           : capture.kind == RM_CAPTURED_BYREF ? "b"
                           : strength                          ? strength
                                                               : "o";
        text =
            rm_format(test_arena, "%s%s%" PRIu64 "%.1s", text, i ? " " : "", capture.offset, kind);
    }
    return text;
}

static const char *described(uint32_t flags, uint64_t descriptor, uint64_t size) {
    rm_block block = {.flags = flags, .descriptor = descriptor, .size = size};
    return rm_read_captures(fake_open(fake), &block, &captures) ? spelled()
                                                                : fake->request.error.message;
}

static const char *block(uint32_t flags, uint64_t size, uint64_t layout) {
    uint64_t descriptor = fake_alloc(fake, 48);
    fake_u64(fake, descriptor + (flags & HELPERS ? 40 : 24), layout);
    return described(flags, descriptor, size);
}

static uint64_t cell(uint32_t flags, uint32_t size) {
    uint64_t address = fake_alloc(fake, 128);
    fake_u64(fake, address + 8, address);
    fake_u64(fake, address + 16, flags | (uint64_t)size << 32);
    return address;
}

static const char *variable(uint64_t pointer, rm_byref *result) {
    return rm_read_byref(fake_open(fake), pointer, result, &captures) ? spelled()
                                                                      : fake->request.error.message;
}

TEST(inline_layouts) {
    start();
    CHECK_STRING(block(HEAP_BLOCK, 68, 0x211), "32s 40s 48b 56w");
    CHECK_STRING(block(HEAP_BLOCK, 68, 0), "");
}

TEST(byte_coded_layouts) {
    start();
    CHECK_STRING(block(HEAP_BLOCK, 112, fake_string(fake, "\x13\x13\x31\x20\x40\x50\x60\x70")),
                 "40s 48s 64b 72w 80u 88?");
}

TEST(words_are_unknown_without_a_layout_that_fits) {
    start();
    CHECK_STRING(block(HEAP_BLOCK & ~(1u << 31), 52, 0x100), "32? 40?");
    CHECK_STRING(block(HEAP_BLOCK & ~(1u << 30), 48, 0x100), "32? 40?");
    CHECK_STRING(block(HEAP_BLOCK, 48, 0x201), "32? 40?");
    CHECK_STRING(block(HEAP_BLOCK, 48, fake_string(fake, "\x30\xb0")), "32? 40?");
    CHECK_STRING(block(HEAP_BLOCK, 48, fake_string(fake, "\x30\x01")), "32? 40?");
    CHECK_CONTAINS(block(HEAP_BLOCK, 48, 0x7000000000), "cannot read the layout");
    CHECK_CONTAINS(block(HEAP_BLOCK, RM_MAX_CAPTURE_BYTES + 1, 0), "take more than");
}

TEST(only_a_heap_block_with_helpers_is_an_owner) {
    start();
    CHECK_STRING(block(HEAP_BLOCK & ~(unsigned)ON_HEAP, 48, 0x101), "32o 40w");
    CHECK_STRING(block(HEAP_BLOCK & ~(unsigned)HELPERS, 40, 0x100), "32u");
    uint64_t generic = fake_alloc(fake, 32);
    fake_write(fake, generic, (uint64_t[]){1 << 14, 40, 0, 0x100}, 32);
    CHECK_STRING(described(HEAP_BLOCK & ~(unsigned)HELPERS, generic, 40), "32s");
}

TEST(small_descriptors) {
    start();
    uint64_t layout = fake_string(fake, "\x20\x50"), descriptor = fake_alloc(fake, 32) + 4;
    fake_write(fake, descriptor, (uint32_t[]){48, 0, 0x110}, 12);
    CHECK_STRING(described(HEAP_BLOCK | SMALL | INLINE_LAYOUT, descriptor, 48), "32s 40b");
    fake_write(fake, descriptor - 4, (uint32_t[]){2 << 14, 48 | 1u << 31}, 8);
    CHECK_STRING(described((HEAP_BLOCK ^ HELPERS) | SMALL | INLINE_LAYOUT, descriptor, 48),
                 "32s 40b");
    fake_u32(fake, descriptor + 8, (uint32_t)(layout - (descriptor + 8)));
    CHECK_STRING(described(HEAP_BLOCK | SMALL, descriptor, 48), "40w");
}

TEST(cells_of_each_kind) {
    start();
    rm_byref result;
    CHECK_STRING(variable(cell(3u << 28 | HELPERS, 48), &result), "40s");
    CHECK_STRING(variable(cell(3u << 28 | HELPERS, 56), &result), "48s");
    CHECK_STRING(variable(cell(4u << 28 | HELPERS, 48), &result), "40w");
    CHECK_STRING(variable(cell(5u << 28, 32), &result), "24u");
    CHECK_STRING(variable(cell(2u << 28, 32), &result), "");
    CHECK_STRING(variable(cell(HELPERS, 56), &result), "40? 48?");
    CHECK_CONTAINS(variable(cell(3u << 28 | HELPERS, 40), &result), "no room");
    CHECK_CONTAINS(variable(cell(0, UINT32_MAX), &result), "take more than");
}

TEST(cells_of_structs) {
    start();
    rm_byref result;
    uint64_t plain = cell(1u << 28 | HELPERS, 72), padded = cell(1u << 28 | HELPERS, 80);
    fake_u64(fake, plain + 40, 0x201);
    fake_u64(fake, padded + 40, 0x200);
    CHECK_STRING(variable(plain, &result), "48s 56s 64w");
    CHECK_STRING(variable(padded, &result), "48s 56?");
}

TEST(a_cell_forwards_to_its_copy) {
    start();
    rm_byref result;
    uint64_t stack = cell(3u << 28 | HELPERS, 48),
             heap = cell(3u << 28 | HELPERS | ON_HEAP | 6, 48);
    fake_u64(fake, stack + 8, heap);
    CHECK_STRING(variable(stack, &result), "40s");
    CHECK_EQUAL(result.address, heap);
    CHECK(result.is_on_heap);
    CHECK_EQUAL(result.holders, 3);
    fake_u64(fake, heap + 8, stack);
    CHECK_CONTAINS(variable(stack, &result), "do not settle");
}

TEST(descriptor_symbols) {
    static const struct {
        const char *symbol;
        uint64_t offset;
        rm_helper_evidence evidence;
    } cases[] = {
        {"__block_descriptor_60_e8_32s40r48w_e5_v8?0l", 48, RM_HELPER_COPIES_WORD},
        {"__block_descriptor_56_ea8_32rcd40o_e5_v8?0l", 40, RM_HELPER_COPIES_WORD},
        {"__block_descriptor_48_8_32bs40s_e5_v8?0l", 40, RM_HELPER_COPIES_WORD},
        {"__block_descriptor_56_e8_32o_e5_v8?0l", 48, RM_HELPER_SKIPS_WORD},
        {"__block_descriptor_56_8_32n11_8_8_t0w8_s848s_e5_v8?0l", 40, RM_HELPER_COPIES_STRUCT},
        {"__block_descriptor_56_8_32n11_8_8_t0w8_s848s_e5_v8?0l", 48, RM_HELPER_COPIES_WORD},
        {"__block_descriptor_56_8_32c6_ZTS1A48s_e5_v8?0l", 48, RM_HELPER_COPIES_WORD},
        {"__block_descriptor_48_e5_v8?0l", 32, RM_HELPER_UNKNOWN},
        {"__block_descriptor_56_8_32n99_8", 40, RM_HELPER_UNKNOWN},
        {"__block_descriptor_56_8_32s", 40, RM_HELPER_UNKNOWN},
        {"__block_descriptor_56_8_32x_", 40, RM_HELPER_UNKNOWN},
        {"__block_descriptor_tmp.3", 32, RM_HELPER_UNKNOWN},
        {NULL, 32, RM_HELPER_UNKNOWN},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_EQUAL(rm_helper_evidence_for(cases[i].symbol, cases[i].offset), cases[i].evidence);
}

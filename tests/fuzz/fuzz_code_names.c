// The names of stripped code. The input is a byte for the platform, then an image: its header and
// its sections at the places that code_samples.py gives them.
#include "runtime_model/code/address_takers.h"
#include "runtime_model/objc/abi/abi.h"
#include "tests/fuzz/fuzz.h"

#define BASE UINT64_C(0x100000000)

enum { SIZE = RM_PAGE, TEXT = 0x300, TEXT_SIZE = 0x40, FUNCTION_SIZE = 0x10 };
enum { IS_ARM64 = 1, IS_DARWIN = 2, HAS_NO_FILE = 4 };

static const struct {
    const char *name;
    rm_range range;
} sections[] = {
    {"objc_classlist", {0x100, 8}}, {"objc_catlist", {0x108, 8}},   {"objc_selrefs", {0x110, 8}},
    {"rela.dyn", {0x118, 24}},      {"objc_methlist", {0x280, 32}}, {"text", {TEXT, TEXT_SIZE}},
};

static size_t read_image(void *bytes, uint64_t address, void *buffer, size_t size) {
    if (address - BASE >= SIZE)
        return 0;
    size = rm_min(size, SIZE - (address - BASE));
    memcpy(buffer, (uint8_t *)bytes + (address - BASE), size);
    return size;
}

static size_t no_file(void *context, uint64_t address, void *buffer, size_t size) {
    return 0;
}

static bool is_answering(void *context) {
    return true;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static bool only_image(void *context, size_t index, rm_image *found) {
    *found = (rm_image){"/", "App", BASE};
    return index == 0;
}

static bool segment(void *context, size_t image_index, size_t index, rm_region *region) {
    *region = (rm_region){{BASE, SIZE}, true, false};
    return index == 0;
}

static bool section(void *context, size_t image_index, const char *name, rm_range *range) {
    for (size_t i = 0; i < RM_COUNT_OF(sections); i++) {
        *range = (rm_range){BASE + sections[i].range.start, sections[i].range.size};
        if (strcmp(name + strspn(name, "._"), sections[i].name) == 0)
            return true;
    }
    return false;
}

static uint64_t no_symbol(void *context, size_t image_index, const char *name) {
    return 0;
}

static void made_up_symbol(void *context, uint64_t address, rm_place *place) {
    place->symbol = "___lldb_unnamed_symbol1";
    place->offset = address % FUNCTION_SIZE;
    place->is_made_up = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t bytes[SIZE];
    input in = {data, size};
    uint64_t form = take(&in, 1);
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)take(&in, 1);
    rm_target target = {.context = bytes,
                        .cpu = form & IS_ARM64 ? RM_CPU_ARM64 : RM_CPU_X86_64,
                        .pointer_size = 8,
                        .is_darwin = form & IS_DARWIN,
                        .read = read_image,
                        .read_file = form & HAS_NO_FILE ? no_file : read_image,
                        .is_answering = is_answering,
                        .region = no_region,
                        .image = only_image,
                        .segment = segment,
                        .section = section,
                        .symbol = no_symbol,
                        .symbol_at = made_up_symbol};
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, fresh_arena(), (rm_monitor){0}, &request);
    uint64_t mask = (UINT64_C(1) << 47) - 1;
    rm_abi abi = {.has_objc = true, .image_index = RM_NO_IMAGE, .class_mask = mask};
    request.abi = &abi;
    request.masks = (rm_pointer_masks){mask, mask};

    for (uint64_t at = BASE + TEXT; at < BASE + TEXT + TEXT_SIZE; at += FUNCTION_SIZE / 2) {
        rm_code_name code = rm_name_code(&request, at), taker;
        REQUIRE(code.name[0] && at - code.start < FUNCTION_SIZE);
        REQUIRE((code.source == RM_NAMED_BY_METHOD) == (code.method_count > 0));
        if (rm_find_address_taker(&request, at, &taker))
            REQUIRE(taker.source == RM_NAMED_BY_METHOD);
    }
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    return 0;
}

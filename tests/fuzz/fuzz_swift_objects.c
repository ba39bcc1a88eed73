// The decoders of Swift's objects, on a forged heap that has one of each kind. The input is a byte
// for the platform and the number of patches, the patches, and the symbol of all code.
#include "runtime_model/inspect/identify.h"
#include "runtime_model/swift/contents.h"
#include "runtime_model/swift/references.h"
#include "runtime_model/swift/symbols.h"
#include "runtime_model/types/swift/reflection.h"
#include "tests/fuzz/fuzz.h"

#define BASE UINT64_C(0x100000000)

// The first page is code, and the second has all else.
enum { SIZE = 2 * RM_PAGE, MOST_OBJECTS = 16, MOST_ENTRIES = 100 };
enum { IS_ARM64 = 1, IS_DARWIN = 2, PATCH_COUNT_SHIFT = 2, PATCH_COUNT_BITS = 3 };

typedef struct heap {
    uint8_t bytes[SIZE];
    size_t used;
    rm_range objects[MOST_OBJECTS];
    size_t object_count;
    const char *symbol;
} heap;

static uint64_t put(heap *h, const void *bytes, size_t size) {
    uint64_t address = BASE + h->used;
    REQUIRE(h->used + size <= SIZE);
    memcpy(h->bytes + h->used, bytes, size);
    h->used = rm_round_up(h->used + size, 16);
    return address;
}

#define PUT(h, type, ...) put(h, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static uint64_t put_text(heap *h, const char *text) {
    return put(h, text, strlen(text) + 1);
}

// A relative pointer, for word `index` of the record that is put next.
static uint32_t to(const heap *h, uint64_t target, uint64_t index) {
    return (uint32_t)(target - (BASE + h->used + 4 * index));
}

static uint64_t add_object(heap *h, uint64_t address) {
    h->objects[h->object_count++] = (rm_range){address, BASE + h->used - address};
    return address;
}

#define OBJECT(h, metadata, ...) add_object(h, PUT(h, uint64_t, metadata, 3, __VA_ARGS__))
// After its destructor and its value witnesses.
#define HEAP_METADATA(h, ...) (PUT(h, uint64_t, BASE, 0, __VA_ARGS__) + 16)

static uint64_t put_module(heap *h, const char *name) {
    uint64_t text = put_text(h, name);
    return PUT(h, uint32_t, 0, 0, to(h, text, 2));
}

// A struct with one field.
static uint64_t put_struct(heap *h, const char *name, const char *field_type) {
    uint64_t module = put_module(h, "App"), text = put_text(h, name);
    uint64_t type = put_text(h, field_type);
    uint64_t fields = PUT(h, uint32_t, 0, 0, 12 << 16, 1, 2, to(h, type, 5), to(h, text, 6));
    uint64_t descriptor =
        PUT(h, uint32_t, 0x51, to(h, module, 1), to(h, text, 2), 0, to(h, fields, 4), 1, 2);
    return PUT(h, uint64_t, 0, 0x200, descriptor, 0) + 8;
}

// A class of the standard library, with up to two generic arguments.
static uint64_t put_class(heap *h, const char *name, uint64_t size, uint64_t first,
                          uint64_t second) {
    uint32_t count = (first != 0) + (second != 0);
    uint64_t module = put_module(h, "Swift"), text = put_text(h, name);
    uint64_t descriptor = PUT(h, uint32_t, count ? 0xd0 : 0x50, to(h, module, 1), to(h, text, 2), 0,
                              0, 0, 2, 7 + count, count, 0, 0, 0, 0, count, count, 0x8080);
    return HEAP_METADATA(h, 0, 0, 2, size | UINT64_C(7) << 32, 88 | UINT64_C(16) << 32, descriptor,
                         0, first, second);
}

static uint64_t put_context_metadata(heap *h, const char *first_type, const char *second_type) {
    uint64_t first = put_text(h, first_type), second = put_text(h, second_type);
    uint64_t parameter = put_text(h, "x"), source = put_text(h, "B0");
    uint64_t descriptor = PUT(h, uint32_t, 2, 1, 1, to(h, first, 3), to(h, second, 4),
                              to(h, parameter, 5), to(h, source, 6));
    return HEAP_METADATA(h, 0x400, 16, descriptor);
}

static void put_task(heap *h, uint64_t result_type, uint64_t status, uint64_t held) {
    uint64_t words[34] = {HEAP_METADATA(h, 0x502), 3, [4] = 1 << 25, [24] = status, result_type};
    words[26] = words[27] = words[30] = held;
    words[28] = BASE + h->used + 216;
    words[29] = BASE;
    add_object(h, put(h, words, sizeof words));
}

// Each object but the first holds the first.
static void forge(heap *h) {
    h->used = RM_PAGE;
    uint64_t held = OBJECT(h, put_class(h, "Plain", 24, 0, 0), 0);
    uint64_t pair = put_struct(h, "Pair", "SS_yXlSgt"), one = put_struct(h, "One", "yXl");
    uint64_t small = UINT64_C(0xe1) << 56;

    uint64_t metadata = put_context_metadata(h, "x", "Ieg_");
    uint64_t context = OBJECT(h, metadata, one, held, BASE, held);
    OBJECT(h, metadata, pair, 'a', small, held, BASE, context);
    metadata = HEAP_METADATA(h, 0x500, 16, one);
    OBJECT(h, metadata, held);
    metadata = HEAP_METADATA(h, 0x501);
    OBJECT(h, metadata, one, 0, held);

    metadata = put_class(h, "__StringStorage", 32, 0, 0);
    uint64_t string = OBJECT(h, metadata, UINT64_C(1) << 63 | 16, 3, 0x636261, 0, held);
    metadata = put_class(h, "_ContiguousArrayStorage", 32, pair, 0);
    OBJECT(h, metadata, 1, 2, UINT64_C(1) << 60 | 3, string, held);
    metadata = put_class(h, "_DictionaryStorage", 64, one, one);
    uint64_t keys = BASE + h->used + 72;
    OBJECT(h, metadata, 1, 1, 1, 0, keys, keys + 16, ~UINT64_C(1), 0, held, 0, held);
    metadata = put_class(h, "_SetStorage", 56, one, 0);
    keys = BASE + h->used + 64;
    OBJECT(h, metadata, 1, 1, 1, 0, keys, ~UINT64_C(1), 0, held);
    metadata = put_class(h, "ManagedBuffer", 16, one, one);
    OBJECT(h, metadata, held);
    for (uint64_t status = 0; status < 3; status++)
        put_task(h, one, status, held);
}

static size_t read_heap(void *context, uint64_t address, void *buffer, size_t size) {
    const heap *h = context;
    if (address - BASE >= SIZE)
        return 0;
    size = rm_min(size, SIZE - (address - BASE));
    memcpy(buffer, h->bytes + (address - BASE), size);
    return size;
}

static bool is_answering(void *context) {
    return true;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static bool only_image(void *context, size_t index, rm_image *image) {
    *image = (rm_image){"/", "app", BASE};
    return index == 0;
}

static bool segment(void *context, size_t image, size_t index, rm_region *region) {
    *region = (rm_region){{BASE + index * RM_PAGE, RM_PAGE}, true, index == 1};
    return index < 2;
}

static bool no_section(void *context, size_t image, const char *name, rm_range *range) {
    return false;
}

static uint64_t no_symbol(void *context, size_t image, const char *name) {
    return 0;
}

static void symbol_at(void *context, uint64_t address, rm_place *place) {
    const heap *h = context;
    place->symbol = address < BASE + RM_PAGE ? h->symbol : NULL;
}

static rm_source_line source_at(void *context, uint64_t address) {
    return (rm_source_line){NULL, "App.swift", 1};
}

typedef struct checker {
    rm_request *request;
    const rm_object *object;
    const uint8_t *bytes;
    uint64_t size;
    bool is_fixed;
    uint64_t held, holds;
} checker;

static void check_reference(void *context, rm_swift_reference reference) {
    checker *c = context;
    REQUIRE(reference.pointer && reference.offset >= 8 && reference.offset + 8 <= c->size);
    c->holds += reference.pointer == c->held;
    const rm_decoder *decoder = c->object->decoder;
    rm_name_swift_slot(c->request, c->object, reference.offset);
    rm_name_fixed_swift_slot(c->request, decoder, c->object->cls, reference.offset);
    rm_swift_reference fixed;
    if (c->is_fixed)
        rm_fixed_reference_in(c->request, decoder, c->object->cls, reference.offset, &fixed);
    uint64_t object;
    reference.kind = RM_SWIFT_TO_SIDE_ENTRY;
    rm_follow_swift_weak(c->request, reference, &object);
    rm_read_swift_closure(c->request, rm_u64(c->bytes + reference.offset - 8), reference.pointer);
}

// Takes the bytes at each word for a value of each type.
static void read_values(rm_request *request, rm_range block) {
    static const char *const types[] = {"SS", "Ss", "SaySSG", "SDySSSiG", "s10ArraySliceVySiG"};
    for (size_t i = 0; i < RM_COUNT_OF(types); i++) {
        const rm_type *type = rm_swift_type_from_text(request, types[i]);
        for (uint64_t offset = 16; offset < rm_min(block.size, 64); offset += 8) {
            rm_swift_value value;
            rm_swift_collection collection;
            rm_text text;
            uint64_t bridged;
            if (!rm_read_swift_value(request, type, block.start + offset, &value))
                continue;
            if (!rm_is_swift_string(type))
                rm_read_swift_collection(request, value, offset % 3, MOST_ENTRIES, &collection);
            else if (rm_read_swift_string(request, value, &text, &bridged) && !bridged)
                REQUIRE(text.length <= RM_MAX_TEXT_LENGTH && !text.bytes[text.length]);
        }
    }
}

// Returns how often the object holds the first one.
static uint64_t decode(rm_request *request, const heap *h, rm_range block) {
    rm_object object;
    if (!rm_identify_quickly(request, block.start, &object) || !object.decoder->swift)
        return 0;
    rm_fields fields;
    rm_summary summary;
    rm_swift_collection collection;
    rm_count_retains(request, &object);
    object.decoder->read_fields(request, &object, &fields);
    rm_summarize(request, &object, &summary);
    if (rm_read_swift_storage(request, &object, 0, MOST_ENTRIES, &collection))
        REQUIRE(collection.entries.count == rm_min(collection.count, MOST_ENTRIES));
    read_values(request, block);

    // In an allocation of its own, so that a read past it is caught.
    uint8_t *bytes = rm_alloc(request->arena, block.size, 1);
    memcpy(bytes, h->bytes + (block.start - BASE), block.size);
    if (object.decoder->is_root)
        object.decoder->is_root(request, &object, bytes, block.size);
    checker c = {request, &object, bytes, block.size, .held = h->objects[0].start};
    c.is_fixed = rm_has_fixed_references(request, object.decoder, object.cls);
    rm_each_reference_in(request, &object, bytes, block.size,
                         (rm_swift_visitor){&c, check_reference});
    return c.holds;
}

// Some bytes of a number, or the address of a record.
static void apply_patch(heap *h, input *in) {
    size_t offset = RM_PAGE + 4 * take(in, 2) % (h->used - RM_PAGE - 8);
    size_t size = take(in, 1) % 9;
    uint64_t value = size ? take(in, size) : BASE + 8 * take(in, 2) % SIZE;
    memcpy(h->bytes + offset, &value, size ? size : sizeof value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    heap h = {0};
    forge(&h);
    uint64_t form = take(&in, 1);
    uint64_t patches = rm_field(form, PATCH_COUNT_SHIFT, PATCH_COUNT_BITS);
    for (uint64_t i = 0; i < patches; i++)
        apply_patch(&h, &in);
    rm_target target = {.context = &h,
                        .cpu = form & IS_ARM64 ? RM_CPU_ARM64 : RM_CPU_X86_64,
                        .is_darwin = form & IS_DARWIN,
                        .read = read_heap,
                        .read_file = read_heap,
                        .is_answering = is_answering,
                        .region = no_region,
                        .image = only_image,
                        .segment = segment,
                        .section = no_section,
                        .symbol = no_symbol,
                        .symbol_at = symbol_at,
                        .source_at = source_at};
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, fresh_arena(), (rm_monitor){0}, &request);
    uint64_t mask = (UINT64_C(1) << 47) - 1;
    rm_abi abi = {.has_swift = true,
                  .image_index = SIZE_MAX,
                  .is_raw_only = true,
                  .class_mask = mask,
                  .raw_isa_bits = mask & ~UINT64_C(7)};
    request.abi = &abi;
    request.masks = (rm_pointer_masks){mask, mask};
    h.symbol = take_text(&in, request.arena);

    const char *name = rm_name_swift_code(&request, BASE);
    REQUIRE(!name || name[0]);
    for (size_t i = 1; i < h.object_count; i++)
        REQUIRE(decode(&request, &h, h.objects[i]) || patches);
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    return 0;
}

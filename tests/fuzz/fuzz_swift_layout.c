// Swift structs and enums that may contain each other, with records that may contradict them, and
// bytes to take apart as their values. Each value has an allocation of just its size, so that the
// sanitizer sees any part that lies outside it.
#include "runtime_model/base/bytes.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/swift_image.h"

enum { TYPES = 8, MAX_FIELDS = 8, MAX_VALUE_SIZE = 4096, MAX_PARTS = 256 };

static const char *take_type(input *in, rm_arena *arena, unsigned depth) {
    static const char *const leaves[] = {
        "Bo",   "Bb",     "Bp",      "Bi1_",  "Bi8_",        "Bi21_", "Bi64_", "Bf80_",
        "SS",   "SaySiG", "yp",      "yXl",   "s5Error_p",   "yyc",   "yt",    "x",
        "SiXp", "ypXp",   "yXlSgXw", "yXlXo", "3App1PP_pXw", "yXlXu", "BD",    "?"};
    uint64_t choice = take(in, 1);
    unsigned number = (unsigned)(choice / 8 % TYPES);
    switch (depth ? choice % 8 : 0) {
    case 3:
    case 4:
        return rm_format(arena, "#%u,", number);
    case 5:
        return rm_format(arena, "#%u,y%sG", number, take_type(in, arena, depth - 1));
    case 6:
        return rm_format(arena, "%sSg", take_type(in, arena, depth - 1));
    case 7: {
        const char *first = take_type(in, arena, depth - 1);
        return rm_format(arena, "%s_%st", first, take_type(in, arena, depth - 1));
    }
    default:
        return leaves[choice / 8 % RM_COUNT_OF(leaves)];
    }
}

// Of the kinds that real types have, so that it often agrees with what is computed.
static rm_swift_size take_size(input *in) {
    uint64_t size = take(in, 1), form = take(in, 1);
    size = size < 192 ? size / 4 * 8 % 64 + size % 4 / 3 : size - 192;
    uint64_t all = UINT64_C(1) << form % 16;
    uint64_t count = form & 16 ? INT32_MAX : all - rm_min(all, form / 32);
    return (rm_swift_size){size, UINT64_C(1) << take(in, 1) % 5, size + 8, (uint32_t)count,
                           form & 1};
}

// Returns its metadata, or 0.
static uint64_t take_declaration(input *in, swift_image *image, unsigned number) {
    const char *fields[MAX_FIELDS] = {0};
    uint64_t flags = take(in, 1), counts = take(in, 1);
    swift_declaration declaration = {.is_enum = flags & 1,
                                     .is_generic = (flags & 6) == 6,
                                     .is_dynamic = flags & 8,
                                     .indirect_cases = counts >= 192,
                                     .fields = fields,
                                     .field_count = (uint32_t)(counts % MAX_FIELDS)};
    declaration.payload_cases = (uint32_t)rm_min(counts / 8 % 4, declaration.field_count);
    uint32_t typed = flags & 1 ? declaration.payload_cases + flags / 128 : declaration.field_count;
    for (uint32_t i = 0; i < typed; i++)
        fields[i] = take_type(in, image->request.arena, 3);
    declare_swift_type(image, number, declaration);
    if (flags & 16)
        record_swift_size(image, number, take_size(in));
    if (flags & 32) {
        uint16_t offset = take(in, 1) % 4 * 8;
        record_swift_mask(image, number, offset, offset == 8 ? take(in, 8) : 0xff00000000000007);
    }
    if (!(flags & 64))
        return 0;
    uint32_t offsets[MAX_FIELDS];
    for (uint32_t i = 0, offset = 0; i < declaration.field_count; i++) {
        offsets[i] = offset;
        offset += (uint32_t)(take(in, 1) % 5 * 8 - (flags & 8 ? 7 : 0));
    }
    return add_swift_metadata(image, number, take_size(in), offsets);
}

typedef struct visit {
    rm_request *request;
    rm_swift_value value;
    const rm_swift_layout *layout;
    uint64_t next_offset;
} visit;

static void check_reference(void *context, rm_swift_reference reference) {
    visit *v = context;
    REQUIRE(v->layout->has_references && reference.pointer);
    REQUIRE(reference.offset >= v->next_offset && reference.offset + 8 <= v->layout->size.size);
    v->next_offset = reference.offset + 8;
    REQUIRE(rm_swift_path_to(v->request, v->value.type, v->value.bytes, reference.offset));
    REQUIRE(rm_swift_path_to(v->request, v->value.type, NULL, reference.offset));
    rm_swift_reference fixed;
    if (rm_fixed_swift_reference(v->request, v->value.type, reference.offset, &fixed))
        REQUIRE(fixed.strength == reference.strength && fixed.kind == reference.kind);
    else
        REQUIRE(!v->layout->has_fixed_references || reference.offset % 8);
}

static void take_apart(rm_request *request, rm_swift_value value, unsigned *parts_left) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (!layout || layout->size.size > MAX_VALUE_SIZE || !*parts_left)
        return;
    --*parts_left;
    uint64_t size = layout->size.size;
    REQUIRE(layout->size.stride >= rm_max(size, 1) && layout->size.alignment);
    value.bytes = memcpy(rm_alloc(request->arena, size, 1), value.bytes, size);
    visit v = {request, value, layout, 0};
    rm_each_swift_reference(request, value.type, value.bytes, size,
                            (rm_swift_visitor){&v, check_reference});
    rm_swift_part part;
    for (size_t i = 0; rm_swift_part_of(request, value, i, &part); i++)
        take_apart(request, part.value, parts_left);
    rm_swift_case found;
    if (rm_swift_case_of(request, value, &found) && found.payload.type)
        take_apart(request, found.payload, parts_left);
    rm_swift_value inner;
    if (rm_open_swift_existential(request, value, &inner) && inner.type != value.type)
        take_apart(request, inner, parts_left);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    rm_arena *arena = fresh_arena();
    swift_image *image = new_swift_image(arena, take(&in, 1) & 1);
    rm_request *request = &image->request;
    uint64_t metadata[TYPES], manglings[TYPES];
    for (unsigned i = 0; i < TYPES; i++) {
        metadata[i] = take_declaration(&in, image, i);
        manglings[i] = add_swift_mangling(image, i % 2 ? take_type(&in, arena, 3)
                                                       : rm_format(arena, "#%u,", i));
    }
    // A word is a small number, the address of metadata, or anything.
    uint64_t *words = rm_alloc(arena, MAX_VALUE_SIZE, 1);
    for (size_t i = 0; i < MAX_VALUE_SIZE / 8 && in.size; i++) {
        uint64_t choice = take(&in, 1);
        words[i] = choice % 3 == 0   ? choice / 64
                   : choice % 3 == 1 ? metadata[choice / 32]
                                     : take(&in, 8);
    }
    for (unsigned i = 0; i < TYPES; i++)
        rm_swift_type_of_metadata(request, metadata[i]);
    for (unsigned i = 0; i < TYPES; i++) {
        unsigned parts_left = MAX_PARTS;
        rm_swift_value value = {rm_swift_type_at(request, manglings[i]), 0, (const uint8_t *)words};
        take_apart(request, value, &parts_left);
    }
    free_swift_image(image);
    return 0;
}

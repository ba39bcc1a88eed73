// Types that no compiler would write, and parts of which nothing is known.
#include "tests/fuzz/swift_image.h"
#include "tests/unit/check.h"

#define DECLARE(image, number, options, ...)                                                       \
    do {                                                                                           \
        const char *fields[] = {__VA_ARGS__};                                                      \
        swift_declaration declaration = options;                                                   \
        declaration.fields = fields;                                                               \
        declaration.field_count = RM_COUNT_OF(fields);                                             \
        declare_swift_type(image, number, declaration);                                            \
    } while (0)
#define STRUCT ((swift_declaration){0})
#define GENERIC ((swift_declaration){.is_generic = true})
#define ENUM(payloads) ((swift_declaration){.is_enum = true, .payload_cases = (payloads)})

#define A UINT64_C(0x600000001230)
#define B UINT64_C(0x600000004560)

static const rm_type *type_of(swift_image *image, const char *mangling) {
    return rm_swift_type_at(&image->request, add_swift_mangling(image, mangling));
}

static const rm_swift_layout *layout_of(swift_image *image, const char *mangling) {
    return rm_swift_layout_of(&image->request, type_of(image, mangling));
}

static void note(void *context, rm_swift_reference reference) {
    static const char *const kinds[] = {"object", "context", "entry", "word"};
    const char **text = context;
    const char *strength = rm_strength_name(reference.strength);
    const char *target = reference.pointer == A ? "A" : reference.pointer == B ? "B" : "?";
    *text = rm_format(test_arena, "%s%" PRIu64 " %s %s %s;", *text, reference.offset,
                      strength ? strength : "unknown", kinds[reference.kind], target);
}

#define REFERENCES(image, type, ...)                                                               \
    references(image, type, (const uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__})

static const char *references(swift_image *image, const rm_type *type, const uint64_t *words,
                              size_t size) {
    const char *text = "";
    rm_each_swift_reference(&image->request, type, (const uint8_t *)words, size,
                            (rm_swift_visitor){&text, note});
    return text;
}

TEST(a_type_that_contains_itself_is_scanned_as_words) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, STRUCT, "Bo", "#0,Sg");
    const rm_type *type = type_of(image, "#0,");
    CHECK(!rm_swift_layout_of(&image->request, type));
    CHECK_STRING(REFERENCES(image, type, A | 1, 7, B | UINT64_C(3) << 62),
                 "0 unknown word A;16 unknown word B;");
    free_swift_image(image);
}

// Type 60 has 2^60 of `leaf`.
static swift_image *doubled(const char *leaf) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, STRUCT, leaf);
    for (unsigned i = 1; i <= 60; i++) {
        const char *half = rm_format(test_arena, "#%u,", i - 1);
        DECLARE(image, i, STRUCT, half, half);
    }
    return image;
}

static void count(void *context, rm_swift_reference reference) {
    *(uint64_t *)context += reference.strength == RM_STRONG;
}

TEST(a_type_too_large_has_no_layout_but_its_parts_have) {
    swift_image *image = doubled("Bo");
    uint64_t part = add_swift_mangling(image, "#12,");
    CHECK(!layout_of(image, "#60,"));
    uint64_t *words = rm_alloc(test_arena, 4096, sizeof *words), found = 0;
    for (size_t i = 0; i < 4096; i++)
        words[i] = A;
    rm_each_swift_reference(&image->request, rm_swift_type_at(&image->request, part),
                            (const uint8_t *)words, 4096 * sizeof *words,
                            (rm_swift_visitor){&found, count});
    CHECK_EQUAL(found, 4096);
    free_swift_image(image);
}

TEST(countless_empty_fields_cost_nothing) {
    swift_image *image = doubled("yt");
    DECLARE(image, 61, ENUM(2), "#60,_Bot", "Bo_#60,t");
    record_swift_size(image, 61, (rm_swift_size){8, 8, 8, 2046, true});
    CHECK_STRING(REFERENCES(image, type_of(image, "#61,"), A | UINT64_C(1) << 63),
                 "0 strong object A;");
    free_swift_image(image);
}

TEST(a_generic_type_that_grows_without_end_has_no_layout) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, GENERIC, "#0,yxSgG", "#0,yx_SitG");
    CHECK(!layout_of(image, "#0,ySiG"));
    CHECK(!image->process.is_stale);
    free_swift_image(image);
}

TEST(a_contradicted_type_keeps_only_its_recorded_size) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, STRUCT, "Bo");
    record_swift_size(image, 0, (rm_swift_size){16, 8, 16, 4096, true});
    const rm_type *type = type_of(image, "#0,_Bot");
    CHECK_STRING(REFERENCES(image, type, A, B, A),
                 "0 unknown word A;8 unknown word B;16 strong object A;");
    free_swift_image(image);
}

TEST(recorded_offsets_place_the_fields_around_an_unknown_one) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, STRUCT, "Bo", "?", "Bo");
    DECLARE(image, 1, STRUCT, "Bo", "Bo", "Bo");
    rm_swift_size size = {32, 8, 32, 4096, true};
    uint64_t good = add_swift_metadata(image, 0, size, (uint32_t[]){0, 8, 24});
    uint64_t bad = add_swift_metadata(image, 1, size, (uint32_t[]){0, 8, 24});
    CHECK_STRING(REFERENCES(image, rm_swift_type_of_metadata(&image->request, good), A, 0, B, A),
                 "0 strong object A;16 unknown word B;24 strong object A;");
    CHECK_STRING(REFERENCES(image, rm_swift_type_of_metadata(&image->request, bad), A, 0, B, 0),
                 "0 unknown word A;16 unknown word B;");
    free_swift_image(image);
}

TEST(an_enum_that_may_use_spare_bits_needs_its_record) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, ENUM(2), "Bo", "Bo");
    CHECK(!layout_of(image, "#0,"));
    free_swift_image(image);
}

TEST(bytes_that_are_no_case_are_scanned_as_words) {
    swift_image *image = new_swift_image(test_arena, false);
    DECLARE(image, 0, ENUM(3), "Bo", "Bo", "Bi64_");
    record_swift_size(image, 0, (rm_swift_size){9, 8, 16, 253, true});
    const rm_type *type = type_of(image, "#0,");
    CHECK_STRING(REFERENCES(image, type, A, 1), "0 strong object A;");
    CHECK_STRING(REFERENCES(image, type, A, 2), "");
    CHECK_STRING(REFERENCES(image, type, A, 3), "0 unknown word A;");
    free_swift_image(image);
}

TEST(a_reference_to_an_unknown_type_keeps_its_ownership) {
    swift_image *image = new_swift_image(test_arena, true);
    uint64_t unowned = add_swift_mangling(image, "3Kit8Delegate_pXo");
    const rm_type *weak = type_of(image, "3Kit8Delegate_pSgXw");
    CHECK(!rm_swift_layout_of(&image->request, weak));
    CHECK_STRING(REFERENCES(image, weak, A | 1, B), "0 weak entry A;");
    CHECK_STRING(REFERENCES(image, weak, A, B), "0 weak object A;");
    const rm_type *type = rm_swift_type_at(&image->request, unowned);
    CHECK_STRING(REFERENCES(image, type, A, B), "0 unowned object A;");
    // The allocation that holds an unowned reference to an Objective-C object.
    CHECK_STRING(REFERENCES(image, type, A | 1, B), "0 unknown word A;");
    free_swift_image(image);
}

TEST(a_tag_in_the_bit_of_tagged_pointers_hides_no_reference) {
    swift_image *image = new_swift_image(test_arena, true);
    DECLARE(image, 0, ENUM(2), "yXl_yXlt", "yXl_yXlt");
    record_swift_size(image, 0, (rm_swift_size){16, 8, 16, 126, true});
    record_swift_mask(image, 0, 8, 0xf000000000000007);
    uint64_t high = UINT64_C(1) << 63;
    CHECK_STRING(REFERENCES(image, type_of(image, "#0,"), A | high, B | high),
                 "8 strong object B;");
    free_swift_image(image);
}

TEST(a_rectangle_has_members_without_any_record) {
    swift_image *image = new_swift_image(test_arena, true);
    const rm_type *type = type_of(image, "So6CGRectV");
    const rm_swift_layout *layout = rm_swift_layout_of(&image->request, type);
    CHECK(layout && layout->size.size == 32 && !layout->has_references);
    CHECK_STRING(rm_swift_path_to(&image->request, type, NULL, 24), ".size.height");
    free_swift_image(image);
}

// Type encodings are as clang 19 emits them.
#include "runtime_model/malloc/malloc.h"
#include "tests/unit/fake_target.h"

#define IVARS(...) (const fake_ivar[]){__VA_ARGS__}, RM_COUNT_OF(((const fake_ivar[]){__VA_ARGS__}))

static rm_type *parse(const char *encoding) {
    rm_type *type = rm_parse_type(test_arena, &encoding);
    return type && !*encoding ? type : NULL;
}

static const rm_dump *dump_of(const void *body, uint32_t size, const fake_ivar *ivars,
                              size_t count) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t cls = fake_class(fake, 0, "Thing", fake->nsobject, 8 + size);
    fake_ivars(fake, cls, ivars, count);
    uint64_t address = fake_instance(fake, cls, 32 + size);
    fake_write(fake, address + 8, body, size);
    rm_object object;
    const char *cut_short;
    CHECK(rm_identify(fake_open(fake), address, &object));
    const rm_dump *dump = rm_dump_object(&fake->request, &object, (rm_dump_options){0}, &cut_short);
    CHECK(dump);
    return dump;
}

TEST(encodings_are_spelled_as_c) {
    static const char *const cases[][2] = {
        {"@\"NSString\"", "NSString *x"},
        {"@\"<P><Q>\"", "id<P><Q> x"},
        {"r*", "const char *x"},
        {"r^v", "const void *x"},
        {"[2[3i]]", "int x[2][3]"},
        {"^[4f]", "float (*x)[4]"},
        {"[4^i]", "int *x[4]"},
        {"^{R=^{R}i}", "struct R *x"},
        {"(?=\"i\"i\"f\"f)", "union {...} x"},
        {"jd", "_Complex double x"},
        {"Ai", "_Atomic int x"},
        {"@?<v@?@\"A<P>\">", "block x"},
        {"{function<void (int)>=\"f\"^v}", "struct function<void (int)> x"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++) {
        const rm_type *type = parse(cases[i][0]);
        CHECK(type);
        CHECK_STRING(rm_declare(test_arena, type, "x"), cases[i][1]);
    }
}

TEST(a_quoted_word_is_a_class_or_the_next_member) {
    const rm_type *type = parse("{O=\"a\"@\"x\"i\"b\"@\"Foo\"\"c\"@\"Bar\"}");
    CHECK(type && type->members.count == 4);
    CHECK(!type->members.items[0].type->name);
    CHECK_STRING(type->members.items[1].name, "x");
    CHECK_STRING(type->members.items[2].type->name, "Foo");
    CHECK_STRING(type->members.items[3].type->name, "Bar");
}

TEST(malformed_and_bottomless_encodings_are_refused) {
    static const char *const cases[] = {"{A=i", "[3i", "[i]", "b", "@\"A", "%", "{A=]}", "(U=i}"};
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK(!parse(cases[i]));
    CHECK(!parse(memset(rm_alloc(test_arena, 100001, 1), '^', 100000)));
}

TEST(bitfields_share_a_byte) { // FBRetainCycleDetector issue 126
    const rm_dump *dump =
        dump_of("\x0d\0\0\0\x2a\0\0", 8,
                IVARS({"a", "b1", 8, 4, 2}, {"b", "b2", 8, 4, 2}, {"c", "b1", 8, 4, 2},
                      {"odd", "{x", 12, 2, 1}, {"last", "s", 14, 2, 1}));
    CHECK_EQUAL(dump->values[0].integer, 1);
    CHECK_EQUAL(dump->values[1].integer, 2);
    CHECK_EQUAL(dump->values[2].integer, 1);
    CHECK_EQUAL(dump->values[3].kind, RM_VALUE_BYTES);
    CHECK_EQUAL(dump->values[4].kind, RM_VALUE_SIGNED);
    CHECK_EQUAL(dump->layout->used, 13);
}

TEST(a_bitfield_after_an_unlisted_gap_is_not_guessed) {
    const rm_dump *dump =
        dump_of("\xff\xff\xff", 4, IVARS({"a", "b2", 8, 4, 2}, {"b", "b3", 9, 4, 2}));
    CHECK_EQUAL(dump->values[0].integer, 3);
    CHECK_EQUAL(dump->values[1].kind, RM_VALUE_BYTES);
}

TEST(struct_bitfields_are_placed_only_where_every_rule_agrees) {
    struct {
        unsigned a : 5, b : 5;
    } flags = {3, 21};
    const rm_dump *dump = dump_of(&flags, 4, IVARS({"f", "{?=\"a\"b5\"b\"b5}", 8, 4, 2}));
    CHECK_EQUAL(dump->values[0].parts[1].integer, 21);

    // As unsigned char, b would start a new byte, and the struct would have the same size.
    dump = dump_of((uint64_t[]){0, 3}, 16, IVARS({"f", "{?=\"p\"^v\"a\"b5\"b\"b5}", 8, 16, 3}));
    CHECK_EQUAL(dump->values[0].parts[1].integer, 3);
    CHECK_EQUAL(dump->values[0].parts[2].kind, RM_VALUE_UNPLACED);
}

TEST(a_packed_struct_is_told_by_its_size) {
    const rm_dump *dump = dump_of("\x01\x07\0\0", 5, IVARS({"p", "{PK=\"a\"c\"b\"i}", 8, 5, 0}));
    CHECK_EQUAL(dump->values[0].parts[1].offset, 9);
    CHECK_EQUAL(dump->values[0].parts[1].integer, 7);
}

TEST(a_type_that_misses_the_size_is_bytes) {
    const rm_dump *dump = dump_of((uint64_t[6]){0}, 48,
                                  IVARS({"vector", "{?=\"x\"\"y\"i}", 8, 32, 4},
                                        {"short", "i", 40, 8, 3}, {"swift", NULL, 48, 8, 3}));
    for (size_t i = 0; i < 3; i++)
        CHECK_EQUAL(dump->values[i].kind, RM_VALUE_BYTES);
}

TEST(an_impossible_ivar_count_is_refused_at_once) { // KSCrash issue 413
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t cls = fake_class(fake, 0, "Thing", fake->nsobject, 16);
    fake_ivars(fake, cls, IVARS({"a", "i", 8, 4, 2}));
    fake_u32(fake, fake_load(fake, fake_ro(fake, cls) + 48) + 4, 0xffffffff);
    rm_request *request = fake_open(fake);
    CHECK(!rm_layout_of(request, rm_class_at(request, cls)));
    CHECK_EQUAL(request->error.kind, RM_OVER_LIMIT);
    CHECK_CONTAINS(request->error.message, "4294967295");
}

TEST(malloc_sizes_follow_the_size_classes) {
    static const uint64_t cases[][2] = {{8, 16},      {24, 32},       {1008, 1008},  {1016, 1024},
                                        {1032, 1536}, {32768, 32768}, {32776, 36864}};
    rm_request *request = fake_open(fake_libobjc("x86_64", false));
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_EQUAL(rm_malloc_size(request, false, cases[i][0]), cases[i][1]);
}

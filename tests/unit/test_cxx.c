// C++ names as clang mangles them, and values that break their library's invariants.
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/cxx/demangler.h"
#include "tests/unit/fake_target.h"

static const char *demangle(const char *mangled) {
    return rm_demangle_cxx_type(test_arena, mangled);
}

static const rm_type *type_of(rm_request *request, const char *mangled) {
    return rm_demangled_cxx_type(request, demangle(mangled));
}

TEST(names_are_spelled) {
    static const char *const cases[][2] = {
        {"N6shapes7PolygonILi5EEE", "shapes::Polygon<5>"},
        {"N12_GLOBAL__N_14ImplE", "(anonymous namespace)::Impl"},
        {"Z4mainE4Impl", "(local)::Impl"},
        {"Z4mainE3$_0", "lambda"},
        {"St6vectorIU6__weakP11objc_objectSaIS2_EE",
         "std::vector<__weak id, std::allocator<__weak id>>"},
        {"St6vectorIP11objc_objectSaIS2_EE", "std::vector<id, std::allocator<id>>"},
        {"NSt3__110__function6__funcIU8__strongU13block_pointerFviENS_9allocatorIS4_EES2_EE",
         "std::__1::__function::__func<__strong void (^)(), "
         "std::__1::allocator<__strong void (^)()>, function>"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_STRING(demangle(cases[i][0]), cases[i][1]);
    static const char *const malformed[] = {"", "9Short", "N1A", "1AIS0_E", "1Ax"};
    for (size_t i = 0; i < RM_COUNT_OF(malformed); i++)
        CHECK(!demangle(malformed[i]));
}

TEST(a_mangled_name_is_strong_only_where_it_says_so) {
    rm_request *request = fake_open(fake_libobjc("x86_64", false));
    const rm_type *strong = type_of(request, "St6vectorIU8__strongP4ViewSaIS2_EE");
    CHECK_EQUAL(strong->element->ownership, RM_STRONG);
    const rm_type *bare = type_of(request, "St6vectorIP11objc_objectSaIS2_EE");
    CHECK_EQUAL(bare->element->ownership, RM_STRENGTH_UNKNOWN);
    // Its elements are __unsafe_unretained, which shifts the number in its allocator.
    CHECK_EQUAL(type_of(request, "NSt3__16vectorIP4ViewNS_9allocatorIS3_EEEE")->kind,
                RM_TYPE_OPAQUE);
}

TEST(apples_arm64_has_the_alternate_string_and_a_smaller_function) {
    fake_target *fake = fake_libobjc("arm64e", false);
    fake->target.is_darwin = true;
    uint64_t string = fake_alloc(fake, 24);
    fake_write(fake, string, "Lee", 4);
    fake_u64(fake, string + 16, UINT64_C(3) << 56);
    rm_request *request = fake_open(fake);
    const rm_type *type =
        type_of(request, "NSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE");
    rm_text text;
    CHECK(rm_read_cxx_string(request, (rm_cxx_value){type, string}, &text));
    CHECK_STRING(text.bytes, "Lee");
    CHECK_EQUAL(type_of(request, "NSt3__18functionIFvvEEE")->size, 32);
}

// Each word below 256 that is a multiple of 8, and not 0, is an offset from the value.
static bool is_valid(const char *mangled, const uint64_t words[12]) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t value = fake_alloc(fake, 256);
    for (size_t i = 0; i < 12; i++)
        fake_u64(fake, value + 8 * i, words[i] && words[i] % 8 == 0 ? value + words[i] : words[i]);
    rm_request *request = fake_open(fake);
    rm_cxx_elements elements;
    return rm_read_cxx_elements(request, (rm_cxx_value){type_of(request, mangled), value},
                                RM_MAX_CXX_ELEMENTS, NULL, &elements);
}

#define IS_VALID(mangled, ...) is_valid(mangled, (uint64_t[12]){__VA_ARGS__})

TEST(a_damaged_container_is_refused) {
    const char *vector = "NSt3__16vectorINS_4pairIllEEEE";
    CHECK(IS_VALID(vector, 32, 48, 64));
    CHECK(!IS_VALID(vector, 32, 80, 64));
    CHECK(!IS_VALID(vector, 32, 40, 64));

    const char *set = "NSt3__13setIiEE";
    CHECK(IS_VALID(set, 24, 24, 1, 0, 0, 8));
    CHECK(!IS_VALID(set, 24, 24, 2, 0, 0, 8));
    CHECK(!IS_VALID(set, 24, 24, 1, 24, 0, 8));

    const char *table = "NSt3__113unordered_setIiEE";
    CHECK(IS_VALID(table, 88, 1, 40, 1, 0, 0));
    CHECK(!IS_VALID(table, 88, 1, 40, 3, 0, 0));
    CHECK(!IS_VALID(table, 88, 1, 40, 999999999, 0, 40));
}

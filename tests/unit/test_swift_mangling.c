// Manglings without an image to look names up in. tests/reflection/ checks real ones.
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/types.h"
#include "tests/unit/fake_target.h"

// A module at `address` and, 16 bytes on, its class. Both are named "A".
static void write_descriptors(fake_target *fake, uint64_t address) {
    const int32_t words[] = {0, 0, 4, 'A', 16, -20, -12};
    fake_write(fake, address, words, sizeof words);
}

static const char *name_of(const rm_type *type) {
    const char *name = rm_swift_type_name(test_arena, type);
    return name ? name : "unknown";
}

static rm_request *empty_process(void) {
    return fake_open(fake_libobjc("x86_64", false));
}

TEST(a_reference_leads_to_a_descriptor) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 64);
    fake_write(fake, address, "\x01\x1f\0\0\0Sg", 7);
    write_descriptors(fake, address + 16);
    CHECK_STRING(name_of(rm_swift_type_at(fake_open(fake), address)), "A.A?");
}

TEST(a_reference_that_runs_past_the_end_is_not_followed) {
    // The identifier swallows the first byte of a real reference, whose last byte is a 1.
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 16);
    fake_write(fake, address,
               "1\x01"
               "1AV\x01\0\x01\0",
               10);
    write_descriptors(fake, address + 6 + 0x100 - 16);
    CHECK_STRING(name_of(rm_swift_type_at(fake_open(fake), address)), "unknown");
}

TEST(a_context_that_is_its_own_parent_is_unknown) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 64);
    const int32_t words[] = {16, -4, 4, 'A'};
    fake_write(fake, address, words, sizeof words);
    rm_request *request = fake_open(fake);
    CHECK_STRING(name_of(rm_swift_type_of_descriptor(request, address)), "unknown");
    CHECK_EQUAL(request->swift_nesting, 0);
}

TEST(a_mangling_gives_a_tree) {
    const rm_type *type = rm_swift_type_from_text(empty_process(), "SDySSSi1a_3App4UserCtGSg");
    CHECK_STRING(name_of(type), "[String: (a: Int, App.User)]?");
    CHECK_EQUAL(type->kind, RM_TYPE_SWIFT_OPTIONAL);
    const rm_type *dictionary = type->element;
    CHECK_EQUAL(dictionary->kind, RM_TYPE_SWIFT_STRUCT);
    CHECK_EQUAL(dictionary->members.count, 2);
    const rm_type *tuple = dictionary->members.items[1].type;
    CHECK_STRING(tuple->members.items[0].name, "a");
    CHECK_EQUAL(tuple->members.items[1].type->kind, RM_TYPE_SWIFT_CLASS);
}

TEST(types_are_named_as_a_programmer_writes_them) {
    static const char *const cases[][2] = {
        {"yycSg", "(() -> Void)?"},
        {"SbSiz_SSdtYaYbKc", "(inout Int, String...) async throws -> Bool"},
        {"ySi_Sit_tc", "((Int, Int)) -> Void"},
        {"yyYbScMYcc", "() -> Void"},
        {"ySiXB", "@convention(block) (Int) -> Void"},
        {"ScTyyts5NeverOG", "Task<Void, Never>"},
        {"SD5IndexVySiSS_G", "Dictionary<Int, String>.Index"},
        {"3App5OuterV5PlainO5InnerCySi__SSG", "App.Outer<Int>.Plain.Inner<String>"},
        {"Sa3AppSiRszlE3BagVySi_G", "Array<Int>.Bag"},
        {"3App4Item33_0123456789ABCDEF0123456789ABCDEFLLV", "App.Item"},
        {"3App0012vergenza_JFaV", "App.verg\xc3\xbc"
                                  "enza"},
        {"8BigStore0B4ItemC", "BigStore.StoreItem"},
        {"So8NSCodingP_So8NSObjectCXc", "NSObject & NSCoding"},
        {"s8Sendable_p", "Any"},
        {"yXlXp", "AnyObject.Type"},
        {"ypm", "Any.Protocol"},
        {"q__qd_0_t", "(B, B1)"},
        {"8IteratorST_7ElementStQZ", "A.Iterator.Element"},
        {"xxQp_t", "(repeat A)"},
        {"Bf32_Bv4_", "Builtin.Vec4xFPIEEE32"},
        {"s11InlineArrayVy$3_SiG", "InlineArray<4, Int>"},
        {"SiSSIegyo_", "(Int) -> String"},
        {"xs5Error_pIegHrzo_", "() async throws -> A"},
        {"xq_r0_lySiSSIsegnr_", "(Int) -> String"},
        {"Siz_Xx", "Builtin.NativeObject"},
        {"xz_x_lXX", "Builtin.NativeObject"},
        {"$sSSSiXSaXSDXSqD", "[String: [Int]]?"},
        {"SiSi", "unknown"},
        {"Say", "unknown"},
        {"AA", "unknown"},
    };
    rm_request *request = empty_process();
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_STRING(name_of(rm_swift_type_from_text(request, cases[i][0])), cases[i][1]);
}

TEST(equal_types_are_one_pointer) {
    rm_request *request = empty_process();
    const rm_type *optional = rm_swift_type_from_text(request, "SaySiGSg");
    CHECK(optional == rm_swift_type_from_text(request, "SqySiXSaG"));
    CHECK(optional != rm_swift_type_from_text(request, "SaySuGSg"));
    rm_swift_binding binding = {rm_swift_type_from_text(request, "x"),
                                rm_swift_type_from_text(request, "Si")};
    const rm_type *pattern = rm_swift_type_from_text(request, "SayxGSg");
    CHECK(optional == rm_bind_swift_type(request, pattern, &binding, 1));
}

TEST(an_existential_of_a_protocol_that_is_not_found_has_only_a_name) {
    const rm_type *type = rm_swift_type_from_text(empty_process(), "3Kit5Named_p");
    CHECK_EQUAL(type->kind, RM_TYPE_OPAQUE);
    CHECK_STRING(name_of(type), "Kit.Named");
}

TEST(ownership_is_known_without_the_type) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_string(fake, "?SgXw");
    const rm_type *type = rm_swift_type_at(fake_open(fake), address);
    CHECK_STRING(name_of(type), "unknown");
    CHECK_EQUAL(type->ownership, RM_WEAK);
}

TEST(a_tree_that_doubles_at_each_level_stays_within_the_limit) {
    // Each level is a dictionary from the one before to the one before.
    char mangling[RM_MAX_SWIFT_MANGLING];
    char *end = mangling;
    for (int level = 0; level < 25; level++)
        end = stpcpy(end, "SDy");
    end = stpcpy(end, "SiSg");
    for (int level = 0; level < 25; level++)
        end = stpcpy(end, (char[]){'A', (char)('A' + level), 'G', '\0'});
    rm_request *request = empty_process();
    CHECK_STRING(name_of(rm_swift_type_from_text(request, "SDySiSgAAG")), "[Int?: Int?]");
    const char *name = name_of(rm_swift_type_from_text(request, mangling));
    CHECK(strlen(name) <= RM_MAX_SWIFT_TYPE_NAME);
    CHECK(strchr(name, '_'));
}

TEST(a_box_has_the_type_of_its_variable) {
    rm_request *request = empty_process();
    CHECK_STRING(name_of(rm_swift_type_from_text(request, "Siz_Xx")->element), "Int");
    const rm_type *generic = rm_swift_type_from_text(request, "Sayqd__Gz_Si_SSr__lXX");
    CHECK_STRING(name_of(generic->element), "[String]");
}

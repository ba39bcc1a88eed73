#include "runtime_model/objc/classes/swift_ivars.h"
#include "runtime_model/types/types.h"
#include "tests/unit/fake_target.h"

// A module at `address` and, 16 bytes on, its class. Both are named "A".
static void write_descriptors(fake_target *fake, uint64_t address) {
    const int32_t words[] = {0, 0, 4, 'A', 16, -20, -12};
    fake_write(fake, address, words, sizeof words);
}

static const char *name_of(fake_target *fake, uint64_t address) {
    size_t steps = 1024;
    return rm_swift_type_name(test_arena, rm_read_swift_type(fake_open(fake), address, &steps));
}

TEST(a_reference_leads_to_a_descriptor) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 64);
    fake_write(fake, address, "\x01\x1f\0\0\0Sg", 7);
    write_descriptors(fake, address + 16);
    CHECK_STRING(name_of(fake, address), "A.A?");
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
    size_t steps = 1024;
    rm_request *request = fake_open(fake);
    fake->reads = 0;
    CHECK(!rm_swift_type_name(test_arena, rm_read_swift_type(request, address, &steps)));
    CHECK_EQUAL(fake->reads, 1);
}

static rm_type *demangle(const char *mangling) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, RM_MAX_SWIFT_MANGLING);
    fake_write(fake, address, mangling, strlen(mangling) + 1);
    size_t steps = 1024;
    return rm_read_swift_type(fake_open(fake), address, &steps);
}

TEST(a_mangling_gives_a_tree) {
    const rm_type *type = demangle("SDySSSi1a_3App4UserCtGSg");
    CHECK_STRING(rm_swift_type_name(test_arena, type), "[String: (a: Int, App.User)]?");
    CHECK_EQUAL(type->kind, RM_TYPE_SWIFT_OPTIONAL);
    const rm_type *dictionary = type->element;
    CHECK_EQUAL(dictionary->kind, RM_TYPE_SWIFT_GENERIC);
    CHECK_EQUAL(dictionary->element->kind, RM_TYPE_SWIFT_COLLECTION);
    CHECK_EQUAL(dictionary->members.count, 2);
    const rm_type *tuple = dictionary->members.items[1].type;
    CHECK_STRING(tuple->members.items[0].name, "a");
    CHECK_EQUAL(tuple->members.items[1].type->kind, RM_TYPE_SWIFT_CLASS);
}

TEST(ownership_is_known_without_the_type) {
    const rm_type *type = demangle("xSgXw");
    CHECK(!rm_swift_type_name(test_arena, type));
    CHECK_EQUAL(rm_swift_reference_in(type, 8).strength, RM_WEAK);
}

TEST(only_plain_bytes_of_the_right_size_are_laid_out) {
    static const struct {
        const char *mangling;
        uint64_t size;
        const char *storage;
    } cases[] = {
        {"Si", 8, "long"},
        {"Si", 4, "none"},
        {"SiSg", 9, "none"},
        {"So6CGRectV", 32, "struct CGRect"},
        {"3App4UserCSg", 8, "id"},
        {"3App4UserCSgSg", 8, "none"},
        {"3App4UserCSgXw", 8, "none"},
        {"3App4UserCXu", 8, "id"},
        {"3App5Named_p", 16, "struct {...}"},
        {"s5Error_p", 8, "none"},
        {"SaySiG", 8, "none"},
        {"yyXB", 8, "block"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++) {
        const rm_type *storage = rm_lay_out_type(demangle(cases[i].mangling), cases[i].size, 8, 16);
        CHECK_STRING(storage ? rm_declare(test_arena, storage, "") : "none", cases[i].storage);
    }
}

TEST(a_tree_that_doubles_at_each_level_is_refused) {
    // Each level is a dictionary from the one before to the one before.
    char mangling[RM_MAX_SWIFT_MANGLING];
    char *end = mangling;
    for (int level = 0; level < 25; level++)
        end = stpcpy(end, "SDy");
    end = stpcpy(end, "SiSg");
    for (int level = 0; level < 25; level++)
        end = stpcpy(end, (char[]){'A', (char)('A' + level), 'G', '\0'});
    CHECK_STRING(rm_swift_type_name(test_arena, demangle("SDySiSgAAG")), "[Int?: Int?]");
    CHECK_EQUAL(demangle(mangling)->kind, RM_TYPE_OPAQUE);
}

TEST(a_field_leaves_only_its_type_name_in_the_arena) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 64);
    const int32_t record[] = {0, 12, 4, 'x'}; // flags, type, name; then the name itself
    fake_write(fake, address, record, sizeof record);
    fake_write(fake, address + 16, "SDySS3App4UserCG", 17);
    rm_request *request = fake_open(fake);
    rm_swift_fields fields = {.records = address, .record_size = 12, .steps_left = 1024};
    const struct rm_allocation *before = request->arena->newest;
    rm_swift_ivar field;
    CHECK(rm_read_swift_field(request, &fields, &(rm_ivar){.name = "x", .size = 8}, &field));
    CHECK_STRING(field.type_name, "[String: App.User]");
    rm_release(request->arena, field.type_name);
    CHECK(request->arena->newest == before);
}

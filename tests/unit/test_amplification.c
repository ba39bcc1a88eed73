// A few bytes of the target, which many records share, must not become gigabytes.
#include "runtime_model/objc/interface/methods.h"
#include "runtime_model/objc/interface/properties.h"
#include "tests/unit/fake_target.h"

// `before`, then `count` of `filler`, then `after`.
static const char *repeated(const char *before, char filler, size_t count, const char *after) {
    char *middle = memset(rm_alloc(test_arena, count + 1, 1), filler, count);
    return rm_format(test_arena, "%s%s%s", before, middle, after);
}

static uint64_t class_with(fake_target *fake, fake_ivar ivar, size_t copies) {
    uint64_t cls = fake_class(fake, 0, "Thing", fake->nsobject, 8 + ivar.size);
    fake_ivars(fake, cls, &ivar, 1);
    uint64_t entry = fake_load(fake, fake_ro(fake, cls) + 48) + 8;
    uint64_t list = fake_alloc(fake, 8 + 32 * copies);
    fake_u64(fake, list, (uint64_t)copies << 32 | 32);
    for (size_t i = 0; i < 4 * copies; i++)
        fake_u64(fake, list + 8 + 8 * i, fake_load(fake, entry + i % 4 * 8));
    fake_u64(fake, fake_ro(fake, cls) + 48, list);
    return cls;
}

static const rm_dump *dump_at(fake_target *fake, uint64_t address, unsigned depth,
                              const char **cut_short) {
    rm_object object;
    CHECK(rm_identify(fake_open(fake), address, &object));
    return rm_dump_object(&fake->request, &object, (rm_dump_options){.depth = depth}, cut_short);
}

static void check_too_much_text(fake_target *fake, uint64_t object) {
    const char *cut_short;
    CHECK(!dump_at(fake, object, 0, &cut_short));
    CHECK_STRING(fake->request.error.message,
                 "_a takes the dump past its limit of 134217728 bytes of text");
}

TEST(a_dump_counts_each_repeat_of_a_name_or_of_bytes) {
    const struct {
        const char *encoding;
        uint32_t size, copies;
    } cases[] = {
        {repeated("[1000{S=\"", 'x', 200000, "\"c}]"), 1000, 1},
        {repeated("{S=\"", 'x', 200000, "\"[1000c]}"), 1000, 1},
        {repeated("[1000^{", 'x', 200000, "}]"), 8000, 1},
        {"", 100000, 2000},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++) {
        fake_target *fake = fake_libobjc("x86_64", false);
        uint64_t cls = class_with(fake, (fake_ivar){"_a", cases[i].encoding, 8, cases[i].size, 0},
                                  cases[i].copies);
        check_too_much_text(fake, fake_instance(fake, cls, 8 + cases[i].size));
    }
}

TEST(a_dump_counts_what_each_pointer_leads_to) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t long_named = fake_class(fake, 0, repeated("", 'x', 200000, ""), fake->nsobject, 8);
    uint64_t element = fake_instance(fake, long_named, 8);
    uint64_t object =
        fake_instance(fake, class_with(fake, (fake_ivar){"_a", "[1000@]", 8, 8000, 3}, 1), 8008);
    for (uint64_t i = 1; i <= 1000; i++)
        fake_u64(fake, object + 8 * i, element);
    check_too_much_text(fake, object);
}

TEST(a_deep_dump_counts_ivars_and_stops_once_it_is_full) {
    enum { OBJECTS = 40 };
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t wide = class_with(fake, (fake_ivar){"_a", "c", 8, 1, 0}, RM_MAX_IVARS);
    uint64_t holder = class_with(fake, (fake_ivar){"_all", "[40@]", 8, 8 * OBJECTS, 3}, 1);
    uint64_t object = fake_instance(fake, holder, 8 + 8 * OBJECTS);
    for (uint64_t i = 1; i <= OBJECTS; i++)
        fake_u64(fake, object + 8 * i, fake_instance(fake, wide, 16));
    const char *cut_short;
    const rm_dump *dump = dump_at(fake, object, 1, &cut_short);
    CHECK(dump);
    CHECK_STRING(cut_short, "_a takes the dump past its limit of 2097152 values");
    const rm_value *parts = dump->values[0].parts;
    CHECK(parts[30].referent->dump && parts[31].referent->problem);
    CHECK(!parts[32].referent->dump && !parts[32].referent->problem);
}

TEST(a_shared_struct_encoding_is_parsed_only_so_often) {
    fake_target *fake = fake_libobjc("x86_64", false);
    const char *encoding = repeated("{", 'S', 200000, "=i}");
    uint64_t cls = class_with(fake, (fake_ivar){"_a", encoding, 8, 4, 2}, 12);
    uint64_t subclass = fake_class(fake, 0, "Subclass", cls, 12);
    rm_request *request = fake_open(fake);
    const uint64_t classes[] = {cls, subclass}; // inheriting costs nothing
    for (size_t i = 0; i < RM_COUNT_OF(classes); i++) {
        const rm_instance_layout *layout = rm_layout_of(request, rm_class_at(request, classes[i]));
        CHECK(layout && layout->ivars.count == 12);
        CHECK(layout->ivars.items[9].is_laid_out && !layout->ivars.items[10].type);
    }
}

TEST(long_class_names_are_limited_in_all_and_usual_ones_are_not) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_class(fake, 0, repeated("", 'x', 200000, ""), fake->nsobject, 8);
    rm_request *request = fake_open(fake);
    rm_class cls;
    size_t count = 0;
    while (count < 100 && rm_read_class(request, address, &cls))
        count++;
    CHECK_EQUAL(count, 84);
    CHECK_STRING(request->error.message, "long class names take more than 16777216 bytes in all");
    CHECK(rm_read_class(request, fake->nsobject, &cls));
}

TEST(a_declaration_leaves_only_its_text_behind) {
    const struct rm_allocation *mark = test_arena->newest;
    const char *property = rm_declare_property(test_arena, &(rm_property){"p", "T{S=ii},N"}, false);
    const char *method = rm_declare_method(test_arena, '-', &(rm_method){"at:", "v24@0:8{S=ii}16"});
    CHECK_STRING(property, "@property (nonatomic) struct S p");
    CHECK_STRING(method, "- (void)at:(struct S)arg1");
    rm_release(test_arena, (char *)property);
    rm_release(test_arena, (char *)method);
    CHECK(test_arena->newest == mark);
}

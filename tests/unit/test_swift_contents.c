// The forms of strings and collections that only Darwin has, or that a test program cannot make.
// The bits are from StringObject.swift and BridgeStorage.swift.
#include "runtime_model/inspect/identify.h"
#include "runtime_model/swift/contents.h"
#include "runtime_model/swift/swift.h"
#include "runtime_model/types/swift/runtime_name.h"
#include "tests/unit/fake_target.h"

static fake_target *darwin(void) {
    fake_target *fake = fake_libobjc("arm64", false);
    fake->target.is_darwin = true;
    return fake;
}

static rm_swift_value value_of(rm_request *request, const char *mangling, const uint64_t *words) {
    return (rm_swift_value){rm_swift_type_from_text(request, mangling), 0, (const uint8_t *)words};
}

TEST(a_bridged_string_gives_its_object) {
    rm_request *request = fake_open(darwin());
    const uint64_t object = 0x600000c00040;
    // With UTF-8, without it, and a constant.
    const uint64_t discriminators[] = {0x4, 0x5, 0xc};
    for (size_t i = 0; i < RM_COUNT_OF(discriminators); i++) {
        const uint64_t words[] = {20, discriminators[i] << 60 | object};
        rm_text text;
        uint64_t bridged;
        CHECK(rm_read_swift_string(request, value_of(request, "SS", words), &text, &bridged));
        CHECK_EQUAL(bridged, object);
        CHECK(!text.bytes);
    }
}

TEST(a_shared_string_points_to_its_text) {
    fake_target *fake = darwin();
    uint64_t storage = fake_alloc(fake, 56);
    fake_u64(fake, storage + 24, fake_string(fake, "kept by someone else"));
    rm_request *request = fake_open(fake);
    const uint64_t words[] = {UINT64_C(0xc) << 60 | 15, storage};
    rm_text text;
    uint64_t bridged;
    CHECK(rm_read_swift_string(request, value_of(request, "SS", words), &text, &bridged));
    CHECK_STRING(text.bytes, "kept by someone");
}

TEST(a_substring_must_lie_in_its_string) {
    rm_request *request = fake_open(darwin());
    uint64_t words[] = {1 << 16, 3 << 16, 0x636261, UINT64_C(0xe3) << 56};
    rm_text text;
    uint64_t bridged;
    CHECK(rm_read_swift_string(request, value_of(request, "Ss", words), &text, &bridged));
    CHECK_STRING(text.bytes, "bc");
    words[1] = 4 << 16;
    CHECK(!rm_read_swift_string(request, value_of(request, "Ss", words), &text, &bridged));
}

TEST(a_bridged_collection_gives_its_object) {
    rm_request *request = fake_open(darwin());
    const uint64_t object = 0x600000c00040;
    // The low bit says that the elements' types are yet to be checked.
    const uint64_t word = UINT64_C(1) << 62 | object | 1;
    const char *const types[] = {"SayyXlG", "SDySSyXlG", "ShySSG"};
    for (size_t i = 0; i < RM_COUNT_OF(types); i++) {
        rm_swift_collection found;
        CHECK(rm_read_swift_collection(request, value_of(request, types[i], &word), 0, 9, &found));
        CHECK(found.is_bridged);
        CHECK_EQUAL(found.storage, object);
    }
}

static const rm_decoder *decoder_for(const char *runtime_name) {
    rm_class cls = {.name = rm_demangle_swift_name(test_arena, runtime_name),
                    .uses_swift_counts = true};
    return rm_decoder_for(fake_open(darwin()), &cls);
}

TEST(storage_is_known_by_the_name_that_objective_c_has_for_it) {
    CHECK(decoder_for("_TtCs15__StringStorage") == &rm_swift_string_decoder);
    CHECK(decoder_for("_TtCs19__EmptyArrayStorage") == &rm_swift_array_decoder);
    CHECK(decoder_for("_TtC3App15__StringStorage") == &rm_swift_decoder);
}

// Isas, classes and counts. A name in brackets is the public report that the input comes from.
#include "tests/unit/fake_target.h"

static const uint64_t OBJECT = 0x600000010040;

static rm_object identify(fake_target *fake, uint64_t pointer) {
    rm_object object;
    if (!rm_identify(fake_open(fake), pointer, &object))
        fail_test(__FILE__, __LINE__, "%s", fake->request.error.message);
    return object;
}

static rm_retain_count count_of(fake_target *fake, uint64_t pointer) {
    rm_object object = identify(fake, pointer);
    return rm_count_retains(&fake->request, &object);
}

static const char *refusal(fake_target *fake, uint64_t pointer) {
    rm_object object;
    CHECK(!rm_identify(fake_open(fake), pointer, &object));
    return fake->request.error.message;
}

// A target with a Person class at `cls`, and `isa` at OBJECT.
static fake_target *with_person(const char *layout, bool is_781, uint64_t cls, uint64_t isa) {
    fake_target *fake = fake_libobjc(layout, is_781);
    fake_class(fake, cls, "Person", fake->nsobject, 16);
    fake_u64(fake, OBJECT, isa);
    return fake;
}

TEST(the_count_rule_follows_the_runtime) { // [frida-objc-bridge 7]
    for (int is_781 = 0; is_781 < 2; is_781++) {
        fake_target *fake = with_person("x86_64", is_781, 0x10184a430, 0x021d80010184a435);
        CHECK_EQUAL(identify(fake, OBJECT).cls->address, 0x10184a430);
        CHECK_EQUAL(count_of(fake, OBJECT).total, is_781 ? 3 : 2);
    }
}

TEST(the_class_mask_comes_from_the_target) { // [FLEX 78, KSCrash 292]
    fake_target *fake = with_person("arm64", true, 0x1952bf5b0, 0x000061a5952bf5b3);
    fake_variable(fake, "objc_debug_isa_class_mask", 0x1fffffff8);
    CHECK_EQUAL(identify(fake, OBJECT).cls->address, 0x1952bf5b0);
    fake = with_person("arm64", false, 0x280045590, 0x000021a280045591);
    CHECK_EQUAL(identify(fake, OBJECT).cls->address, 0x280045590);
}

TEST(an_unknown_layout_gives_the_class_and_no_count) {
    fake_target *fake = with_person("arm64", true, 0x1952bf5b0, 0x000061a5952bf5b3);
    fake_variable(fake, "objc_debug_isa_class_mask", 0x1fffffff8);
    fake_variable(fake, "objc_debug_isa_magic_mask", 0x000003fe00000001);
    fake_variable(fake, "objc_debug_isa_magic_value", 0x000001a400000001);
    CHECK_STRING(identify(fake, OBJECT).cls->name, "Person");
    CHECK_EQUAL(count_of(fake, OBJECT).certainty, RM_UNKNOWN);
}

TEST(the_layout_comes_from_libobjc_and_signatures_go) { // [swift PR 33362]
    fake_target *fake = with_person("arm64e", false, 0x100008e10, 0x032d800100008e15);
    rm_object object = identify(fake, OBJECT);
    CHECK_EQUAL(object.cls->address, 0x100008e10);
    CHECK_EQUAL(rm_isa_value(&object.isa, RM_WEAKLY_REFERENCED), 1);
    CHECK_EQUAL(count_of(fake, OBJECT).total, 3);
}

TEST(the_name_is_found_through_rw_ext_or_unrealized_ro) { // [KSCrash PR 380]
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x011d800100008e11);
    uint64_t ro = fake_ro(fake, 0x100008e10), extension = fake_alloc(fake, 48);
    fake_u64(fake, extension, ro);
    fake_u64(fake, fake_rw(fake, 0x100008e10) + 8, extension | 1);
    CHECK_STRING(identify(fake, OBJECT).cls->name, "Person");
    const rm_class *cls = identify(fake, OBJECT).cls;
    rm_class_rw rw;
    CHECK(rm_read_class_rw(&fake->request, cls, &rw));
    CHECK_EQUAL(rw.ext, extension);
    fake_u64(fake, 0x100008e10 + 32, ro);
    CHECK_STRING(identify(fake, OBJECT).cls->name, "Person");
    CHECK(!identify(fake, OBJECT).cls->is_realized);
}

TEST(flag_bits_leave_the_class_data_pointer) { // [KSCrash PR 429]
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x011d800100008e11);
    fake_u64(fake, 0x600000c10080, 0x80000000);
    fake_u64(fake, 0x600000c10088, fake_ro(fake, 0x100008e10));
    fake_u64(fake, 0x100008e10 + 32, 0x8000600000c10084);
    CHECK_EQUAL(identify(fake, OBJECT).cls->rw, 0x600000c10080);
}

TEST(the_side_table_adds_to_the_count) { // [HeapInspector 15]
    fake_target *fake = with_person("arm64e", false, 0x100008e10, 0xac9d800100008e11);
    CHECK_EQUAL(count_of(fake, OBJECT).certainty, RM_AT_LEAST);
    CHECK_EQUAL(count_of(fake, OBJECT).total, 172);

    uint64_t stripes = fake_alloc(fake, 4096), buckets = fake_alloc(fake, 64);
    fake_variable(fake, "objc_debug_side_tables_map", stripes);
    CHECK_EQUAL(count_of(fake, OBJECT).certainty, RM_AT_LEAST); // the flag, but no entry
    // Tombstones everywhere else, so that any start leads to the entry.
    const uint64_t entries[] = {2, 0, 2, 0, 0 - OBJECT, 0x200, 2, 0}, map[] = {buckets, 1, 4};
    fake_write(fake, buckets, entries, sizeof entries);
    fake_write(fake, stripes + 256 + 8, map, sizeof map);
    rm_retain_count count = count_of(fake, OBJECT);
    CHECK_EQUAL(count.certainty, RM_EXACT);
    CHECK_EQUAL(count.total, 300);
    CHECK_EQUAL(count.side.stripe.index, 4);
}

TEST(a_native_swift_object_has_its_own_count) { // [FLEX PR 531]
    fake_target *fake = fake_libobjc("arm64e", false);
    uint64_t cls = fake_class(fake, 0, "_TtC3App4User", fake->nsobject, 24);
    fake_u64(fake, cls + 32, fake_rw(fake, cls) | 2);
    fake_u32(fake, cls + 40, 2);
    fake_write(fake, OBJECT, (uint64_t[]){cls, 0x0000000400000003}, 16);
    CHECK_STRING(identify(fake, OBJECT).cls->name, "App.User");
    CHECK_EQUAL(count_of(fake, OBJECT).home, RM_COUNTED_BY_SWIFT);
    CHECK_EQUAL(count_of(fake, OBJECT).total, 3);
}

TEST(a_zombie_has_no_count) { // [FBAllocationTracker PR 4]
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t object = fake_instance(fake, fake_class(fake, 0, "_NSZombie_Person", 0, 8), 16);
    CHECK_STRING(rm_zombie_of(identify(fake, object).cls), "Person");
    CHECK_EQUAL(count_of(fake, object).certainty, RM_UNKNOWN);
}

TEST(a_class_that_overrides_retain_gets_no_number) {
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x011d800100008e11);
    fake_u64(fake, 0x100008e10 + 32, fake_rw(fake, 0x100008e10));
    CHECK_EQUAL(count_of(fake, OBJECT).home, RM_COUNTED_BY_CLASS);
    CHECK_EQUAL(count_of(fake, OBJECT).certainty, RM_UNKNOWN);
}

TEST(an_obfuscated_tag_uses_the_stored_slot) { // [KSCrash PR 470]
    fake_target *fake = fake_libobjc("arm64e", false);
    uint64_t table = fake_alloc(fake, 128);
    fake_u64(fake, table + 40, fake_class(fake, 0, "__NSCFNumber", fake->nsobject, 8));
    fake_symbol(fake, "objc_debug_taggedpointer_classes", table);
    fake_variable(fake, "objc_debug_taggedpointer_obfuscator", 0x0123456789abcde8);
    fake_variable(fake, "objc_debug_tag60_permutations", 0x0706030405020100);
    rm_object object = identify(fake, 0x8123456789abd8fd);
    CHECK_STRING(object.cls->name, "__NSCFNumber");
    CHECK_EQUAL(object.tagged.tag, 3);
    CHECK_EQUAL(object.tagged.value.number, 42);
}

TEST(what_is_no_object_names_the_step_and_the_address) { // [KSCrash 413]
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x011d800100008e11);
    CHECK_CONTAINS(refusal(fake, 1), "0x1 is not an object");
    CHECK_CONTAINS(refusal(fake, OBJECT + 4), "misaligned");
    CHECK_CONTAINS(refusal(fake, 0x700000000000), "0x700000000000: the address is not mapped");

    fake_u64(fake, 0x100008e10 + 8, 0x100008e10);
    CHECK_CONTAINS(refusal(fake, OBJECT), "0x100008e10 is its own superclass");

    fake_write(fake, 0x200000ffc, "Pers", 4);
    fake_u64(fake, fake_ro(fake, 0x100008e10) + 24, 0x200000ffc);
    CHECK_CONTAINS(refusal(fake, OBJECT), "name at 0x200000ffc runs off");

    fake_u64(fake, OBJECT, 0x5555555555555555);
    CHECK_CONTAINS(refusal(fake, OBJECT), "probably freed");
}

TEST(free_lists_of_libmalloc_are_recognized) {
    fake_target *fake = fake_libobjc("arm64e", false);
    // Nano's next slot, the end of its list, and either under what an older version leaves.
    static const uint64_t next_slots[] = {17, 0x7fb, 0x600000c007fb};
    for (size_t i = 0; i < RM_COUNT_OF(next_slots); i++) {
        fake_write(fake, OBJECT, (uint64_t[]){0x5e11a7f00000 ^ OBJECT, next_slots[i]}, 16);
        CHECK_CONTAINS(refusal(fake, OBJECT), "free-list link");
    }
    fake_write(fake, OBJECT, (uint64_t[]){0x9d3c5e11a7f0c042 ^ OBJECT, 17}, 16);
    CHECK(!strstr(refusal(fake, OBJECT), "freed"));
    uint64_t block = fake_alloc(fake, 32), next = fake_alloc(fake, 32);
    fake_write(fake, block, (uint64_t[]){UINT64_C(5) << 60, UINT64_C(0xb) << 60 | next >> 4}, 16);
    CHECK_CONTAINS(refusal(fake, block), "free-list link");
    fake_write(fake, block, "plain text, not freed", 16);
    CHECK(!strstr(refusal(fake, block), "freed"));
}

TEST(a_given_layout_stands_in_for_unreadable_masks) {
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x021d800100008e11);
    fake_symbol(fake, "objc_debug_isa_class_mask", 0x700000000000);
    CHECK(!rm_open_runtime(fake_begin(fake), (rm_overrides){0}));
    CHECK_EQUAL(fake->request.error.remedy, RM_GIVE_LAYOUT);
    rm_object object;
    CHECK(rm_open_runtime(fake_begin(fake), (rm_overrides){rm_isa_layouts}));
    CHECK(rm_identify(&fake->request, OBJECT, &object));
    CHECK_EQUAL(rm_count_retains(&fake->request, &object).total, 2);
}

TEST(a_32_bit_target_is_refused_by_name) {
    fake_target *fake = fake_libobjc("arm64", false);
    fake->target.pointer_size = 4;
    CHECK(!rm_open_runtime(fake_begin(fake), (rm_overrides){0}));
    CHECK_CONTAINS(fake->request.error.message, "indexed isa");
}

TEST(a_runtime_with_only_raw_isas_counts_in_the_side_table) {
    fake_target *fake = with_person("x86_64", false, 0x100008e10, 0x100008e10);
    fake_variable(fake, "objc_debug_isa_class_mask", ~UINT64_C(7));
    fake_variable(fake, "objc_debug_isa_magic_mask", 7);
    fake_variable(fake, "objc_debug_isa_magic_value", 0);
    fake_variable(fake, "objc_debug_side_tables_map", fake_alloc(fake, 4096));
    CHECK_EQUAL(count_of(fake, OBJECT).certainty, RM_EXACT);
    CHECK_EQUAL(count_of(fake, OBJECT).total, 1);
    fake_variable(fake, "objc_debug_indexed_isa_magic_mask", 0x001e0001);
    CHECK(!rm_open_runtime(fake_begin(fake), (rm_overrides){0}));
    CHECK_CONTAINS(fake->request.error.message, "indexed isa");
}

TEST(every_field_survives_a_round_trip) {
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        const rm_isa_layout *layout = &rm_isa_layouts[round % RM_ISA_LAYOUT_COUNT];
        uint64_t word = next_random(&seed) | 1, rebuilt = 0;
        rm_isa isa = rm_split_isa(word, layout, layout->class_mask, RM_RULE_COUNT);
        unsigned bits = 0;
        for (rm_isa_field field = 0; field < RM_ISA_FIELD_COUNT; field++) {
            rebuilt |= rm_isa_value(&isa, field) << layout->fields[field].shift;
            bits += layout->fields[field].width;
        }
        CHECK_EQUAL(rebuilt, word);
        CHECK_EQUAL(bits, 64);
    }
}

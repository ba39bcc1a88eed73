#include "runtime_model/foundation/collections.h"
#include "tests/unit/fake_target.h"

#define WORDS(...) words((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))
#define HIGH(value) ((uint64_t)(value) << 32)
#define SIZE_INDEX(index) ((uint64_t)(index) << 58)
// The indexes of the retain and the release callback, for keys and then for values.
#define CF_CALLBACKS(a, b, c, d)                                                                   \
    ((uint64_t)(a) << 24 | (uint64_t)(b) << 44 | (uint64_t)(c) << 34 | (uint64_t)(d) << 54)

enum { ISA, CF_HAS_KEYS = 4 << 16, CF_THREE_SLOTS = 1 << 16 };

static fake_target *fake;
static rm_collection collection;

static void start(void) {
    fake = fake_libobjc("x86_64", false);
    collection = (rm_collection){0};
}

static uint64_t words(const uint64_t *values, size_t size) {
    uint64_t address = fake_alloc(fake, size);
    fake_write(fake, address, values, size);
    return address;
}

static const rm_class *class_named(const char *name, uint32_t size) {
    uint64_t address = fake_class(fake, 0, name, fake->nsobject, size);
    const rm_class *cls = rm_class_at(fake_open(fake), address);
    CHECK(cls);
    return cls;
}

static rm_object instance_of(const rm_class *cls, uint64_t address) {
    const rm_decoder *decoder = rm_decoder_for(&fake->request, cls);
    CHECK(decoder->elements);
    return (rm_object){RM_INSTANCE, address, address, cls, .decoder = decoder};
}

static bool read_collection(const rm_class *cls, uint64_t address) {
    rm_object object = instance_of(cls, address);
    return object.decoder->elements->read_all(&fake->request, &object, &collection);
}

// The elements, such as "1 2" or "1:2 3:4", or the error.
static const char *elements(const char *name, uint32_t size, uint64_t address) {
    const rm_class *cls = class_named(name, size);
    if (!read_collection(cls, address)) {
        CHECK_EQUAL(collection.elements.count, 0);
        return fake->request.error.message;
    }
    const char *text = "";
    for (size_t i = 0; i < collection.elements.count; i++) {
        rm_element element = collection.elements.items[i];
        CHECK_EQUAL(fake_load(fake, element.slot), element.object);
        CHECK_EQUAL(element.index, element.role == RM_ELEMENT ? i : i / 2);
        const char *separator = element.role == RM_VALUE ? ":" : i ? " " : "";
        text = rm_format(test_arena, "%s%s%" PRIu64, text, separator, element.object);
    }
    return text;
}

TEST(immutable_arrays) {
    start();
    CHECK_STRING(elements("__NSArray0", 8, WORDS(ISA)), "");
    CHECK_STRING(elements("__NSSingleObjectArrayI", 16, WORDS(ISA, 7)), "7");
    CHECK_STRING(elements("__NSArrayI", 16, WORDS(ISA, 2, 7, 8, 9)), "7 8");
    CHECK_EQUAL(collection.size, 32);
    CHECK_STRING(elements("__NSArrayI_Transfer", 24, WORDS(ISA, 2, WORDS(7, 8, 9))), "7 8");
    CHECK_EQUAL(collection.strength, RM_STRONG);
    CHECK_STRING(elements("NSConstantArray", 24, WORDS(ISA, 1, WORDS(7))), "7");
    CHECK_EQUAL(collection.strength, RM_UNRETAINED);
    const rm_class *abstract = class_named("NSArray", 8);
    CHECK(!rm_decoder_for(&fake->request, abstract)->elements);
}

TEST(every_rotation_of_a_ring) {
    start();
    uint64_t ring = WORDS(1, 2, 3, 4);
    static const char *const expected[] = {"1 2 3", "2 3 4", "3 4 1", "4 1 2"};
    for (uint64_t first = 0; first < 4; first++) {
        uint64_t array = WORDS(ISA, 0, ring, first | HIGH(4), HIGH(3)), count, element;
        CHECK_STRING(elements("__NSArrayM", 40, array), expected[first]);
        CHECK_EQUAL(collection.storage[0].start, ring);
        CHECK_EQUAL(collection.storage[0].size, 32);
        CHECK(!collection.may_share_storage);
        const rm_class *cls = class_named("__NSArrayM", 40);
        for (uint64_t i = 0; i < 4; i++) {
            rm_object object = instance_of(cls, array);
            CHECK(object.decoder->elements->read_one(&fake->request, &object, i, &count, &element));
            CHECK_EQUAL(count, 3);
            CHECK_EQUAL(element, i < 3 ? (first + i) % 4 + 1 : 0);
        }
    }
    CHECK_STRING(elements("__NSArrayM", 40, WORDS(ISA, 0, 0, 0, 0)), "");
    CHECK_STRING(elements("__NSFrozenArrayM", 40, WORDS(ISA, WORDS(0), ring, HIGH(4), HIGH(1))),
                 "1");
    CHECK(collection.may_share_storage);
}

TEST(dictionaries) {
    start();
    CHECK_STRING(elements("__NSSingleEntryDictionaryI", 24, WORDS(ISA, 2, 1)), "1:2");
    uint64_t copies_keys = UINT64_C(1) << 57;
    CHECK_STRING(elements("__NSDictionaryI", 16,
                          WORDS(ISA, 2 | copies_keys | SIZE_INDEX(1), 1, 2, 0, 0, 3, 4)),
                 "1:2 3:4");
    CHECK_EQUAL(collection.size, 64);
    CHECK_STRING(elements("NSConstantDictionary", 40, WORDS(ISA, 1, 2, WORDS(1, 3), WORDS(2, 4))),
                 "1:2 3:4");
    uint64_t observed = HIGH(1 << 25), with_removed_key = WORDS(1, 99, 3, 2, 0, 4);
    CHECK_STRING(elements("__NSDictionaryM", 32,
                          WORDS(ISA, with_removed_key, HIGH(2) | observed | SIZE_INDEX(1), 0)),
                 "1:2 3:4");
    CHECK_EQUAL(collection.storage[0].size, 48);
}

TEST(sets) {
    start();
    CHECK_STRING(elements("__NSSingleObjectSetI", 16, WORDS(ISA, 7)), "7");
    CHECK_STRING(elements("__NSSetI", 16, WORDS(ISA, 2 | SIZE_INDEX(1), 7, 0, 8)), "7 8");
    uint64_t state = HIGH(2) | SIZE_INDEX(1);
    CHECK_STRING(elements("__NSSetM", 32, WORDS(ISA, 0, WORDS(0, 7, 8), state)), "7 8");
    CHECK_STRING(elements("__NSFrozenSetM", 32, WORDS(ISA, WORDS(0, 7, 8), state, 16)), "7 8");
    CHECK(collection.may_share_storage);

    uint64_t with_removed_member = WORDS(ISA, 0, WORDS(7, 96, 8), state);
    CHECK_CONTAINS(elements("__NSSetM", 32, with_removed_member), "slots in use");
    fake->image = (rm_image){"/System/Library/Frameworks", "CoreFoundation", 1};
    RM_PUSH(test_arena, fake->segments, (rm_region){{96, 8}, true, true});
    CHECK_STRING(elements("__NSSetM", 32, with_removed_member), "7 8");
}

TEST(cf_arrays) {
    start();
    CHECK_STRING(elements("__NSCFArray", 8, WORDS(ISA, 4, 2, 0, 0, 0, 7, 8)), "7 8");
    CHECK_EQUAL(collection.strength, RM_STRONG);
    CHECK_STRING(elements("__NSCFArray", 8, WORDS(ISA, 12, 1, 0, 0, 0, 1, 1, 1, 1, 1, 7)), "7");
    CHECK_EQUAL(collection.strength, RM_STRENGTH_UNKNOWN);
    uint64_t deque = WORDS(1, 3, 9, 0, 8);
    CHECK_STRING(elements("__NSCFArray", 8, WORDS(ISA, 2, 2, 0, 0, deque)), "0 8");
    CHECK_EQUAL(collection.strength, RM_UNRETAINED);
    CHECK_STRING(elements("__NSCFArray", 8, WORDS(ISA, 2, 0, 0, 0, 0)), "");
    CHECK_CONTAINS(elements("__NSCFArray", 8, WORDS(ISA, 2, 3, 0, 0, deque)), "past its capacity");
}

TEST(cf_tables) {
    start();
    uint64_t values = WORDS(2, UINT64_MAX, 4), keys = WORDS(1, UINT64_MAX, 3);
    uint64_t dictionary = WORDS(ISA, 0, CF_HAS_KEYS | HIGH(2),
                                CF_THREE_SLOTS | CF_CALLBACKS(6, 2, 0, 0), 0, values, keys);
    CHECK_STRING(elements("__NSCFDictionary", 56, dictionary), "1:2 3:4");
    CHECK_EQUAL(collection.key_strength, RM_STRONG);
    CHECK_EQUAL(collection.strength, RM_UNRETAINED);
    CHECK_CONTAINS(elements("__NSCFSet", 8, dictionary), "another kind of table");
    CHECK_STRING(
        elements("__NSCFSet", 8,
                 WORDS(ISA, 0, HIGH(2), CF_THREE_SLOTS | CF_CALLBACKS(3, 2, 3, 9), 0, keys)),
        "1 3");
    CHECK_EQUAL(collection.strength, RM_STRENGTH_UNKNOWN);
}

TEST(layouts_that_do_not_check_out) {
    start();
    uint64_t ring = WORDS(1, 0, 3);
    CHECK_CONTAINS(elements("__NSArrayI", 24, WORDS(ISA, 1, 7)), "another instance size");
    CHECK_CONTAINS(elements("__NSArrayI", 16, WORDS(ISA, UINT64_MAX)), "more than");
    CHECK_CONTAINS(elements("__NSArrayI", 16, WORDS(ISA, 50000000)), "cannot read");
    CHECK_EQUAL(collection.words.capacity, 0);
    CHECK_CONTAINS(elements("__NSArrayM", 40, WORDS(ISA, 0, ring, HIGH(3), HIGH(4))), "above its");
    CHECK_CONTAINS(elements("__NSArrayM", 40, WORDS(ISA, 0, ring, 3 | HIGH(3), HIGH(1))), "first");
    CHECK_CONTAINS(elements("__NSArrayM", 40, WORDS(ISA, 0, ring, HIGH(3), HIGH(2))), "nil");
    CHECK_CONTAINS(elements("__NSArrayM", 40, WORDS(ISA, 0, 0, HIGH(3), 0)), "null");
    CHECK_CONTAINS(elements("__NSSetI", 16, WORDS(ISA, SIZE_INDEX(40))), "no hash table");
    CHECK_CONTAINS(elements("__NSSetI", 16, WORDS(ISA, 2 | SIZE_INDEX(1), 7, 0, 0)), "in use");
}

TEST(reading_again_takes_no_read_and_no_memory) {
    start();
    const rm_class *cls = class_named("__NSDictionaryM", 32);
    uint64_t dictionary = WORDS(ISA, WORDS(1, 0, 3, 2, 0, 4), HIGH(2) | SIZE_INDEX(1), 0);
    CHECK(read_collection(cls, dictionary));
    const void *newest = fake->request.arena->newest;
    size_t reads = fake->reads;
    CHECK(read_collection(cls, dictionary));
    CHECK_EQUAL(fake->reads - reads, 0);
    CHECK(fake->request.arena->newest == newest);
}

TEST(random_fields_fail_or_agree_with_their_count) {
    static const struct {
        const char *name;
        uint32_t size;
    } classes[] = {{"__NSArrayI", 16},      {"__NSArrayM", 40},          {"__NSCFArray", 8},
                   {"__NSDictionaryI", 16}, {"__NSDictionaryM", 32},     {"__NSCFDictionary", 56},
                   {"__NSSetM", 32},        {"NSConstantDictionary", 40}};
    start();
    uint64_t seed = 5, object = fake_alloc(fake, 128);
    for (size_t i = 0; i < RM_COUNT_OF(classes); i++) {
        const rm_class *cls = class_named(classes[i].name, classes[i].size);
        for (int round = 0; round < 2000; round++) {
            for (uint64_t offset = 8; offset < 128; offset += 8) {
                uint64_t random = next_random(&seed);
                uint64_t choices[] = {object, random, -(random >> 62), random & 0x0c00000300050006};
                fake_u64(fake, object + offset, choices[next_random(&seed) % 4]);
            }
            uint64_t per_entry = strstr(classes[i].name, "Dictionary") ? 2 : 1;
            bool is_read = read_collection(cls, object);
            CHECK_EQUAL(collection.elements.count, is_read ? per_entry * collection.count : 0);
        }
    }
}

// Compares the model with the Swift runtime, on every type in this process: those of types.swift
// and those of the toolchain's libraries.
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/type_table.h"
#include "runtime_model/types/types.h"
#include "tests/reflection/own_process.h"
#include "tests/reflection/runtime.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

// Called by types.swift. `arguments` are tried for the parameters of generic types.
#define EXPORT __attribute__((visibility("default")))
EXPORT void check_images(const uint64_t *arguments, size_t count);
EXPORT void check_sample(uint64_t metadata, const char *name);
EXPORT void check_mangling(const char *mangling, bool has_fields);
EXPORT void check_huge(uint64_t metadata);
EXPORT int report(void);

typedef struct tally {
    const char *what;
    size_t known, all;
    size_t least_percent;
} tally;

static tally field_records = {"field records", .least_percent = 99};
static tally capture_records = {"capture records", .least_percent = 99};
static tally witness_records = {"associated type records", .least_percent = 99};
static tally bound_fields = {"fields of instantiated types", .least_percent = 99};
static tally found_metadata = {"plain structs and enums, for their metadata", .least_percent = 95};
static size_t differences;

static jmp_buf on_exhaustion;
static rm_arena arena = {.on_exhaustion = &on_exhaustion};
static rm_process process;
static rm_request request;

// The runtime makes metadata as it is asked.
static void after_asking_runtime(void) {
    rm_forget(&process, RM_PROGRAM_RAN);
    request.reads = (rm_reads){0};
}

static const char *name_of(const rm_type *type) {
    const char *name = rm_swift_type_name(&arena, type);
    return name ? name : "unknown";
}

static void expect(bool holds, const char *where, const char *ours, const char *theirs) {
    if (holds)
        return;
    printf("DIFFERS %s: %s, expected %s\n", where, ours, theirs);
    differences++;
}

static bool count_type(tally *counted, const rm_type *type, const char *where) {
    bool is_known = !rm_stored(type)->is_vague;
    counted->all++;
    counted->known += is_known;
    if (!is_known)
        printf("not understood, among %s: %s: %s\n", counted->what, where, name_of(type));
    return is_known;
}

// The next word of a name that both spellings have, or null. The runtime has no shorthand, and
// names modules, contexts and attributes that the model leaves out.
static const char *next_word(const char **cursor) {
    static const char ignored[] = " Swift __C Array Dictionary Optional Void Pack any Self sending"
                                  " isolated __owned __shared ";
    for (const char *at = *cursor; *at;) {
        size_t length = 0;
        while (isalnum((uint8_t)at[length]) || at[length] == '_' || at[length] & 0x80)
            length++;
        const char *word = rm_format(&arena, " %.*s ", (int)length, at);
        if (strncmp(at, "(extension in ", 14) == 0 || strncmp(at, "(unknown context", 16) == 0) {
            at = strchr(at, ')');
        } else if (strncmp(at, "throws(", 7) == 0) {
            *cursor = strchr(at, ')');
            return " throws ";
        } else if (*at == '@') {
            at += strcspn(at, " ");
        } else if (!length || strstr(ignored, word)) {
            at += rm_max(length, 1);
        } else {
            *cursor = at + length;
            return word;
        }
    }
    return NULL;
}

static bool have_same_words(const char *ours, const char *theirs) {
    // It cannot name an existential with constraints, or bind a type in a constrained extension.
    if (strstr(theirs, "invalid type") || strstr(theirs, "<A>"))
        return true;
    for (;;) {
        const char *our_word = next_word(&ours), *their_word = next_word(&theirs);
        if (!our_word || !their_word || strcmp(our_word, their_word) != 0)
            return !our_word && !their_word;
    }
}

// Metadata has neither ownership nor thin metatypes.
static bool is_type_of(const rm_type *type, uint64_t metadata) {
    const rm_type *held = type->kind == RM_TYPE_SWIFT_OWNERSHIP ? type->element : type;
    const rm_type *described = rm_swift_type_of_metadata(&request, metadata);
    bool may_be_thin = strstr(name_of(held), ".Type") || strstr(name_of(held), ".Protocol");
    return may_be_thin ? strcmp(name_of(held), name_of(described)) == 0 : held == described;
}

static void check_instantiation(uint64_t metadata);

// Programs bind generic types in ways that trying a few arguments does not.
static void check_bound_parts(const rm_type *type) {
    if (type->element)
        check_bound_parts(type->element);
    for (size_t i = 0; i < type->members.count; i++)
        check_bound_parts(type->members.items[i].type);
    if (type->swift->descriptor && type->members.count && type->swift->metadata)
        check_instantiation(type->swift->metadata);
}

static void check_fields(const rm_type *type, uint64_t metadata) {
    const rm_swift_field_list *fields = rm_swift_fields_of(&request, type);
    const uint64_t *offsets = rm_recorded_swift_offsets(&request, type);
    uint64_t descriptor = type->swift->descriptor;
    bool has_records = descriptor && relative_target(descriptor + 16);
    expect(fields || !has_records, name_of(type), "no fields", "those of its records");
    for (size_t i = 0; fields && i < fields->count; i++) {
        const rm_swift_field *field = &fields->items[i];
        const char *where = rm_format(&arena, "%s.%s", name_of(type), field->name);
        if (!field->type || !count_type(&bound_fields, field->type, where))
            continue;
        // The runtime lacks metadata for some builtins.
        if (field->type->kind == RM_TYPE_SWIFT_BUILTIN)
            continue;
        runtime_field truth = runtime_field_of(metadata, i, fields->count);
        const char *name = runtime_name(&arena, truth.metadata);
        after_asking_runtime();
        expect(is_type_of(field->type, truth.metadata), where, name_of(field->type), name);
        expect(have_same_words(name_of(field->type), name), where, name_of(field->type), name);
        if (type->kind != RM_TYPE_SWIFT_ENUM)
            expect(offsets && offsets[i] == truth.offset, where, "its offset", "another");
        check_bound_parts(field->type);
    }
}

static void check_instantiation(uint64_t metadata) {
    static rm_arena lasting = {.on_exhaustion = &on_exhaustion};
    static rm_map checked;
    if (rm_map_get(&checked, metadata))
        return;
    rm_map_put(&lasting, &checked, metadata, &checked);
    const rm_type *type = rm_swift_type_of_metadata(&request, metadata);
    const char *name = runtime_name(&arena, metadata);
    expect(have_same_words(name_of(type), name), "a name", name_of(type), name);
    check_fields(type, metadata);
}

static void check_descriptor(uint64_t descriptor, const uint64_t *arguments, size_t count) {
    const rm_type *type = rm_swift_type_of_descriptor(&request, descriptor);
    const rm_swift_declaration *declaration = type->swift->declaration;
    expect(declaration, "a descriptor", "unknown", "a type");
    if (!declaration)
        return;
    uint64_t metadata = 0;
    for (size_t i = 0; i < count && !metadata; i++)
        metadata = runtime_instantiate(descriptor, arguments[i]);
    if (!metadata)
        return;
    after_asking_runtime();
    if (!declaration->generic_header && type->kind != RM_TYPE_SWIFT_CLASS) {
        uint64_t found = rm_find_swift_metadata(&request, type);
        bool is_right = !found || found == metadata || declaration->is_imported;
        expect(is_right, name_of(type), "its metadata", "another");
        found_metadata.known += found != 0;
        found_metadata.all++;
    }
    check_instantiation(metadata);
}

static rm_range section_of(size_t image, const char *name) {
    rm_range section;
    return rm_image_section(&request, image, name, &section) ? section : (rm_range){0};
}

// `records` has `count` of `size` bytes, each of which starts with a pointer to a mangling.
static void count_manglings(tally *counted, uint64_t records, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        uint64_t mangling = relative_target(records + i * size);
        if (mangling)
            count_type(counted, rm_swift_type_at(&request, mangling),
                       rm_format(&arena, RM_ADDRESS, mangling));
    }
}

static void count_records(size_t image) {
    rm_range section = section_of(image, "__swift5_fieldmd");
    for (uint64_t at = section.start; at < rm_range_end(section); at += 16 + 12 * u32_at(at + 12))
        count_manglings(&field_records, at + 20, u32_at(at + 12), 12);
    section = section_of(image, "__swift5_assocty");
    for (uint64_t at = section.start; at < rm_range_end(section); at += 16 + 8 * u32_at(at + 8))
        count_manglings(&witness_records, at + 20, u32_at(at + 8), 8);
    section = section_of(image, "__swift5_capture");
    for (uint64_t at = section.start; at < rm_range_end(section);
         at += 12 + 4 * u32_at(at) + 8 * u32_at(at + 4))
        count_manglings(&capture_records, at + 12, u32_at(at), 4);
}

void check_images(const uint64_t *arguments, size_t count) {
    if (setjmp(on_exhaustion))
        abort();
    rm_begin_request(own_process(), &process, &arena, (rm_monitor){0}, &request);
    rm_image image;
    for (size_t i = 0; rm_image_at(&request, i, &image); i++)
        count_records(i);
    for (size_t i = 0; rm_image_at(&request, i, &image); i++) {
        rm_range section = section_of(i, "__swift5_types");
        for (uint64_t at = section.start; at < rm_range_end(section); at += 4) {
            uint64_t target = relative_target(at);
            check_descriptor(target & 1 ? word_at(target - 1) : target, arguments, count);
            rm_arena_clear(&arena);
        }
    }
}

void check_sample(uint64_t metadata, const char *name) {
    after_asking_runtime();
    const rm_type *type = rm_swift_type_of_metadata(&request, metadata);
    expect(strcmp(name_of(type), name) == 0, "a sample", name_of(type), name);
    check_fields(type, metadata);
}

void check_mangling(const char *mangling, bool has_fields) {
    const rm_type *type = rm_swift_type_from_text(&request, mangling);
    expect(type->swift->descriptor, mangling, "no descriptor", "one");
    expect((rm_swift_fields_of(&request, type) != NULL) == has_fields, mangling, "its fields",
           "others");
}

// A class keeps its name and the offsets of its fields, however long its arguments are.
void check_huge(uint64_t metadata) {
    after_asking_runtime();
    const rm_type *type = rm_swift_type_of_metadata(&request, metadata);
    bool is_whole = strlen(name_of(type)) <= RM_MAX_SWIFT_TYPE_NAME &&
                    rm_swift_fields_of(&request, type) && rm_recorded_swift_offsets(&request, type);
    expect(is_whole, "a huge type", name_of(type), "a class with its fields");
}

int report(void) {
    const tally *tallies[] = {&field_records, &capture_records, &witness_records, &bound_fields,
                              &found_metadata};
    bool is_enough = true;
    for (size_t i = 0; i < RM_COUNT_OF(tallies); i++) {
        const tally *counted = tallies[i];
        printf("%zu of %zu %s\n", counted->known, counted->all, counted->what);
        is_enough &= counted->all && 100 * counted->known >= counted->least_percent * counted->all;
    }
    printf("%zu differences\n", differences);
    return differences || !is_enough;
}

#include "runtime_model/code/address_takers.h"

#include "runtime_model/code/compiled_methods.h"
#include "runtime_model/machine/addresses.h"
#include "runtime_model/memory/image_file.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { CHUNK = 1 << 20, MOST_REFERENCES = 1 << 24 };

// Both are offsets in the section.
typedef struct reference {
    uint32_t target, from;
} reference;

typedef struct reference_table {
    rm_range text;
    RM_ARRAY(reference) references; // by target
} reference_table;

// Bytes that only look like an instruction would also have to lead to the very function that is
// asked about.
static void add_references(rm_arena *arena, rm_address_search *search, reference_table *table) {
    uint64_t start = table->text.start;
    rm_formed_address found;
    while (rm_next_formed_address(search, &found))
        if (rm_range_has(table->text, found.address))
            RM_PUSH(arena, table->references,
                    (reference){(uint32_t)(found.address - start), (uint32_t)(found.pc - start)});
}

static bool scan_text(rm_request *request, rm_arena *arena, reference_table *table) {
    uint8_t *bytes = rm_alloc(request->arena, rm_min(table->text.size, CHUNK), 1);
    rm_address_search search = {.cpu = request->target->cpu, .pc = table->text.start};
    bool is_whole = true;
    for (bool is_last = false; is_whole && !is_last;) {
        uint64_t left = rm_range_end(table->text) - search.pc;
        is_last = left <= CHUNK;
        search.bytes = bytes;
        search.size = rm_min(left, CHUNK);
        is_whole = !rm_must_stop(request) && table->references.count <= MOST_REFERENCES &&
                   rm_read_file_once(request, search.pc, search.size, bytes) == search.size;
        if (is_whole)
            add_references(arena, &search, table);
    }
    rm_release(request->arena, bytes);
    return is_whole;
}

static int by_target(const void *left, const void *right) {
    return RM_ORDER(((const reference *)left)->target, ((const reference *)right)->target);
}

static const reference_table *references_in(rm_request *request, const rm_place *place) {
    rm_cache *cache = &request->process->code_indexes;
    uint64_t key = place->image.header + 1; // the header is the key of the image's methods
    reference_table *table = rm_cache_get(cache, key);
    if (table)
        return table;
    table = rm_alloc(&cache->arena, 1, sizeof *table);
    const char *name = request->target->is_darwin ? "__text" : ".text";
    if (!rm_image_section(request, place->image_index, name, &table->text) ||
        table->text.size > RM_MAX_SEARCHED_CODE || !scan_text(request, &cache->arena, table))
        table->references.count = 0;
    if (table->references.count)
        qsort(table->references.items, table->references.count, sizeof(reference), by_target);
    if (!rm_must_stop(request))
        rm_cache_put(cache, key, table);
    return table;
}

// The first of those to the address, or null.
static const reference *first_reference(const reference_table *table, uint64_t address) {
    if (!table->references.count || !rm_range_has(table->text, address))
        return NULL;
    reference key = {.target = (uint32_t)(address - table->text.start)};
    const reference *all = table->references.items;
    const reference *found = bsearch(&key, all, table->references.count, sizeof key, by_target);
    while (found && found > all && found[-1].target == key.target)
        found--;
    return found;
}

bool rm_find_address_taker(rm_request *request, uint64_t code, rm_code_name *taker) {
    rm_place place;
    if (!rm_locate(request, code, &place))
        return false;
    // Without the file, all the code would have to come from the process.
    const rm_compiled_methods *index = rm_compiled_methods_of(request, &place);
    if (!index->is_from_file || !index->lists_functions)
        return false;
    const reference_table *table = references_in(request, &place);
    const reference *first = first_reference(table, code);
    if (!first)
        return false;
    *taker = rm_name_code(request, table->text.start + first->from);
    const reference *end = table->references.items + table->references.count;
    for (const reference *other = first + 1; other < end && other->target == first->target; other++)
        if (rm_name_code(request, table->text.start + other->from).start != taker->start)
            return false;
    return rm_is_known_code(*taker);
}

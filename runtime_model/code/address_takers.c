#include "runtime_model/code/address_takers.h"

#include "runtime_model/code/compiled_methods.h"
#include "runtime_model/memory/image_file.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { CHUNK = 1 << 20, MOST_REFERENCES = 1 << 24 };

// lea REGISTER, [rip + DISTANCE]: a REX.W prefix, the opcode, ModRM and 32 bits.
enum {
    X86_REX_W = 0x48,
    X86_REX_W_MASK = 0xf8,
    X86_LEA = 0x8d,
    X86_RIP_RELATIVE = 0x05,
    X86_RIP_RELATIVE_MASK = 0xc7,
    X86_LEA_SIZE = 7,
};

#define ARM64_ADR_MASK 0x9f000000u
#define ARM64_ADR 0x10000000u
#define ARM64_ADRP 0x90000000u
#define ARM64_ADD_MASK 0xffc00000u
#define ARM64_ADD 0x91000000u // of 64 bits, with an unshifted immediate

// Both are offsets in the section.
typedef struct reference {
    uint32_t target, from;
} reference;

typedef struct reference_table {
    rm_range text;
    RM_ARRAY(reference) references; // by target
} reference_table;

typedef struct scan {
    rm_arena *arena;
    reference_table *table;
    uint64_t pages[32]; // what the latest adrp put in each register
} scan;

static void add_reference(scan *s, uint64_t from, uint64_t target) {
    rm_range text = s->table->text;
    if (rm_range_has(text, target))
        RM_PUSH(s->arena, s->table->references,
                (reference){(uint32_t)(target - text.start), (uint32_t)(from - text.start)});
}

// Every byte is tried. Other bytes that look like a lea would also have to lead to the very
// function that is asked about.
static void scan_x86_64(scan *s, uint64_t address, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < CHUNK && at + X86_LEA_SIZE <= size; at++) {
        const uint8_t *code = bytes + at;
        if (code[1] == X86_LEA && (code[0] & X86_REX_W_MASK) == X86_REX_W &&
            (code[2] & X86_RIP_RELATIVE_MASK) == X86_RIP_RELATIVE)
            add_reference(s, address + at, rm_relative(address + at + X86_LEA_SIZE, code + 3));
    }
}

static uint64_t distance_of_adr(uint32_t instruction) {
    uint64_t bits = rm_field(instruction, 5, 19) << 2 | rm_field(instruction, 29, 2);
    return (uint64_t)rm_sign_extend(bits, 21);
}

// An address is adrp and a later add, or the adr that the linker makes of those.
static void scan_arm64(scan *s, uint64_t address, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < CHUNK && at + 4 <= size; at += 4) {
        uint32_t instruction = rm_u32(bytes + at);
        uint64_t pc = address + at;
        uint64_t *destination = &s->pages[rm_field(instruction, 0, 5)];
        if ((instruction & ARM64_ADR_MASK) == ARM64_ADR) {
            add_reference(s, pc, pc + distance_of_adr(instruction));
            *destination = 0;
        } else if ((instruction & ARM64_ADR_MASK) == ARM64_ADRP) {
            *destination = rm_round_down(pc, RM_PAGE) + distance_of_adr(instruction) * RM_PAGE;
        } else if ((instruction & ARM64_ADD_MASK) == ARM64_ADD) {
            uint64_t page = s->pages[rm_field(instruction, 5, 5)];
            if (page)
                add_reference(s, pc, page + rm_field(instruction, 10, 12));
            *destination = 0;
        }
    }
}

static bool scan_text(rm_request *request, scan *s) {
    rm_range text = s->table->text;
    bool is_arm64 = request->target->cpu == RM_CPU_ARM64, is_whole = true;
    // An instruction may begin in one chunk and end in the next.
    size_t room = rm_min(text.size, CHUNK + X86_LEA_SIZE);
    uint8_t *bytes = rm_alloc(request->arena, room, 1);
    for (uint64_t done = 0; is_whole && done < text.size; done += CHUNK) {
        size_t size = rm_min(text.size - done, room);
        is_whole = !rm_must_stop(request) && s->table->references.count <= MOST_REFERENCES &&
                   rm_read_file_once(request, text.start + done, size, bytes) == size;
        if (is_whole)
            (is_arm64 ? scan_arm64 : scan_x86_64)(s, text.start + done, bytes, size);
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
    scan s = {.arena = &cache->arena, .table = table};
    if (!rm_image_section(request, place->image_index, name, &table->text) ||
        table->text.size > RM_MAX_SEARCHED_CODE || !scan_text(request, &s))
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

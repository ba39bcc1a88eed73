#include "runtime_model/blocks/captures.h"

#include "runtime_model/blocks/helpers.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// Walks the words of a block or a cell, from `offset` to `size`.
typedef struct walk {
    rm_request *request;
    rm_captures *captures;
    uint64_t offset, size;
    // What to record for a word that the layout calls strong, and for one that it calls __block.
    rm_capture strong, byref;
} walk;

static const rm_capture unknown_word = {.kind = RM_CAPTURED_WORD};

static void add_words(walk *w, rm_capture capture, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        capture.offset = w->offset;
        RM_PUSH(w->request->arena, *w->captures, capture);
        w->offset += 8;
    }
}

// All the whole words that are left.
static void add_unknown_words(walk *w) {
    w->offset = rm_round_up(w->offset, 8);
    if (w->offset < w->size)
        add_words(w, unknown_word, (w->size - w->offset) / 8);
}

static rm_capture captured_object(rm_strength strength) {
    return (rm_capture){.kind = RM_CAPTURED_OBJECT, .strength = strength};
}

static rm_capture capture_for(const walk *w, unsigned operation) {
    switch (operation) {
    case RM_LAYOUT_STRONG:
        return w->strong;
    case RM_LAYOUT_BYREF:
        return w->byref;
    case RM_LAYOUT_WEAK:
        return captured_object(RM_WEAK);
    case RM_LAYOUT_UNRETAINED:
        return captured_object(RM_UNRETAINED);
    default:
        return unknown_word;
    }
}

// False when the operation is unknown, or does not fit in what is left.
static bool apply_operation(walk *w, unsigned operation, uint64_t count) {
    bool is_known =
        operation >= RM_LAYOUT_PLAIN_BYTES && operation <= RM_LAYOUT_LAST_RESERVED_WORDS;
    uint64_t size = operation == RM_LAYOUT_PLAIN_BYTES ? count : 8 * count;
    if (!is_known || size > w->size - w->offset)
        return false;
    if (operation == RM_LAYOUT_PLAIN_BYTES || operation == RM_LAYOUT_PLAIN_WORDS)
        w->offset += size;
    else
        add_words(w, capture_for(w, operation), count);
    return true;
}

typedef enum layout_outcome { LAYOUT_FITS, LAYOUT_DOES_NOT_FIT, LAYOUT_UNREADABLE } layout_outcome;

static layout_outcome apply_inline_layout(walk *w, uint64_t layout) {
    uint64_t strong_words = rm_field(layout, 8, 4);
    uint64_t byref_words = rm_field(layout, 4, 4);
    uint64_t weak_words = rm_field(layout, 0, 4);
    bool fits = apply_operation(w, RM_LAYOUT_STRONG, strong_words) &&
                apply_operation(w, RM_LAYOUT_BYREF, byref_words) &&
                apply_operation(w, RM_LAYOUT_WEAK, weak_words);
    return fits ? LAYOUT_FITS : LAYOUT_DOES_NOT_FIT;
}

static layout_outcome apply_layout_string(walk *w, uint64_t address) {
    // Every operation moves on by a byte or more, so the size bounds this loop.
    for (;;) {
        uint8_t bytes[64];
        size_t got = rm_read_some(w->request, address, sizeof bytes, bytes);
        if (got == 0) {
            rm_set_error(w->request, RM_UNREADABLE, address,
                         "cannot read the layout of the captures at " RM_ADDRESS, address);
            return LAYOUT_UNREADABLE;
        }
        for (size_t i = 0; i < got; i++) {
            if (bytes[i] == 0)
                return LAYOUT_FITS;
            unsigned operation = bytes[i] >> 4;
            uint64_t count = rm_field(bytes[i], 0, 4) + 1;
            if (!apply_operation(w, operation, count))
                return LAYOUT_DOES_NOT_FIT;
        }
        address += got;
    }
}

// A layout that does not fit is dropped whole, and every word is then unknown.
static bool apply_layout(walk *w, uint64_t layout) {
    uint64_t start = w->offset;
    layout_outcome outcome = layout < RM_LAYOUT_FIRST_POINTER
                                 ? apply_inline_layout(w, layout)
                                 : apply_layout_string(w, rm_strip(w->request, layout));
    if (outcome == LAYOUT_FITS)
        return true;
    w->captures->count = 0;
    if (outcome == LAYOUT_UNREADABLE)
        return false;
    w->offset = start;
    add_unknown_words(w);
    return true;
}

// In a struct, clang describes the padding before a 16-byte aligned member as one more of the
// references that come before it.
static bool may_be_padding(const walk *w, size_t index) {
    if (index == 0)
        return false;
    const rm_capture *captures = w->captures->items;
    const rm_capture *capture = &captures[index];
    const rm_capture *previous = &captures[index - 1];
    uint64_t end = capture->offset + 8;
    bool continues_run =
        previous->offset + 8 == capture->offset && previous->strength == capture->strength;
    bool ends_run = index + 1 == w->captures->count || captures[index + 1].offset > end;
    bool aligned_member_may_follow = end % 16 == 0 && end + 16 <= w->size;
    return continues_run && ends_run && aligned_member_may_follow;
}

static void make_unknown(rm_capture *capture) {
    *capture = (rm_capture){.offset = capture->offset, .kind = RM_CAPTURED_WORD};
}

// The layout can be wrong about padding, and without ARC it calls __unsafe_unretained variables and
// the objects in a struct strong. The descriptor's symbol, where it has one, corrects both.
static void check_against_helper(walk *w, uint64_t descriptor) {
    rm_place place;
    if (!w->captures->count || !rm_locate(w->request, descriptor, &place) || place.offset != 0)
        return;
    for (size_t i = 0; i < w->captures->count; i++) {
        rm_capture *capture = &w->captures->items[i];
        rm_helper_evidence evidence = rm_helper_evidence_for(place.symbol, capture->offset);
        if (evidence == RM_HELPER_COPIES_STRUCT && may_be_padding(w, i))
            make_unknown(capture);
        else if (evidence == RM_HELPER_SKIPS_WORD && capture->strength == RM_STRONG)
            capture->strength = RM_UNRETAINED;
    }
}

typedef struct descriptor {
    uint64_t layout;
    bool has_generic_helpers;
} descriptor;

static bool read_small_descriptor(rm_request *request, const rm_block *block, descriptor *result) {
    uint8_t bytes[RM_SMALL_DESCRIPTOR_LAYOUT + sizeof(uint32_t)];
    if (!rm_read(request, block->descriptor, sizeof bytes, "the block descriptor", bytes))
        return false;
    uint32_t flags = 0;
    bool has_flags = rm_u32(bytes) & RM_SMALL_DESCRIPTOR_HAS_FLAGS;
    if (has_flags && !rm_read_u32(request, block->descriptor - sizeof flags,
                                  "the block descriptor's flags", &flags))
        return false;
    result->has_generic_helpers = flags & RM_DESCRIPTOR_GENERIC_HELPERS;
    const uint8_t *layout = bytes + RM_SMALL_DESCRIPTOR_LAYOUT;
    result->layout = rm_u32(layout);
    if (result->layout && !(block->flags & RM_BLOCK_INLINE_LAYOUT))
        result->layout = rm_relative(block->descriptor + RM_SMALL_DESCRIPTOR_LAYOUT, layout);
    return true;
}

static bool read_descriptor(rm_request *request, const rm_block *block, descriptor *result) {
    if (block->flags & RM_BLOCK_SMALL_DESCRIPTOR)
        return read_small_descriptor(request, block, result);
    uint8_t bytes[RM_DESCRIPTOR_LAYOUT + RM_BLOCK_HELPERS_SIZE + 8];
    size_t layout_offset = RM_DESCRIPTOR_LAYOUT;
    if (block->flags & RM_BLOCK_HAS_HELPERS)
        layout_offset += RM_BLOCK_HELPERS_SIZE;
    if (!rm_read(request, block->descriptor, layout_offset + 8, "the block descriptor", bytes))
        return false;
    result->layout = rm_u64(bytes + layout_offset);
    result->has_generic_helpers = rm_u32(bytes) & RM_DESCRIPTOR_GENERIC_HELPERS;
    return true;
}

static bool check_size(rm_request *request, uint64_t address, uint64_t size) {
    if (size <= RM_MAX_CAPTURE_BYTES)
        return true;
    return rm_fail(request, RM_OVER_LIMIT, address,
                   "the captures described at " RM_ADDRESS " take more than %d bytes", address,
                   RM_MAX_CAPTURE_BYTES);
}

bool rm_read_captures(rm_request *request, const rm_block *block, rm_captures *captures) {
    walk w = {.request = request,
              .captures = captures,
              .offset = RM_BLOCK_HEADER_SIZE,
              .size = block->size};
    captures->count = 0;
    if (!check_size(request, block->descriptor, block->size))
        return false;
    bool has_layout =
        (block->flags & RM_BLOCK_HAS_EXTENDED_LAYOUT) && (block->flags & RM_BLOCK_HAS_SIGNATURE);
    if (!has_layout) {
        add_unknown_words(&w);
        return true;
    }
    descriptor described;
    if (!read_descriptor(request, block, &described))
        return false;

    // A capture that the layout calls strong is retained only by a helper, on the copy to the heap.
    bool is_on_heap = block->flags & RM_BLOCK_ON_HEAP;
    bool has_helpers = block->flags & RM_BLOCK_HAS_HELPERS || described.has_generic_helpers;
    rm_strength held = is_on_heap && has_helpers ? RM_STRONG : RM_UNRETAINED;
    w.strong = captured_object(is_on_heap ? held : RM_STRENGTH_UNKNOWN);
    // A block that cannot escape may point straight at the variable, with no cell.
    w.byref = block->flags & RM_BLOCK_NO_ESCAPE
                  ? unknown_word
                  : (rm_capture){.kind = RM_CAPTURED_BYREF, .strength = held};
    if (!apply_layout(&w, described.layout))
        return false;
    // Generic helpers copy captures that the block's own helper leaves out.
    if (!described.has_generic_helpers)
        check_against_helper(&w, block->descriptor);
    return true;
}

static bool fail_cell(rm_request *request, uint64_t address, const char *reason) {
    return rm_fail(request, RM_INVALID, address, RM_ADDRESS " is no __block variable: %s", address,
                   reason);
}

// A cell that was copied to the heap forwards to its copy, and a live cell to itself.
static bool find_live_cell(rm_request *request, uint64_t *address,
                           uint8_t header[RM_BYREF_HEADER_SIZE]) {
    for (int hops = 0; hops < 2; hops++) {
        if (!rm_read(request, *address, RM_BYREF_HEADER_SIZE, "a __block variable", header))
            return false;
        uint64_t forwarding = rm_strip(request, rm_u64(header + RM_BYREF_FORWARDING));
        if (forwarding == *address)
            return true;
        *address = forwarding;
    }
    return fail_cell(request, *address, "its forwarding pointers do not settle");
}

// The variable ends the cell, after any padding that aligns it.
static void add_last_word(walk *w, rm_strength strength) {
    w->offset = w->size - 8;
    add_words(w, captured_object(strength), 1);
}

// The layout is the last word of the header.
static bool add_struct(walk *w, uint64_t cell) {
    uint64_t layout;
    if (!rm_read(w->request, cell + w->offset - 8, 8, "a __block variable's layout", &layout) ||
        !apply_layout(w, layout))
        return false;
    for (size_t i = 0; i < w->captures->count; i++)
        if (may_be_padding(w, i))
            make_unknown(&w->captures->items[i]);
    return true;
}

// A cell's layout leaves out what a C++ class inherits and what it keeps behind pointers. So what
// the layout calls plain data is of unknown meaning there.
static void add_undescribed_words(walk *w, uint64_t start) {
    rm_captures described = *w->captures;
    *w->captures = (rm_captures){0};
    for (w->offset = start; w->offset + 8 <= w->size;) {
        const rm_capture *capture = rm_capture_at(&described, w->offset);
        add_words(w, capture ? *capture : unknown_word, 1);
    }
    rm_release(w->request->arena, described.items);
}

// For a struct with helpers. One from C has them only for the references in its layout.
static void check_for_cxx(walk *w, rm_byref *cell) {
    uint64_t helper;
    if (!rm_read_word(w->request, cell->address + RM_BYREF_DISPOSE_HELPER, "a helper", &helper))
        return;
    rm_destructor destructor = rm_read_destructor(w->request, helper);
    bool is_cxx = w->captures->count == 0;
    for (size_t i = 0; i < destructor.members.count; i++) {
        rm_cxx_member_at member = destructor.members.items[i];
        if (member.offset < cell->variable_offset || member.offset + member.type->size > cell->size)
            return;
        is_cxx |= !rm_capture_at(w->captures, member.offset);
    }
    if (!is_cxx)
        return;
    add_undescribed_words(w, cell->variable_offset);
    cell->destructor = destructor;
    const rm_cxx_member_at *only = destructor.members.count == 1 ? destructor.members.items : NULL;
    if (only && only->type->kind == RM_TYPE_CXX &&
        rm_round_up(cell->variable_offset, only->type->alignment) + only->type->size == cell->size)
        cell->cxx = (rm_cxx_value){only->type, cell->address + only->offset};
}

static uint64_t byref_header_size(bool has_helpers, uint32_t kind) {
    uint64_t size = RM_BYREF_HEADER_SIZE;
    if (has_helpers)
        size += RM_BLOCK_HELPERS_SIZE;
    if (kind == RM_BYREF_EXTENDED)
        size += sizeof(uint64_t); // the layout
    return size;
}

bool rm_read_byref(rm_request *request, uint64_t pointer, rm_byref *cell, rm_captures *captures) {
    uint8_t header[RM_BYREF_HEADER_SIZE];
    uint64_t address = rm_strip(request, pointer);
    captures->count = 0;
    if (!find_live_cell(request, &address, header))
        return false;
    uint32_t flags = rm_u32(header + RM_BYREF_FLAGS);
    uint32_t kind = flags >> RM_BYREF_KIND_SHIFT;
    bool has_helpers = flags & RM_BLOCK_HAS_HELPERS;
    *cell = (rm_byref){.address = address,
                       .size = rm_u32(header + RM_BYREF_SIZE),
                       .variable_offset = byref_header_size(has_helpers, kind),
                       .is_on_heap = flags & RM_BLOCK_ON_HEAP,
                       .holders = rm_block_count(flags)};
    bool is_reference = kind >= RM_BYREF_STRONG && kind <= RM_BYREF_UNRETAINED;
    if (cell->size < cell->variable_offset + (is_reference ? 8 : 0))
        return fail_cell(request, address, "its size leaves no room for a variable");
    if (!check_size(request, address, cell->size))
        return false;

    walk w = {.request = request,
              .captures = captures,
              .offset = cell->variable_offset,
              .size = cell->size,
              .strong = captured_object(has_helpers ? RM_STRONG : RM_STRENGTH_UNKNOWN),
              .byref = unknown_word};
    switch (kind) {
    case RM_BYREF_EXTENDED:
        if (!add_struct(&w, address))
            return false;
        if (has_helpers)
            check_for_cxx(&w, cell);
        return true;
    case RM_BYREF_PLAIN:
        return true;
    case RM_BYREF_STRONG:
        add_last_word(&w, w.strong.strength);
        return true;
    case RM_BYREF_WEAK:
        add_last_word(&w, RM_WEAK);
        return true;
    case RM_BYREF_UNRETAINED:
        add_last_word(&w, RM_UNRETAINED);
        return true;
    default:
        add_unknown_words(&w);
        return true;
    }
}

static int compare_offset_to_capture(const void *key, const void *item) {
    const uint64_t *offset = key;
    const rm_capture *capture = item;
    return RM_ORDER(*offset, capture->offset);
}

const rm_capture *rm_capture_at(const rm_captures *captures, uint64_t offset) {
    if (captures->count == 0)
        return NULL;
    return bsearch(&offset, captures->items, captures->count, sizeof(rm_capture),
                   compare_offset_to_capture);
}

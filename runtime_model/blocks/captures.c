#include "runtime_model/blocks/captures.h"

#include "runtime_model/blocks/helpers.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// Walks the words of a block or a cell, from `offset` to `size`.
typedef struct walk {
    rm_request *request;
    rm_captures *captures;
    uint64_t offset, size;
    // What a layout's "strong" and "__block" come to in this block or cell.
    rm_capture strong, byref;
} walk;

static void add_words(walk *w, rm_capture capture, uint64_t count) {
    for (; count > 0; count--, w->offset += 8) {
        capture.offset = w->offset;
        RM_PUSH(w->request->arena, *w->captures, capture);
    }
}

static bool add_unknown_words(walk *w) {
    w->offset = rm_round_up(w->offset, 8);
    if (w->offset < w->size)
        add_words(w, (rm_capture){.kind = RM_CAPTURED_WORD}, (w->size - w->offset) / 8);
    return true;
}

static rm_capture object_held(rm_strength strength) {
    return (rm_capture){.kind = RM_CAPTURED_OBJECT, .strength = strength};
}

// False when the operation is unknown, or does not fit in what is left.
static bool apply(walk *w, unsigned operation, uint64_t count) {
    uint64_t size = operation == RM_LAYOUT_PLAIN_BYTES ? count : 8 * count;
    if (operation < RM_LAYOUT_PLAIN_BYTES || operation > RM_LAYOUT_LAST_RESERVED_WORDS ||
        size > w->size - w->offset)
        return false;
    if (operation <= RM_LAYOUT_PLAIN_WORDS)
        w->offset += size;
    else
        add_words(w,
                  operation == RM_LAYOUT_STRONG       ? w->strong
                  : operation == RM_LAYOUT_BYREF      ? w->byref
                  : operation == RM_LAYOUT_WEAK       ? object_held(RM_WEAK)
                  : operation == RM_LAYOUT_UNRETAINED ? object_held(RM_UNRETAINED)
                                                      : (rm_capture){.kind = RM_CAPTURED_WORD},
                  count);
    return true;
}

static bool apply_string(walk *w, uint64_t address, bool *fits) {
    // Every operation moves on by a byte or more, so the size bounds this loop.
    for (uint8_t bytes[64];;) {
        size_t got = rm_read_some(w->request, address, sizeof bytes, bytes);
        if (got == 0)
            return rm_fail(w->request, RM_UNREADABLE, address,
                           "cannot read the layout of the captures at " RM_ADDRESS, address);
        for (size_t i = 0; i < got; i++) {
            *fits = bytes[i] == 0 || apply(w, bytes[i] >> 4, (bytes[i] & 0xf) + 1u);
            if (bytes[i] == 0 || !*fits)
                return true;
        }
        address += got;
    }
}

// A layout that does not fit says nothing of any word.
static bool apply_layout(walk *w, uint64_t layout) {
    uint64_t start = w->offset;
    bool fits = false;
    if (layout < RM_LAYOUT_FIRST_POINTER) {
        fits = apply(w, RM_LAYOUT_STRONG, rm_field(layout, 8, 4)) &&
               apply(w, RM_LAYOUT_BYREF, rm_field(layout, 4, 4)) &&
               apply(w, RM_LAYOUT_WEAK, rm_field(layout, 0, 4));
    } else if (!apply_string(w, rm_strip(w->request, layout), &fits)) {
        w->captures->count = 0;
        return false;
    }
    if (fits)
        return true;
    w->captures->count = 0;
    w->offset = start;
    return add_unknown_words(w);
}

// In a struct, clang describes the padding before a 16-byte aligned member as one more of the
// references that come before it.
static bool may_be_padding(const walk *w, size_t index) {
    const rm_capture *capture = &w->captures->items[index];
    bool ends_run = index + 1 == w->captures->count || capture[1].offset > capture->offset + 8;
    return index > 0 && capture[-1].offset + 8 == capture->offset &&
           capture[-1].strength == capture->strength && ends_run && capture->offset % 16 == 8 &&
           capture->offset + 8 + 16 <= w->size;
}

static void make_unknown(rm_capture *capture) {
    *capture = (rm_capture){.offset = capture->offset, .kind = RM_CAPTURED_WORD};
}

// The layout can be wrong about padding, and without ARC it calls __unsafe_unretained variables and
// the objects in a struct strong. The descriptor's symbol, where it has one, sets both right.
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
    uint8_t bytes[RM_SMALL_DESCRIPTOR_LAYOUT + 4];
    uint32_t flags = 0;
    if (!rm_read(request, block->descriptor, sizeof bytes, "the block descriptor", bytes) ||
        (rm_u32(bytes) & RM_SMALL_DESCRIPTOR_HAS_FLAGS &&
         !rm_read_u32(request, block->descriptor - 4, "the block descriptor's flags", &flags)))
        return false;
    result->has_generic_helpers = flags & RM_DESCRIPTOR_GENERIC_HELPERS;
    result->layout = rm_u32(bytes + RM_SMALL_DESCRIPTOR_LAYOUT);
    if (result->layout && !(block->flags & RM_BLOCK_INLINE_LAYOUT))
        result->layout = block->descriptor + RM_SMALL_DESCRIPTOR_LAYOUT +
                         (uint64_t)rm_sign_extend(result->layout, 32);
    return true;
}

static bool read_descriptor(rm_request *request, const rm_block *block, descriptor *result) {
    if (block->flags & RM_BLOCK_SMALL_DESCRIPTOR)
        return read_small_descriptor(request, block, result);
    uint8_t bytes[RM_DESCRIPTOR_LAYOUT + RM_BLOCK_HELPERS_SIZE + 8];
    size_t layout =
        RM_DESCRIPTOR_LAYOUT + (block->flags & RM_BLOCK_HAS_HELPERS ? RM_BLOCK_HELPERS_SIZE : 0);
    if (!rm_read(request, block->descriptor, layout + 8, "the block descriptor", bytes))
        return false;
    *result = (descriptor){rm_u64(bytes + layout), rm_u32(bytes) & RM_DESCRIPTOR_GENERIC_HELPERS};
    return true;
}

static bool check_size(rm_request *request, uint64_t address, uint64_t size) {
    return size <= RM_MAX_CAPTURE_BYTES ||
           rm_fail(request, RM_OVER_LIMIT, address,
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
    if (!(block->flags & RM_BLOCK_HAS_EXTENDED_LAYOUT) || !(block->flags & RM_BLOCK_HAS_SIGNATURE))
        return add_unknown_words(&w);
    descriptor described;
    if (!read_descriptor(request, block, &described))
        return false;

    // Whatever the layout says, only a helper retains.
    bool is_on_heap = block->flags & RM_BLOCK_ON_HEAP;
    bool has_helpers = block->flags & RM_BLOCK_HAS_HELPERS || described.has_generic_helpers;
    rm_strength held = is_on_heap && has_helpers ? RM_STRONG : RM_UNRETAINED;
    w.strong = object_held(is_on_heap ? held : RM_STRENGTH_UNKNOWN);
    // A block that cannot escape may point straight at the variable, with no cell.
    w.byref = block->flags & RM_BLOCK_NO_ESCAPE
                  ? (rm_capture){.kind = RM_CAPTURED_WORD}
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
static bool add_last_word(walk *w, rm_strength strength) {
    w->offset = w->size - 8;
    add_words(w, object_held(strength), 1);
    return true;
}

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

bool rm_read_byref(rm_request *request, uint64_t pointer, rm_byref *cell, rm_captures *captures) {
    uint8_t header[RM_BYREF_HEADER_SIZE];
    uint64_t address = rm_strip(request, pointer);
    captures->count = 0;
    if (!find_live_cell(request, &address, header))
        return false;
    uint32_t flags = rm_u32(header + RM_BYREF_FLAGS), kind = flags >> RM_BYREF_KIND_SHIFT;
    bool has_helpers = flags & RM_BLOCK_HAS_HELPERS;
    *cell = (rm_byref){.address = address,
                       .size = rm_u32(header + RM_BYREF_SIZE),
                       .variable_offset = RM_BYREF_HEADER_SIZE +
                                          (has_helpers ? RM_BLOCK_HELPERS_SIZE : 0u) +
                                          (kind == RM_BYREF_EXTENDED ? 8u : 0u),
                       .is_on_heap = flags & RM_BLOCK_ON_HEAP,
                       .holders = (flags & RM_BLOCK_COUNT_MASK) >> 1};
    bool is_reference = kind >= RM_BYREF_STRONG && kind <= RM_BYREF_UNRETAINED;
    if (cell->size < cell->variable_offset + (is_reference ? 8 : 0))
        return fail_cell(request, address, "its size leaves no room for a variable");
    if (!check_size(request, address, cell->size))
        return false;

    walk w = {.request = request,
              .captures = captures,
              .offset = cell->variable_offset,
              .size = cell->size,
              .strong = object_held(has_helpers ? RM_STRONG : RM_STRENGTH_UNKNOWN),
              .byref = {.kind = RM_CAPTURED_WORD}};
    switch (kind) {
    case RM_BYREF_EXTENDED:
        return add_struct(&w, address);
    case RM_BYREF_PLAIN:
        return true;
    case RM_BYREF_STRONG:
        return add_last_word(&w, w.strong.strength);
    case RM_BYREF_WEAK:
        return add_last_word(&w, RM_WEAK);
    case RM_BYREF_UNRETAINED:
        return add_last_word(&w, RM_UNRETAINED);
    default:
        return add_unknown_words(&w);
    }
}

static int against_capture(const void *offset, const void *item) {
    uint64_t a = *(const uint64_t *)offset, b = ((const rm_capture *)item)->offset;
    return RM_ORDER(a, b);
}

const rm_capture *rm_capture_at(const rm_captures *captures, uint64_t offset) {
    return captures->count ? bsearch(&offset, captures->items, captures->count, sizeof(rm_capture),
                                     against_capture)
                           : NULL;
}

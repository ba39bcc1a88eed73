// The bridge's calls about the process: its memory, images and symbols.
#include "tests/fuzz/debugger.h"

#include <string.h>

enum { PAGE = 4096 };

static bool covers(rm_range range, uint64_t address) {
    return address - range.start < range.size;
}

// The mapping that covers an address, or else the next one, or null.
static const world_mapping *mapping_from(const world *world, uint64_t address) {
    for (size_t i = 0; i < world->mapping_count; i++)
        if (address < world->mappings[i].range.start + world->mappings[i].range.size)
            return &world->mappings[i];
    return NULL;
}

uint8_t *byte_at(const world *world, uint64_t address) {
    const world_mapping *mapping = mapping_from(world, address);
    return mapping && covers(mapping->range, address)
               ? mapping->bytes + (address - mapping->range.start)
               : NULL;
}

uint64_t load(const bridge *lldb, uint64_t address, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        const uint8_t *place = byte_at(lldb->world, address + i);
        value |= place ? (uint64_t)*place << 8 * i : 0;
    }
    return value;
}

void store(bridge *lldb, uint64_t address, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        uint8_t *place = byte_at(lldb->world, address + i);
        if (!place)
            continue;
        RM_PUSH(lldb->arena, lldb->undo, (saved_byte){place, *place});
        *place = (uint8_t)(value >> 8 * i);
    }
}

void store_text(bridge *lldb, input in) {
    for (uint64_t at = 0; in.size > 0 && at < WORLD_TEXT_SIZE - 8; at += 8)
        store(lldb, lldb->world->text + at, 8, take(&in, 8));
    store(lldb, lldb->world->text + WORLD_TEXT_SIZE - 1, 1, 0);
}

size_t bridge_read(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    const world_mapping *mapping = mapping_from(lldb->world, address);
    lldb->dies_after -= lldb->dies_after > 1;
    if (lldb->state != BRIDGE_STOPPED || lldb->dies_after == 1 || !mapping ||
        !covers(mapping->range, address) || covers(lldb->hole, address))
        return 0;
    uint64_t offset = address - mapping->range.start, left = mapping->range.size - offset;
    if (lldb->hole.size && lldb->hole.start - address < left)
        left = lldb->hole.start - address;
    if (left < size && lldb->quirks & QUIRK_NO_SHORT_READS)
        return 0;
    size = size < left ? size : left;
    memcpy(buffer, mapping->bytes + offset, size);
    if (lldb->on_read)
        lldb->on_read(lldb, (rm_range){address, size});
    return size;
}

size_t bridge_read_uncached(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    return bridge_read(lldb, address, buffer, size);
}

size_t bridge_read_file(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    return 0;
}

bridge_state bridge_process_state(bridge *lldb) {
    return lldb->state;
}

uint32_t bridge_process_id(bridge *lldb) {
    return 1;
}

const char *bridge_triple(bridge *lldb) {
    return lldb->world->triple;
}

unsigned bridge_pointer_size(bridge *lldb) {
    return 8;
}

bool bridge_is_core(bridge *lldb) {
    return lldb->quirks & QUIRK_CORE;
}

bool bridge_region(bridge *lldb, uint64_t address, rm_region *region) {
    const world_mapping *mapping = mapping_from(lldb->world, address);
    if (!mapping || lldb->quirks & QUIRK_NO_REGIONS)
        return false;
    *region = covers(mapping->range, address)
                  ? (rm_region){mapping->range, true, !bridge_is_core(lldb)}
                  : (rm_region){.range = {address, mapping->range.start - address}};
    return true;
}

bool bridge_image(bridge *lldb, size_t index, rm_image *image) {
    if (index >= lldb->world->image_count)
        return false;
    *image = lldb->world->images[index].image;
    return true;
}

// Each section has pages of its own, and so passes for a segment.
bool bridge_segment(bridge *lldb, size_t image_index, size_t index, rm_region *segment) {
    const world_span *section = &lldb->world->images[image_index].sections[index];
    *segment = (rm_region){{section->range.start, (section->range.size + PAGE - 1) / PAGE * PAGE},
                           true,
                           section->is_writable};
    return section->name;
}

bool bridge_segment_at(bridge *lldb, uint64_t address, rm_region *segment) {
    (void)lldb, (void)address, (void)segment;
    return false;
}

static const world_span *span_named(const world_span *spans, const char *name) {
    while (spans->name && (spans->name[0] != name[0] || strcmp(spans->name, name) != 0))
        spans++;
    return spans;
}

static const world_span *span_around(const world_span *spans, uint64_t address) {
    while (spans->name && !covers(spans->range, address))
        spans++;
    return spans;
}

static bool is_hidden(const bridge *lldb, const world_span *symbol) {
    return lldb->quirks & QUIRK_NO_SYMBOLS || symbol->range.start == lldb->hidden_symbol;
}

uint64_t bridge_symbol(bridge *lldb, size_t image_index, const char *name) {
    const world_span *symbol = span_named(lldb->world->images[image_index].symbols, name);
    return is_hidden(lldb, symbol) ? 0 : symbol->range.start;
}

bool bridge_section(bridge *lldb, size_t image_index, const char *name, rm_range *range) {
    const world_span *section = span_named(lldb->world->images[image_index].sections, name);
    *range = section->range;
    return section->name;
}

bool locate(bridge *lldb, uint64_t address, rm_place *place) {
    const world *world = lldb->world;
    for (const world_image *in = world->images; in < world->images + world->image_count; in++) {
        if (!span_around(in->sections, address)->name)
            continue;
        const world_span *symbol = span_around(in->symbols, address);
        *place = (rm_place){.image = in->image};
        if (symbol->name && !is_hidden(lldb, symbol)) {
            bool is_renamed = symbol->range.start == lldb->renamed_symbol;
            place->symbol = is_renamed ? (const char *)byte_at(world, world->text) : symbol->name;
            place->mangled_symbol = strncmp(place->symbol, "_Z", 2) == 0 ? place->symbol : NULL;
            place->offset = address - symbol->range.start;
        }
        return true;
    }
    return false;
}

void bridge_symbol_at(bridge *lldb, uint64_t address, rm_place *place) {
    locate(lldb, address, place);
}

rm_source_line bridge_source_at(bridge *lldb, uint64_t address) {
    rm_place place = {0};
    locate(lldb, address, &place);
    return (rm_source_line){address % 32 ? NULL : "/app/Pods", place.symbol,
                            (uint32_t)(address % 5)};
}

// Each store is a stop in which anything may have been written.
bridge_changes bridge_take_changes(bridge *lldb) {
    bool was_written = lldb->undo.count != lldb->stores_reported;
    lldb->stores_reported = lldb->undo.count;
    return (bridge_changes){.process_id = 1, .was_written_by_user = was_written};
}

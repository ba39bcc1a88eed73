#include "runtime_model/heap/ranges.h"

#include "runtime_model/target/mappings.h"

#include <stdlib.h>

void rm_add_range(rm_arena *arena, rm_ranges *ranges, uint64_t start, uint64_t end) {
    start = rm_round_up(rm_min(start, RM_ADDRESS_LIMIT), 8);
    end = rm_round_down(rm_min(end, RM_ADDRESS_LIMIT), 8);
    if (start < end)
        RM_PUSH(arena, *ranges, (rm_range){start, end - start});
}

static int by_start(const void *left, const void *right) {
    const rm_range *a = left, *b = right;
    return a->start != b->start ? RM_ORDER(a->start, b->start) : RM_ORDER(a->size, b->size);
}

void rm_sort_ranges(rm_ranges *ranges) {
    if (!ranges->count)
        return;
    qsort(ranges->items, ranges->count, sizeof(rm_range), by_start);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        rm_range range = ranges->items[i];
        if (i + 1 < ranges->count)
            range.size = rm_min(range.size, ranges->items[i + 1].start - range.start);
        if (range.size)
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
}

void rm_join_ranges(rm_ranges *ranges) {
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        rm_range range = ranges->items[i];
        if (kept && rm_range_end(ranges->items[kept - 1]) == range.start)
            ranges->items[kept - 1].size += range.size;
        else
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
}

size_t rm_range_from(const rm_ranges *ranges, uint64_t address) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rm_range_end(ranges->items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const rm_range *rm_range_around(const rm_ranges *ranges, uint64_t address) {
    size_t index = rm_range_from(ranges, address);
    bool is_inside = index < ranges->count && ranges->items[index].start <= address;
    return is_inside ? &ranges->items[index] : NULL;
}

void rm_subtract_ranges(rm_arena *arena, rm_ranges *ranges, const rm_ranges *removed) {
    rm_ranges rest = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        uint64_t start = ranges->items[i].start, end = rm_range_end(ranges->items[i]);
        for (size_t next = rm_range_from(removed, start);
             next < removed->count && removed->items[next].start < end; next++) {
            rm_add_range(arena, &rest, start, removed->items[next].start);
            start = rm_range_end(removed->items[next]);
        }
        rm_add_range(arena, &rest, start, end);
    }
    rm_release(arena, ranges->items);
    *ranges = rest;
}

// Sets of addresses, as lists of ranges. Private to the scan.
#pragma once

#include "runtime_model/base/base.h"

typedef RM_ARRAY(rm_range) rm_ranges;

// Appends the whole words from `start` to `end` that a process can have, if there are any.
void rm_add_range(rm_arena *arena, rm_ranges *ranges, uint64_t start, uint64_t end);
// Sorts, and cuts each range short where the next one starts.
void rm_sort_ranges(rm_ranges *ranges);

// The rest take sorted lists.

// Makes one range of each row of ranges that touch.
void rm_join_ranges(rm_ranges *ranges);
void rm_subtract_ranges(rm_arena *arena, rm_ranges *ranges, const rm_ranges *removed);
// The index of the first range that ends after the address; `count` when none does.
size_t rm_range_from(const rm_ranges *ranges, uint64_t address);
// Null when the address is in none.
const rm_range *rm_range_around(const rm_ranges *ranges, uint64_t address);

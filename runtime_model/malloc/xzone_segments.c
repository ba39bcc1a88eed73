// Finding segments in the segment tables, and cutting them into spans.
#include "runtime_model/malloc/xzone_records.h"

// Enough for 1 TB of segments, spread over 4 TB of addresses.
#define RM_MAX_XZONE_SEGMENTS 262144
#define RM_MAX_XZONE_TABLES 64

typedef struct table_walk {
    rm_request *request;
    rm_xzone_entries *entries;
    rm_xzone_entry last; // not yet among them
    bool has_holes;
} table_walk;

// A Mac's core leaves out pages that were never written, which most of a table's are. They stay 0.
static bool read_table(table_walk *walk, uint64_t address, size_t size, uint32_t *values) {
    rm_request *request = walk->request;
    if (!request->target->is_core)
        return rm_read(request, address, size, "a table of segments", values);
    for (size_t done = 0; done < size;) {
        done += rm_read_once(request, address + done, size - done, (uint8_t *)values + done);
        if (done < size) {
            walk->has_holes = true;
            done += RM_PAGE - (address + done) % RM_PAGE;
        }
    }
    return true;
}

static void finish_entry(table_walk *walk) {
    if (walk->last.value)
        RM_PUSH(walk->request->arena, *walk->entries, walk->last);
}

// A huge segment has several entries, which become one.
static void add_entry(table_walk *walk, uint64_t start, uint32_t value) {
    if (walk->last.value != value || rm_range_end(walk->last.range) != start) {
        finish_entry(walk);
        walk->last = (rm_xzone_entry){{start, 0}, value};
    }
    walk->last.range.size += RM_XZ_SEGMENT;
}

static bool list_table(table_walk *walk, uint64_t table, uint64_t table_index) {
    rm_arena *arena = walk->request->arena;
    uint32_t *values = rm_alloc(arena, RM_XZ_TABLE_ENTRIES, sizeof *values);
    bool is_read = read_table(walk, table, RM_XZ_TABLE_SIZE, values);
    for (uint64_t i = 0; is_read && i < RM_XZ_TABLE_ENTRIES; i++)
        if (values[i])
            add_entry(walk, (table_index * RM_XZ_TABLE_ENTRIES + i) * RM_XZ_SEGMENT, values[i]);
    rm_release(arena, values);
    return is_read;
}

// A core may also lack a page that did have entries.
static bool check_count(rm_request *request, const rm_xzone_main *main, size_t found) {
    uint64_t expected;
    if (!rm_count_xzone_segments(request, main, &expected))
        return false;
    return found == expected || rm_fail_read(request, main->segment_table, "a table of segments");
}

bool rm_list_xzone_entries(rm_request *request, const rm_xzone_main *main,
                           rm_xzone_entries *entries) {
    table_walk walk = {.request = request, .entries = entries};
    uint32_t extended[RM_XZ_EXTENDED_ENTRIES] = {0};
    size_t extended_size = main->extended_table ? sizeof extended : 0;
    if (!request->target->is_core)
        rm_prefetch(request, main->segment_table, RM_XZ_TABLE_SIZE + extended_size);
    if (!list_table(&walk, main->segment_table, 0) ||
        !read_table(&walk, main->extended_table, extended_size, extended))
        return false;
    size_t tables = 1;
    for (uint64_t i = 1; i < RM_XZ_EXTENDED_ENTRIES; i++) {
        if (!extended[i])
            continue;
        if (++tables > RM_MAX_XZONE_TABLES || entries->count > RM_MAX_XZONE_SEGMENTS)
            return rm_fail(request, RM_OVER_LIMIT, main->address, "xzone has too many segments");
        if (!list_table(&walk, (uint64_t)extended[i] * RM_XZ_TABLE_SIZE, i))
            return false;
    }
    finish_entry(&walk);
    return !walk.has_holes || check_count(request, main, entries->count);
}

// Sets `table` to 0 if there is none with that index.
static bool find_table(rm_request *request, const rm_xzone_main *main, uint64_t table_index,
                       uint64_t *table) {
    *table = table_index == 0 ? main->segment_table : 0;
    if (table_index == 0 || table_index >= RM_XZ_EXTENDED_ENTRIES || !main->extended_table)
        return true;
    uint32_t value;
    if (!rm_read_u32(request, main->extended_table + table_index * sizeof value,
                     "a table of segments", &value))
        return false;
    *table = (uint64_t)value * RM_XZ_TABLE_SIZE;
    return true;
}

bool rm_read_xzone_entry(rm_request *request, const rm_xzone_main *main, uint64_t address,
                         rm_xzone_entry *entry) {
    uint64_t index = address / RM_XZ_SEGMENT, table;
    *entry = (rm_xzone_entry){.range = {index * RM_XZ_SEGMENT, RM_XZ_SEGMENT}};
    if (!find_table(request, main, index / RM_XZ_TABLE_ENTRIES, &table))
        return false;
    uint64_t offset = index % RM_XZ_TABLE_ENTRIES * sizeof entry->value;
    return !table || rm_read_u32(request, table + offset, "a table of segments", &entry->value);
}

uint64_t rm_xzone_segment_record(rm_xzone_entry entry) {
    return rm_field(entry.value, 0, RM_XZ_ENTRY_ADDRESS_BITS) << RM_XZ_ENTRY_SHIFT;
}

static rm_xzone_kind kind_of(const uint8_t *slice) {
    return (rm_xzone_kind)(slice[RM_XZ_SLICE_BITS] & RM_XZ_KIND_MASK);
}

static bool points_back(const uint8_t *first, uint64_t index) {
    uint64_t distance = index * RM_XZ_SLICE_RECORD_SIZE;
    const uint8_t *slice = first + distance;
    return kind_of(slice) == RM_XZ_MULTI_BODY && rm_u32(slice + RM_XZ_SLICE_BACK) == distance;
}

// The number of slices in the span that starts at `slice`, of the `left` that remain in its
// segment; 0 if no span starts there.
static uint64_t span_length(const uint8_t *slice, uint64_t left, bool is_huge) {
    uint64_t count = rm_u32(slice + RM_XZ_SLICE_COUNT);
    if (is_huge) {
        bool is_whole = kind_of(slice) == RM_XZ_HUGE && count == left;
        return is_whole && (count == 1 || points_back(slice, 1)) ? count : 0;
    }
    switch (kind_of(slice)) {
    case RM_XZ_SINGLE_FREE:
    case RM_XZ_TINY:
        return 1;
    case RM_XZ_MULTI_FREE:
    case RM_XZ_SMALL:
    case RM_XZ_SMALL_FREELIST:
    case RM_XZ_LARGE:
    case RM_XZ_GUARD:
        if (count == 0 || count > left)
            return 0;
        return count == 1 || points_back(slice, count - 1) ? count : 0;
    default:
        return 0;
    }
}

// Returns how many spans there are, or 0 unless they fill the segment and match its count of them.
static size_t decode_spans(const rm_xzone_main *main, uint64_t address, const uint8_t *record,
                           rm_xzone_segment *segment) {
    uint64_t slices = segment->range.size / RM_XZ_SLICE;
    size_t count = 0, chunks = 0, guards = 0;
    for (uint64_t index = 0, length; index < slices; index += length) {
        uint64_t offset = RM_XZ_SEGMENT_SLICES + index * RM_XZ_SLICE_RECORD_SIZE;
        const uint8_t *slice = record + offset;
        length = span_length(slice, slices - index, record[RM_XZ_SEGMENT_IS_HUGE]);
        if (length == 0)
            return 0;
        rm_xzone_span *span = &segment->spans[count++];
        *span = (rm_xzone_span){
            .range = {segment->range.start + index * RM_XZ_SLICE, length * RM_XZ_SLICE},
            .record = address + offset,
            .kind = kind_of(slice),
            .is_pristine = slice[RM_XZ_SLICE_BITS] & RM_XZ_IS_PRISTINE,
        };
        if (span->kind == RM_XZ_GUARD) {
            guards++;
        } else if (span->kind != RM_XZ_SINGLE_FREE && span->kind != RM_XZ_MULTI_FREE) {
            chunks++;
            rm_decode_xzone_chunk(main, slice, span);
        }
    }
    // Two guards that have grown together are still counted as two.
    uint32_t used = rm_u32(record + RM_XZ_SEGMENT_USED);
    return (guards ? used >= chunks + guards : used == chunks) ? count : 0;
}

// A fetch ends between chunks, because a chunk's free list goes back and forth through it.
static uint64_t choose_read_limit(const rm_xzone_segment *segment, size_t first) {
    uint64_t start = segment->spans[first].range.start, size = 0;
    for (size_t i = first; i < segment->span_count; i++) {
        uint64_t in_use = rm_xzone_bytes_in_use(&segment->spans[i]);
        if (size + in_use > RM_LARGEST_FETCH)
            break;
        size += in_use;
        if (in_use < segment->spans[i].range.size)
            break;
    }
    return start + size;
}

static bool has_valid_header(const rm_xzone_main *main, rm_xzone_entry entry, const uint8_t *record,
                             rm_range range) {
    bool is_huge = !(entry.value >> RM_XZ_ENTRY_ADDRESS_BITS);
    uint64_t group = rm_u64(record + RM_XZ_SEGMENT_GROUP);
    uint64_t slices_with_record = rm_min(range.size / RM_XZ_SLICE, RM_XZ_SLICES_PER_SEGMENT);
    return rm_range_has(main->segment_groups, group) &&
           (group - main->segment_groups.start) % RM_XZ_SEGMENT_GROUP_SIZE == 0 &&
           record[RM_XZ_SEGMENT_IS_HUGE] == is_huge && (is_huge || range.size == RM_XZ_SEGMENT) &&
           rm_u32(record + RM_XZ_SEGMENT_ENTRY_COUNT) == slices_with_record &&
           range.start % RM_XZ_SEGMENT == 0 && range.start <= entry.range.start &&
           rm_range_has(range, entry.range.start);
}

bool rm_read_xzone_segment(rm_request *request, const rm_xzone_main *main, rm_xzone_entry entry,
                           rm_xzone_segment *segment) {
    uint64_t address = rm_xzone_segment_record(entry);
    uint8_t record[RM_XZ_SEGMENT_RECORD_SIZE];
    rm_prefetch(request, address, sizeof record);
    if (!rm_read(request, address, sizeof record, "the record of a segment", record))
        return false;
    uint64_t slices = rm_u32(record + RM_XZ_SEGMENT_SLICE_COUNT);
    segment->range = (rm_range){rm_u64(record + RM_XZ_SEGMENT_BODY), slices * RM_XZ_SLICE};
    if (!has_valid_header(main, entry, record, segment->range))
        return rm_fail(request, RM_INVALID, address,
                       "the record of the xzone segment at " RM_ADDRESS " does not describe it",
                       entry.range.start);
    segment->span_count = decode_spans(main, address, record, segment);
    if (segment->span_count == 0) {
        segment->spans[0] = (rm_xzone_span){.range = segment->range, .is_inconsistent = true};
        segment->span_count = 1;
    }
    for (size_t i = 0; i < segment->span_count; i++)
        segment->spans[i].read_limit = choose_read_limit(segment, i);
    return true;
}

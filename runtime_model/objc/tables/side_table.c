#include "runtime_model/objc/tables/side_table.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/dense_map.h"

static bool follow_exported_pointer(rm_request *request, rm_side_tables *tables) {
    tables->address = request->abi->side_tables;
    if (tables->address)
        return true;
    if (!rm_read_variable(request, tables->symbol, &tables->address))
        return false;
    tables->address = rm_strip(request, tables->address);
    // The pointer never changes once the loader has fixed it up.
    rm_region segment;
    if (rm_segment_at(request, tables->address, &segment))
        request->process->abi->side_tables = tables->address;
    return true;
}

bool rm_find_side_tables(rm_request *request, rm_side_tables *tables) {
    *tables = (rm_side_tables){
        .stripe_count = request->abi->is_device ? RM_STRIPES_ON_DEVICES : RM_STRIPES_ELSEWHERE,
        .symbol = "objc_debug_side_tables_map", // objc4-838
    };
    if (rm_symbol(request, tables->symbol))
        return follow_exported_pointer(request, tables);
    tables->symbol = "(anonymous namespace)::SideTablesMap"; // objc4-779.1
    tables->address = rm_symbol(request, tables->symbol);
    return tables->address ||
           rm_fail(request, RM_ABSENT, 0,
                   "libobjc exports no side table symbol, and its local SideTablesMap is missing");
}

bool rm_read_stripe(rm_request *request, uint64_t object, rm_stripe *stripe) {
    rm_side_tables tables;
    if (!rm_find_side_tables(request, &tables))
        return false;
    uint64_t hash = (object >> 4) ^ (object >> 9); // as objc4's StripedMap has it
    stripe->index = (unsigned)(hash % tables.stripe_count);
    stripe->address = tables.address + (uint64_t)stripe->index * RM_STRIPE_SIZE;
    if (!rm_read(request, stripe->address, RM_STRIPE_SIZE, "the side table", stripe->bytes))
        return false;
    stripe->is_locked = rm_u32(stripe->bytes + RM_STRIPE_LOCK) != 0;
    return true;
}

bool rm_read_side_entry(rm_request *request, uint64_t object, rm_side_entry *entry) {
    rm_dense_map counts;
    uint8_t bucket[RM_SIDE_BUCKET_SIZE];
    if (!rm_read_stripe(request, object, &entry->stripe) ||
        !rm_parse_dense_map(request, entry->stripe.bytes + RM_STRIPE_COUNTS,
                            entry->stripe.address + RM_STRIPE_COUNTS, &counts) ||
        !rm_dense_map_find(request, &counts, object, sizeof bucket, bucket, &entry->bucket))
        return false;
    entry->word = entry->bucket ? rm_u64(bucket + RM_SIDE_BUCKET_WORD) : 0;
    return true;
}

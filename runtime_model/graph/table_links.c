// What the records of the allocators and of objc4 hold: zones and associations.
#include "runtime_model/graph/builder.h"
#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/tables/layouts.h"

// A zone holds blocks of its own, such as its name. The scan has no node for a zone that lies among
// its allocator's records, as xzone's does.
void rm_link_zones(rm_builder *b) {
    rm_request *request = b->heap->request;
    const rm_zones *zones = rm_find_zones(request);
    for (size_t i = 0; i < zones->zones.count; i++) {
        rm_range roots = zones->zones.items[i].roots;
        if (rm_look_up_node(&b->index, roots.start) != RM_NO_NODE)
            continue;
        for (uint64_t slot = roots.start, value; slot < rm_range_end(roots); slot += 8)
            if (rm_read_word(request, slot, "a malloc zone", &value))
                rm_add_reference(b, value, RM_STRENGTH_UNKNOWN, RM_ROLE_WORD, 0, false);
    }
}

void rm_link_association(rm_builder *b, size_t index) {
    const rm_association *association = &b->graph->associations.items[index];
    rm_add_reference(b, association->value, association->retains ? RM_STRONG : RM_UNRETAINED,
                     RM_ROLE_ASSOCIATION, index, false);
    // The table's keys, and the values of removed entries, hold nothing either.
    uint32_t table = rm_look_up_node(&b->index, association->value_slot);
    if (table == RM_NO_NODE || rm_kind_at(b->graph, table) != RM_NODE_BUFFER) {
        rm_claim_range(
            b, (rm_range){association->value_slot - RM_ASSOCIATION_VALUE, RM_ASSOCIATION_SIZE});
    } else if (table != b->last_table) {
        rm_claim_range(b, (rm_range){rm_address_at(b->graph, table), rm_bytes_at(b->graph, table)});
        b->last_table = table;
    }
}

#include "runtime_model/graph/subject.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/malloc/allocator.h"
#include "runtime_model/memory/pointers.h"
#include "runtime_model/target/images.h"

static void identify(rm_request *request, uint64_t pointer, rm_subject *subject) {
    subject->is_object = rm_identify_quickly(request, pointer, &subject->object) &&
                         subject->object.kind == RM_INSTANCE;
    if (subject->is_object)
        subject->count = rm_count_retains(request, &subject->object);
}

static rm_life life_of(const rm_graph *graph, uint32_t node, const rm_subject *subject) {
    rm_node_kind kind = rm_kind_at(graph, node);
    const rm_node *found = rm_node_at(graph, node);
    if (kind == RM_NODE_ZOMBIE || (subject->is_object && subject->object.decoder->is_dead))
        return RM_LIFE_FREED;
    if (kind != RM_NODE_OBJECT && rm_is_guessed(found))
        return RM_LIFE_UNKNOWN;
    return rm_is_deallocating(found) || subject->count.is_deallocating ? RM_LIFE_DEALLOCATING
                                                                       : RM_LIFE_LIVE;
}

static void describe_node(const rm_graph *graph, uint32_t node, uint64_t pointer,
                          rm_subject *subject) {
    rm_node_kind kind = rm_kind_at(graph, node);
    uint64_t start = rm_address_at(graph, node);
    // Where memory of unknown use starts says nothing of where a block does.
    if (start != subject->address && rm_is_abandoned(kind))
        return;
    subject->offset = subject->address - start;
    subject->address = start;
    subject->bytes = rm_bytes_at(graph, node);
    if (kind != RM_NODE_POOL)
        subject->node = node;
    // A buffer that starts with a copy of an isa is no object.
    if (kind == RM_NODE_DEINITIALIZED || !rm_is_plain_block(rm_node_at(graph, node)))
        identify(graph->heap->request, pointer - subject->offset, subject);
    subject->life = life_of(graph, node, subject);
}

bool rm_find_subject(const rm_graph *graph, uint64_t pointer, rm_subject *subject) {
    rm_request *request = graph->heap->request;
    uint64_t address = rm_strip_memory_tag(request, pointer);
    *subject = (rm_subject){.address = address, .node = RM_NO_NODE};
    uint32_t node = rm_node_around(graph->heap, address);
    rm_node_kind kind = node == RM_NO_NODE ? RM_NODE_FREED : rm_kind_at(graph, node);
    if (kind <= RM_NODE_POOL && kind != RM_NODE_FREED) {
        describe_node(graph, node, pointer, subject);
        return true;
    }
    rm_malloc_block block;
    if (kind == RM_NODE_FREED && rm_block_at(request, address, &block)) {
        if (block.state == RM_BLOCK_FREE)
            subject->life = RM_LIFE_FREED;
        if (block.state == RM_BLOCK_FREE || block.state == RM_ZONE_OVERHEAD)
            return true;
    }
    return rm_fail(request, RM_ABSENT, address, "the scan found nothing at " RM_ADDRESS, address);
}

bool rm_may_be_in_heap(rm_request *request, uint64_t pointer) {
    uint64_t address = rm_strip_memory_tag(request, pointer);
    rm_region segment;
    return !rm_segment_at(request, address, &segment) && rm_is_readable(request, address);
}

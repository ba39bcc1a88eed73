#include "runtime_model/inspect/dump.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/value.h"
#include "runtime_model/malloc/malloc.h"
#include "runtime_model/objc/classes/sizes.h"

// How much of a malloc block is shown past its object, unless a number of words is asked for.
#define RM_MAX_DUMP_SLACK 32768

enum { LIKELY_SLACK = 48 };

typedef struct dumper {
    rm_value_reader reader;
    uint64_t bytes_left;
} dumper;

static bool read_bytes(dumper *dumper, size_t word_count, rm_dump *dump) {
    rm_request *request = dumper->reader.request;
    uint64_t address = dump->object.address;
    // An unrealized subclass can still be smaller than the superclass whose ivars it shows.
    uint64_t needed = rm_max(dump->instance_size, 8);
    for (size_t i = 0; i < dump->layout->ivars.count; i++)
        needed = rm_max(needed, rm_round_up(rm_ivar_end(&dump->layout->ivars.items[i]), 8));
    uint64_t allocated = rm_min(dump->malloc_size, needed + RM_MAX_DUMP_SLACK);
    uint64_t shown = word_count ? 8 * word_count : rm_max(needed, allocated);
    uint64_t wanted = rm_max(needed, shown);
    if (wanted > dumper->bytes_left)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "the object at " RM_ADDRESS " takes the dump past its limit of %d bytes",
                       address, RM_MAX_DUMP_BYTES);
    dumper->bytes_left -= wanted;
    uint8_t *bytes = rm_alloc(request->arena, wanted, 1);
    uint64_t got = rm_read_some(request, address, wanted, bytes);
    if (got < needed)
        return rm_fail(request, RM_UNREADABLE, address + got,
                       "cannot read the object at " RM_ADDRESS " past its first %" PRIu64 " bytes",
                       address, got);
    dump->bytes = bytes;
    dump->word_count = (got < shown ? got : shown) / 8;
    return true;
}

static bool read_values(rm_value_reader *reader, rm_dump *dump) {
    const rm_instance_layout *layout = dump->layout;
    rm_value *values = rm_alloc(reader->request->arena, layout->ivars.count, sizeof *values);
    dump->values = values;
    reader->unfollowed.count = 0;
    for (size_t i = 0; i < layout->ivars.count; i++)
        if (!rm_read_ivar_value(reader, layout, &layout->ivars.items[i], dump->bytes, &values[i]))
            return false;
    return rm_follow_pointers(reader);
}

static uint64_t predict_size(rm_request *request, const rm_object *object,
                             const rm_fields *fields) {
    if (!fields->is_allocation_size)
        return 0;
    uint64_t size =
        object->decoder->is_closure ? fields->size : rm_requested_size(fields->cls, fields->size);
    return rm_predict_malloc_size(request, request->abi->is_device, size).size;
}

static void find_malloc_size(rm_request *request, const rm_fields *fields, rm_dump *dump) {
    const rm_object *object = &dump->object;
    // One fetch brings the object, and any record that follows it.
    rm_prefetch(request, object->address, rm_min(fields->size, RM_MAX_DUMP_SLACK) + LIKELY_SLACK);
    if (!rm_find_malloc_block(request, object, &dump->block)) {
        dump->block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
        dump->why_predicted = rm_keep_error(request);
        dump->malloc_size = predict_size(request, object, fields);
    } else if (dump->block.state == RM_BLOCK_IN_USE && dump->block.range.start == object->address) {
        dump->malloc_size = dump->block.range.size;
        // glibc hands out a chunk whole, rather than split off 16 bytes.
        dump->may_have_extra_bytes =
            dump->malloc_size > predict_size(request, object, fields) + RM_MALLOC_ALIGNMENT;
    }
}

static rm_dump *dump_one(dumper *dumper, const rm_object *object, size_t word_count) {
    rm_request *request = dumper->reader.request;
    rm_dump *dump = rm_alloc(request->arena, 1, sizeof *dump);
    dump->object = *object;
    dump->count = rm_count_retains(request, object);
    rm_summary summary;
    if (!rm_summarize(request, object, &summary))
        return NULL;
    dump->text = summary.text;
    if (!object->decoder->read_fields)
        return dump;
    rm_fields fields;
    if (!object->decoder->read_fields(request, object, &fields))
        return NULL;
    dump->shape = fields.cls;
    dump->layout = fields.layout;
    dump->groups = rm_group_ivars(request, fields.cls, fields.layout);
    dump->instance_size = fields.size;
    dump->caveat = fields.caveat;
    find_malloc_size(request, &fields, dump);
    return read_bytes(dumper, word_count, dump) && read_values(&dumper->reader, dump) ? dump : NULL;
}

// Dumps the objects that the references found so far lead to, and theirs in turn. Returns why one
// was left out, or null.
static const char *dump_referents(dumper *dumper, rm_dump *root, unsigned last_depth) {
    rm_value_reader *reader = &dumper->reader;
    rm_request *request = reader->request;
    const char *cut_short = NULL;
    rm_map seen = {0};
    rm_map_put(request->arena, &seen, root->object.address, root);
    size_t next = 0, dumped = 1;
    for (unsigned depth = 1; depth <= last_depth; depth++)
        for (size_t level_end = reader->references.count; next < level_end; next++) {
            rm_referent *referent = reader->references.items[next];
            referent->is_seen = rm_map_get(&seen, referent->object.address) != NULL;
            // A constant's summary says all there is to say of it.
            if (referent->is_seen || referent->object.decoder->is_constant)
                continue;
            if (dumped++ == RM_MAX_DUMP_OBJECTS)
                return rm_format(request->arena, "the dump stops at its limit of %d objects",
                                 RM_MAX_DUMP_OBJECTS);
            size_t queued = reader->references.count;
            referent->dump = dump_one(dumper, &referent->object, 0);
            if (referent->dump) {
                referent->dump->depth = depth;
                rm_map_put(request->arena, &seen, referent->object.address, referent->dump);
                continue;
            }
            reader->references.count = queued;
            cut_short = referent->problem = rm_keep_error(request);
            if (rm_is_dump_full(reader) || rm_must_stop(request))
                return cut_short;
        }
    return cut_short;
}

const rm_dump *rm_dump_object(rm_request *request, const rm_object *object, rm_dump_options options,
                              const char **cut_short) {
    dumper dumper = {{.request = request}, RM_MAX_DUMP_BYTES};
    rm_dump *root = dump_one(&dumper, object, options.word_count);
    *cut_short = root && options.depth ? dump_referents(&dumper, root, options.depth) : NULL;
    return root;
}

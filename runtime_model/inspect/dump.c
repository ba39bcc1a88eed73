#include "runtime_model/inspect/dump.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/value.h"
#include "runtime_model/malloc/malloc.h"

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
    uint64_t shown = word_count ? 8 * word_count : rm_max(needed, dump->malloc_size);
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
    if (fields.is_allocation_size)
        dump->malloc_size = rm_malloc_size(request, request->abi->is_device, fields.size);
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

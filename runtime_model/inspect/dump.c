#include "runtime_model/inspect/dump.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/summaries.h"
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/malloc/malloc.h"
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/objc/interface/property_strength.h"
#include "runtime_model/swift/contents.h"

// How much of a malloc block is shown past its object, unless a number of words is asked for.
#define RM_MAX_DUMP_SLACK 32768

enum { LIKELY_SLACK = 48 };

static bool read_bytes(rm_value_reader *reader, size_t word_count, rm_dump *dump) {
    rm_request *request = reader->request;
    uint64_t address = dump->object.address;
    // An unrealized subclass can still be smaller than the superclass whose ivars it shows.
    uint64_t needed = rm_max(dump->instance_size, 8);
    for (size_t i = 0; i < dump->layout->ivars.count; i++)
        needed = rm_max(needed, rm_round_up(rm_ivar_end(&dump->layout->ivars.items[i]), 8));
    uint64_t allocated = rm_min(dump->malloc_size, needed + RM_MAX_DUMP_SLACK);
    uint64_t shown = word_count ? 8 * word_count : rm_max(needed, allocated);
    uint64_t wanted = rm_max(needed, shown);
    if (reader->bytes + wanted > RM_MAX_DUMP_BYTES)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "the object at " RM_ADDRESS " takes the dump past its limit of %d bytes",
                       address, RM_MAX_DUMP_BYTES);
    reader->bytes += wanted;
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
    for (size_t i = 0; i < layout->ivars.count; i++)
        if (!rm_read_ivar_value(reader, dump, &layout->ivars.items[i], &values[i]))
            return false;
    return true;
}

static bool read_contents(rm_value_reader *reader, rm_dump *dump) {
    const rm_object *object = &dump->object;
    bool has_elements = object->decoder->elements && !dump->problem && !dump->count.is_deallocating;
    bool is_storage =
        rm_is_swift_collection_storage(object->decoder) && dump->lifetime != RM_FIELDS_DESTROYED;
    if (!has_elements && !is_storage)
        return true;
    rm_value *contents = rm_alloc(reader->request->arena, 1, sizeof *contents);
    dump->contents = contents;
    rm_site site = rm_new_site(reader, dump, "the storage");
    return is_storage ? rm_open_swift_storage(reader, site, object, contents)
                      : rm_open_elements(reader, site, object, contents);
}

// Reads what the values of the objects dumped so far lead to.
static bool read_beyond_objects(rm_value_reader *reader) {
    return rm_open_swift_values(reader) && rm_follow_pointers(reader);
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

static rm_dump *dump_one(rm_value_reader *reader, const rm_object *object, size_t word_count) {
    rm_request *request = reader->request;
    rm_dump *dump = rm_alloc(request->arena, 1, sizeof *dump);
    dump->object = *object;
    dump->count = rm_count_retains(request, object);
    dump->lifetime = rm_lifetime_of(request, object, &dump->count, reader->objects == 0);
    rm_summary summary;
    if (rm_summarize_whole(request, object, &summary)) {
        dump->text = summary.text;
        dump->value = summary.value;
    } else if (object->decoder->has_value) {
        dump->problem = rm_keep_error(request);
    } else {
        return NULL;
    }
    if (!object->decoder->read_fields)
        return dump;
    rm_fields fields;
    if (!object->decoder->read_fields(request, object, &fields))
        return NULL;
    dump->shape = fields.cls;
    dump->layout = rm_apply_properties(request, fields.layout);
    dump->groups = rm_group_ivars(request, fields.cls, fields.layout);
    dump->instance_size = fields.size;
    dump->caveat = fields.caveat;
    dump->has_doubtful_types = fields.has_doubtful_types;
    find_malloc_size(request, &fields, dump);
    bool is_read = read_bytes(reader, word_count, dump) && read_values(reader, dump) &&
                   read_contents(reader, dump) && rm_read_held_values(reader, dump);
    return is_read ? dump : NULL;
}

// Dumps one of a level's objects, or else leaves no trace of it but the referent's `problem`.
static bool dump_referent(rm_value_reader *reader, rm_referent *referent) {
    size_t unfollowed = reader->unfollowed.count, unopened = reader->unopened.count;
    referent->dump = dump_one(reader, &referent->object, 0);
    if (referent->dump)
        return true;
    reader->unfollowed.count = unfollowed;
    reader->unopened.count = unopened;
    referent->problem = rm_keep_error(reader->request);
    return false;
}

// So it is for a constant and, in a brief dump, for a string, a number and the like.
static bool is_summary_enough(const rm_value_reader *reader, const rm_referent *referent) {
    const rm_decoder *decoder = referent->object.decoder;
    bool is_known = referent->text.bytes || referent->value;
    bool is_brief = reader->options.most_elements;
    return decoder->is_constant ||
           (is_brief && is_known && decoder->has_value && !decoder->elements);
}

// Dumps the objects that the references from `first` on lead to. False when the dump must end.
static bool dump_level(rm_value_reader *reader, size_t first, unsigned depth, rm_map *seen) {
    rm_request *request = reader->request;
    for (size_t i = first; i < reader->references.count; i++) {
        rm_referent *referent = reader->references.items[i];
        referent->is_seen = rm_map_get(seen, referent->object.address) != NULL;
        if (referent->is_seen || is_summary_enough(reader, referent))
            continue;
        if (++reader->objects == RM_MAX_DUMP_OBJECTS) {
            reader->cut_short = rm_format(
                request->arena, "the dump stops at its limit of %d objects", RM_MAX_DUMP_OBJECTS);
            return false;
        }
        if (dump_referent(reader, referent)) {
            referent->dump->depth = depth;
            rm_map_put(request->arena, seen, referent->object.address, referent->dump);
            continue;
        }
        reader->cut_short = referent->problem;
        if (rm_is_dump_full(reader) || rm_must_stop(request))
            return false;
    }
    return true;
}

// Dumps the objects that the references found so far lead to, and theirs in turn.
static void dump_referents(rm_value_reader *reader, rm_dump *root, unsigned last_depth) {
    rm_map seen = {0};
    rm_map_put(reader->request->arena, &seen, root->object.address, root);
    size_t first = 0;
    bool may_go_on = true;
    for (unsigned depth = 1; depth <= last_depth && may_go_on; depth++) {
        may_go_on = dump_level(reader, first, depth, &seen);
        first = reader->references.count;
        if (!rm_is_dump_full(reader) && !read_beyond_objects(reader)) {
            reader->cut_short = rm_keep_error(reader->request);
            return;
        }
    }
}

const rm_dump *rm_dump_object(rm_request *request, const rm_object *object, rm_dump_options options,
                              const char **cut_short) {
    rm_value_reader reader = {.request = request, .options = options};
    rm_dump *root = dump_one(&reader, object, options.word_count);
    *cut_short = NULL;
    if (!root || !read_beyond_objects(&reader))
        return NULL;
    dump_referents(&reader, root, options.depth);
    *cut_short = reader.cut_short;
    return root;
}

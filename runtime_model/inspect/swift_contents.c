// The part of a Swift value that lies elsewhere: in storage, a box, a context or a side entry.
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/summaries.h"
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/swift/contents.h"

enum {
    // Enough for a box, a context or the start of a collection.
    LIKELY_CONTENTS = 256,
    // What one batch fetches stays in the reader's cache until it is used.
    VALUES_IN_A_BATCH = 4096,
};

bool rm_is_inside(rm_site site, uint64_t address) {
    for (const rm_enclosure *enclosure = site.enclosure; enclosure; enclosure = enclosure->outer)
        if (enclosure->address == address)
            return true;
    return false;
}

bool rm_enter(rm_value_reader *reader, rm_site *site, uint64_t address) {
    if (address && rm_is_inside(*site, address))
        return rm_fail(reader->request, RM_INVALID, address, RM_ADDRESS " is inside itself",
                       address);
    rm_enclosure *enclosure = rm_alloc(reader->request->arena, 1, sizeof *enclosure);
    *enclosure = (rm_enclosure){address, site->enclosure};
    site->enclosure = enclosure;
    return true;
}

// Contents leave half of the dump's text and bytes to its objects, so that they never fail it.
static bool has_room_for_text(rm_value_reader *reader) {
    return reader->text < RM_MAX_DUMP_TEXT / 2 ||
           rm_fail(reader->request, RM_OVER_LIMIT, 0,
                   "the contents of values stop at %d bytes of text", RM_MAX_DUMP_TEXT / 2);
}

bool rm_has_room(rm_value_reader *reader) {
    if (reader->contents >= RM_MAX_DUMP_CONTENTS)
        return rm_fail(
            reader->request, RM_OVER_LIMIT, 0,
            "the dump stops at its limit of %d values in collections, boxes and closures",
            RM_MAX_DUMP_CONTENTS);
    if (reader->bytes >= RM_MAX_DUMP_BYTES / 2)
        return rm_fail(reader->request, RM_OVER_LIMIT, 0, "the contents of values stop at %d bytes",
                       RM_MAX_DUMP_BYTES / 2);
    return has_room_for_text(reader);
}

// A cut may fall inside a character of UTF-8, so the last of several bytes goes too.
static rm_text without_split_character(rm_text text) {
    enum { FIRST_OF_SEVERAL = 0xc0, MOST_BYTES = 4 };
    for (size_t back = 1; text.is_cut && back <= rm_min(text.length, MOST_BYTES); back++) {
        uint8_t byte = (uint8_t)text.bytes[text.length - back];
        if (byte >= FIRST_OF_SEVERAL)
            return (rm_text){text.bytes, text.length - back, true};
        if (byte <= INT8_MAX)
            break;
    }
    return text;
}

bool rm_set_text(rm_value_reader *reader, rm_site site, rm_text text, rm_value *value) {
    value->kind = RM_VALUE_TEXT;
    value->text = without_split_character(text);
    return rm_spend(reader, site.ivar_name, 0, text.length);
}

static bool open_string(rm_value_reader *reader, rm_unopened next) {
    rm_text text;
    uint64_t bridged;
    if (!has_room_for_text(reader) ||
        !rm_read_swift_string(reader->request, next.source, &text, &bridged))
        return rm_leave_undecoded(reader, next.site, next.source, next.value);
    if (bridged)
        text = rm_text_of_object(reader->request, bridged);
    if (!bridged || text.bytes)
        return rm_set_text(reader, next.site, text, next.value);
    rm_set_reference(reader, next.site, bridged, RM_STRONG, next.value);
    return true;
}

static uint64_t stride_of(rm_request *request, const rm_type *type) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    return layout ? layout->size.stride : 0;
}

// The bytes that an element or a pair takes, from a collection's generic arguments.
static uint64_t entry_size(rm_request *request, const rm_type *type) {
    uint64_t size = 0;
    for (size_t i = 0; type && i < type->members.count; i++)
        size += stride_of(request, type->members.items[i].type);
    return rm_max(size, 1);
}

static uint64_t entries_wanted(const rm_value_reader *reader) {
    return reader->options.most_elements ? reader->options.most_elements : UINT64_MAX;
}

// One more than there is room for, so that has_room is what ends a list.
static uint64_t entries_to_read(rm_value_reader *reader, const rm_type *type) {
    uint64_t by_count = RM_MAX_DUMP_CONTENTS - reader->contents;
    uint64_t by_size = (RM_MAX_DUMP_BYTES / 2 - reader->bytes) / entry_size(reader->request, type);
    return rm_min(rm_min(by_count, by_size) + 1, entries_wanted(reader));
}

static bool add_entry_part(rm_value_reader *reader, rm_site site, rm_swift_value source,
                           rm_value *whole) {
    reader->contents++;
    return rm_spend(reader, site.ivar_name, 1, site.path_length) &&
           rm_decode_swift_value(reader, site, source, &whole->parts[whole->part_count++]);
}

static bool add_entries(rm_value_reader *reader, rm_site site, const rm_type *type,
                        const rm_swift_collection *found, rm_value *value) {
    rm_request *request = reader->request;
    rm_collection_facts *facts = rm_alloc(request->arena, 1, sizeof *facts);
    *facts = (rm_collection_facts){found->kind, found->count, found->storage};
    bool has_keys = found->kind == RM_KIND_DICTIONARY;
    value->kind = RM_VALUE_COLLECTION;
    value->collection = facts;
    value->parts = rm_alloc(request->arena, found->entries.count << has_keys, sizeof(rm_value));
    value->part_count = 0;
    uint64_t size = entry_size(request, type);
    for (size_t i = 0; i < found->entries.count; i++) {
        if (!rm_has_room(reader)) {
            reader->cut_short = rm_keep_error(request);
            break;
        }
        reader->bytes += size;
        const rm_swift_entry *entry = &found->entries.items[i];
        if (has_keys && !add_entry_part(reader, site, entry->key, value))
            return false;
        if (!add_entry_part(reader, site, entry->element, value))
            return false;
    }
    return true;
}

static bool open_collection(rm_value_reader *reader, rm_unopened next) {
    const rm_type *type = next.source.type;
    rm_swift_collection found = {0};
    rm_site inside = next.site;
    bool is_read = rm_has_room(reader) &&
                   rm_read_swift_collection(reader->request, next.source, 0,
                                            entries_to_read(reader, type), &found) &&
                   rm_enter(reader, &inside, found.count ? found.storage : 0);
    if (!is_read)
        return rm_leave_undecoded(reader, next.site, next.source, next.value);
    if (!found.is_bridged)
        return add_entries(reader, inside, type, &found, next.value);
    rm_object bridged;
    if (rm_identify(reader->request, found.storage, &bridged) && bridged.decoder->elements)
        return rm_open_elements(reader, next.site, &bridged, next.value);
    rm_set_reference(reader, next.site, found.storage, RM_STRONG, next.value);
    return true;
}

bool rm_leave_as_reference(rm_value_reader *reader, rm_site site, const rm_object *object,
                           rm_value *value) {
    const char *problem = rm_keep_error(reader->request);
    if (reader->request->error.kind == RM_OVER_LIMIT)
        reader->cut_short = problem;
    rm_set_reference(reader, site, object->address, RM_STRONG, value);
    value->referent->problem = problem;
    return true;
}

bool rm_open_swift_storage(rm_value_reader *reader, rm_site site, const rm_object *storage,
                           rm_value *value) {
    rm_request *request = reader->request;
    const rm_type *type = rm_swift_type_of_class(request, storage->cls);
    rm_swift_collection found = {0};
    value->type = type;
    bool is_read =
        rm_has_room(reader) && rm_enter(reader, &site, storage->address) &&
        rm_read_swift_storage(request, storage, 0, entries_to_read(reader, type), &found);
    return is_read ? add_entries(reader, site, type, &found, value)
                   : rm_leave_as_reference(reader, site, storage, value);
}

static bool open_existential(rm_value_reader *reader, rm_unopened next) {
    rm_swift_value inner;
    if (!rm_has_room(reader) || !rm_open_swift_existential(reader->request, next.source, &inner))
        return rm_leave_undecoded(reader, next.site, next.source, next.value);
    rm_site site = next.site;
    // With Objective-C, an error's box is an object.
    if (next.source.type->swift->is_error && inner.type->kind == RM_TYPE_SWIFT_EXISTENTIAL &&
        inner.address == next.source.address)
        return rm_open_object(reader, site, rm_u64(inner.bytes), next.value);
    rm_range container = {next.source.address, next.value->byte_count};
    bool is_boxed = !rm_range_has(container, inner.address);
    if (is_boxed && !rm_enter(reader, &site, inner.address))
        return rm_leave_undecoded(reader, next.site, next.source, next.value);
    next.value->dynamic_type = rm_name_type_once(reader, inner.type);
    reader->bytes += is_boxed ? stride_of(reader->request, inner.type) : 0;
    return rm_spend(reader, site.ivar_name, 0, rm_length_of(next.value->dynamic_type)) &&
           rm_decode_swift_value(reader, site, inner, next.value);
}

static void keep_reference(void *context, rm_swift_reference reference) {
    *(rm_swift_reference *)context = reference;
}

// Of a value that has at most one. Where it keeps nothing alive, its word is given as it is.
static rm_swift_reference sole_reference(rm_request *request, rm_unopened next) {
    rm_swift_reference reference = {.pointer = rm_u64(next.source.bytes)};
    rm_each_swift_reference(request, next.source.type, next.source.bytes, next.value->byte_count,
                            (rm_swift_visitor){&reference, keep_reference});
    return reference;
}

static bool open_weak_or_unowned(rm_value_reader *reader, rm_unopened next) {
    rm_swift_reference reference = sole_reference(reader->request, next);
    uint64_t object = reference.pointer;
    bool has_entry = reference.kind == RM_SWIFT_TO_SIDE_ENTRY;
    if (has_entry && !rm_follow_swift_weak(reader->request, reference, &object))
        return rm_leave_undecoded(reader, next.site, next.source, next.value);
    rm_set_reference(reader, next.site, object, next.source.type->ownership, next.value);
    next.value->referent->is_deinitialized = has_entry && !object;
    if (!object)
        next.value->kind = RM_VALUE_NONE;
    return true;
}

// Strings and references have no parts, so they are always read.
static bool is_beyond_brief(const rm_value_reader *reader, rm_unopened next) {
    const rm_type *type = next.source.type;
    uint64_t most = reader->options.most_values;
    return most && (*next.site.values > most || next.site.nesting > RM_MAX_DUMP_NESTING / 2) &&
           type->kind != RM_TYPE_SWIFT_OWNERSHIP && !rm_is_swift_string(type);
}

static bool open_value(rm_value_reader *reader, rm_unopened next) {
    const rm_type *type = next.source.type;
    if (is_beyond_brief(reader, next)) {
        next.value->kind = RM_VALUE_UNREAD;
        return true;
    }
    switch (type->kind) {
    case RM_TYPE_SWIFT_ENUM:
        return rm_has_room(reader)
                   ? rm_decode_swift_case(reader, next.site, next.source, next.value)
                   : rm_leave_undecoded(reader, next.site, next.source, next.value);
    case RM_TYPE_SWIFT_EXISTENTIAL:
        return open_existential(reader, next);
    case RM_TYPE_SWIFT_OWNERSHIP:
        return open_weak_or_unowned(reader, next);
    case RM_TYPE_SWIFT_CLOSURE:
        return rm_open_closure(reader, next);
    case RM_TYPE_SWIFT_BUILTIN:
        return rm_open_builtin_reference(reader, next,
                                         sole_reference(reader->request, next).pointer);
    default:
        return rm_is_swift_string(type) ? open_string(reader, next) : open_collection(reader, next);
    }
}

typedef struct prefetcher {
    rm_request *request;
    rm_batch batch;
    bool will_identify; // the value's references
    RM_ARRAY(uint64_t) objects;
} prefetcher;

static void want_reference(void *context, rm_swift_reference reference) {
    prefetcher *p = context;
    if (reference.kind == RM_SWIFT_TO_UNKNOWN)
        return;
    rm_want(p->request, &p->batch, reference.pointer, LIKELY_CONTENTS);
    if (p->will_identify)
        RM_PUSH(p->request->arena, p->objects, reference.pointer);
}

static void want_string(prefetcher *p, rm_swift_value string) {
    uint64_t bridged = rm_want_swift_string(p->request, &p->batch, string);
    if (bridged)
        RM_PUSH(p->request->arena, p->objects, bridged);
}

static void prefetch_contents(rm_request *request, const rm_unopened *values, size_t count) {
    prefetcher p = {.request = request};
    for (size_t i = 0; i < count; i++) {
        rm_swift_value source = values[i].source;
        p.will_identify = source.type->kind == RM_TYPE_SWIFT_CLOSURE ||
                          source.type->kind == RM_TYPE_SWIFT_BUILTIN;
        if (rm_is_swift_string(source.type))
            want_string(&p, source);
        else
            rm_each_swift_reference(request, source.type, source.bytes, values[i].value->byte_count,
                                    (rm_swift_visitor){&p, want_reference});
    }
    rm_fetch(request, &p.batch);
    if (p.objects.count)
        rm_prefetch_summaries(request, p.objects.items, p.objects.count);
    rm_release(request->arena, p.objects.items);
}

bool rm_open_swift_values(rm_value_reader *reader) {
    size_t next = 0;
    // Opening a value adds those inside it to the end, so a batch has the values of one level.
    while (next < reader->unopened.count && !rm_must_stop(reader->request)) {
        size_t count = rm_min(reader->unopened.count - next, VALUES_IN_A_BATCH);
        prefetch_contents(reader->request, &reader->unopened.items[next], count);
        for (size_t end = next + count; next < end; next++)
            if (!open_value(reader, reader->unopened.items[next]))
                return false;
    }
    reader->unopened.count = 0;
    return true;
}

#include "runtime_model/inspect/swift_path.h"

#include "runtime_model/swift/decoder.h"
#include "runtime_model/swift/layouts.h"

#include <string.h>

static bool arrive(rm_swift_value value, rm_swift_step *step) {
    *step = (rm_swift_step){.outcome = RM_STEP_FOUND, .value = value};
    return true;
}

static bool end_with(rm_swift_outcome outcome, rm_swift_step *step) {
    *step = (rm_swift_step){.outcome = outcome};
    return true;
}

// A tuple's element goes by its position as well as by its label.
static bool find_part(rm_request *request, rm_swift_value whole, const char *name, size_t *index,
                      rm_swift_value *found) {
    bool is_tuple = whole.type->kind == RM_TYPE_SWIFT_TUPLE;
    rm_swift_part part;
    for (*index = 0; rm_swift_part_of(request, whole, *index, &part); ++*index) {
        bool is_at = is_tuple && strcmp(rm_format(request->arena, "%zu", *index), name) == 0;
        if (is_at || (part.name && strcmp(part.name, name) == 0)) {
            *found = part.value;
            return true;
        }
    }
    return false;
}

bool rm_step_into_swift_storage(rm_request *request, rm_swift_value storage,
                                rm_swift_storage_kind kind, rm_swift_step *step) {
    size_t index;
    if (kind == RM_STORED_LAZILY && storage.type->kind == RM_TYPE_SWIFT_OPTIONAL) {
        rm_swift_case found;
        if (!rm_swift_case_of(request, storage, &found))
            return false;
        if (!found.payload.type)
            return end_with(RM_STEP_UNSET, step);
        storage = found.payload;
    } else if (kind == RM_STORED_IN_BACKING &&
               find_part(request, storage, "wrappedValue", &index, &storage)) {
        kind = RM_STORED_IN_WRAPPER;
    }
    *step = (rm_swift_step){.outcome = RM_STEP_FOUND, .value = storage, .storage = kind};
    return true;
}

static bool is_lazy_field(rm_request *request, const rm_type *type, size_t index) {
    if (type->kind != RM_TYPE_SWIFT_STRUCT)
        return false;
    const rm_swift_field_list *fields = rm_swift_fields_of(request, type);
    return fields && index < fields->count && fields->items[index].is_lazy;
}

static bool step_to_part(rm_request *request, rm_swift_value whole, const char *name,
                         rm_swift_step *step) {
    size_t index;
    rm_swift_value part;
    if (find_part(request, whole, name, &index, &part)) {
        bool is_lazy = is_lazy_field(request, whole.type, index);
        return rm_step_into_swift_storage(request, part,
                                          is_lazy ? RM_STORED_LAZILY : RM_STORED_PLAINLY, step);
    }
    if (find_part(request, whole, rm_format(request->arena, "_%s", name), &index, &part))
        return rm_step_into_swift_storage(request, part, RM_STORED_IN_BACKING, step);
    return end_with(RM_STEP_MISSING, step);
}

static bool has_case(rm_request *request, const rm_type *type, const char *name) {
    const rm_swift_field_list *cases = rm_swift_fields_of(request, type);
    for (size_t i = 0; cases && i < cases->count; i++)
        if (strcmp(cases->items[i].name, name) == 0)
            return true;
    return false;
}

static bool step_to_payload(rm_request *request, rm_swift_value whole, const char *name,
                            rm_swift_step *step) {
    rm_swift_case found;
    if (!rm_swift_case_of(request, whole, &found))
        return false;
    if (strcmp(found.name, name) == 0)
        return found.payload.type ? arrive(found.payload, step)
                                  : end_with(RM_STEP_NO_PAYLOAD, step);
    end_with(has_case(request, whole.type, name) ? RM_STEP_OTHER_CASE : RM_STEP_MISSING, step);
    step->current_case = found.name;
    return true;
}

static bool is_typed_pointer(const rm_type *type) {
    static const char *const names[] = {"UnsafePointer", "UnsafeMutablePointer", NULL};
    return rm_is_any_standard_struct(type, names) && type->members.count == 1;
}

bool rm_step_to_swift_member(rm_request *request, rm_swift_value whole, const char *name,
                             rm_swift_step *step) {
    const rm_type *type = whole.type;
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    if (!layout || layout->form == RM_SWIFT_FORM_OPAQUE)
        return rm_fail(request, RM_UNSUPPORTED, whole.address, "nothing records its members");
    if (type->kind == RM_TYPE_SWIFT_ENUM)
        return step_to_payload(request, whole, name, step);
    if (!is_typed_pointer(type) || strcmp(name, "pointee") != 0)
        return step_to_part(request, whole, name, step);
    uint64_t address;
    rm_swift_value pointee;
    return rm_read_swift_word(request, whole, 0, &address) &&
           rm_read_swift_value(request, type->members.items[0].type, address, &pointee) &&
           arrive(pointee, step);
}

rm_swift_names rm_swift_member_names(rm_request *request, rm_swift_value value) {
    rm_swift_names names = {0};
    rm_swift_case found;
    if (value.type->kind == RM_TYPE_SWIFT_ENUM && rm_swift_case_of(request, value, &found) &&
        found.payload.type)
        RM_PUSH(request->arena, names, found.name);
    rm_swift_part part;
    for (size_t i = 0; rm_swift_part_of(request, value, i, &part); i++)
        RM_PUSH(request->arena, names, part.name ? part.name : rm_format(request->arena, "%zu", i));
    return names;
}

bool rm_is_swift_array(const rm_type *type) {
    static const char *const names[] = {"Array", "ContiguousArray", "ArraySlice", NULL};
    return rm_is_any_standard_struct(type, names);
}

bool rm_is_swift_dictionary(const rm_type *type) {
    return rm_is_standard_struct(type, "Dictionary");
}

static bool end_at_bridged(const rm_swift_collection *collection, rm_swift_step *step) {
    *step = (rm_swift_step){.outcome = RM_STEP_BRIDGED, .bridged = collection->storage};
    return true;
}

// The collection has been read from the wanted index on. Its own indexes start at `first`.
static bool end_at_element(const rm_swift_collection *array, uint64_t first, rm_swift_step *step) {
    if (array->is_bridged)
        return end_at_bridged(array, step);
    if (array->entries.count > 0)
        return arrive(array->entries.items[0].element, step);
    *step = (rm_swift_step){.outcome = RM_STEP_MISSING, .first = first, .count = array->count};
    return true;
}

bool rm_step_to_swift_element(rm_request *request, rm_swift_value array, uint64_t index,
                              rm_swift_step *step) {
    // A slice keeps the indexes that its elements had in the whole array.
    uint64_t first = 0;
    if (rm_is_standard_struct(array.type, "ArraySlice") &&
        !rm_read_swift_word(request, array, RM_SWIFT_SLICE_START, &first))
        return false;
    rm_swift_collection collection;
    return rm_read_swift_collection(request, array, index - first, 1, &collection) &&
           end_at_element(&collection, first, step);
}

bool rm_step_to_stored_element(rm_request *request, const rm_object *storage, uint64_t index,
                               rm_swift_step *step) {
    rm_swift_collection collection;
    if (!rm_read_swift_storage(request, storage, index, 1, &collection))
        return false;
    if (collection.kind != RM_KIND_ARRAY)
        return rm_fail(request, RM_ABSENT, storage->address,
                       "it is the storage of a dictionary or a set, which has no index");
    return end_at_element(&collection, 0, step);
}

// False for a key that is not an integer of at most 64 bits.
static bool read_integer(rm_request *request, rm_swift_value key, uint64_t *number) {
    static const char *const with_sign[] = {"Int", "Int8", "Int16", "Int32", "Int64", NULL};
    static const char *const without[] = {"UInt", "UInt8", "UInt16", "UInt32", "UInt64", NULL};
    bool is_signed = rm_is_any_standard_struct(key.type, with_sign);
    if (!is_signed && !rm_is_any_standard_struct(key.type, without))
        return false;
    uint64_t size = rm_swift_layout_of(request, key.type)->size.size;
    if (size == 0 || size > sizeof *number)
        return false;
    uint8_t bytes[sizeof *number];
    bool is_negative = is_signed && (key.bytes[size - 1] & 0x80);
    memset(bytes, is_negative ? 0xff : 0, sizeof bytes);
    memcpy(bytes, key.bytes, size);
    *number = rm_u64(bytes);
    return true;
}

typedef enum key_match { KEY_DIFFERS, KEY_MATCHES, KEY_IS_UNREAD } key_match;

static bool compare_key(rm_request *request, rm_swift_value stored, rm_swift_key key,
                        key_match *match) {
    uint64_t number, bridged;
    if (read_integer(request, stored, &number)) {
        *match = key.is_number && key.number == number ? KEY_MATCHES : KEY_DIFFERS;
        return true;
    }
    if (!rm_is_swift_string(stored.type))
        return rm_fail(request, RM_UNSUPPORTED, stored.address,
                       "its keys are neither strings nor integers");
    rm_text text;
    if (!rm_read_swift_string(request, stored, &text, &bridged))
        return false;
    size_t length = strlen(key.text);
    if (bridged || (text.is_cut && length > text.length))
        *match = KEY_IS_UNREAD;
    else if (!text.is_cut && text.length == length && memcmp(text.bytes, key.text, length) == 0)
        *match = KEY_MATCHES;
    else
        *match = KEY_DIFFERS;
    return true;
}

static void want_keys(rm_request *request, const rm_swift_collection *dictionary) {
    rm_batch batch = {0};
    for (size_t i = 0; i < dictionary->entries.count; i++)
        if (rm_is_swift_string(dictionary->entries.items[i].key.type))
            rm_want_swift_string(request, &batch, dictionary->entries.items[i].key);
    rm_fetch(request, &batch);
}

// Each process seeds its hashes at random, so the keys are searched in turn.
bool rm_step_to_swift_entry(rm_request *request, rm_swift_value dictionary, rm_swift_key key,
                            rm_swift_step *step) {
    rm_swift_collection collection;
    if (!rm_read_swift_collection(request, dictionary, 0, RM_MAX_SEARCHED_KEYS, &collection))
        return false;
    if (collection.is_bridged)
        return end_at_bridged(&collection, step);
    want_keys(request, &collection);
    bool has_unread_key = false;
    for (size_t i = 0; i < collection.entries.count; i++) {
        key_match match;
        if (!compare_key(request, collection.entries.items[i].key, key, &match))
            return false;
        if (match == KEY_MATCHES)
            return arrive(collection.entries.items[i].element, step);
        has_unread_key |= match == KEY_IS_UNREAD;
    }
    if (collection.count > collection.entries.count)
        return rm_fail(request, RM_OVER_LIMIT, collection.storage,
                       "the key is not among its first %d, and no more are searched",
                       RM_MAX_SEARCHED_KEYS);
    if (has_unread_key)
        return rm_fail(request, RM_UNSUPPORTED, collection.storage,
                       "some of its keys are bridged or very long, and no other matches");
    return end_with(RM_STEP_MISSING, step);
}

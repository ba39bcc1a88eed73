#include "runtime_model/inspect/keys.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/summaries.h"

enum { KEYS_IN_A_BATCH = 4096 };

typedef struct key {
    enum { OTHER, STRING, INTEGER, UNKNOWN } kind;
    rm_text text;
} key;

static key read_key(rm_request *request, uint64_t pointer) {
    rm_object object;
    rm_summary summary;
    if (!rm_identify(request, pointer, &object) || !rm_summarize(request, &object, &summary))
        return (key){.kind = UNKNOWN};
    if (summary.text.bytes)
        return (key){STRING, summary.text};
    rm_object_value value = summary.value;
    if (value.kind == RM_IS_INTEGER && value.integer == (int64_t)value.integer) {
        const char *digits = rm_format(request->arena, "%" PRId64, (int64_t)value.integer);
        return (key){INTEGER, {digits, strlen(digits), false}};
    }
    return (key){.kind = value.kind == RM_NO_VALUE ? UNKNOWN : OTHER};
}

bool rm_is_known_dictionary(const rm_object *object) {
    const rm_element_decoder *elements = object->decoder->elements;
    return elements && elements->kind_of(object->cls) == RM_KIND_DICTIONARY;
}

// 0 when there is none.
static uint64_t key_of_entry(rm_request *request, const rm_object *dictionary, uint32_t index) {
    rm_collection table = {0};
    size_t position = 2 * (size_t)index;
    uint64_t pointer = 0;
    // A key that the table does not retain may be a number, or freed.
    if (dictionary->decoder->elements->read_all(request, dictionary, &table) &&
        table.key_strength != RM_STRENGTH_UNKNOWN && position < table.elements.count &&
        table.elements.items[position].role == RM_KEY &&
        table.elements.items[position].index == index)
        pointer = table.elements.items[position].object;
    rm_release(request->arena, table.elements.items);
    rm_release(request->arena, table.words.items);
    return pointer;
}

const char *rm_name_dictionary_value(rm_request *request, const rm_object *dictionary,
                                     uint32_t index) {
    rm_summary summary;
    if (!rm_is_known_dictionary(dictionary) || !rm_summarize(request, dictionary, &summary) ||
        summary.value.kind != RM_IS_COLLECTION || summary.value.count > RM_MAX_LABELLED_PAIRS)
        return NULL;
    key found = read_key(request, key_of_entry(request, dictionary, index));
    if (found.kind == INTEGER)
        return rm_format(request->arena, "[%s]", found.text.bytes);
    return found.kind == STRING ? rm_name_by_key(request->arena, found.text) : NULL;
}

static void prefetch_keys(rm_request *request, const rm_collection *table, size_t first) {
    uint64_t keys[KEYS_IN_A_BATCH];
    size_t count = 0;
    for (size_t i = first; i < table->elements.count && count < KEYS_IN_A_BATCH; i += 2)
        keys[count++] = table->elements.items[i].object;
    rm_prefetch_summaries(request, keys, count);
}

static bool is_spelled(key found, const char *text) {
    return found.text.bytes && !found.text.is_cut && found.text.length == strlen(text) &&
           memcmp(found.text.bytes, text, found.text.length) == 0;
}

bool rm_look_up_key(rm_request *request, const rm_object *dictionary, const char *text,
                    uint64_t *value) {
    rm_collection table = {0};
    if (!rm_is_known_dictionary(dictionary))
        return rm_fail(request, RM_ABSENT, dictionary->address, "it is no known dictionary");
    if (!dictionary->decoder->elements->read_all(request, dictionary, &table))
        return false;
    bool has_unknown_keys = false;
    *value = 0;
    for (size_t i = 0; i + 1 < table.elements.count && !rm_must_stop(request); i += 2) {
        if (i / 2 % KEYS_IN_A_BATCH == 0)
            prefetch_keys(request, &table, i);
        key found = read_key(request, table.elements.items[i].object);
        has_unknown_keys |= found.kind == UNKNOWN || found.text.is_cut;
        if (!is_spelled(found, text))
            continue;
        *value = table.elements.items[i + 1].object;
        if (found.kind == STRING)
            return true;
    }
    return *value || !has_unknown_keys ||
           rm_fail(request, RM_UNSUPPORTED, dictionary->address,
                   "no key that can be read is spelled so, and some cannot be read");
}

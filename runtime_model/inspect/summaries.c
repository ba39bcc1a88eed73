#include "runtime_model/inspect/summaries.h"

#include "runtime_model/foundation/values.h"
#include "runtime_model/inspect/identify.h"

// CFURL makes a base absolute, so one is all that a URL normally has.
enum { MOST_BASES = 4 };
// An attributed string may have a localized one, which has the text.
enum { MOST_WRAPPERS = 2 };

static bool summarize_pointer(rm_request *request, uint64_t pointer, rm_summary *summary) {
    rm_object object;
    return rm_identify(request, pointer, &object) && rm_summarize(request, &object, summary);
}

rm_text rm_text_of_object(rm_request *request, uint64_t pointer) {
    rm_summary summary;
    for (unsigned wrappers = 0; wrappers <= MOST_WRAPPERS; wrappers++) {
        if (!summarize_pointer(request, pointer, &summary))
            break;
        if (!summary.text_object)
            return summary.text;
        pointer = summary.text_object;
    }
    return (rm_text){0};
}

static rm_text join_to_base(rm_arena *arena, rm_text relative, rm_text base) {
    static const char between[] = " -- ";
    if (!relative.bytes || relative.is_cut)
        return relative.bytes ? relative : base;
    size_t start_of_base = relative.length + strlen(between);
    char *bytes = rm_alloc(arena, start_of_base + base.length + 1, 1);
    memcpy(bytes, relative.bytes, relative.length);
    memcpy(bytes + relative.length, between, sizeof between);
    memcpy(bytes + start_of_base, base.bytes, base.length);
    return (rm_text){bytes, start_of_base + base.length, base.is_cut};
}

// As NSURL describes itself: its string, and then that of any base.
static bool spell_url(rm_request *request, rm_object_value url, rm_text *text) {
    *text = (rm_text){0};
    for (unsigned bases = 0; bases <= MOST_BASES && url.kind == RM_IS_URL; bases++) {
        rm_text string = rm_text_of_object(request, url.string);
        if (!string.bytes)
            return false;
        *text = join_to_base(request->arena, *text, string);
        if (!url.base)
            return true;
        rm_summary base;
        if (!summarize_pointer(request, url.base, &base))
            return false;
        url = base.value;
    }
    return false;
}

bool rm_summarize_whole(rm_request *request, const rm_object *object, rm_summary *summary) {
    if (!rm_summarize(request, object, summary))
        return false;
    if (summary->text_object)
        summary->text = rm_text_of_object(request, summary->text_object);
    if (summary->value.kind != RM_IS_URL || spell_url(request, summary->value, &summary->value.url))
        return true;
    *summary = (rm_summary){0};
    return rm_fail(request, RM_INVALID, object->address,
                   "the URL at " RM_ADDRESS " has a string or a base that cannot be read",
                   object->address);
}

void rm_prefetch_summaries(rm_request *request, const uint64_t *pointers, size_t count) {
    rm_prefetch_objects(request, pointers, count);
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        rm_object object;
        uint64_t isa;
        if (!rm_may_be_tagged(pointers[i]) && rm_read_cached(request, pointers[i], 8, &isa) &&
            rm_identify_quickly(request, pointers[i], &object) && object.decoder->has_value)
            rm_want_value(request, &batch, &object);
    }
    rm_fetch(request, &batch);
}

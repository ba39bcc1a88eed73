// What the pointers in a dump lead to.
#include "runtime_model/code/code_name.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/method_report.h"
#include "runtime_model/inspect/summaries.h"
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/target/images.h"

rm_referent *rm_add_referent(rm_value_reader *reader, const char *ivar_name, rm_pointee pointee,
                             rm_value *value) {
    rm_arena *arena = reader->request->arena;
    value->referent = rm_alloc(arena, 1, sizeof(rm_referent));
    value->referent->pointee = pointee;
    value->referent->object.decoder = &rm_nil_decoder;
    if (value->pointer)
        RM_PUSH(arena, reader->unfollowed, (rm_unfollowed){value, ivar_name});
    return value->referent;
}

// Such an object can stand in for one of any class.
static bool forwards_messages(rm_request *request, const rm_class *cls, rm_map *forwarders) {
    bool *forwards = rm_map_get(forwarders, cls->address);
    if (forwards)
        return *forwards;
    forwards = rm_alloc(request->arena, 1, sizeof *forwards);
    rm_map_put(request->arena, forwarders, cls->address, forwards);
    rm_method_report report;
    // No method has an empty selector.
    *forwards = rm_report_method(request, cls, false, "", &report) &&
                (report.fallbacks[RM_FORWARDING_TARGET] || report.fallbacks[RM_FORWARD_INVOCATION]);
    return *forwards;
}

const char *rm_expected_class(rm_request *request, const rm_type *type, const rm_object *object,
                              rm_map *forwarders) {
    size_t length = type->kind == RM_TYPE_OBJECT && type->name ? strcspn(type->name, "<") : 0;
    if (!length || object->kind != RM_INSTANCE || object->decoder->is_dead ||
        object->decoder->is_constant || !object->cls->is_realized)
        return NULL;
    const char *declared = rm_copy_string(request->arena, type->name, length);
    for (const rm_class *cls = object->cls; cls; cls = cls->superclass)
        if (strcmp(cls->name, declared) == 0 || !cls->runtime_name ||
            strcmp(cls->runtime_name, declared) == 0 ||
            (!cls->superclass && strcmp(cls->name, "NSObject") != 0))
            return NULL;
    // CoreFoundation gives this class to any type that it has no bridge for yet.
    bool is_unbridged = strcmp(object->cls->name, "__NSCFType") == 0;
    return is_unbridged || forwards_messages(request, object->cls, forwarders) ? NULL : declared;
}

static bool is_text_pointer(const rm_value *value) {
    rm_pointee pointee = value->referent->pointee;
    return pointee == RM_TO_C_STRING || pointee == RM_TO_SELECTOR;
}

static uint64_t text_address(rm_request *request, const rm_value *value) {
    return value->referent->pointee == RM_TO_SELECTOR ? rm_strip(request, value->pointer)
                                                      : value->pointer;
}

static bool is_deinitialized(rm_request *request, const rm_object *object) {
    return object->kind == RM_INSTANCE && object->cls->uses_swift_counts &&
           rm_count_retains(request, object).is_deallocating;
}

static bool follow(rm_value_reader *reader, const rm_value *value) {
    rm_request *request = reader->request;
    rm_referent *referent = value->referent;
    if (referent->pointee == RM_TO_CODE) {
        rm_code_name code = rm_name_function(request, value->pointer);
        referent->symbol = code.source == RM_NAMED_BY_ADDRESS ? NULL : code.name;
        if (code.source == RM_NAMED_BY_SYMBOL)
            referent->source = rm_source_at(request, code.start);
        return true;
    }
    if (is_text_pointer(value))
        return rm_read_text(request, text_address(request, value), RM_MAX_TEXT_LENGTH, "the text",
                            &referent->text);
    rm_summary summary;
    referent->is_object = rm_identify(request, value->pointer, &referent->object);
    if (!referent->is_object || !rm_summarize_whole(request, &referent->object, &summary))
        return false;
    referent->expected_class =
        rm_expected_class(request, value->type, &referent->object, &reader->forwarders);
    referent->is_deinitialized = is_deinitialized(request, &referent->object);
    referent->text = summary.text;
    referent->symbol = summary.symbol;
    referent->source = summary.source;
    if (summary.value.kind != RM_NO_VALUE) {
        rm_object_value *kept = rm_alloc(request->arena, 1, sizeof *kept);
        *kept = summary.value;
        referent->value = kept;
    }
    return true;
}

static void prefetch_referents(rm_value_reader *reader) {
    rm_request *request = reader->request;
    uint64_t *objects = rm_alloc(request->arena, reader->unfollowed.count, sizeof *objects);
    size_t count = 0;
    rm_batch texts = {0};
    for (size_t i = 0; i < reader->unfollowed.count; i++) {
        const rm_value *value = reader->unfollowed.items[i].value;
        if (is_text_pointer(value))
            rm_want_name(request, &texts, text_address(request, value));
        else if (value->referent->pointee != RM_TO_CODE)
            objects[count++] = value->pointer;
    }
    rm_fetch(request, &texts);
    rm_prefetch_summaries(request, objects, count);
    rm_release(request->arena, objects);
}

static size_t referent_text_length(const rm_referent *referent) {
    const rm_class *cls =
        referent->object.as_class ? referent->object.as_class : referent->object.cls;
    const char *observed = cls ? rm_observed_class(cls) : NULL;
    const rm_object_value *value = referent->value;
    size_t url = value && value->kind == RM_IS_URL ? value->url.length : 0;
    return url + rm_length_of(cls ? cls->name : NULL) + rm_length_of(observed) +
           referent->text.length + rm_length_of(referent->symbol) +
           rm_length_of(referent->source.file) + rm_length_of(referent->problem) +
           rm_length_of(referent->expected_class);
}

bool rm_follow_pointers(rm_value_reader *reader) {
    rm_request *request = reader->request;
    prefetch_referents(reader);
    size_t count = reader->unfollowed.count;
    reader->unfollowed.count = 0;
    for (size_t i = 0; i < count; i++) {
        rm_unfollowed next = reader->unfollowed.items[i];
        rm_referent *referent = next.value->referent;
        if (!follow(reader, next.value))
            referent->problem = rm_keep_error(request);
        if (referent->is_object && referent->object.kind == RM_INSTANCE)
            RM_PUSH(request->arena, reader->references, referent);
        if (!rm_spend(reader, next.ivar_name, 0, referent_text_length(referent)))
            return false;
    }
    return true;
}

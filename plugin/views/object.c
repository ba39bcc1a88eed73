#include "plugin/views/object.h"

enum { SHOWN_CHARACTERS = 40 };

static const char *describe_class_object(invocation *call, const char *kind, const rm_class *cls) {
    return FORMAT(call, "%s%s %s", rm_is_disowned(cls) ? "disowned " : "", kind, cls->name);
}

const char *describe_object(invocation *call, const rm_object *object) {
    switch (object->kind) {
    case RM_NIL:
        return "nil";
    case RM_CLASS_OBJECT:
        return describe_class_object(call, "class", object->as_class);
    case RM_METACLASS_OBJECT:
        return describe_class_object(call, "metaclass", object->as_class);
    case RM_TAGGED_POINTER:
        return FORMAT(call, "tagged %s", object->cls->name);
    case RM_INSTANCE:
        break;
    }
    return object->decoder->is_dead
               ? FORMAT(call, "zombie that was a %s", rm_zombie_of(object->cls))
               : object->cls->name;
}

const char *describe_count(invocation *call, const rm_retain_count *count) {
    if (count->certainty != RM_UNKNOWN)
        return FORMAT(call, "%s%" PRIu64, count->certainty == RM_AT_LEAST ? "at least " : "",
                      count->total);
    if (count->is_pinned)
        return "pinned";
    return count->home == RM_COUNTED_NOWHERE ? "none" : "unknown";
}

const char *describe_string(invocation *call, rm_text text) {
    return FORMAT(call, "@%s", text_quote(call->arena, text, SHOWN_CHARACTERS));
}

const char *describe_tagged_value(invocation *call, const rm_tagged_value *value) {
    if (!value->is_known)
        return NULL;
    if (value->tag == RM_TAG_NUMBER)
        return FORMAT(call, "(%s)%" PRId64, value->type, value->number);
    if (value->tag == RM_TAG_STRING)
        return describe_string(call, (rm_text){value->text, strlen(value->text), false});
    return FORMAT(call, "%s", value->text);
}

void print_object_heading(invocation *call, const rm_object *object) {
    output *out = &call->out;
    text_styled(out, STYLE_ADDRESS, FORMAT(call, RM_ADDRESS, object->address));
    text(out, "  ");
    text_wrapped_styled(out, 2, STYLE_NAME, describe_object(call, object));
}

bool note_disowned(invocation *call, const rm_class *cls) {
    if (!rm_is_disowned(cls))
        return false;
    note(call,
         "the runtime has disowned %s, since a weak-linked superclass is missing: it has no "
         "instances and no layout, and the program sees nil in its place",
         cls->name);
    return true;
}

void note_observing(invocation *call, const rm_class *cls) {
    if (rm_observed_class(cls))
        note(call, "%s is the subclass that key-value observing (KVO) made of %s", cls->name,
             rm_observed_class(cls));
}

void note_object(invocation *call, const rm_object *object, const rm_retain_count *count) {
    if (object->kind == RM_NIL)
        return;
    const rm_class *cls = object->as_class ? object->as_class : object->cls;
    if (object->decoder->is_dead)
        note(call, "this is a zombie: the %s at this address has been deallocated",
             rm_zombie_of(cls));
    note_observing(call, cls);
    if (!note_disowned(call, cls) && !cls->is_realized)
        note(call,
             "%s is unrealized: the runtime has not used it yet, and may still move its ivars",
             cls->name);
    if (count->may_be_deinitialized)
        note(call, "the object is deinitialized, unless a thread is still inside its deinit: it "
                   "owns nothing, and only unowned references keep its memory");
    else if (count->is_deallocating && count->home == RM_COUNTED_BY_SWIFT && count->swift_unowned)
        note(call, "the object is inside its deinit");
    else if (count->is_deallocating)
        note(call, "the object is deallocating: it is inside dealloc, or was freed and its memory "
                   "is not reused yet");
    if (count->caveat)
        note(call, "%s%s", count->caveat, describe_remedy(call, count->remedy));
}

void json_class(output *out, const char *key, const rm_class *cls) {
    if (!cls) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_address(out, "address", cls->address);
    json_string(out, "name", cls->is_nameless ? NULL : cls->name);
    if (cls->runtime_name && cls->runtime_name != cls->name)
        json_string(out, "mangled_name", cls->runtime_name);
    if (rm_is_disowned(cls))
        json_bool(out, "disowned", true);
    json_close_object(out);
}

void json_superclasses(output *out, const rm_class *cls) {
    json_open_array(out, "superclasses");
    for (; cls && cls->superclass; cls = cls->superclass)
        json_string(out, NULL, cls->superclass->name);
    json_close_array(out);
}

void json_retain_count(output *out, const rm_retain_count *count) {
    json_count_if(out, "retain_count", count->certainty == RM_EXACT, count->total);
    if (count->certainty == RM_AT_LEAST)
        json_count(out, "retain_count_at_least", count->total);
}

void json_tagged_value(output *out, const char *key, const rm_tagged_value *value) {
    if (value->is_known && value->tag == RM_TAG_NUMBER)
        json_integer(out, key, value->number, true);
    else
        json_string(out, key, value->is_known ? value->text : NULL);
}

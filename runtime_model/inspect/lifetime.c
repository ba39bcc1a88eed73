#include "runtime_model/inspect/lifetime.h"

#include "runtime_model/swift/symbols.h"
#include "runtime_model/target/threads.h"

typedef struct method_kind {
    const char *names[2];
    uint32_t frames; // how far up the stack to look for it
} method_kind;

// Every dump of a Swift object looks for an initializer, so that search is short.
static const method_kind initializer = {{"init", "__allocating_init"}, 6};
static const method_kind deinit = {{"deinit", "__deallocating_deinit"}, 64};

// Takes the last part off the dotted name in the first `*length` bytes. Returns its start.
static const char *take_last_part(const char *name, size_t *length, size_t *part_length) {
    size_t start = *length;
    while (start > 0 && name[start - 1] != '.')
        start--;
    *part_length = *length - start;
    *length = start ? start - 1 : 0;
    return name + start;
}

// "App.Feed.init" or "Feed.init(url:)": a debugger may leave out the module.
static bool is_method_of(const char *function, const method_kind *kind, const char *class_name) {
    static const char specialized[] = "specialized ";
    if (strncmp(function, specialized, strlen(specialized)) == 0)
        function += strlen(specialized);
    size_t length = strcspn(function, "(< "), class_length = strlen(class_name);
    size_t method_length, owner_length, name_length;
    const char *method = take_last_part(function, &length, &method_length);
    const char *owner = take_last_part(function, &length, &owner_length);
    const char *name = take_last_part(class_name, &class_length, &name_length);
    if (owner_length != name_length || memcmp(owner, name, name_length) != 0)
        return false;
    for (size_t i = 0; i < RM_COUNT_OF(kind->names); i++)
        if (strlen(kind->names[i]) == method_length &&
            !memcmp(method, kind->names[i], method_length))
            return true;
    return false;
}

static bool is_thread_in(rm_request *request, const method_kind *kind, const rm_class *cls) {
    size_t selected;
    rm_thread thread;
    if (!request->target->thread_count(request->target->context, &selected) ||
        !rm_thread_at(request, selected, &thread))
        return false;
    rm_stack_frame frame;
    for (uint32_t i = 0; i < kind->frames && rm_frame_at(request, thread.number, i, &frame); i++) {
        const char *name = frame.function ? rm_name_swift_symbol(request, frame.function) : NULL;
        const char *function = name ? name : frame.function;
        for (const rm_class *owner = cls; owner && function; owner = owner->superclass) {
            // The type's name has no generic arguments.
            const rm_type *type = rm_swift_type_of_class(request, owner);
            if (type && type->name && is_method_of(function, kind, type->name))
                return true;
        }
    }
    return false;
}

rm_lifetime rm_lifetime_of(rm_request *request, const rm_object *object,
                           const rm_retain_count *count, bool asks_thread) {
    const rm_class *cls = object->cls;
    if (object->decoder->is_dead)
        return RM_FIELDS_DESTROYED;
    if (object->kind != RM_INSTANCE || !cls->is_swift)
        return RM_FIELDS_SET;
    asks_thread = asks_thread && cls->swift_kind == RM_SWIFT_INSTANCE;
    if (count->is_deallocating) {
        bool is_in_deinit =
            !count->may_be_deinitialized || (asks_thread && is_thread_in(request, &deinit, cls));
        return is_in_deinit ? RM_FIELDS_BEING_DESTROYED : RM_FIELDS_DESTROYED;
    }
    // No weak reference can be made before all fields are set.
    bool may_be_new = asks_thread && !count->swift_side_entry;
    return may_be_new && is_thread_in(request, &initializer, cls) ? RM_FIELDS_BEING_SET
                                                                  : RM_FIELDS_SET;
}

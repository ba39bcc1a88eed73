#include "plugin/naming/class_name.h"

#include "plugin/naming/naming.h"
#include "plugin/naming/near.h"
#include "plugin/naming/operand.h"
#include "plugin/naming/pasted.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"

#include <ctype.h>

// How source code and linkers spell a class. LLDB turns @"Person" into @Person.
static const char *bare_name(invocation *call, const char *text) {
    static const struct {
        const char *before, *after;
    } forms[] = {{"[", " class]"}, {"[", " self]"}, {"", ".class"},         {"", ".self"},
                 {"", " *"},       {"", "*"},       {"_OBJC_CLASS_$_", ""}, {"OBJC_CLASS_$_", ""},
                 {"@", ""}};
    size_t length = strlen(text);
    for (size_t i = 0; i < RM_COUNT_OF(forms); i++) {
        size_t before = strlen(forms[i].before), after = strlen(forms[i].after);
        if (length > before + after && strncmp(text, forms[i].before, before) == 0 &&
            strcmp(text + length - after, forms[i].after) == 0)
            return rm_copy_string(call->arena, text + before, length - before - after);
    }
    return text;
}

// A local variable hides a class, as it does in source. Only names that are written like variables
// are tried, so that a class's name costs no search of the frame.
static bool names_an_object(invocation *call, const char *text) {
    if (isdigit((unsigned char)text[0]) || strchr("$(-", text[0]))
        return true;
    return islower((unsigned char)text[0]) && choose_frame(call) &&
           bridge_local(call->lldb, rm_copy_string(call->arena, text, strcspn(text, ".-[!? ")));
}

// Fails, with what is known of it, when the text or the address names a Swift class stub.
static bool refuse_stub(invocation *call, const char *text, uint64_t address) {
    rm_error earlier = call->request->error;
    rm_class_stubs stubs = {0};
    rm_find_class_stubs(call->request, &stubs);
    call->request->error = earlier;
    for (size_t i = 0; i < stubs.count; i++) {
        const rm_class_stub *stub = stubs.items[i];
        bool is_named = stub->runtime_name &&
                        (strcmp(text, stub->name) == 0 || strcmp(text, stub->runtime_name) == 0);
        if (stub->address != address && !is_named)
            continue;
        const char *names = stub->categories.items[0].name;
        for (size_t c = 1; c < stub->categories.count && strlen(names) < 200; c++)
            names = FORMAT(call, "%s, %s", names, stub->categories.items[c].name);
        return fail(call,
                    RM_ADDRESS " is only a stub of the Swift class %.200s, which is made on first "
                               "use; its categories include %s",
                    stub->address, stub->name, names);
    }
    return true;
}

static bool add_class_of_pointer(invocation *call, const char *text, uint64_t pointer,
                                 rm_class_set *found) {
    rm_object object;
    if (!rm_identify(call->request, pointer, &object)) {
        const rm_class *metadata = rm_swift_metadata_at(call->request, pointer);
        if (!metadata)
            return refuse_stub(call, text, pointer) && fail_with_model(call);
        RM_PUSH(call->arena, *found, metadata);
        return true;
    }
    if (object.kind == RM_NIL)
        return fail(call, "%.200s is nil, which has no class", text);
    RM_PUSH(call->arena, *found, object.as_class ? object.as_class : object.cls);
    return true;
}

static void consider_class_name(void *near, const char *name) {
    consider_name(near, name);
}

static bool fail_unknown(invocation *call, const char *name, const char *list_problem,
                         const char *variable_error) {
    const rm_type *value_type =
        call->request->abi->has_swift ? rm_find_swift_value_type(call->request, name) : NULL;
    if (value_type && value_type->name)
        return fail(call, "%.200s is %s, not a class; `isa dump` shows its values in an object",
                    value_type->name,
                    value_type->kind == RM_TYPE_SWIFT_ENUM ? "an enum" : "a struct");
    near_names near = {.typed = name};
    const char *advice = "; `isa classes '*Part*'` searches by part of a name";
    if (call->request->abi->has_swift)
        advice =
            FORMAT(call, "; a generic class exists only once the program has used it%s", advice);
    rm_each_class_name(call->request, strncmp(name, "_Tt", 3) == 0, consider_class_name, &near);
    bool looks_like_path = islower((unsigned char)name[0]) || strpbrk(name, "[-> ");
    if (!near.count && variable_error && looks_like_path)
        return fail(call, "no class named '%.200s', and %s", name, variable_error);
    return fail(call, "no class named '%.200s'%s%s", name,
                list_problem ? FORMAT(call, " among those found (%s)", list_problem) : "",
                near.count ? suggest_names(call->arena, &near) : advice);
}

static bool fail_ambiguous(invocation *call, const char *name, const rm_name_list *choices) {
    enum { MOST_CHOICES = 8 };
    size_t shown = rm_min(choices->count, MOST_CHOICES);
    const char *list = "";
    for (size_t i = 0; i < shown; i++)
        list =
            FORMAT(call, "%s%s%.200s", list, list_separator(i, choices->count), choices->items[i]);
    if (shown < choices->count)
        list = FORMAT(call, "%s and more, which `isa classes %.200s` lists", list, name);
    return fail(call, "%zu classes fit '%.200s': name %s", choices->count, name, list);
}

// Fails when the search does, when the name is short for several, or when it has classes and none
// can be read.
static bool find_classes(invocation *call, const char *name, rm_search_depth depth,
                         rm_named_classes *named) {
    if (!rm_find_classes(call->request, name, depth, named))
        return fail_with_model(call);
    if (named->choices.count)
        return fail_ambiguous(call, name, &named->choices);
    if (named->unreadable && !named->classes.count)
        return fail(call, "%s", named->unreadable);
    if (named->unreadable)
        mark_partial(call, named->unreadable);
    return true;
}

static bool is_generic_name(const char *text) {
    const char *bracket = strchr(text, '<');
    return bracket && bracket > text && !strstr(text, "0x");
}

static bool resolve_name(invocation *call, const char *name, rm_class_set *found) {
    rm_named_classes named;
    if (!find_classes(call, name, RM_SEARCH_QUICKLY, &named))
        return false;
    if (!named.classes.count) {
        // A variable is tried before all classes are listed, which is slow.
        uint64_t pointer;
        bool may_be_variable = !is_generic_name(name);
        if (may_be_variable && resolve_pointer(call, name, &pointer))
            return add_class_of_pointer(call, name, pointer, found);
        const char *variable_error = may_be_variable ? call->error : NULL;
        if (!find_classes(call, name, RM_SEARCH_EVERYWHERE, &named))
            return false;
        if (!named.classes.count)
            return refuse_stub(call, name, 0) &&
                   fail_unknown(call, name, named.list_problem, variable_error);
    }
    *found = named.classes;
    return true;
}

static bool resolve_spelling(invocation *call, const char *typed, rm_class_set *found) {
    *found = (rm_class_set){0};
    const char *text = unwrap_pasted(call, typed);
    if (!text)
        return false;
    if (!*text)
        return fail(call, "name a class, its address or one of its instances (see `help isa %s`)",
                    call->command->name);
    text = bare_name(call, text);
    uint64_t pointer;
    if (names_an_object(call, text))
        return resolve_pointer(call, text, &pointer) &&
               add_class_of_pointer(call, text, pointer, found);
    return resolve_name(call, text, found);
}

bool resolve_classes(invocation *call, const char *typed, rm_class_set *found) {
    *found = (rm_class_set){0};
    if (!open_runtime(call))
        return false;
    const char *exact = typed_spelling(call->arena, call->words, typed);
    return (exact && resolve_spelling(call, exact, found)) || resolve_spelling(call, typed, found);
}

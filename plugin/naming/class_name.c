#include "plugin/naming/class_name.h"

#include "plugin/naming/naming.h"
#include "plugin/naming/near.h"
#include "plugin/naming/operand.h"
#include "plugin/naming/pasted.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"

#include <ctype.h>
#include <stdlib.h>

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
    rm_error earlier = call->runtime->error;
    rm_class_stubs stubs = {0};
    rm_find_class_stubs(call->runtime, &stubs);
    call->runtime->error = earlier;
    for (size_t i = 0; i < stubs.count; i++) {
        const rm_class_stub *stub = stubs.items[i];
        if (stub->address != address && !is_either_name(text, stub->name, stub->runtime_name))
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
                                 class_set *found) {
    rm_object object;
    if (!rm_identify(call->runtime, pointer, &object))
        return refuse_stub(call, text, pointer) && fail_with_model(call);
    if (object.kind == RM_NIL)
        return fail(call, "%.200s is nil, which has no class", text);
    RM_PUSH(call->arena, *found, object.as_class ? object.as_class : object.cls);
    return true;
}

// Fails only when the name has classes and none can be read.
static bool search_catalog(invocation *call, const rm_catalog *catalog, const char *name,
                           class_set *found) {
    const char *problem = NULL;
    for (size_t i = 0; i < catalog->classes.count; i++) {
        const rm_class_summary *summary = &catalog->classes.items[i];
        if (!is_either_name(name, summary->name, summary->runtime_name))
            continue;
        const rm_class *cls = rm_class_at(call->runtime, summary->address);
        if (cls)
            RM_PUSH(call->arena, *found, cls);
        else
            problem = FORMAT(call, "%.200s at " RM_ADDRESS ": %s", name, summary->address,
                             call->runtime->error.message);
    }
    if (problem && found->count)
        mark_partial(call, problem);
    return !problem || found->count || fail(call, "%s", problem);
}

static bool fail_unknown(invocation *call, const rm_catalog *catalog, const char *name,
                         const char *variable_error) {
    near_names near = {.typed = name};
    for (size_t i = 0; i < catalog->classes.count; i++) {
        const rm_class_summary *cls = &catalog->classes.items[i];
        if (cls->runtime_name)
            consider_name(&near, strncmp(name, "_Tt", 3) == 0 ? cls->runtime_name : cls->name);
    }
    if (!near.count && (islower((unsigned char)name[0]) || strpbrk(name, "[-> ")))
        return fail(call, "no class named '%.200s', and %s", name, variable_error);
    return fail(call, "no class named '%.200s'%s%s", name,
                catalog->problem ? FORMAT(call, " among those found (%s)", catalog->problem) : "",
                near.count ? suggest_names(call->arena, &near)
                           : "; `isa classes '*Part*'` searches by part of a name");
}

static bool resolve_name(invocation *call, const char *name, class_set *found) {
    index_answer answer = look_up_in_index(call, name, found);
    if (answer == INDEX_HAS_NAME)
        return true;
    found->count = 0;
    // A variable is tried before the classes are read again, which is slow.
    uint64_t pointer;
    bool is_variable = answer == INDEX_LACKS_NAME && resolve_pointer(call, name, &pointer);
    rm_catalog catalog;
    if (!is_variable) {
        if (!read_catalog(call, &catalog) || !search_catalog(call, &catalog, name, found))
            return false;
        if (found->count)
            return true;
        if (!resolve_pointer(call, name, &pointer))
            return refuse_stub(call, name, 0) && fail_unknown(call, &catalog, name, call->error);
    }
    return add_class_of_pointer(call, name, pointer, found);
}

const rm_class *only_class_named(invocation *call, const char *name) {
    class_set found = {0};
    rm_catalog catalog;
    if (look_up_in_index(call, name, &found) != INDEX_HAS_NAME) {
        found.count = 0;
        if (!read_catalog(call, &catalog) || !search_catalog(call, &catalog, name, &found))
            return NULL;
    }
    return found.count == 1 ? found.items[0] : NULL;
}

static int in_use_first(const void *left, const void *right) {
    const rm_class *a = *(const rm_class *const *)left, *b = *(const rm_class *const *)right;
    if (a->is_realized != b->is_realized)
        return a->is_realized ? -1 : 1;
    return RM_ORDER(a->address, b->address);
}

static bool resolve_spelling(invocation *call, const char *typed, class_set *found) {
    *found = (class_set){0};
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
    if (!resolve_name(call, text, found))
        return false;
    if (found->count > 1)
        qsort(found->items, found->count, sizeof(const rm_class *), in_use_first);
    return true;
}

bool resolve_classes(invocation *call, const char *typed, class_set *found) {
    *found = (class_set){0};
    if (!open_runtime(call))
        return false;
    const char *exact = typed_spelling(call->arena, call->words, typed);
    return (exact && resolve_spelling(call, exact, found)) || resolve_spelling(call, typed, found);
}

#include "plugin/naming/selection.h"

#include "plugin/arguments.h"
#include "plugin/naming/class_name.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

#include <ctype.h>

bool select_classes(invocation *call, const char *typed, rm_selection *selection) {
    *selection = (rm_selection){.with_subclasses = has_option(call, "--subclasses")};
    rm_class_set *classes = &selection->classes;
    if (!resolve_classes(call, typed, classes))
        return false;
    if (classes->items[0]->is_metaclass)
        return fail(call, "that is the metaclass of %s: only classes have instances on the heap",
                    classes->items[0]->name);
    for (size_t i = 0; i < classes->count; i++)
        note_disowned(call, classes->items[i]);
    if (classes->count > 1)
        note(call, "%zu classes have this name, and all are counted", classes->count);
    return true;
}

// A star is also in `Person *`, in a cast, in a pasted line and in `*error`.
static bool has_wild_star(invocation *call, const char *typed) {
    if (!strchr(typed, '*') || strpbrk(typed, " ("))
        return false;
    uint64_t pointer;
    bool may_be_path = typed[0] == '*' && !isupper((unsigned char)typed[1]);
    return !may_be_path || !resolve_pointer(call, typed, &pointer);
}

// The other two wildcards are also in `items[2]` and `Box<Int?>`, so those are tried first.
static bool may_be_other_glob(const char *typed) {
    bool starts_as_class = isupper((unsigned char)typed[0]) || typed[0] == '?' || typed[0] == '[';
    return starts_as_class && strpbrk(typed, "?[") && !strpbrk(typed, " (");
}

bool select_classes_or_glob(invocation *call, const char *typed, rm_selection *selection) {
    if (!has_wild_star(call, typed)) {
        if (select_classes(call, typed, selection))
            return true;
        if (!may_be_other_glob(typed))
            return false;
    }
    *selection = (rm_selection){.glob = typed, .with_subclasses = has_option(call, "--subclasses")};
    return true;
}

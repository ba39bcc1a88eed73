#include "runtime_model/trace/origin.h"

#include "runtime_model/objc/abi/abi.h"

#include <fnmatch.h>

static bool matches_any(const char *text, const char *const *patterns) {
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

// What Swift's compiler adds to the program's image: the standard library's generic code, and
// helpers that copy or destroy a value for their caller. Swift's own LLDB demangles the names.
static const char *const compiler_functions[] = {
    "$ss*",
    "$sS[!o]*", // "So" is a class of Objective-C's, which the program may extend
    "$s*WO?",
    "$s*WO?Tm",
    "$s*w[cCtx][apPkx]",
    "$s*w[cCtx][apPkx]Tm",
    "__swift_*",
    "objectdestroy*",
    "Swift.*",
    "*specialization <*> of Swift.*",
    "*outlined *",
    "* value witness for *",
    NULL,
};

rm_code_origin rm_origin_of_code(const rm_request *request, const rm_place *place,
                                 const char *function) {
    static const char *const runtimes[] = {"libobjc.*", "libswiftCore.*", NULL};
    static const char *const runtime_functions[] = {"swift_*", "_swift_*", "*swift::*", NULL};
    // Linux has no one place for these.
    static const char *const libraries[] = {"libswift*", "libFoundation*", "libdispatch.*", NULL};
    const rm_image *image = &place->image;
    if (matches_any(image->name, runtimes))
        return RM_IN_RUNTIME;
    bool has_runtime_linked_in = place->image_index == request->abi->swift_image_index;
    if (has_runtime_linked_in && matches_any(function, runtime_functions))
        return RM_IN_RUNTIME;
    bool is_linux_library = strncmp(image->directory, "/lib/", strlen("/lib/")) == 0;
    if (is_linux_library || rm_is_system_image(image) || matches_any(image->name, libraries))
        return RM_IN_SYSTEM;
    return matches_any(function, compiler_functions) ? RM_IN_SYSTEM : RM_IN_PROGRAM;
}

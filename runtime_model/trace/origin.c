#include "runtime_model/trace/origin.h"

#include "runtime_model/objc/abi/abi.h"

#include <fnmatch.h>

static bool matches_any(const char *text, const char *const *patterns) {
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

// What compilers add to the program's image: helpers that copy or destroy a value for their caller,
// and the generic code of Swift's standard library. Swift's own LLDB demangles the names.
static const char *const compiler_functions[] = {
    "__copy_helper_block_*",
    "__destroy_helper_block_*",
    "__Block_byref_object_*",
    "__copy_constructor_*",
    "__copy_assignment_*",
    "__move_assignment_*",
    "__destructor_*",
    "OUTLINED_FUNCTION_*",
    "_start",
    "CFBridgingRe*", // inlined from Foundation's headers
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

bool rm_works_for_holder(const rm_function *function) {
    static const char *const names[] = {"*[dD]ealloc*",    "*[dD]ispose*",   "*[dD]estruct*",
                                        "*destroy*",       "*deinit*",       "_Block_*",
                                        "*_helper_block*", "*remove_assoc*", NULL};
    return matches_any(function->name, names);
}

// The part of a C++ function's name between its return type and its parameters, without the
// arguments of templates.
static void qualified_name(const char *function, char *name, size_t size) {
    size_t length = 0, depth = 0;
    for (const char *c = function; *c && (depth || *c != '(') && length + 1 < size; c++) {
        depth += *c == '<';
        if (!depth && *c == ' ')
            length = 0;
        else if (!depth)
            name[length++] = *c;
        depth -= depth && *c == '>';
    }
    name[length] = 0;
}

static bool is_constructor(const char *name) {
    const char *last = strrchr(name, ':');
    size_t length = last ? strlen(last + 1) : 0;
    size_t scope = last && last > name ? (size_t)(last - name) - 1 : 0;
    return length && scope >= length && memcmp(name + scope - length, last + 1, length) == 0;
}

bool rm_is_cxx_plumbing(const rm_function *function) {
    static const char *const names[] = {"std::*", "__gnu_cxx::*", "*::~*", "*::operator=", NULL};
    const char *anonymous = "(anonymous namespace)::";
    const char *start = function->name;
    if (strncmp(start, anonymous, strlen(anonymous)) == 0)
        start += strlen(anonymous);
    char name[256];
    qualified_name(start, name, sizeof name);
    name[strcspn(name, "[")] = 0; // libc++'s [abi:...] tags
    return matches_any(name, names) || is_constructor(name);
}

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

#include "plugin/commands/classes/classes.h"

#include "plugin/arguments.h"
#include "plugin/naming/near.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

typedef struct filter {
    const char *pattern, *module; // either may be null
    const char *typed_pattern;    // see typed_spelling
} filter;

// "UIKit" is also what its path, "UIKit.framework" or a glob names; "libobjc" is libobjc.A.dylib.
static bool is_module(const char *wanted, const char *name) {
    const char *extension = wanted + strcspn(wanted, ".");
    bool is_bundle = strcmp(extension, ".framework") == 0 || strcmp(extension, ".app") == 0;
    size_t length = is_bundle ? (size_t)(extension - wanted) : strlen(wanted);
    if (strncasecmp(wanted, name, length) == 0 && (name[length] == '.' || name[length] == '\0'))
        return true;
    return fnmatch(wanted, name, 0) == 0;
}

static const char *file_name(const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

// Settles which spelling of --module is meant, and fails if no image has that name.
static bool check_module(invocation *call, filter *filter) {
    if (!filter->module)
        return true;
    const char *typed_module = file_name(typed_spelling(call->arena, call->words, filter->module));
    filter->module = file_name(filter->module);
    rm_image image;
    near_names near = {.typed = filter->module};
    bool has_module = false;
    for (size_t i = 0; rm_image_at(call->request, i, &image); i++) {
        if (typed_module && is_module(typed_module, image.name))
            filter->module = typed_module;
        has_module = has_module || is_module(filter->module, image.name);
        if (!has_module)
            consider_name(&near, image.name);
    }
    if (has_module)
        return true;
    return fail(call, "no module named '%.200s'%s", filter->module,
                near.count ? suggest_names(call->arena, &near) : "; `image list` shows them");
}

static bool is_in_module(const filter *filter, const char *module) {
    return !filter->module || (module && is_module(filter->module, module));
}

static bool has_matching_name(const char *pattern, const rm_class_summary *cls) {
    if (!pattern || fnmatch(pattern, cls->name, 0) == 0)
        return true;
    if (cls->has_swift_name && rm_match_swift_name(pattern, cls->name) != RM_NAME_DIFFERS)
        return true;
    return cls->runtime_name && cls->runtime_name != cls->name &&
           fnmatch(pattern, cls->runtime_name, 0) == 0;
}

static bool is_wanted(void *context, const rm_class_summary *cls) {
    const filter *f = context;
    bool has_name = has_matching_name(f->pattern, cls) ||
                    (f->typed_pattern && has_matching_name(f->typed_pattern, cls));
    return has_name && is_in_module(f, cls->image);
}

static void note_listing(invocation *call, const rm_class_listing *found) {
    if (found->catalog.problem)
        mark_partial(call, found->catalog.problem);
    if (found->catalog.size_problem)
        mark_partial(call, found->catalog.size_problem);
    if (found->stub_problem)
        mark_partial(call, found->stub_problem);
    if (found->has_disowned)
        note(call, "a disowned class lacks a weak-linked superclass, so the runtime ignores it");
    if (found->has_stubs)
        note(call, "a stub stands for a Swift class that is made on first use");
    if (found->has_provisional)
        note(call, "Swift lays out some of these classes only on first use, so their sizes are "
                   "not final");
}

static int by_name(const void *left, const void *right) {
    const rm_class_summary *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : RM_ORDER(a->address, b->address);
}

// These two put the largest first.

static int by_size(const void *left, const void *right) {
    const rm_class_summary *a = left, *b = right;
    int order = RM_ORDER(b->instance_size, a->instance_size);
    return order ? order : by_name(a, b);
}

static int by_padding(const void *left, const void *right) {
    const rm_class_summary *a = left, *b = right;
    int order = RM_ORDER(b->padding, a->padding);
    return order ? order : by_name(a, b);
}

static bool run(invocation *call) {
    static const char *const orders[] = {"name", "size", "padding"};
    static int (*const comparisons[])(const void *, const void *) = {by_name, by_size, by_padding};
    size_t order = 0;
    filter filter = {.pattern = call->operands.count ? call->operands.items[0] : NULL,
                     .module = option_value(call, "--module")};
    filter.typed_pattern = typed_spelling(call->arena, call->words, joined_operands(call, 0));
    // The arguments of a generic class may have spaces between them.
    bool is_one_name = filter.typed_pattern || (filter.pattern && strchr(filter.pattern, '<'));
    if (is_one_name)
        filter.pattern = joined_operands(call, 0);
    if ((!is_one_name && !expect_at_most(call, 1)) ||
        !choice_option(call, "--sort", orders, RM_COUNT_OF(orders), &order) ||
        !open_runtime(call) || !check_module(call, &filter))
        return false;

    rm_catalog_query query = {is_wanted, &filter, comparisons[order] == by_padding};
    rm_class_listing found;
    if (!rm_read_class_listing(call->request, query, &found))
        return fail_with_model(call);
    note_listing(call, &found);
    class_listing listing = {found.catalog.classes, query.wants_padding};
    if (listing.rows.count)
        qsort(listing.rows.items, listing.rows.count, sizeof(rm_class_summary), comparisons[order]);
    else if (filter.pattern && !strchr(filter.pattern, '*'))
        note(call, "the pattern must match a whole name; try *%.200s*", filter.pattern);
    print_listing(call, &listing);
    return true;
}

const command classes_command = {
    .name = "classes",
    .summary = "List the classes in the process, with their sizes, superclasses and modules.",
    .syntax = "isa classes [pattern] [--module NAME] [--sort name|size|padding]",
    .details = "Lists each class once, whether compiled or made at run time, realized or not. The "
               "pattern is a glob over the whole name. Ctrl-C stops a long listing.",
    .example = "isa classes *Controller --module MyApp --sort size",
    .options =
        (const option[]){
            {"--module", "NAME", "Only classes of this executable, library or framework."},
            {"--sort", "ORDER", "By name, or by size or padding with the largest first."},
            {0},
        },
    .run = run,
};

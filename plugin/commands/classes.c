#include "plugin/commands/classes/classes.h"

#include "plugin/arguments.h"

#include "plugin/naming/near.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"
#include "plugin/views/class.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

typedef struct filter {
    const char *pattern, *module; // either may be null
    const char *typed_pattern;    // see typed_spelling
} filter;

// "UIKit" is also what its path, "UIKit.framework" or a glob names; "libobjc" is libobjc.A.dylib.
static bool is_module(const char *wanted, const char *name) {
    size_t wanted_stem = strcspn(wanted, "."), length = strlen(wanted);
    if (strcmp(wanted + wanted_stem, ".framework") == 0 ||
        strcmp(wanted + wanted_stem, ".app") == 0)
        length = wanted_stem;
    return (strncasecmp(wanted, name, length) == 0 && strchr(".", name[length])) ||
           fnmatch(wanted, name, 0) == 0;
}

static const char *file_name(const char *path) {
    return path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool check_module(invocation *call, filter *filter) {
    const char *typed_module =
        filter->module ? file_name(typed_spelling(call->arena, call->words, filter->module)) : NULL;
    filter->module = file_name(filter->module);
    rm_image image;
    near_names near = {.typed = filter->module};
    bool has_module = !filter->module;
    for (size_t i = 0; filter->module && rm_image_at(call->request, i, &image); i++) {
        if (typed_module && is_module(typed_module, image.name))
            filter->module = typed_module;
        has_module = has_module || is_module(filter->module, image.name);
        if (!has_module)
            consider_name(&near, image.name);
    }
    return has_module ||
           fail(call, "no module named '%.200s'%s", filter->module,
                near.count ? suggest_names(call->arena, &near) : "; `image list` shows them");
}

static bool is_in_module(const filter *filter, const char *module) {
    return !filter->module || (module && is_module(filter->module, module));
}

static bool has_matching_name(const char *pattern, const rm_class_summary *cls) {
    return !pattern || fnmatch(pattern, cls->name, 0) == 0 ||
           (cls->runtime_name && cls->runtime_name != cls->name &&
            fnmatch(pattern, cls->runtime_name, 0) == 0);
}

static bool is_wanted(void *context, const rm_class_summary *cls) {
    const filter *f = context;
    bool has_name = has_matching_name(f->pattern, cls) ||
                    (f->typed_pattern && has_matching_name(f->typed_pattern, cls));
    return has_name && is_in_module(f, cls->image);
}

// A stub gives way to the class that Swift has made of it.
static void add_stubs(invocation *call, filter *filter, class_listing *listing) {
    rm_class_stubs stubs = {0};
    if (!rm_find_class_stubs(call->request, &stubs))
        mark_partial(call, rm_keep_error(call->request));
    for (size_t i = 0; i < stubs.count; i++) {
        const rm_class_stub *stub = stubs.items[i];
        rm_class_summary row = {.address = stub->address,
                                .name = stub->name,
                                .runtime_name = stub->runtime_name,
                                .image = module_of(call, stub->address),
                                .is_stub = true};
        rm_named_classes made;
        if (!is_wanted(filter, &row) ||
            (rm_find_classes(call->request, stub->name, RM_SEARCH_QUICKLY, &made) &&
             made.classes.count))
            continue;
        note(call, "a stub stands for a Swift class that is made on first use");
        RM_PUSH(call->arena, listing->rows, row);
    }
}

static bool find_rows(invocation *call, filter *filter, class_listing *listing) {
    rm_catalog catalog;
    rm_catalog_query query = {is_wanted, filter, listing->shows_padding};
    if (!rm_read_catalog(call->request, query, &catalog))
        return fail_with_model(call);
    if (catalog.problem)
        mark_partial(call, catalog.problem);
    if (catalog.size_problem)
        mark_partial(call, catalog.size_problem);
    listing->rows = catalog.classes;
    bool has_disowned = false, has_provisional = false;
    for (size_t i = 0; i < listing->rows.count; i++) {
        has_disowned |= listing->rows.items[i].is_disowned;
        has_provisional |= listing->rows.items[i].is_provisional;
    }
    if (has_disowned)
        note(call, "a disowned class lacks a weak-linked superclass, so the runtime ignores it");
    add_stubs(call, filter, listing);
    if (has_provisional)
        note(call, "Swift lays out some of these classes only on first use, so their sizes are "
                   "not final");
    return true;
}

static int by_name(const void *left, const void *right) {
    const rm_class_summary *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : RM_ORDER(a->address, b->address);
}

static int by_size(const void *left, const void *right) {
    uint64_t a = ((const rm_class_summary *)left)->instance_size;
    uint64_t b = ((const rm_class_summary *)right)->instance_size;
    return a == b ? by_name(left, right) : a < b ? 1 : -1;
}

static int by_padding(const void *left, const void *right) {
    uint64_t a = ((const rm_class_summary *)left)->padding,
             b = ((const rm_class_summary *)right)->padding;
    return a == b ? by_name(left, right) : a < b ? 1 : -1;
}

static bool run(invocation *call) {
    static const char *const orders[] = {"name", "size", "padding"};
    static int (*const comparisons[])(const void *, const void *) = {by_name, by_size, by_padding};
    size_t order = 0;
    filter filter = {.pattern = call->operands.count ? call->operands.items[0] : NULL,
                     .module = option_value(call, "--module")};
    filter.typed_pattern = typed_spelling(call->arena, call->words, joined_operands(call, 0));
    if (filter.typed_pattern)
        filter.pattern = joined_operands(call, 0);
    if ((!filter.typed_pattern && !expect_at_most(call, 1)) ||
        !choice_option(call, "--sort", orders, RM_COUNT_OF(orders), &order) ||
        !open_runtime(call) || !check_module(call, &filter))
        return false;

    class_listing listing = {.shows_padding = comparisons[order] == by_padding};
    if (!find_rows(call, &filter, &listing))
        return false;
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

#include "plugin/commands/classes/classes.h"

#include "plugin/arguments.h"
#include "plugin/naming/class_index.h"
#include "plugin/naming/near.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"
#include "plugin/views/class.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

enum { CLASSES_BETWEEN_CHECKS = 1024 };

typedef struct filter {
    const char *pattern, *module;  // either may be null
    const char *typed_pattern;     // see typed_spelling
    RM_ARRAY(const char *) images; // names, by index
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

static bool list_images(invocation *call, filter *filter) {
    const char *typed_module =
        filter->module ? file_name(typed_spelling(call->arena, call->words, filter->module)) : NULL;
    filter->module = file_name(filter->module);
    rm_image image;
    near_names near = {.typed = filter->module};
    bool has_module = !filter->module;
    while (bridge_image(call->lldb, filter->images.count, &image)) {
        RM_PUSH(call->arena, filter->images, image.name);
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

// False when something could not be read; the row then has what could.
static bool measure(rm_runtime *runtime, bool with_padding, class_row *row) {
    rm_class cls;
    if (!rm_read_class_in_passing(runtime, row->address, &cls))
        return false;
    row->superclass = cls.superclass ? cls.superclass->name : NULL;
    row->is_disowned = rm_is_disowned(&cls);
    if (row->is_disowned)
        return true;
    const rm_final_size *size = rm_final_size_of(runtime, &cls);
    if (!size)
        return false;
    row->has_size = true;
    row->instance_size = size->instance_size;
    row->is_provisional = size->is_provisional;
    if (!with_padding || size->is_provisional)
        return true;
    uint64_t used;
    row->has_padding = rm_count_used_bytes(runtime, &cls, &used);
    row->padding = row->has_padding ? rm_padding(size, used) : 0;
    return row->has_padding;
}

static bool has_class_named(const rm_catalog *catalog, const char *name) {
    for (size_t i = 0; i < catalog->classes.count; i++)
        if (strcmp(catalog->classes.items[i].name, name) == 0)
            return true;
    return false;
}

// A stub gives way to the class that Swift has made of it.
static void add_stubs(invocation *call, const filter *filter, const rm_catalog *catalog,
                      class_listing *listing) {
    rm_class_stubs stubs = {0};
    if (!rm_find_class_stubs(call->runtime, &stubs))
        mark_partial(call, rm_keep_error(call->runtime));
    for (size_t i = 0; i < stubs.count; i++) {
        const rm_class_stub *stub = stubs.items[i];
        rm_class_summary names = {.name = stub->name, .runtime_name = stub->runtime_name};
        const char *module = module_of(call, stub->address);
        if (!has_matching_name(filter->pattern, &names) || !is_in_module(filter, module) ||
            has_class_named(catalog, stub->name))
            continue;
        note(call, "a stub stands for a Swift class that is made on first use");
        RM_PUSH(call->arena, listing->rows,
                (class_row){.address = stub->address,
                            .name = stub->name,
                            .runtime_name = stub->runtime_name,
                            .module = module,
                            .is_stub = true});
    }
}

static bool find_rows(invocation *call, const filter *filter, class_listing *listing) {
    rm_catalog catalog;
    if (!read_catalog(call, &catalog))
        return false;
    if (catalog.problem)
        mark_partial(call, catalog.problem);
    bool is_whole = true, has_provisional = false;
    for (size_t i = 0; i < catalog.classes.count; i++) {
        const rm_class_summary *cls = &catalog.classes.items[i];
        if (i % CLASSES_BETWEEN_CHECKS == 0 && bridge_was_interrupted(call->lldb))
            return fail(call, "interrupted");
        if (!has_matching_name(filter->pattern, cls) &&
            !(filter->typed_pattern && has_matching_name(filter->typed_pattern, cls)))
            continue;
        class_row row = {.address = cls->address,
                         .name = cls->name,
                         .runtime_name = cls->runtime_name,
                         .module = cls->image_index < filter->images.count
                                       ? filter->images.items[cls->image_index]
                                       : module_of(call, cls->address),
                         .is_realized = cls->is_realized};
        if (!is_in_module(filter, row.module))
            continue;
        if (!measure(call->runtime, listing->shows_padding, &row) && is_whole) {
            mark_partial(call, FORMAT(call, "%.200s: %s", row.name, call->runtime->error.message));
            is_whole = false;
        }
        if (row.is_disowned)
            note(call,
                 "a disowned class lacks a weak-linked superclass, so the runtime ignores it");
        has_provisional |= row.is_provisional;
        RM_PUSH(call->arena, listing->rows, row);
    }
    add_stubs(call, filter, &catalog, listing);
    if (has_provisional)
        note(call, "Swift lays out some of these classes only on first use, so their sizes are "
                   "not final");
    return true;
}

static int by_name(const void *left, const void *right) {
    const class_row *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : RM_ORDER(a->address, b->address);
}

static int by_size(const void *left, const void *right) {
    uint64_t a = ((const class_row *)left)->instance_size;
    uint64_t b = ((const class_row *)right)->instance_size;
    return a == b ? by_name(left, right) : a < b ? 1 : -1;
}

static int by_padding(const void *left, const void *right) {
    uint64_t a = ((const class_row *)left)->padding, b = ((const class_row *)right)->padding;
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
        !open_runtime(call) || !list_images(call, &filter))
        return false;

    class_listing listing = {.shows_padding = comparisons[order] == by_padding};
    rm_prefetch *prefetch = rm_begin_prefetch(call->runtime);
    bool is_found = find_rows(call, &filter, &listing);
    rm_end_prefetch(call->runtime, prefetch);
    if (!is_found)
        return false;
    if (listing.rows.count)
        qsort(listing.rows.items, listing.rows.count, sizeof(class_row), comparisons[order]);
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

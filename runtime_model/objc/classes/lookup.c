#include "runtime_model/objc/classes/lookup.h"

#include "runtime_model/objc/classes/name_index.h"
#include "runtime_model/objc/classes/name_match.h"

#include <stdlib.h>

static bool has_name(const rm_class *cls, const char *name) {
    return !cls->is_nameless && rm_match_class_name(name, cls) == RM_NAME_IS_EXACT;
}

typedef struct image_search {
    const char *name;
    rm_arena *arena;
    RM_ARRAY(rm_class) found; // with only what the index takes
} image_search;

static void take_if_named(image_search *search, const rm_class *cls) {
    if (!has_name(cls, search->name))
        return;
    rm_class copy = *cls;
    copy.name = copy.runtime_name = search->name;
    RM_PUSH(search->arena, search->found, copy);
}

static void take_named(rm_request *request, void *search, rm_class *classes,
                       const rm_listed_class *listed, size_t count) {
    (void)request;
    (void)listed;
    for (size_t i = 0; i < count; i++)
        take_if_named(search, &classes[i]);
}

// False when the image may have a class of that name that was not found.
static bool search_image(rm_request *request, size_t index, const char *symbol,
                         image_search *search) {
    rm_range section;
    if (!rm_image_section(request, index, RM_CLASS_LIST_SECTION, &section))
        return true;
    rm_class cls = {.address = rm_image_symbol(request, index, symbol)};
    if (cls.address) {
        rm_prefetch_classes(request, &cls.address, 1);
        rm_read_classes(request, &cls, 1);
        if (cls.name)
            take_if_named(search, &cls);
        return cls.name && has_name(&cls, search->name);
    }
    // The image may be stripped. Its file tells whether listing it is worth the round trips.
    if (!rm_image_may_have_class_name(request, index, search->name))
        return true;
    rm_class_list list;
    return rm_list_image_classes(request, index, &list) &&
           rm_walk_classes(request, &list, take_named, search) && !list.problem;
}

// Indexes all the compiled classes of that name, or none.
static void search_images(rm_request *request, const char *name) {
    // Neither symbols nor strings spell a Swift class as its source does.
    if (strpbrk(name, ".<"))
        return;
    const char *symbol = rm_format(request->arena, "OBJC_CLASS_$_%s", name);
    image_search search = {name, request->arena, {0}};
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (!search_image(request, i, symbol, &search))
            return;
    rm_class_names *names = &request->process->class_names;
    names->is_incomplete = true;
    for (size_t i = 0; i < search.found.count; i++)
        rm_index_class(&names->compiled, &search.found.items[i]);
    names->is_incomplete = false;
}

// Whether the runtime uses a copy of this compiled class in its place; see walk.c.
static bool was_moved(rm_request *request, const rm_class *cls, const char *name) {
    const rm_class_names *names = &request->process->class_names;
    if (cls->is_realized || (!names->generation && !rm_index_run_time_classes(request)))
        return false;
    const rm_name_entry *entry = NULL;
    while ((entry = rm_next_named(&names->made_at_run_time, name, entry)))
        if (entry->ro == cls->ro)
            return true;
    return false;
}

// A generic class of Swift's can be in both indexes.
static bool is_found_already(const rm_named_classes *found, const rm_class *cls) {
    return found->classes.count && found->classes.items[0] == cls;
}

// Each class is read before it counts. False when the index is wrong about one.
static bool add_indexed(rm_request *request, const rm_cache *index, const char *name,
                        rm_named_classes *found) {
    bool is_compiled = index == &request->process->class_names.compiled;
    const rm_name_entry *entry = NULL;
    while ((entry = rm_next_named(index, name, entry))) {
        const rm_class *cls = rm_class_at(request, entry->address);
        if (!cls)
            found->unreadable = rm_format(request->arena, "%.200s at " RM_ADDRESS ": %s", name,
                                          entry->address, request->error.message);
        else if (!has_name(cls, name))
            return false;
        else if (is_compiled ? !was_moved(request, cls, name) : !is_found_already(found, cls))
            RM_PUSH(request->arena, found->classes, cls);
    }
    return true;
}

static bool add_named(rm_request *request, const char *name, rm_named_classes *found) {
    rm_class_names *names = &request->process->class_names;
    return add_indexed(request, &names->compiled, name, found) &&
           add_indexed(request, &names->made_at_run_time, name, found);
}

typedef struct swift_search {
    const char *typed;
    rm_arena *arena;
    rm_name_match best;
    rm_name_list names; // those that match so well
} swift_search;

static void consider_entry(void *context, const rm_name_entry *entry) {
    swift_search *search = context;
    if (!entry->is_swift)
        return;
    rm_name_match match = rm_match_swift_name(search->typed, entry->name);
    if (match == RM_NAME_DIFFERS || match < search->best)
        return;
    if (match > search->best)
        search->names.count = 0;
    search->best = match;
    RM_PUSH(search->arena, search->names, entry->name);
}

static void each_entry(rm_request *request, void (*visit)(void *, const rm_name_entry *),
                       void *context) {
    const rm_class_names *names = &request->process->class_names;
    const rm_map *maps[] = {&names->compiled.entries, &names->made_at_run_time.entries};
    for (size_t m = 0; m < RM_COUNT_OF(maps); m++)
        for (size_t i = 0; i < rm_map_capacity(maps[m]); i++)
            for (const rm_name_entry *entry = maps[m]->entries[i].value; entry; entry = entry->next)
                visit(context, entry);
}

static int alphabetically(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Where no class has the very name: those of the one Swift name that it is short for, or else the
// names to choose from.
static void add_by_short_name(rm_request *request, const char *typed, rm_named_classes *found) {
    swift_search search = {.typed = typed, .arena = request->arena};
    each_entry(request, consider_entry, &search);
    if (search.names.count == 0)
        return;
    const char **names = search.names.items;
    qsort(names, search.names.count, sizeof *names, alphabetically);
    if (strcmp(names[0], names[search.names.count - 1]) == 0) {
        add_named(request, names[0], found);
        return;
    }
    for (size_t i = 0; i < search.names.count; i++)
        if (i == 0 || strcmp(names[i], names[i - 1]) != 0)
            RM_PUSH(request->arena, found->choices, rm_format(request->arena, "%s", names[i]));
}

// False when only a new listing can tell.
static bool search_index(rm_request *request, const char *name, rm_named_classes *found) {
    rm_class_names *names = &request->process->class_names;
    if (!names->listing && !rm_next_named(&names->compiled, name, NULL))
        search_images(request, name);
    if (!add_indexed(request, &names->compiled, name, found))
        return false;
    if (found->classes.count && !rm_next_named(&names->made_at_run_time, name, NULL))
        return true;
    if (!rm_index_run_time_classes(request) ||
        !add_indexed(request, &names->made_at_run_time, name, found))
        return false;
    if (found->classes.count || !names->listing)
        return found->classes.count;
    add_by_short_name(request, name, found);
    if (found->classes.count && !strchr(found->classes.items[0]->name, '<'))
        return true;
    bool may_be_generic = request->abi->has_swift || strncmp(name, "_TtG", 4) == 0;
    return !may_be_generic || !rm_may_lack_generic_classes(request);
}

static int in_use_first(const void *left, const void *right) {
    const rm_class *a = *(const rm_class *const *)left, *b = *(const rm_class *const *)right;
    if (a->is_realized != b->is_realized)
        return a->is_realized ? -1 : 1;
    return RM_ORDER(a->address, b->address);
}

bool rm_find_classes(rm_request *request, const char *name, rm_search_depth depth,
                     rm_named_classes *found) {
    rm_class_names *names = &request->process->class_names;
    if (names->is_incomplete)
        rm_forget_class_names(names);
    *found = (rm_named_classes){0};
    if (search_index(request, name, found)) {
        if (names->listing && names->listing->problem)
            found->list_problem = rm_format(request->arena, "%s", names->listing->problem);
    } else {
        *found = (rm_named_classes){0};
        if (depth == RM_SEARCH_QUICKLY)
            return true;
        if (!rm_index_all_classes(request, NULL, NULL, &found->list_problem))
            return false;
        add_named(request, name, found);
        if (!found->classes.count && !found->unreadable)
            add_by_short_name(request, name, found);
    }
    if (found->classes.count > 1)
        qsort(found->classes.items, found->classes.count, sizeof(const rm_class *), in_use_first);
    return true;
}

const rm_class *rm_only_class_named(rm_request *request, const char *name) {
    rm_named_classes found;
    if (!rm_find_classes(request, name, RM_SEARCH_EVERYWHERE, &found) || found.classes.count != 1)
        return NULL;
    return has_name(found.classes.items[0], name) ? found.classes.items[0] : NULL;
}

typedef struct name_visitor {
    bool wants_mangled;
    void (*visit)(void *context, const char *name);
    void *context;
} name_visitor;

static void visit_name(void *context, const rm_name_entry *entry) {
    const name_visitor *visitor = context;
    if (entry->is_mangled == visitor->wants_mangled)
        visitor->visit(visitor->context, entry->name);
}

void rm_each_class_name(rm_request *request, bool wants_mangled,
                        void (*visit)(void *context, const char *name), void *context) {
    each_entry(request, visit_name, &(name_visitor){wants_mangled, visit, context});
}

#include "runtime_model/objc/classes/name_index.h"

enum { LOOK_AHEAD = 8 }; // classes

const rm_name_entry *rm_next_named(const rm_cache *index, const char *name,
                                   const rm_name_entry *previous) {
    const rm_name_entry *entry =
        previous ? previous->next : rm_cache_get(index, rm_hash_name(name));
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static void add_entry(rm_cache *index, const rm_class *cls, const char *name, bool is_mangled) {
    size_t length = strlen(name);
    uint64_t hash = rm_hash_bytes(name, length);
    rm_name_entry *entry = rm_alloc(&index->arena, 1, sizeof *entry + length + 1);
    entry->next = rm_cache_get(index, hash);
    entry->address = cls->address;
    entry->ro = cls->ro;
    entry->is_mangled = is_mangled;
    entry->is_swift = !is_mangled && rm_has_swift_name(cls);
    memcpy(entry->name, name, length + 1);
    rm_cache_put(index, hash, entry);
}

void rm_index_class(rm_cache *index, const rm_class *cls) {
    if (cls->is_nameless)
        return;
    add_entry(index, cls, cls->name, false);
    if (cls->runtime_name && cls->name != cls->runtime_name)
        add_entry(index, cls, cls->runtime_name, true);
}

// 0 where the runtime has no count, or has not started.
static uint64_t current_generation(rm_request *request) {
    uint64_t generation;
    return rm_read_class_generation(request, &generation) ? generation : 0;
}

typedef struct indexer {
    bool is_whole_listing;
    rm_class_visitor *visit;
    void *context;
} indexer;

static void index_classes(rm_request *request, void *context, rm_class *classes,
                          const rm_listed_class *listed, size_t count) {
    rm_class_names *names = &request->process->class_names;
    const indexer *next = context;
    const rm_map *compiled = &names->compiled.entries;
    for (size_t i = 0; i < count; i++) {
        // Each name is a cache miss in a large table, so that of a later one is started now.
        if (i + LOOK_AHEAD < count && compiled->entries) {
            uint64_t hash = rm_hash_name(classes[i + LOOK_AHEAD].name);
            __builtin_prefetch(&compiled->entries[rm_map_home(compiled, hash)]);
        }
        bool is_generic = rm_has_swift_name(&classes[i]) && strchr(classes[i].name, '<');
        bool is_compiled =
            listed[i].image_index != RM_NO_IMAGE || (is_generic && next->is_whole_listing);
        rm_index_class(is_compiled ? &names->compiled : &names->made_at_run_time, &classes[i]);
    }
    if (next->visit)
        next->visit(request, next->context, classes, listed, count);
}

bool rm_index_all_classes(rm_request *request, rm_class_visitor *visit, void *context,
                          const char **problem) {
    rm_class_names *names = &request->process->class_names;
    size_t failures = request->reads.failures;
    rm_forget_class_names(names);
    names->is_incomplete = true;
    rm_class_list *list = rm_alloc(&names->compiled.arena, 1, sizeof *list);
    rm_arena *results = rm_switch_arena(request, &names->compiled.arena);
    bool is_listed = rm_list_all_classes(request, list);
    if (is_listed)
        rm_map_reserve(request->arena, &names->compiled.entries, list->classes.count);
    is_listed = is_listed &&
                rm_walk_classes(request, list, index_classes, &(indexer){true, visit, context});
    rm_switch_arena(request, results);
    if (!is_listed)
        return false;
    *problem = list->problem ? rm_format(results, "%s", list->problem) : NULL;
    names->listing = list;
    names->generation = current_generation(request);
    list->generation = names->generation;
    list->snapshot = request->process->snapshot.serial;
    names->is_incomplete = request->reads.failures != failures;
    return true;
}

bool rm_may_lack_generic_classes(rm_request *request) {
    const rm_class_list *listing = request->process->class_names.listing;
    if (listing->snapshot == request->process->snapshot.serial)
        return false;
    return !listing->generation || listing->generation != current_generation(request);
}

static bool is_compiled(rm_request *request, uint64_t address) {
    const rm_class_list *listing = request->process->class_names.listing;
    if (listing) {
        const rm_listed_class *listed = rm_find_listed_class(listing, address);
        return listed && listed->image_index != RM_NO_IMAGE;
    }
    rm_region segment;
    return rm_segment_at(request, address, &segment);
}

bool rm_index_run_time_classes(rm_request *request) {
    rm_class_names *names = &request->process->class_names;
    uint64_t generation = current_generation(request);
    if (generation && generation == names->generation)
        return true;
    names->generation = 0;
    rm_clear_cache(&names->made_at_run_time);
    rm_class_list list;
    if (!rm_list_named_classes(request, &list) || list.problem)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < list.classes.count; i++)
        if (!is_compiled(request, list.classes.items[i].address))
            list.classes.items[count++] = list.classes.items[i];
    list.classes.count = count;
    size_t failures = request->reads.failures;
    if (!rm_walk_classes(request, &list, index_classes, &(indexer){0}) ||
        request->reads.failures != failures)
        return false;
    names->generation = generation;
    return true;
}

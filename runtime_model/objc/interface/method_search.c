#include "runtime_model/objc/interface/method_search.h"

#include "runtime_model/objc/classes/lookup.h"

static bool add_list(rm_method_search *search, rm_searched_list list) {
    rm_request *request = search->reader.request;
    if (search->lists.count == RM_MAX_LISTS)
        return rm_fail(request, RM_OVER_LIMIT, list.address,
                       "the class and its superclasses have more than %d method lists",
                       RM_MAX_LISTS);
    RM_PUSH(request->arena, search->lists, list);
    return true;
}

// A metaclass does not point to its class. That is `receiver` or one of its superclasses, or else
// it has the metaclass's name.
static const rm_class *class_of_metaclass(rm_request *request, const rm_class *metaclass,
                                          const rm_class *receiver) {
    for (; receiver; receiver = receiver->superclass)
        if (receiver->metaclass_address == metaclass->address)
            return receiver;
    const rm_class *named = rm_only_class_named(request, metaclass->name);
    if (named && named->metaclass_address == metaclass->address)
        return named;
    rm_fail(request, RM_ABSENT, metaclass->address,
            "the metaclass %.200s is unrealized, and its class was not found", metaclass->name);
    return NULL;
}

// The runtime attaches a category only when it realizes the class, as a first message does.
static bool add_waiting_lists(rm_method_search *search, const rm_class *cls,
                              const rm_class *receiver, const rm_lists *present) {
    rm_request *request = search->reader.request;
    const rm_class *target = cls->is_metaclass ? class_of_metaclass(request, cls, receiver) : cls;
    const rm_map none = {0};
    rm_categories categories = {0};
    if (!target || !rm_find_categories(request, target, &none, &none, true, &categories))
        return false;
    search->may_miss_categories |= rm_is_system_class(request, target);
    rm_map known = {0};
    for (size_t i = 0; i < present->addresses.count; i++)
        rm_map_put(request->arena, &known, present->addresses.items[i], present);
    rm_slot slot = cls->is_metaclass ? RM_SLOT_CLASS_METHODS : RM_SLOT_METHODS;
    for (size_t i = categories.count; i-- > 0;) {
        const rm_category *category = &categories.items[i];
        rm_searched_list list = {cls, category->lists[slot], .waiting = category};
        if (list.address && !rm_map_get(&known, list.address) && !add_list(search, list))
            return false;
    }
    return true;
}

static bool add_lists_of(rm_method_search *search, const rm_class *cls, const rm_class *receiver) {
    rm_lists lists;
    if (!rm_find_lists(search->reader.request, cls, RM_METHODS, &lists))
        return false;
    if (!cls->is_realized && !add_waiting_lists(search, cls, receiver, &lists))
        return false;
    for (size_t i = 0; i < lists.addresses.count; i++) {
        uint64_t address = lists.addresses.items[i];
        if (!add_list(search, (rm_searched_list){cls, address, .is_own = address == lists.own}))
            return false;
    }
    return true;
}

// Nothing is known from the list at `index` on, for the reason in the request's error.
static void cut_short(rm_method_search *search, size_t index) {
    search->lists.count = index;
    search->problem = rm_keep_error(search->reader.request);
}

static void read_lists(rm_method_search *search) {
    rm_request *request = search->reader.request;
    uint64_t *addresses = rm_alloc(request->arena, search->lists.count, sizeof *addresses);
    for (size_t i = 0; i < search->lists.count; i++)
        addresses[i] = search->lists.items[i].address;
    rm_prefetch_selector_lists(request, addresses, search->lists.count);
    for (size_t i = 0; i < search->lists.count; i++) {
        rm_searched_list *list = &search->lists.items[i];
        list->read = rm_read_selector_list(&search->reader, list->address, list->cls->is_realized);
        if (!list->read)
            cut_short(search, i);
    }
}

void rm_begin_method_search(rm_request *request, const rm_class *start, const rm_class *receiver,
                            rm_method_search *search) {
    *search = (rm_method_search){.start = start,
                                 .reader = {.request = request, .budget = &search->budget}};
    rm_prefetch_lists(request, start, RM_METHODS);
    for (const rm_class *cls = start; cls && !search->problem; cls = cls->superclass)
        if (!add_lists_of(search, cls, receiver))
            cut_short(search, search->lists.count);
    read_lists(search);
}

// The names in one class's lists, from the list at `first` on. A superclass may need none.
static void fetch_names_of_class(rm_method_search *search, size_t first,
                                 const rm_selector *selector) {
    rm_request *request = search->reader.request;
    const rm_searched_list *lists = search->lists.items;
    rm_batch batch = {0};
    for (size_t i = first; i < search->lists.count && lists[i].cls == lists[first].cls; i++)
        if (rm_needs_selector_names(lists[i].read, selector))
            rm_want_selector_names(request, lists[i].read, &batch);
    rm_fetch_metadata(request, &batch);
}

typedef struct match {
    size_t list, index;
} match;

typedef RM_ARRAY(match) match_array;

static match_array find_matches(rm_method_search *search, rm_selector *selector) {
    rm_request *request = search->reader.request;
    const rm_searched_list *lists = search->lists.items;
    for (size_t i = 0; i < search->lists.count; i++)
        rm_find_selector_by_symbols(request, lists[i].read, selector);
    match_array matches = {0};
    for (size_t i = 0; i < search->lists.count; i++) {
        if (i == 0 || lists[i].cls != lists[i - 1].cls)
            fetch_names_of_class(search, i, selector);
        rm_method_indexes indexes = {0};
        if (!rm_find_selector(request, lists[i].read, selector, &indexes))
            cut_short(search, i);
        for (size_t j = 0; j < indexes.count; j++)
            RM_PUSH(request->arena, matches, (match){i, indexes.items[j]});
    }
    return matches;
}

static const char *category_of(rm_request *request, const rm_searched_list *list,
                               const rm_image *image) {
    rm_selector_list *read = list->read;
    const char *name =
        read->category ? NULL : rm_name_category(request, list->cls, list->address, image);
    if (name)
        read->category = rm_copy_string(read->arena, name, strlen(name));
    return read->category;
}

static void find_origin(rm_request *request, const rm_searched_list *list,
                        rm_definition *definition) {
    rm_place place;
    bool is_in_image = rm_locate(request, list->address, &place);
    definition->image = is_in_image ? place.image.name : NULL;
    if (list->is_own)
        definition->origin = RM_FROM_CLASS;
    else
        definition->origin = is_in_image ? RM_FROM_CATEGORY : RM_FROM_RUN_TIME;
    if (list->waiting) {
        definition->is_waiting = true;
        definition->category = list->waiting->name;
    } else if (definition->origin == RM_FROM_CATEGORY) {
        definition->category = category_of(request, list, &place.image);
    }
}

static bool read_definition(rm_method_search *search, match found, rm_definitions *definitions) {
    rm_request *request = search->reader.request;
    const rm_searched_list *list = &search->lists.items[found.list];
    if (definitions->count == RM_MAX_DEFINITIONS)
        return rm_fail(request, RM_OVER_LIMIT, list->address,
                       "more than %d methods have the selector", RM_MAX_DEFINITIONS);
    rm_definition definition = {.cls = list->cls};
    if (!rm_read_method(&search->reader, &list->read->list, found.index, &definition.method))
        return false;
    // An earlier stop may have caught the runtime before it had sorted the list.
    if (definition.method.selector_address != list->read->selectors[found.index]) {
        request->process->is_stale = true;
        return rm_fail(request, RM_INVALID, list->address,
                       "the method list at " RM_ADDRESS " has changed since it was read; ask again",
                       list->address);
    }
    find_origin(request, list, &definition);
    RM_PUSH(request->arena, *definitions, definition);
    return true;
}

// As it realizes a root class that has no +initialize, the runtime adds one that does nothing.
static void add_default_initialize(rm_method_search *search, rm_definitions *definitions) {
    rm_request *request = search->reader.request;
    const rm_class *root = search->start;
    while (root->superclass && root->superclass->is_metaclass)
        root = root->superclass;
    bool has_own = definitions->count && definitions->items[0].cls->is_metaclass;
    if (!root->is_metaclass || root->is_realized || has_own || search->problem)
        return;
    uint64_t imp = rm_symbol(request, "objc_noop_imp");
    if (!imp)
        return;
    rm_method method = {.selector = "initialize", .types = "", .imp = imp, .listed_imp = imp};
    rm_definitions all = {0};
    RM_PUSH(request->arena, all,
            (rm_definition){method, root, .origin = RM_FROM_RUN_TIME, .is_waiting = true});
    for (size_t i = 0; i < definitions->count; i++)
        RM_PUSH(request->arena, all, definitions->items[i]);
    *definitions = all;
}

bool rm_find_definitions(rm_method_search *search, rm_selector *selector,
                         rm_definitions *definitions) {
    rm_request *request = search->reader.request;
    match_array matches = find_matches(search, selector);
    rm_batch batch = {0};
    for (size_t i = 0; i < matches.count; i++) {
        const rm_method_list *list = &search->lists.items[matches.items[i].list].read->list;
        rm_want(request, &batch, rm_method_address(list, matches.items[i].index),
                list->entries.entry_size);
    }
    rm_fetch(request, &batch);
    *definitions = (rm_definitions){0};
    for (size_t i = 0; i < matches.count; i++) {
        if (!read_definition(search, matches.items[i], definitions)) {
            cut_short(search, matches.items[i].list);
            break;
        }
    }
    if (strcmp(selector->name, "initialize") == 0)
        add_default_initialize(search, definitions);
    if (definitions->count || !search->problem)
        return true;
    return rm_fail(request, request->error.kind, request->error.address, "%s", search->problem);
}

rm_selector_names rm_list_selectors(rm_method_search *search) {
    rm_request *request = search->reader.request;
    rm_selector_names names = {0};
    for (size_t i = 0; i < search->lists.count; i++) {
        const rm_selector_list *list = search->lists.items[i].read;
        for (size_t j = 0; j < list->list.entries.count; j++) {
            const char *name = rm_read_member_text(request, &search->budget, list->selectors[j],
                                                   false, "a selector");
            if (!name)
                return names;
            RM_PUSH(request->arena, names, name);
        }
    }
    return names;
}

#include "runtime_model/objc/classes/class_list.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/swift_list.h"

#include <stdlib.h>

enum { CHUNK_WORDS = 4096, MOST_PREFETCHED_CLASSES = 65536 };

typedef struct lister {
    rm_request *request;
    rm_class_list *list;
    size_t sorted_count; // this many at the start of the list are in order, each once
    uint64_t *chunk;
} lister;

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const rm_listed_class *)left)->address;
    uint64_t b = ((const rm_listed_class *)right)->address;
    return RM_ORDER(a, b);
}

// Not bsearch, whose branches a hash table's order makes unpredictable.
static const rm_listed_class *find_among(const rm_class_list *list, size_t count,
                                         uint64_t address) {
    const rm_listed_class *found = list->classes.items;
    for (size_t left = count; left > 1; left -= left / 2)
        found += found[left / 2].address <= address ? left / 2 : 0;
    return count && found->address == address ? found : NULL;
}

static bool is_full(const lister *l) {
    return l->list->classes.count > RM_MAX_CLASSES;
}

static void add(lister *l, uint64_t address, size_t image_index) {
    if (address && !find_among(l->list, l->sorted_count, address))
        RM_PUSH(l->request->arena, l->list->classes, (rm_listed_class){address, image_index});
}

static void sort_and_merge(lister *l) {
    rm_listed_class *items = l->list->classes.items;
    size_t count = l->list->classes.count;
    if (count == l->sorted_count || is_full(l))
        return;
    qsort(items, count, sizeof *items, by_address);
    l->sorted_count = 1;
    for (size_t i = 1; i < count; i++)
        if (items[i].address != items[l->sorted_count - 1].address)
            items[l->sorted_count++] = items[i];
    l->list->classes.count = l->sorted_count;
}

static void keep_problem(lister *l) {
    if (!l->list->problem)
        l->list->problem = rm_keep_error(l->request);
}

// Each entry has `stride` words, of which the last is a class. An empty entry starts with -1.
static bool add_table(lister *l, rm_range table, size_t stride, size_t image_index,
                      const char *what) {
    enum { MOST_ENTRIES_FOR_A_CLASS = 4 }; // a hash table has empty ones
    uint64_t total = table.size / 8;
    if (total / stride > MOST_ENTRIES_FOR_A_CLASS * (uint64_t)RM_MAX_CLASSES)
        return rm_fail(l->request, RM_OVER_LIMIT, table.start,
                       "%s at " RM_ADDRESS " has an impossible size", what, table.start);
    rm_prefetch(l->request, table.start, table.size);
    for (uint64_t done = 0; done < total && !is_full(l); done += CHUNK_WORDS) {
        size_t count = rm_min(total - done, CHUNK_WORDS);
        if (!rm_read(l->request, table.start + 8 * done, 8 * count, what, l->chunk))
            return false;
        for (size_t i = 0; i < count; i += stride)
            if (l->chunk[i] != UINT64_MAX)
                add(l, rm_strip(l->request, l->chunk[i + stride - 1]), image_index);
    }
    return true;
}

static void add_image(lister *l, size_t image_index) {
    rm_image image;
    rm_range section;
    if (!rm_image_at(l->request, image_index, &image) ||
        !rm_image_section(l->request, image_index, RM_CLASS_LIST_SECTION, &section))
        return;
    const char *what = rm_format(l->request->arena, "the class list of %s", image.name);
    if (!add_table(l, section, 1, image_index, what))
        keep_problem(l);
}

static void add_all_images(lister *l) {
    rm_batch batch = {0};
    rm_image image;
    size_t count = 0;
    for (; rm_image_at(l->request, count, &image); count++) {
        rm_range section;
        if (rm_image_section(l->request, count, RM_CLASS_LIST_SECTION, &section))
            rm_want(l->request, &batch, section.start, section.size);
    }
    rm_fetch_metadata(l->request, &batch);
    for (size_t i = 0; i < count; i++)
        add_image(l, i);
}

// The walk of the tree goes from class to class, and would take a round trip for each.
static void prefetch_tree(lister *l) {
    rm_request *request = l->request;
    size_t count = rm_min(l->list->classes.count, MOST_PREFETCHED_CLASSES);
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, l->list->classes.items[i].address, RM_CLASS_SIZE);
    rm_fetch_metadata(request, &batch);
}

static bool add_named(lister *l) {
    static const char what[] = "the table of class names";
    uint64_t table;
    uint8_t header[RM_NAME_TABLE_SIZE];
    if (!l->request->abi->has_objc)
        return true;
    if (!rm_read_variable(l->request, RM_CLASS_NAMES_SYMBOL, &table))
        return false;
    if (!table) // the runtime has not started yet
        return true;
    if (!rm_read(l->request, rm_strip(l->request, table), sizeof header, what, header))
        return false;
    uint64_t bucket_count = (uint64_t)rm_u32(header + RM_NAME_TABLE_MASK) + 1;
    rm_range buckets = {rm_strip(l->request, rm_u64(header + RM_NAME_TABLE_BUCKETS)),
                        bucket_count * RM_NAME_BUCKET_WORDS * sizeof(uint64_t)};
    return !buckets.start || add_table(l, buckets, RM_NAME_BUCKET_WORDS, RM_NO_IMAGE, what);
}

typedef struct tree_node {
    uint64_t address, metaclass, superclass, first_subclass, next_sibling;
} tree_node;

typedef RM_ARRAY(tree_node) node_stack;

// The links are 0 for a class that is not realized.
static bool read_node(rm_request *request, uint64_t address, tree_node *node) {
    enum { NEXT_SIBLING = 8, LINKS_SIZE = 16 };
    size_t links =
        request->abi->is_before_781 ? RM_RW_FIRST_SUBCLASS_BEFORE_781 : RM_RW_FIRST_SUBCLASS;
    rm_class_header header;
    uint8_t rw[RM_RW_FIRST_SUBCLASS_BEFORE_781 + LINKS_SIZE];
    if (!rm_read_class_header(request, address, &header) ||
        !rm_read(request, header.data, links + LINKS_SIZE, "the class data", rw))
        return false;
    *node = (tree_node){address, header.metaclass, header.superclass, 0, 0};
    if (rm_u32(rw) & RM_RW_REALIZED) {
        node->first_subclass = rm_strip(request, rm_u64(rw + links));
        node->next_sibling = rm_strip(request, rm_u64(rw + links + NEXT_SIBLING));
    }
    return true;
}

// Each class must name the parent as its superclass, so only a list of siblings can loop. Brent's
// algorithm finds a loop: the walk comes back to a checkpoint, which moves after 1, 2, 4... steps.
static bool push_children(lister *l, const tree_node *parent, node_stack *pending) {
    size_t before = pending->count;
    uint64_t next = parent->first_subclass, checkpoint = 0;
    for (size_t steps = 1; next && !is_full(l); steps++) {
        tree_node node;
        if (!read_node(l->request, next, &node))
            return false;
        if (node.superclass != parent->address || next == checkpoint || steps > RM_MAX_CLASSES) {
            pending->count = before;
            return rm_fail(l->request, RM_INVALID, next,
                           "the runtime's list of subclasses is damaged at " RM_ADDRESS, next);
        }
        if ((steps & (steps - 1)) == 0)
            checkpoint = next;
        // All metaclasses descend from the root metaclass, which is a child of its root class.
        if (next != parent->metaclass) {
            add(l, next, RM_NO_IMAGE);
            if (node.first_subclass)
                RM_PUSH(l->request->arena, *pending, node);
        }
        next = node.next_sibling;
    }
    return true;
}

static bool push_if_root(lister *l, uint64_t address, node_stack *pending) {
    uint64_t superclass;
    if (!rm_read_word(l->request, address + RM_CLASS_SUPERCLASS, "a class", &superclass))
        return false;
    if (superclass)
        return true;
    tree_node node;
    if (!read_node(l->request, address, &node))
        return false;
    RM_PUSH(l->request->arena, *pending, node);
    return true;
}

// The head of the list of roots is a local symbol. Without it, the roots are looked for among the
// classes found so far.
static void push_roots(lister *l, node_stack *pending) {
    tree_node node = {0};
    if (rm_read_variable(l->request, "_ZL19_firstRealizedClass", &node.first_subclass)) {
        node.first_subclass = rm_strip(l->request, node.first_subclass);
        RM_PUSH(l->request->arena, *pending, node);
        return;
    }
    for (size_t i = 0; i < l->sorted_count; i++)
        if (!push_if_root(l, l->list->classes.items[i].address, pending))
            keep_problem(l);
}

static void add_realized(lister *l) {
    node_stack pending = {0};
    push_roots(l, &pending);
    while (pending.count > 0 && !is_full(l)) {
        tree_node parent = pending.items[--pending.count];
        if (!push_children(l, &parent, &pending))
            keep_problem(l);
    }
    rm_release(l->request->arena, pending.items);
}

static lister begin_list(rm_request *request, rm_class_list *list) {
    *list = (rm_class_list){0};
    return (lister){request, list, 0, rm_alloc(request->arena, CHUNK_WORDS, sizeof(uint64_t))};
}

static bool end_list(lister *l) {
    sort_and_merge(l);
    rm_release(l->request->arena, l->chunk);
    if (rm_must_stop(l->request))
        return rm_fail_read(l->request, 0, "the list of classes");
    return !is_full(l) ||
           rm_fail(l->request, RM_OVER_LIMIT, 0, "there are more than %d classes", RM_MAX_CLASSES);
}

bool rm_list_classes(rm_request *request, rm_class_list *list) {
    lister l = begin_list(request, list);
    add_all_images(&l);
    sort_and_merge(&l);
    if (!add_named(&l))
        keep_problem(&l);
    sort_and_merge(&l);
    prefetch_tree(&l);
    add_realized(&l);
    return end_list(&l);
}

static void add_swift_classes(lister *l, size_t image_index) {
    rm_request *request = l->request;
    rm_metadata_list found = {0};
    rm_arena *results = rm_switch_arena(request, &request->process->scratch);
    bool is_whole = rm_find_swift_classes(request, image_index, &found);
    rm_switch_arena(request, results);
    if (!is_whole)
        keep_problem(l);
    for (size_t i = 0; i < found.count; i++)
        add(l, found.items[i], image_index);
    rm_arena_clear(&request->process->scratch);
}

bool rm_list_all_classes(rm_request *request, rm_class_list *list) {
    if (request->abi->has_objc)
        return rm_list_classes(request, list);
    lister l = begin_list(request, list);
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image) && !is_full(&l); i++)
        add_swift_classes(&l, i);
    return end_list(&l);
}

bool rm_list_image_classes(rm_request *request, size_t image_index, rm_class_list *list) {
    lister l = begin_list(request, list);
    add_image(&l, image_index);
    return end_list(&l);
}

bool rm_list_named_classes(rm_request *request, rm_class_list *list) {
    lister l = begin_list(request, list);
    if (!add_named(&l))
        keep_problem(&l);
    return end_list(&l);
}

bool rm_read_class_generation(rm_request *request, uint64_t *generation) {
    return rm_read_variable(request, "objc_debug_realized_class_generation_count", generation);
}

const rm_listed_class *rm_find_listed_class(const rm_class_list *list, uint64_t address) {
    return find_among(list, list->classes.count, address);
}

// Strings, vectors, trees and hash tables.
#include "runtime_model/cxx/contents.h"
#include "runtime_model/memory/memory.h"

enum {
    TALLEST_TREE = 64, // a red-black tree is at most twice as tall as it must be
    TREE_LINKS_SIZE = 32,
    LIKELY_NODE_SIZE = 96,
};

#define LARGEST_BUFFER (UINT64_C(1) << 40)

bool rm_read_cxx_bytes(rm_request *request, rm_cxx_value value,
                       uint8_t bytes[RM_LARGEST_CXX_VALUE]) {
    return rm_read(request, value.address, value.type->size, "a C++ value", bytes);
}

bool rm_fail_cxx_value(rm_request *request, rm_cxx_value value, const char *reason) {
    return rm_fail(request, RM_INVALID, value.address, RM_ADDRESS " is no std::%s: %s",
                   value.address, value.type->cxx->name, reason);
}

static uint64_t pointer_at(const rm_request *request, const uint8_t *bytes) {
    return rm_strip_memory_tag(request, rm_u64(bytes));
}

typedef struct characters {
    uint64_t address, length, capacity;
} characters;

static characters find_in_libcxx_string(const rm_request *request, rm_cxx_value string,
                                        const uint8_t *bytes) {
    uint64_t length = rm_u64(bytes + RM_LIBCXX_STRING_LENGTH);
    const uint8_t *last_word = bytes + RM_LIBCXX_STRING_LAST_WORD;
    if (string.type->cxx->dialect.has_alternate_strings) {
        uint8_t last = bytes[RM_LIBCXX_STRING_LAST_BYTE];
        if (last > INT8_MAX)
            return (characters){pointer_at(request, bytes), length, rm_u64(last_word) & INT64_MAX};
        return (characters){string.address, last, RM_LIBCXX_SHORT_CAPACITY};
    }
    if (bytes[0] & 1)
        return (characters){pointer_at(request, last_word), length, rm_u64(bytes)};
    return (characters){string.address + 1, bytes[0] >> 1, RM_LIBCXX_SHORT_CAPACITY};
}

static characters find_in_libstdcxx_string(const rm_request *request, rm_cxx_value string,
                                           const uint8_t *bytes) {
    uint64_t address = pointer_at(request, bytes);
    bool is_short = address == string.address + RM_LIBSTDCXX_STRING_BUFFER;
    return (characters){address, rm_u64(bytes + RM_LIBSTDCXX_STRING_LENGTH),
                        is_short ? RM_LIBSTDCXX_SHORT_CAPACITY
                                 : rm_u64(bytes + RM_LIBSTDCXX_STRING_BUFFER)};
}

bool rm_read_cxx_string(rm_request *request, rm_cxx_value string, rm_text *text) {
    uint8_t bytes[RM_LARGEST_CXX_VALUE];
    if (!rm_read_cxx_bytes(request, string, bytes))
        return false;
    characters found = string.type->cxx->dialect.library == RM_LIBCXX
                           ? find_in_libcxx_string(request, string, bytes)
                           : find_in_libstdcxx_string(request, string, bytes);
    if (!found.address || found.length > found.capacity || found.capacity > LARGEST_BUFFER)
        return rm_fail_cxx_value(request, string, "its length does not fit its storage");
    size_t length = rm_min(found.length, RM_MAX_TEXT_LENGTH);
    bool is_cut = length < found.length;
    char *copy = rm_alloc(request->arena, length + 1, 1);
    if (!rm_read(request, found.address, length + !is_cut, "the text of a std::string", copy))
        return false;
    if (copy[length])
        return rm_fail_cxx_value(request, string, "its text does not end where it should");
    *text = (rm_text){copy, length, is_cut};
    return true;
}

static bool read_vector(rm_request *request, rm_cxx_value vector, const uint8_t *bytes,
                        rm_cxx_elements *elements) {
    uint64_t begin = pointer_at(request, bytes + RM_VECTOR_BEGIN);
    uint64_t used = pointer_at(request, bytes + RM_VECTOR_END) - begin;
    uint64_t room = pointer_at(request, bytes + RM_VECTOR_CAPACITY_END) - begin;
    uint64_t stride = vector.type->element->size;
    if (used > room || room > LARGEST_BUFFER || (room && !begin) || begin > INT64_MAX)
        return rm_fail_cxx_value(request, vector, "its pointers are out of order");
    if (stride && (used % stride || room % stride))
        return rm_fail_cxx_value(request, vector, "it has part of an element");
    elements->buffer = (rm_range){begin, room};
    elements->used = used;
    elements->count = stride ? used / stride : 0;
    return true;
}

static bool knows_node(const rm_known_links *known, uint64_t node) {
    uint64_t word;
    return known && known->copy(known->context, node, 1, &word);
}

// `size` is at most TREE_LINKS_SIZE.
static bool read_links(rm_request *request, const rm_known_links *known, uint64_t node, size_t size,
                       uint8_t *links) {
    uint64_t words[TREE_LINKS_SIZE / 8];
    if (!known || !known->copy(known->context, node, size / 8, words))
        return rm_read(request, node, size, "a node of a C++ container", links);
    memcpy(links, words, size);
    return true;
}

typedef struct tree_link {
    uint64_t node, parent;
} tree_link;

// Fetches the tree a level at a time, so that the walk in order finds its nodes cached.
static void prefetch_tree(rm_request *request, const rm_tree_layout *layout, tree_link root,
                          uint64_t count) {
    RM_ARRAY(tree_link) nodes = {0};
    RM_PUSH(request->arena, nodes, root);
    for (size_t first = 0, level = 0; first < nodes.count && level < TALLEST_TREE; level++) {
        size_t end = nodes.count;
        rm_batch batch = {0};
        for (size_t i = first; i < end; i++)
            rm_want(request, &batch, nodes.items[i].node, LIKELY_NODE_SIZE);
        rm_fetch(request, &batch);
        for (; first < end; first++) {
            uint8_t links[TREE_LINKS_SIZE];
            tree_link link = nodes.items[first];
            if (!rm_read_cached(request, link.node, sizeof links, links) ||
                pointer_at(request, links + layout->parent) != link.parent)
                continue;
            uint64_t children[] = {pointer_at(request, links + layout->left),
                                   pointer_at(request, links + layout->right)};
            for (size_t i = 0; i < RM_COUNT_OF(children); i++)
                if (children[i] && nodes.count < count)
                    RM_PUSH(request->arena, nodes, (tree_link){children[i], link.node});
        }
    }
    rm_release(request->arena, nodes.items);
}

// Each node must point back to its parent, so none is met twice.
static bool read_tree(rm_request *request, rm_cxx_value tree, const uint8_t *bytes, uint64_t wanted,
                      const rm_known_links *known, rm_cxx_elements *elements) {
    const rm_tree_layout *layout = &rm_tree_layouts[tree.type->cxx->dialect.library];
    struct {
        uint64_t node, right;
    } path[TALLEST_TREE];
    size_t height = 0;
    uint64_t node = pointer_at(request, bytes + layout->root);
    uint64_t parent = tree.address + layout->sentinel;
    if (wanted && wanted == elements->count && !knows_node(known, node))
        prefetch_tree(request, layout, (tree_link){node, parent}, wanted);
    while (elements->nodes.count < wanted && (node || height)) {
        if (!node) {
            height--;
            parent = path[height].node;
            node = path[height].right;
            RM_PUSH(request->arena, elements->nodes, parent);
            continue;
        }
        uint8_t links[TREE_LINKS_SIZE];
        // The root's parent is in the container, which need not be in a block.
        bool is_root = parent == tree.address + layout->sentinel;
        if (!read_links(request, is_root ? NULL : known, node, sizeof links, links))
            return false;
        uint64_t left = pointer_at(request, links + layout->left);
        uint64_t right = pointer_at(request, links + layout->right);
        if (height == TALLEST_TREE || (left && left == right) ||
            pointer_at(request, links + layout->parent) != parent)
            return rm_fail_cxx_value(request, tree, "its nodes form no tree");
        path[height].node = node;
        path[height].right = right;
        height++;
        parent = node;
        node = left;
    }
    bool has_more = node || height;
    if (elements->nodes.count < wanted || has_more != (wanted < elements->count))
        return rm_fail_cxx_value(request, tree, "its size is not the number of its nodes");
    return true;
}

// The buckets point to most of the nodes, which the list would give only one by one.
static void prefetch_nodes(rm_request *request, rm_range buckets, uint64_t count) {
    enum { BUCKETS_FOR_EACH_NODE = 8 };
    if (buckets.size / 8 > BUCKETS_FOR_EACH_NODE * count)
        return;
    uint8_t *bytes = rm_alloc(request->arena, buckets.size, 1);
    size_t size = rm_read_some(request, buckets.start, buckets.size, bytes);
    rm_batch batch = {0};
    for (size_t at = 0; at + 8 <= size; at += 8)
        rm_want(request, &batch, pointer_at(request, bytes + at), LIKELY_NODE_SIZE);
    rm_fetch(request, &batch);
    rm_release(request->arena, bytes);
}

static bool read_hash_table(rm_request *request, rm_cxx_value table, const uint8_t *bytes,
                            uint64_t wanted, const rm_known_links *known,
                            rm_cxx_elements *elements) {
    uint64_t buckets = rm_u64(bytes + RM_HASH_BUCKET_COUNT);
    if (buckets > LARGEST_BUFFER || (elements->count && !buckets))
        return rm_fail_cxx_value(request, table, "its number of buckets cannot be right");
    elements->buffer = (rm_range){pointer_at(request, bytes + RM_HASH_BUCKETS), 8 * buckets};
    uint64_t node = pointer_at(request, bytes + RM_HASH_FIRST_NODE);
    if (wanted > 1 && wanted == elements->count && !knows_node(known, node))
        prefetch_nodes(request, elements->buffer, wanted);
    // Brent's test for a loop: the list must not come back to the last node at a power of two.
    for (uint64_t landmark = 0; node && node != landmark && elements->nodes.count < wanted;) {
        RM_PUSH(request->arena, elements->nodes, node);
        if ((elements->nodes.count & (elements->nodes.count - 1)) == 0)
            landmark = node;
        uint8_t next[8];
        if (!read_links(request, known, node, sizeof next, next))
            return false;
        node = pointer_at(request, next);
    }
    if (elements->nodes.count < wanted || (node != 0) != (wanted < elements->count))
        return rm_fail_cxx_value(request, table, "its size is not the number of its nodes");
    return true;
}

bool rm_read_cxx_elements(rm_request *request, rm_cxx_value container, uint64_t most_nodes,
                          const rm_known_links *known, rm_cxx_elements *elements) {
    const rm_cxx_class *cxx = container.type->cxx;
    uint8_t bytes[RM_LARGEST_CXX_VALUE];
    *elements = (rm_cxx_elements){0};
    if (!rm_read_cxx_bytes(request, container, bytes))
        return false;
    if (cxx->form == RM_CXX_VECTOR)
        return read_vector(request, container, bytes, elements);
    const rm_tree_layout *tree = &rm_tree_layouts[cxx->dialect.library];
    elements->count = rm_u64(bytes + (cxx->form == RM_CXX_TREE ? tree->count : RM_HASH_COUNT));
    if (elements->count > LARGEST_BUFFER)
        return rm_fail_cxx_value(request, container, "its size cannot be right");
    uint64_t wanted = rm_min(elements->count, rm_min(most_nodes, RM_MAX_CXX_ELEMENTS));
    if (cxx->form == RM_CXX_TREE) {
        elements->node_header = tree->header_size;
        return read_tree(request, container, bytes, wanted, known, elements);
    }
    elements->node_header = cxx->dialect.library == RM_LIBCXX ? RM_LIBCXX_HASH_NODE_HEADER
                                                              : RM_LIBSTDCXX_HASH_NODE_HEADER;
    return read_hash_table(request, container, bytes, wanted, known, elements);
}

rm_cxx_value rm_cxx_element(const rm_type *container, const rm_cxx_elements *elements,
                            uint64_t index) {
    const rm_type *type = container->element;
    if (container->cxx->form == RM_CXX_VECTOR)
        return (rm_cxx_value){type, elements->buffer.start + index * type->size};
    uint64_t offset = rm_round_up(elements->node_header, type->alignment);
    return (rm_cxx_value){type, elements->nodes.items[index] + offset};
}

#include "runtime_model/cxx/references.h"

#include "runtime_model/memory/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WIDEST_KEY = 64,
    // A function or a control block can hold any type, so the nesting of types is no bound.
    DEEPEST_VALUE = 32,
    NODES_IN_A_BATCH = 2048,
};

typedef struct lister {
    rm_request *request;
    rm_cxx_references *list;
    unsigned depth;
} lister;

static void list_value(lister l, rm_cxx_value value, const char *name);

static void explain(lister l, uint64_t start, uint64_t size) {
    if (size)
        RM_PUSH(l.request->arena, l.list->explained, (rm_range){start, size});
}

static void add(lister l, rm_cxx_reference reference) {
    if (reference.pointer)
        RM_PUSH(l.request->arena, l.list->references, reference);
}

static void add_storage(lister l, const char *name, uint64_t slot, rm_range storage) {
    add(l, (rm_cxx_reference){RM_CXX_TO_STORAGE, name, slot, storage.start, RM_STRONG,
                              .least_size = storage.size});
}

static bool read_pointer(lister l, uint64_t slot, uint64_t *pointer) {
    if (!rm_read_word(l.request, slot, "a pointer in a C++ value", pointer))
        return false;
    *pointer = rm_strip_memory_tag(l.request, *pointer);
    return true;
}

static const char *name_part(lister l, const char *whole, const char *part) {
    return part ? rm_format(l.request->arena, "%s.%s", whole, part) : whole;
}

static const char *name_element(lister l, const char *whole, const char *part, uint64_t index) {
    return rm_format(l.request->arena, "%s%s[%" PRIu64 "]", whole, part, index);
}

// A value goes by its key, where that is an integer or a short string.
static const char *name_value(lister l, const char *map, rm_cxx_value key, uint64_t index) {
    rm_arena *arena = l.request->arena;
    const rm_type *type = key.type;
    uint64_t number = 0;
    rm_text text;
    bool is_integer = type->kind == RM_TYPE_SIGNED || type->kind == RM_TYPE_UNSIGNED;
    if (is_integer && rm_read(l.request, key.address, type->size, "a key", &number)) {
        if (type->kind == RM_TYPE_UNSIGNED)
            return name_element(l, map, "", number);
        return rm_format(arena, "%s[%" PRId64 "]", map,
                         rm_sign_extend(number, (unsigned)(8 * type->size)));
    }
    bool is_string = type->kind == RM_TYPE_CXX && type->cxx->form == RM_CXX_STRING;
    if (is_string && rm_read_cxx_string(l.request, key, &text) && text.length <= WIDEST_KEY &&
        strcspn(text.bytes, "\"\\") == text.length)
        return rm_format(arena, "%s[\"%s\"]", map, text.bytes);
    return name_element(l, map, ".values", index);
}

static void list_element(lister l, const rm_type *container, rm_cxx_value element, const char *name,
                         uint64_t index) {
    if (!container->cxx->is_map) {
        list_value(l, element, name_element(l, name, "", index));
        return;
    }
    rm_cxx_value key = rm_cxx_member(element, 0), value = rm_cxx_member(element, 1);
    if (rm_cxx_may_refer(key.type))
        list_value(l, key, name_element(l, name, ".keys", index));
    if (rm_cxx_may_refer(value.type))
        list_value(l, value, name_value(l, name, key, index));
}

static void list_vector(lister l, const rm_type *type, const rm_cxx_elements *elements,
                        const char *name) {
    rm_prefetch(l.request, elements->buffer.start, elements->used);
    for (uint64_t i = 0; i < elements->count && !rm_must_stop(l.request); i++)
        list_element(l, type, rm_cxx_element(type, elements, i), name, i);
}

typedef struct placed_element {
    uint64_t address, index;
} placed_element;

static int by_address(const void *left, const void *right) {
    return RM_ORDER(((const placed_element *)left)->address,
                    ((const placed_element *)right)->address);
}

static void prefetch_elements(lister l, const placed_element *elements, size_t count, size_t size) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(l.request, &batch, elements[i].address, size);
    rm_fetch(l.request, &batch);
}

// The order of iteration jumps about the heap, so many nodes are visited in order of address.
static void list_nodes(lister l, const rm_type *type, const rm_cxx_elements *elements,
                       const char *name) {
    size_t count = elements->nodes.count;
    placed_element *placed = rm_alloc(l.request->arena, count, sizeof *placed);
    for (size_t i = 0; i < count; i++)
        placed[i] = (placed_element){rm_cxx_element(type, elements, i).address, i};
    if (count > NODES_IN_A_BATCH)
        qsort(placed, count, sizeof *placed, by_address);
    for (size_t i = 0; i < count && !rm_must_stop(l.request); i++) {
        if (i % NODES_IN_A_BATCH == 0)
            prefetch_elements(l, placed + i, rm_min(count - i, NODES_IN_A_BATCH),
                              type->element->size);
        rm_cxx_value element = {type->element, placed[i].address};
        list_element(l, type, element, name, placed[i].index);
    }
    rm_release(l.request->arena, placed);
}

static void list_container(lister l, rm_cxx_value container, const char *name) {
    const rm_type *type = container.type;
    uint64_t most = rm_min(l.list->budget, RM_MAX_CXX_ELEMENTS);
    rm_cxx_elements elements;
    if (!rm_read_cxx_elements(l.request, container, 0, NULL, &elements))
        return;
    bool is_plain = type->cxx->form == RM_CXX_VECTOR && !rm_cxx_may_refer(type->element);
    uint64_t visits = is_plain ? 0 : elements.count;
    if (visits > most)
        return;
    bool is_whole = rm_read_cxx_elements(l.request, container, most, l.list->links, &elements);
    l.list->budget -= is_whole ? visits : elements.nodes.count;
    if (!is_whole)
        return;
    explain(l, container.address, type->size);
    // libstdc++ keeps a single bucket inside the table.
    if (!rm_range_has((rm_range){container.address, type->size}, elements.buffer.start)) {
        add_storage(l, name, container.address, elements.buffer);
        explain(l, elements.buffer.start + elements.used, elements.buffer.size - elements.used);
    }
    for (size_t i = 0; i < elements.nodes.count; i++) {
        add_storage(
            l, name, container.address,
            (rm_range){elements.nodes.items[i], elements.node_header + type->element->size});
        explain(l, elements.nodes.items[i], elements.node_header);
    }
    bool is_visited = type->element->kind != RM_TYPE_OPAQUE && !is_plain;
    if (is_visited && type->cxx->form == RM_CXX_VECTOR)
        list_vector(l, type, &elements, name);
    else if (is_visited)
        list_nodes(l, type, &elements, name);
    rm_release(l.request->arena, elements.nodes.items);
}

static void list_shared_ptr(lister l, rm_cxx_value value, const char *name) {
    const rm_cxx_class *cxx = value.type->cxx;
    rm_cxx_reference reference = {.referent = RM_CXX_TO_CONTROL,
                                  .name = name,
                                  .slot = value.address + RM_SHARED_CONTROL,
                                  .strength = cxx->form == RM_CXX_SHARED_PTR ? RM_STRONG : RM_WEAK,
                                  .library = cxx->dialect.library,
                                  .pointee_slot = value.address + RM_SHARED_POINTEE};
    if (read_pointer(l, reference.slot, &reference.pointer))
        add(l, reference);
}

static void list_members(lister l, const rm_destructor *destructor, uint64_t address,
                         uint64_t start, const char *name) {
    for (size_t i = 0; i < destructor->members.count && l.list->budget; i++) {
        rm_cxx_member_at member = destructor->members.items[i];
        rm_cxx_value value = {member.type, address + member.offset};
        l.list->budget--;
        if (value.address == start)
            list_value(l, value, name);
        else if (value.address > start)
            list_value(l, value,
                       rm_format(l.request->arena, "%s+%" PRIu64, name, value.address - start));
    }
}

// For an object of the library's, whose virtual function destroys the opaque value at `start`.
static void list_destroyed(lister l, uint64_t object, unsigned slot, uint64_t start,
                           const char *name) {
    list_members(l, rm_virtual_destructor(l.request, l.list->destructors, object, slot), object,
                 start, name);
}

// `origin` is as in rm_cxx_dialect.
static void list_pointee(lister l, rm_cxx_value pointee, uint64_t origin, const char *name) {
    if (!pointee.address)
        return;
    if (pointee.type->kind != RM_TYPE_OPAQUE) {
        list_value(l, pointee, name);
        return;
    }
    const rm_destructor *destructor =
        rm_destructor_named(l.request, l.list->destructors, pointee.type->name, origin);
    list_members(l, destructor, pointee.address, pointee.address, name);
}

static void list_unique_ptr(lister l, rm_cxx_value value, const char *name) {
    rm_cxx_value pointee = {.type = value.type->element};
    if (!read_pointer(l, value.address, &pointee.address))
        return;
    add_storage(l, name, value.address, (rm_range){pointee.address, pointee.type->size});
    list_pointee(l, pointee, value.type->cxx->dialect.origin, name_part(l, name, "pointee"));
}

static void list_function(lister l, rm_cxx_value value, const char *name) {
    rm_cxx_function function;
    if (!rm_read_cxx_function(l.request, value, &function))
        return;
    bool is_typed = function.target.address && function.target.type->kind != RM_TYPE_OPAQUE;
    // The buffer keeps what an earlier target left there.
    if (function.is_empty || function.storage ||
        (is_typed && rm_is_reference(function.target.type)))
        explain(l, value.address, value.type->size);
    add_storage(l, name, function.slot, (rm_range){function.storage, sizeof(uint64_t)});
    uint64_t object = function.storage ? function.storage : value.address;
    if (is_typed)
        list_value(l, function.target, name_part(l, name, "target"));
    else if (!function.is_empty && value.type->cxx->dialect.library == RM_LIBCXX)
        list_destroyed(l, object, RM_LIBCXX_FUNCTION_DESTROY_SLOT,
                       object + RM_LIBCXX_FUNCTION_TARGET, name_part(l, name, "target"));
}

static void list_standard_class(lister l, rm_cxx_value value, const char *name) {
    switch (value.type->cxx->form) {
    case RM_CXX_STRING:
        break;
    case RM_CXX_VECTOR:
    case RM_CXX_TREE:
    case RM_CXX_HASH_TABLE:
        list_container(l, value, name);
        break;
    case RM_CXX_UNIQUE_PTR:
        list_unique_ptr(l, value, name);
        break;
    case RM_CXX_SHARED_PTR:
    case RM_CXX_WEAK_PTR:
        list_shared_ptr(l, value, name);
        break;
    case RM_CXX_FUNCTION:
        list_function(l, value, name);
        break;
    }
}

static void list_reference(lister l, rm_cxx_value value, const char *name) {
    const rm_type *type = value.type;
    rm_cxx_reference reference = {RM_CXX_TO_OBJECT, name, value.address,
                                  .strength = type->ownership};
    reference.class_name = type->kind == RM_TYPE_POINTER ? type->element->name : NULL;
    if (read_pointer(l, value.address, &reference.pointer))
        add(l, reference);
}

// A type from an encoding has no alignment. Its references are for the ivar layout to describe, and
// only the standard classes in it are listed here.
static void list_value(lister l, rm_cxx_value value, const char *name) {
    const rm_type *type = value.type;
    if (l.depth++ == DEEPEST_VALUE)
        return;
    if (type->kind == RM_TYPE_CXX && rm_cxx_may_refer(type)) {
        list_standard_class(l, value, name);
    } else if (type->kind == RM_TYPE_STRUCT) {
        for (size_t i = 0; i < type->members.count; i++) {
            const rm_member *member = &type->members.items[i];
            if (member->is_placed && (type->alignment || rm_has_cxx_part(member->type)))
                list_value(l, rm_cxx_member(value, i), name_part(l, name, member->name));
        }
    } else if (type->kind == RM_TYPE_ARRAY) {
        for (uint64_t i = 0; i < type->count && l.list->budget; i++) {
            l.list->budget--;
            list_value(l, (rm_cxx_value){type->element, value.address + i * type->element->size},
                       name_element(l, name, "", i));
        }
    } else if (type->alignment && (rm_is_reference(type) || type->kind == RM_TYPE_POINTER)) {
        list_reference(l, value, name);
    }
}

void rm_list_cxx_references(rm_request *request, rm_cxx_value value, const char *name,
                            rm_cxx_references *list) {
    list_value((lister){request, list, 0}, value, name);
}

void rm_list_owned_by_control(rm_request *request, uint64_t address,
                              const rm_control_block *control, rm_cxx_references *list) {
    lister l = {request, list, 0};
    uint64_t end = address + control->header_size;
    if (!control->owned.type || (control->is_inline && !control->owned.type->alignment)) {
        list_destroyed(l, address, RM_CONTROL_DISPOSE_SLOT, end, "pointee");
        return;
    }
    if (!control->is_inline)
        add_storage(l, "pointee", end,
                    (rm_range){control->owned.address, control->owned.type->size});
    list_pointee(l, control->owned, control->vtable, "pointee");
}

void rm_list_cxx_members(rm_request *request, const rm_destructor *destructor, uint64_t address,
                         uint64_t start, const char *name, rm_cxx_references *list) {
    list_members((lister){request, list, 0}, destructor, address, start, name);
}

const char *rm_outermost_cxx_value(rm_arena *arena, const char *name) {
    static const char *const steps[] = {"[", ".keys[", ".values[", ".target", ".pointee"};
    size_t length = strlen(name);
    for (size_t i = 0; i < RM_COUNT_OF(steps); i++) {
        const char *step = strstr(name, steps[i]);
        if (step)
            length = rm_min(length, (size_t)(step - name));
    }
    return rm_copy_string(arena, name, length);
}

bool rm_has_cxx_part(const rm_type *type) {
    if (type->kind == RM_TYPE_ARRAY)
        return rm_has_cxx_part(type->element);
    for (size_t i = 0; type->kind == RM_TYPE_STRUCT && i < type->members.count; i++)
        if (rm_has_cxx_part(type->members.items[i].type))
            return true;
    return type->kind == RM_TYPE_CXX;
}

// The context of a closure, and the box of a value of fixed size, which looks the same.
//
// After the header come the bindings: the metadata and witness tables of the generic parameters.
// Then come the captures. Their descriptor has only their types, so their offsets are computed.
#include "runtime_model/swift/decoder.h"

#include <stdlib.h>

enum { MOST_CAPTURES = 4096, MOST_BINDINGS = 64, LONGEST_SOURCE = 8, DEEPEST_PATTERN = 8 };

typedef struct descriptor {
    uint64_t address;
    uint32_t captures, sources, bindings;
} descriptor;

typedef struct binding_list {
    rm_swift_binding items[MOST_BINDINGS];
    size_t count;
} binding_list;

// The compiler leaves it out without reflection data, and for a capture of an opened existential.
static bool read_descriptor(rm_request *request, const rm_class *cls, descriptor *result) {
    uint8_t header[RM_SWIFT_CAPTURES_HEADER_SIZE];
    if (!cls->swift_record ||
        !rm_read(request, cls->swift_record, sizeof header, "a capture descriptor", header))
        return false;
    *result = (descriptor){.address = cls->swift_record,
                           .captures = rm_u32(header + RM_SWIFT_CAPTURE_COUNT),
                           .sources = rm_u32(header + RM_SWIFT_SOURCE_COUNT),
                           .bindings = rm_u32(header + RM_SWIFT_BINDING_COUNT)};
    return result->captures <= MOST_CAPTURES && result->sources <= MOST_CAPTURES &&
           result->bindings <= MOST_BINDINGS;
}

// 0 where there is no pointer.
static uint64_t follow_relative(rm_request *request, uint64_t address) {
    uint8_t bytes[sizeof(uint32_t)];
    if (!rm_read(request, address, sizeof bytes, "a capture descriptor", bytes) || !rm_u32(bytes))
        return 0;
    return rm_relative(address, bytes);
}

static bool is_generic(const rm_type *type) {
    return type->kind == RM_TYPE_SWIFT_PARAMETER || type->kind == RM_TYPE_SWIFT_ASSOCIATED;
}

// A source gives the metadata of a pattern, such as T or [T], and so of the parameters in it.
static void match(const rm_type *pattern, const rm_type *type, unsigned depth, binding_list *list) {
    if (!pattern || !type || depth > DEEPEST_PATTERN || list->count == MOST_BINDINGS)
        return;
    if (is_generic(pattern)) {
        list->items[list->count++] = (rm_swift_binding){pattern, type};
        return;
    }
    if (pattern == type || pattern->kind != type->kind ||
        pattern->members.count != type->members.count)
        return;
    match(pattern->element, type->element, depth + 1, list);
    for (size_t i = 0; i < pattern->members.count; i++)
        match(rm_swift_argument(pattern, i), rm_swift_argument(type, i), depth + 1, list);
}

// "B2" is the third binding. Other sources lead through a captured object, and are not needed: a
// context whose layout depends on any generic parameter has bindings for them all.
static bool read_binding_index(rm_request *request, uint64_t path, size_t *index) {
    char text[LONGEST_SOURCE + 1] = {0};
    if (!path || !rm_read_some(request, path, LONGEST_SOURCE, text) || text[0] != 'B')
        return false;
    char *end;
    *index = strtoul(text + 1, &end, 10);
    return end != text + 1 && *end == '\0';
}

static void find_bindings(const rm_shape_builder *b, const descriptor *d, binding_list *list) {
    uint64_t first =
        d->address + RM_SWIFT_CAPTURES_HEADER_SIZE + (uint64_t)d->captures * RM_SWIFT_CAPTURE_SIZE;
    for (uint64_t i = 0; i < d->sources; i++) {
        uint64_t source = first + i * RM_SWIFT_SOURCE_SIZE;
        uint64_t path = follow_relative(b->request, source + RM_SWIFT_SOURCE_PATH);
        size_t index;
        if (!read_binding_index(b->request, path, &index) || index >= b->key_count)
            continue;
        const rm_type *pattern = rm_swift_type_at(b->request, follow_relative(b->request, source));
        uint64_t metadata = rm_strip(b->request, b->key[index]);
        match(pattern, rm_swift_type_of_metadata(b->request, metadata), 0, list);
    }
}

// A context without bindings has a fixed layout. So where it captures a value of a generic
// parameter, as `[weak object]` may, the parameter is one that only classes satisfy.
static const rm_type *as_object(rm_request *request, const rm_type *type) {
    const rm_type *inner = type;
    while (inner->kind == RM_TYPE_SWIFT_OWNERSHIP || inner->kind == RM_TYPE_SWIFT_OPTIONAL)
        inner = inner->element;
    if (!is_generic(inner))
        return type;
    rm_swift_binding binding = {inner, rm_swift_type_from_text(request, "yXl")}; // AnyObject
    return rm_bind_swift_type(request, type, &binding, 1);
}

static bool has_counted_reference(rm_request *request, const rm_ivar *field) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, field->type);
    if (!layout || !layout->has_references)
        return false;
    if (!layout->has_fixed_references)
        return true;
    rm_swift_reference reference;
    for (uint64_t offset = 0; offset < field->size; offset += 8)
        if (rm_fixed_swift_reference(request, field->type, offset, &reference) &&
            reference.strength != RM_STRENGTH_UNKNOWN && reference.strength != RM_UNRETAINED)
            return true;
    return false;
}

static bool is_one_strong_reference(rm_request *request, const rm_ivar *field) {
    rm_swift_reference reference;
    return field->size == sizeof(uint64_t) &&
           rm_fixed_swift_reference(request, field->type, 0, &reference) &&
           reference.strength == RM_STRONG;
}

// Boxes that are destroyed alike share their metadata, and so the descriptor of the first that was
// compiled: all those of one reference, and all those of plain bytes of one size.
static void allow_for_shared_box(rm_shape_builder *b, rm_ivar *field) {
    if (is_one_strong_reference(b->request, field)) {
        field->type = &rm_simple_types['@'];
        field->type_name = "AnyObject";
        field->strength = RM_STRONG;
    } else if (!has_counted_reference(b->request, field)) {
        b->shape.size = rm_round_up(b->shape.size, field->alignment);
        b->shape.has_doubtful_types = true;
        b->shape.caveat = "the value may be of another type: Swift describes all boxes of plain "
                          "values of one size as it does the first";
    }
}

static void build(rm_shape_builder *b) {
    descriptor d;
    if (!read_descriptor(b->request, b->cls, &d)) {
        b->shape.tail = RM_TAIL_UNKNOWN;
        b->shape.caveat = "the compiler has not described these captures";
        return;
    }
    binding_list bindings = {0};
    find_bindings(b, &d, &bindings);
    for (uint64_t i = 0; i < d.bindings; i++) {
        const char *name = rm_format(b->arena, "binding%" PRIu64, i);
        rm_add_fixed_field(b, (rm_fixed_field){name, "r^v", b->shape.size, sizeof(uint64_t)});
    }
    for (uint64_t i = 0; i < d.captures; i++) {
        uint64_t record = d.address + RM_SWIFT_CAPTURES_HEADER_SIZE + i * RM_SWIFT_CAPTURE_SIZE;
        const rm_type *type = rm_swift_type_at(b->request, follow_relative(b->request, record));
        type = d.bindings ? rm_bind_swift_type(b->request, type, bindings.items, bindings.count)
                          : as_object(b->request, type);
        rm_ivar *field = rm_add_swift_field(b, rm_format(b->arena, "capture%" PRIu64, i), type);
        if (!field)
            return;
        if (d.captures == 1 && !d.bindings)
            allow_for_shared_box(b, field);
    }
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    descriptor d;
    size_t count = read_descriptor(instance->request, instance->cls, &d) ? d.bindings : 0;
    uint64_t bindings[MOST_BINDINGS];
    if (count &&
        !rm_read_in_instance(instance, RM_SWIFT_HEADER_SIZE, count * sizeof *bindings, bindings))
        return false;
    *shape = rm_build_shape(instance, bindings, count, build);
    return true;
}

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->swift_kind == RM_SWIFT_CONTEXT;
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_context_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                             .swift = &contents};

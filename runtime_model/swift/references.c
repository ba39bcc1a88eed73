#include "runtime_model/swift/references.h"

#include "runtime_model/swift/decoder.h"
#include "runtime_model/types/swift/abi.h"

// Moves the references of a value to their offsets in the object.
typedef struct shifter {
    rm_swift_visitor visitor;
    uint64_t offset;
} shifter;

static void visit_shifted(void *context, rm_swift_reference reference) {
    const shifter *s = context;
    reference.offset += s->offset;
    s->visitor.visit(s->visitor.context, reference);
}

void rm_visit_swift_value(const rm_swift_instance *instance, const rm_type *type, uint64_t offset,
                          uint64_t size, rm_swift_visitor visitor) {
    shifter s = {visitor, offset};
    rm_each_swift_reference(instance->request, type, instance->bytes + offset, size,
                            (rm_swift_visitor){&s, visit_shifted});
}

// A word that no Swift type describes. Its `pointer` is the mask that takes away any flags.
static rm_swift_reference untyped_word(const rm_request *request, uint64_t offset,
                                       rm_strength strength) {
    bool is_object = strength != RM_STRENGTH_UNKNOWN;
    rm_swift_abi abi = rm_swift_abi_of(request);
    // A tagged pointer keeps its mark, so that it does not pass for an address.
    uint64_t kept_bits = is_object ? abi.objc_reserved_bits : 0;
    return (rm_swift_reference){.offset = offset,
                                .pointer = ~abi.spare_bits | kept_bits,
                                .strength = strength,
                                .kind = is_object ? RM_SWIFT_TO_OBJECT : RM_SWIFT_TO_UNKNOWN};
}

static void visit_word(const rm_swift_instance *instance, rm_swift_reference word,
                       rm_swift_visitor visitor) {
    word.pointer &= rm_u64(instance->bytes + word.offset);
    if (word.pointer >= RM_PAGE)
        visitor.visit(visitor.context, word);
}

static void visit_unknown_words(const rm_swift_instance *instance, uint64_t start, uint64_t end,
                                rm_swift_visitor visitor) {
    rm_swift_reference word = untyped_word(instance->request, 0, RM_STRENGTH_UNKNOWN);
    for (word.offset = rm_round_up(start, 8); word.offset + 8 <= end; word.offset += 8)
        visit_word(instance, word, visitor);
}

void rm_visit_strong_word(const rm_swift_instance *instance, uint64_t offset,
                          rm_swift_visitor visitor) {
    visit_word(instance, untyped_word(instance->request, offset, RM_STRONG), visitor);
}

static bool find_shape(const rm_swift_instance *instance, const rm_decoder *decoder,
                       rm_swift_shape *shape) {
    return decoder->swift ? decoder->swift->find_shape(instance, shape)
                          : rm_shape_of_class(instance, RM_TAIL_PLAIN, shape);
}

static uint64_t header_size(const rm_class *cls) {
    return cls->uses_swift_counts ? RM_SWIFT_HEADER_SIZE : sizeof(uint64_t);
}

static bool is_swift_field(const rm_ivar *ivar) {
    return ivar && ivar->type && rm_is_swift_type(ivar->type);
}

static bool is_swift_value(const rm_swift_shape *shape, const rm_ivar *ivar) {
    return is_swift_field(ivar) && ivar->is_laid_out && !shape->has_doubtful_types;
}

// For a word of the fields that is in no Swift value: Objective-C's ivars, or what nothing
// describes.
static rm_swift_reference describe_word(const rm_request *request, const rm_swift_shape *shape,
                                        uint64_t offset) {
    if (is_swift_field(rm_ivar_at(shape->layout, offset)))
        return untyped_word(request, offset, RM_STRENGTH_UNKNOWN);
    return untyped_word(request, offset, rm_word_strength(shape->layout, offset));
}

static void visit_words(const rm_swift_instance *instance, const rm_swift_shape *shape,
                        uint64_t start, uint64_t end, rm_swift_visitor visitor) {
    for (uint64_t offset = rm_round_up(start, 8); offset + 8 <= end; offset += 8)
        visit_word(instance, describe_word(instance->request, shape, offset), visitor);
}

static void visit_fields(const rm_swift_instance *instance, const rm_swift_shape *shape,
                         rm_swift_visitor visitor) {
    uint64_t done = header_size(instance->cls);
    for (size_t i = 0; i < shape->layout->ivars.count; i++) {
        const rm_ivar *ivar = &shape->layout->ivars.items[i];
        if (!is_swift_value(shape, ivar) || ivar->offset < done || ivar->offset > shape->size ||
            ivar->size > shape->size - ivar->offset)
            continue;
        visit_words(instance, shape, done, ivar->offset, visitor);
        rm_visit_swift_value(instance, ivar->type, ivar->offset, ivar->size, visitor);
        done = ivar->offset + ivar->size;
    }
    visit_words(instance, shape, done, shape->size, visitor);
}

bool rm_each_reference_in(rm_request *request, const rm_object *object, const uint8_t *bytes,
                          uint64_t size, rm_swift_visitor visitor) {
    rm_swift_instance instance = {request, object->cls, object->address, bytes, size};
    rm_swift_shape shape;
    if (!find_shape(&instance, object->decoder, &shape) ||
        !rm_check_extent(&instance, 0, shape.size, 1))
        return false;
    visit_fields(&instance, &shape, visitor);
    if (shape.tail == RM_TAIL_UNKNOWN)
        visit_unknown_words(&instance, rm_round_down(shape.size, 8), size, visitor);
    return shape.tail != RM_TAIL_DECODED || object->decoder->swift->visit_tail(&instance, visitor);
}

static bool find_common_shape(rm_request *request, const rm_decoder *decoder, const rm_class *cls,
                              rm_swift_shape *shape) {
    rm_swift_instance every = {.request = request, .cls = cls};
    return find_shape(&every, decoder, shape);
}

bool rm_has_fixed_references(rm_request *request, const rm_decoder *decoder, const rm_class *cls) {
    rm_swift_shape shape;
    if (!find_common_shape(request, decoder, cls, &shape) || shape.tail == RM_TAIL_DECODED)
        return false;
    for (size_t i = 0; i < shape.layout->ivars.count; i++) {
        const rm_ivar *ivar = &shape.layout->ivars.items[i];
        if (!is_swift_value(&shape, ivar))
            continue;
        const rm_swift_layout *layout = rm_swift_layout_of(request, ivar->type);
        if (!layout || (layout->has_references && !layout->has_fixed_references))
            return false;
    }
    return true;
}

bool rm_fixed_reference_in(rm_request *request, const rm_decoder *decoder, const rm_class *cls,
                           uint64_t offset, rm_swift_reference *reference) {
    rm_swift_shape shape;
    if (offset < header_size(cls) || !find_common_shape(request, decoder, cls, &shape))
        return false;
    if (offset + 8 > shape.size) {
        *reference = untyped_word(request, offset, RM_STRENGTH_UNKNOWN);
        return shape.tail == RM_TAIL_UNKNOWN;
    }
    const rm_ivar *ivar = rm_ivar_at(shape.layout, offset);
    if (!is_swift_value(&shape, ivar)) {
        *reference = describe_word(request, &shape, offset);
        return true;
    }
    if (!rm_fixed_swift_reference(request, ivar->type, offset - ivar->offset, reference))
        return false;
    reference->offset = offset;
    return true;
}

bool rm_is_number_in_value(const rm_swift_instance *instance, const rm_type *type, uint64_t start,
                           uint64_t offset) {
    const uint8_t *bytes = instance->bytes ? instance->bytes + start : NULL;
    return rm_is_swift_number(instance->request, type, bytes, instance->size - start,
                              offset - start);
}

bool rm_is_number_in(rm_request *request, const rm_object *object, const uint8_t *bytes,
                     uint64_t size, uint64_t offset) {
    rm_swift_instance instance = {request, object->cls, bytes ? object->address : 0, bytes, size};
    const rm_swift_contents *contents = object->decoder->swift;
    rm_swift_shape shape;
    if (!find_shape(&instance, object->decoder, &shape))
        return false;
    if (offset >= shape.size)
        return shape.tail == RM_TAIL_DECODED && contents->is_number_in_tail &&
               contents->is_number_in_tail(&instance, offset);
    const rm_ivar *ivar = rm_ivar_at(shape.layout, offset);
    return !rm_is_swift_storage(object->decoder) && is_swift_field(ivar) &&
           rm_is_number_in_value(&instance, ivar->type, ivar->offset, offset);
}

const char *rm_path_in_instance(const rm_swift_instance *instance, const rm_type *type,
                                uint64_t start, uint64_t offset) {
    rm_request *request = instance->request;
    rm_swift_value value;
    bool is_read =
        instance->address && rm_read_swift_value(request, type, instance->address + start, &value);
    return rm_swift_path_to(request, type, is_read ? value.bytes : NULL, offset - start);
}

static const char *name_slot(const rm_swift_instance *instance, const rm_decoder *decoder,
                             uint64_t offset) {
    rm_arena *arena = instance->request->arena;
    rm_swift_shape shape;
    if (!find_shape(instance, decoder, &shape))
        return NULL;
    if (offset >= shape.size)
        return shape.tail == RM_TAIL_DECODED ? decoder->swift->name_in_tail(instance, offset)
                                             : NULL;
    const rm_ivar *ivar = rm_ivar_at(shape.layout, offset);
    if (!is_swift_value(&shape, ivar))
        return ivar ? rm_path_in_ivar(arena, ivar, offset) : NULL;
    return rm_format(arena, "%s%s", ivar->name,
                     rm_path_in_instance(instance, ivar->type, ivar->offset, offset));
}

const char *rm_name_swift_slot(rm_request *request, const rm_object *object, uint64_t offset) {
    rm_swift_instance instance = rm_swift_instance_of(request, object);
    return name_slot(&instance, object->decoder, offset);
}

const char *rm_name_fixed_swift_slot(rm_request *request, const rm_decoder *decoder,
                                     const rm_class *cls, uint64_t offset) {
    rm_swift_instance every = {.request = request, .cls = cls};
    return name_slot(&every, decoder, offset);
}

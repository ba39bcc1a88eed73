// The storage of an Array, a ContiguousArray or an ArraySlice. The slots past its count keep what
// was last in them.
#include "runtime_model/swift/collection.h"

// The empty storage and the compiler's static arrays have no generic argument.
static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_is_standard_class(cls, "_ContiguousArrayStorage") ||
           rm_is_standard_class(cls, "__EmptyArrayStorage") ||
           rm_is_standard_class(cls, "__StaticArrayStorage");
}

static uint64_t offset_of_elements(const rm_swift_column *elements) {
    return rm_round_up(RM_SWIFT_ARRAY_HEADER_SIZE, rm_max(elements->layout->size.alignment, 1));
}

bool rm_find_swift_array(const rm_swift_instance *storage, rm_swift_column *elements,
                         uint64_t *count) {
    uint64_t capacity;
    if (!rm_word_in_instance(storage, RM_SWIFT_STORAGE_COUNT, count) ||
        !rm_word_in_instance(storage, RM_SWIFT_ARRAY_CAPACITY, &capacity))
        return false;
    if (*count > capacity >> 1)
        return rm_fail(storage->request, RM_INVALID, storage->address,
                       "the array at " RM_ADDRESS " has a count above its capacity",
                       storage->address);
    uint64_t offset = offset_of_elements(elements);
    elements->start = storage->address + offset;
    // Elements without bytes are given no room.
    uint64_t stride = elements->layout->size.size ? rm_stride_of(elements) : 0;
    return !*count || rm_check_extent(storage, offset, *count, stride);
}

static bool find_element_type(const rm_swift_instance *storage, rm_swift_column *elements) {
    const rm_type *type = rm_swift_type_of_class(storage->request, storage->cls);
    return rm_swift_column_of(storage->request, rm_swift_argument(type, 0), elements);
}

static bool visit_tail(const rm_swift_instance *storage, rm_swift_visitor visitor) {
    rm_swift_column elements;
    uint64_t count;
    if (!find_element_type(storage, &elements) || !rm_find_swift_array(storage, &elements, &count))
        return false;
    for (uint64_t i = 0; elements.layout->has_references && i < count; i++)
        rm_visit_in_column(storage, &elements, i, visitor);
    return true;
}

static bool is_number_in_tail(const rm_swift_instance *storage, uint64_t offset) {
    rm_swift_column elements;
    uint64_t count, index;
    return find_element_type(storage, &elements) &&
           rm_find_swift_array(storage, &elements, &count) &&
           rm_is_number_in_column(storage, &elements, offset, &index) && index < count;
}

static const char *name_in_tail(const rm_swift_instance *storage, uint64_t offset) {
    rm_swift_column elements;
    if (!find_element_type(storage, &elements) || offset < offset_of_elements(&elements))
        return NULL;
    uint64_t index = (offset - offset_of_elements(&elements)) / rm_stride_of(&elements);
    uint64_t start = offset_of_elements(&elements) + index * rm_stride_of(&elements);
    return rm_format(storage->request->arena, "[%" PRIu64 "]%s", index,
                     rm_path_in_instance(storage, elements.type, start, offset));
}

static const rm_swift_contents contents = {.is_storage = true,
                                           .find_shape = rm_shape_of_storage,
                                           .visit_tail = visit_tail,
                                           .name_in_tail = name_in_tail,
                                           .is_number_in_tail = is_number_in_tail};

const rm_decoder rm_swift_array_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                           .swift = &contents};

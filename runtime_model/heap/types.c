#include "runtime_model/heap/types.h"

#include "runtime_model/blocks/blocks.h"
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/malloc/malloc.h"
#include "runtime_model/objc/classes/c_classes.h"
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/swift/references.h"
#include "runtime_model/swift/swift.h"

static uint32_t add_type(rm_heap *heap, rm_heap_type type) {
    type.malloc_size = rm_malloc_size(heap->request, heap->request->abi->is_device, type.size);
    RM_PUSH(heap->arena, heap->types, type);
    return (uint32_t)heap->types.count - 1;
}

static bool can_be_on_heap(const rm_class *cls, const rm_decoder *decoder) {
    if (cls->is_metaclass || decoder->is_constant)
        return false;
    if (decoder->is_closure)
        return strcmp(cls->name, "__NSMallocBlock__") == 0;
    return cls->is_realized || decoder->has_own_allocator;
}

static bool descends_from_swift(const rm_class *cls) {
    while (cls && !cls->is_swift)
        cls = cls->superclass;
    return cls != NULL;
}

uint32_t rm_add_class_type(rm_heap *heap, uint64_t class_address) {
    rm_request *request = heap->request;
    const rm_class *cls = rm_class_at(request, class_address);
    if (!cls) {
        if (!heap->missing_classes && !rm_must_stop(request))
            heap->missing_classes = rm_keep_error(request);
        return RM_NO_TYPE;
    }
    rm_heap_type type = {.cls = cls, .decoder = rm_decoder_for(request, cls)};
    if (!can_be_on_heap(cls, type.decoder))
        return RM_NO_TYPE;
    uint64_t header = cls->uses_swift_counts ? RM_SWIFT_HEADER_SIZE : sizeof(uint64_t);
    type.size = rm_max(rm_instance_size(cls), header);
    type.is_os_object = rm_is_os_object(cls);
    type.needs_raw_isa = type.is_os_object || rm_needs_raw_isa(request, cls);
    type.is_system = rm_is_system_class(request, cls);
    type.is_swift = type.decoder->swift || descends_from_swift(cls);
    type.is_storage = rm_is_swift_storage(type.decoder);
    type.is_open_ended =
        !type.decoder->is_closure &&
        (type.decoder->elements || type.decoder->has_tail || (cls->superclass && type.is_system));
    return add_type(heap, type);
}

uint32_t rm_add_block_type(rm_heap *heap, uint32_t class_type, uint64_t address) {
    const rm_heap_type *of_class = &heap->types.items[class_type];
    rm_heap_type type = {.cls = of_class->cls, .decoder = of_class->decoder, .example = address};
    rm_object object = rm_object_of_type(&type, address);
    rm_block block;
    if (!rm_read_block(heap->request, address, &block) ||
        !rm_summarize(heap->request, &object, &type.closure))
        return RM_NO_TYPE;
    type.size = rm_round_up(block.size, 8);
    return add_type(heap, type);
}

void rm_prepare_type(rm_heap *heap, rm_heap_type *type) {
    rm_request *request = heap->request;
    if (type->is_prepared)
        return;
    type->is_prepared = true;
    const rm_class *cls = type->cls;
    type->has_fixed_references =
        type->is_swift && rm_has_fixed_references(request, type->decoder, cls);
    // The fields of contexts, boxes and tasks can differ from one to the next.
    if (cls->swift_kind != RM_SWIFT_INSTANCE)
        return;
    rm_object object = rm_object_of_type(type, type->example);
    rm_fields fields;
    if (!type->decoder->is_dead && type->decoder->read_fields(request, &object, &fields))
        type->layout = fields.layout;
    for (size_t i = 0; type->layout && !type->is_swift && i < type->layout->ivars.count; i++) {
        const rm_ivar *ivar = &type->layout->ivars.items[i];
        type->has_cxx_ivars |= ivar->is_laid_out && rm_has_cxx_part(ivar->type);
    }
    if (type->decoder->is_closure)
        return;
    // Swift keeps flags in the spare bits of its references.
    for (uint64_t i = 1; !type->is_swift && i < 64 && i < type->size / 8; i++)
        if (rm_word_strength(type->layout, 8 * i) == RM_STRONG)
            type->strong_words |= UINT64_C(1) << i;
}

void rm_prepare_types(rm_heap *heap) {
    heap->request->takes_names_from_files = heap->types.count >= RM_MANY_CLASSES;
    for (size_t i = 0; i < heap->types.count; i++) {
        rm_heap_type *type = &heap->types.items[i];
        if (type->has_nodes)
            rm_prepare_type(heap, type);
    }
    heap->request->takes_names_from_files = false;
}

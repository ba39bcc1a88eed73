#include "runtime_model/inspect/identify.h"

#include "runtime_model/blocks/blocks.h"
#include "runtime_model/dispatch/dispatch.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/pointer_tables.h"
#include "runtime_model/foundation/run_loop.h"
#include "runtime_model/inspect/address.h"
#include "runtime_model/inspect/freed.h"
#include "runtime_model/swift/swift.h"
#include "runtime_model/target/images.h"

// The first that claims a class decodes its instances.
static const rm_decoder *const decoders[] = {
    &rm_swift_context_decoder,
    &rm_swift_box_decoder,
    &rm_swift_error_decoder,
    &rm_swift_nserror_decoder,
    &rm_swift_task_decoder,
    &rm_swift_array_decoder,
    &rm_swift_table_decoder,
    &rm_swift_string_decoder,
    &rm_swift_buffer_decoder,
    &rm_dispatch_wrapper_decoder,
    &rm_corelibs_type_decoder,
    &rm_corelibs_collection_decoder,
    &rm_corelibs_cf_decoder,
    &rm_corelibs_value_decoder,
    &rm_swift_decoder,
    &rm_zombie_decoder,
    &rm_block_decoder,
    &rm_dispatch_queue_decoder,
    &rm_dispatch_source_decoder,
    &rm_dispatch_decoder,
    &rm_darwin_type_decoder,
    &rm_pointer_table_decoder,
    &rm_constant_string_decoder,
    &rm_cf_collection_decoder,
    &rm_cf_decoder,
    &rm_collection_decoder,
    &rm_constant_value_decoder,
    &rm_value_decoder,
};

const rm_decoder *rm_decoder_for(rm_request *request, const rm_class *cls) {
    for (size_t i = 0; i < RM_COUNT_OF(decoders); i++)
        if (decoders[i]->claims(request, cls))
            return decoders[i];
    return &rm_instance_decoder;
}

static bool fail_misaligned(rm_request *request, uint64_t pointer) {
    return rm_fail(request, RM_INVALID, pointer,
                   RM_ADDRESS
                   " is not an object: it is misaligned (objects start at multiples of 8)",
                   pointer);
}

static bool identify_tagged(rm_request *request, const rm_tagging *tagging, rm_object *object) {
    uint64_t pointer = object->address;
    bool fits_an_address = pointer == rm_strip(request, pointer);
    // Obfuscation makes a tagged pointer's high bits random, so this is an odd address.
    if (fits_an_address && tagging->obfuscator != rm_strip(request, tagging->obfuscator) &&
        (pointer < RM_PAGE || rm_is_readable(request, pointer)))
        return fail_misaligned(request, pointer);
    object->kind = RM_TAGGED_POINTER;
    object->decoder = &rm_tagged_pointer_decoder;
    object->tagged = rm_untag(tagging, pointer);
    if (request->abi->is_before_781 && object->tagged.tag == RM_TAG_DATE)
        object->tagged.value.is_known = false; // Foundation encoded dates otherwise
    object->cls = rm_tagged_class(request, &object->tagged);
    return object->cls ||
           rm_fail(request, request->error.kind, pointer,
                   RM_ADDRESS
                   " is not an object: it is %s a tagged pointer, which has no storage, but %s",
                   pointer, fits_an_address ? "misaligned, or else" : "marked as",
                   request->error.message);
}

static bool identify_stored(rm_request *request, rm_object *object) {
    object->address = rm_strip_memory_tag(request, object->pointer);
    uint64_t address = object->address, word;
    if (address % 8)
        return fail_misaligned(request, address);
    if (!rm_read_word(request, address, "an isa", &word))
        return rm_fail(request, RM_UNREADABLE, address,
                       "cannot read " RM_ADDRESS ": the address is not mapped", address);
    object->isa = rm_isa_of_word(request, word);
    object->cls = rm_class_of_isa(request, word);
    if (!object->cls)
        return rm_fail(request, RM_INVALID, address,
                       RM_ADDRESS " is not an object: its first word " RM_WORD " is no isa (%s)",
                       address, word, request->error.message);
    if (!object->cls->is_metaclass) {
        object->kind = RM_INSTANCE;
        object->decoder = rm_decoder_for(request, object->cls);
        return true;
    }
    object->as_class = rm_class_at(request, address);
    if (!object->as_class)
        return rm_fail(request, RM_INVALID, address,
                       RM_ADDRESS
                       " is not an object: it points to a metaclass but is no class (%s)",
                       address, request->error.message);
    object->decoder = &rm_class_object_decoder;
    object->kind = object->as_class->is_metaclass ? RM_METACLASS_OBJECT : RM_CLASS_OBJECT;
    return true;
}

bool rm_identify_quickly(rm_request *request, uint64_t pointer, rm_object *object) {
    *object = (rm_object){
        .kind = RM_NIL, .address = pointer, .pointer = pointer, .decoder = &rm_nil_decoder};
    if (pointer == 0)
        return true;
    if (rm_may_be_tagged(pointer)) {
        rm_tagging tagging;
        if (!rm_read_tagging(request, &tagging))
            return rm_fail(request, request->error.kind, pointer,
                           RM_ADDRESS " is misaligned or a tagged pointer, and %s", pointer,
                           request->error.message);
        if (rm_is_tagged(&tagging, pointer))
            return identify_tagged(request, &tagging, object);
    }
    return identify_stored(request, object);
}

bool rm_looks_alive(rm_request *request, const rm_object *object) {
    return !object->decoder->looks_alive || object->decoder->looks_alive(request, object);
}

static bool may_be_on_heap(rm_request *request, const rm_object *object) {
    rm_region segment;
    return object->kind == RM_INSTANCE && !rm_segment_at(request, object->address, &segment);
}

// Freed memory that keeps its isa is as dealloc left it. A block on a stack has no count to lose.
static bool seems_dead(rm_request *request, const rm_object *object) {
    return !rm_looks_alive(request, object) &&
           rm_count_retains(request, object).home != RM_COUNTED_NOWHERE;
}

bool rm_find_malloc_block(rm_request *request, const rm_object *object, rm_malloc_block *block) {
    *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
    if (!may_be_on_heap(request, object))
        return true;
    if (!rm_find_zones(request)->zones.count)
        return rm_fail(request, RM_UNSUPPORTED, object->address,
                       "the process has no allocator whose records can be read");
    return seems_dead(request, object) ? rm_block_at(request, object->address, block)
                                       : rm_block_of_object(request, object->address, block);
}

bool rm_check_allocated(rm_request *request, rm_object *object) {
    rm_malloc_block block;
    if (!rm_find_malloc_block(request, object, &block))
        return true;
    // A live object can be built inside a buffer.
    bool is_left_in_block = block.state == RM_BLOCK_IN_USE &&
                            block.range.start != object->address && seems_dead(request, object);
    return (block.state != RM_BLOCK_FREE && !is_left_in_block) ||
           rm_fail_stale_isa(request, object, block);
}

bool rm_identify(rm_request *request, uint64_t pointer, rm_object *object) {
    if (pointer == RM_SCRIBBLE_FREED || pointer == RM_SCRIBBLE_NEW)
        return rm_fail(request, RM_INVALID, pointer,
                       RM_ADDRESS " is not an object: it is MallocScribble's pattern, so it was "
                                  "read from memory that is probably %s",
                       pointer, pointer == RM_SCRIBBLE_FREED ? "freed" : "uninitialized");
    if (!rm_identify_quickly(request, pointer, object)) {
        rm_describe_non_object(request, object);
        return false;
    }
    bool may_be_free =
        may_be_on_heap(request, object) &&
        (seems_dead(request, object) || rm_has_stale_header(request, object->address));
    return !may_be_free || rm_check_allocated(request, object);
}

void rm_prefetch_objects(rm_request *request, const uint64_t *pointers, size_t count) {
    // Enough for the header of a block, a string or a collection, which a summary reads.
    enum { HEADER_SIZE = 48 };
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        if (!rm_may_be_tagged(pointers[i]))
            rm_want(request, &batch, pointers[i], HEADER_SIZE);
    rm_fetch(request, &batch);
    uint64_t *classes = rm_alloc(request->arena, count, sizeof *classes);
    size_t class_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        if (!rm_may_be_tagged(pointers[i]) && rm_read_cached(request, pointers[i], 8, &word) &&
            rm_has_isa_form(request->abi, word))
            classes[class_count++] = word & request->abi->class_mask;
    }
    rm_prefetch_classes(request, classes, class_count);
    rm_release(request->arena, classes);
}

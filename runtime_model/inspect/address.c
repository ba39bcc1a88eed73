#include "runtime_model/inspect/address.h"

#include "runtime_model/code/code_name.h"
#include "runtime_model/inspect/freed.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/swift/swift.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

#define ZOMBIE_ADVICE "run with NSZombieEnabled=YES to keep zombies and see what it was"

// "it is", with how far into `range` the address lies.
static const char *it_is(rm_request *request, uint64_t address, rm_range range) {
    if (address == range.start)
        return "it is";
    return rm_format(request->arena, "it is %" PRIu64 " bytes into", address - range.start);
}

static const char *describe_free_block(rm_request *request, uint64_t address, rm_range range) {
    return rm_format(request->arena, "%s a free block of %" PRIu64 " bytes",
                     it_is(request, address, range), range.size);
}

static const char *describe_block_in_use(rm_request *request, uint64_t address, rm_range range) {
    const char *start = it_is(request, address, range);
    if (address == range.start)
        return rm_format(request->arena, "it is a buffer of %" PRIu64 " bytes", range.size);
    rm_object owner;
    if (!rm_identify_quickly(request, range.start, &owner) || owner.kind != RM_INSTANCE ||
        (owner.isa.is_raw && !rm_looks_alive(request, &owner)))
        return rm_format(request->arena, "%s the buffer of %" PRIu64 " bytes at " RM_ADDRESS, start,
                         range.size, range.start);
    rm_fields fields;
    const rm_ivar *ivar = owner.decoder->read_fields(request, &owner, &fields)
                              ? rm_ivar_at(fields.layout, address - range.start)
                              : NULL;
    return rm_format(request->arena, "%s the %.120s at " RM_ADDRESS "%s%.120s", start,
                     owner.cls->name, range.start, ivar ? ", in its " : "", ivar ? ivar->name : "");
}

static const char *describe_stack_slot(rm_request *request, uint64_t address) {
    rm_thread_list threads = {0};
    rm_stack_slot slot;
    if (!rm_find_stack_slot(request, &threads, address, 0, &slot))
        return NULL;
    const char *text = rm_format(request->arena, "it is on the stack of thread %u", slot.thread);
    const char *function =
        slot.code ? rm_name_frame(request, slot.function, slot.code) : slot.function;
    if (function && slot.variable)
        return rm_format(request->arena, "%s, in the variable %.80s of %.120s", text, slot.variable,
                         function);
    return function ? rm_format(request->arena, "%s, in %.120s", text, function) : text;
}

// Puts the description before what was wrong with the address or its first word.
static void add_description(rm_request *request, const rm_object *object, const rm_error *cause,
                            const char *description) {
    const char *separator = strstr(cause->message, ": ");
    rm_fail(request, RM_INVALID, object->address, RM_ADDRESS " is not an object: %s; %s",
            object->address, description, separator ? separator + 2 : cause->message);
}

// An isa that leads to a damaged class is a better clue than any sign.
static bool has_isa_of_some_class(rm_request *request, const rm_object *object) {
    const rm_isa *isa = &object->isa;
    return object->cls || (isa->has_fields && rm_has_magic(isa->layout, isa->word) &&
                           rm_is_readable(request, isa->class_address));
}

static void describe_outside_zones(rm_request *request, const rm_object *object,
                                   const rm_error *cause, bool may_be_heap) {
    uint64_t address = object->address;
    const char *on_stack = describe_stack_slot(request, address);
    bool has_read_isa = object->isa.class_mask != 0;
    const char *evidence = NULL;
    if (!on_stack && may_be_heap && has_read_isa && !has_isa_of_some_class(request, object))
        evidence = rm_signs_of_free(request, address);
    request->error = *cause;
    if (on_stack)
        add_description(request, object, cause, on_stack);
    else if (evidence)
        rm_fail(request, RM_INVALID, address,
                RM_ADDRESS " is not an object, and was probably freed: %s; " ZOMBIE_ADVICE, address,
                evidence);
}

// A weak variable holds this address, so it is what a debugger shows for one.
static const char *describe_side_entry(rm_request *request, uint64_t address, uint64_t room) {
    rm_swift_side_entry entry;
    if (!request->abi->has_swift || !rm_read_swift_side_entry(request, address, &entry) ||
        !entry.counts.is_inline)
        return NULL;
    if (rm_swift_life_of(entry.counts) != RM_SWIFT_FREED) {
        rm_object owner;
        if (!rm_identify_quickly(request, entry.object, &owner) ||
            rm_count_retains(request, &owner).swift_side_entry != address)
            return NULL;
        return rm_format(request->arena,
                         "it is the side entry of the %.120s at " RM_ADDRESS
                         ", which is what weak references point to",
                         owner.cls->name, owner.address);
    }
    // Nothing points back to this one, so its looks must do.
    bool fits = room >= RM_SWIFT_ENTRY_SIZE && room / 2 < RM_SWIFT_ENTRY_SIZE &&
                !entry.counts.strong && rm_is_likely_unowned_count(entry.weak) &&
                entry.object >= RM_PAGE && entry.object == rm_strip(request, entry.object);
    return fits ? rm_format(request->arena,
                            "it looks like the side entry of a Swift object at " RM_ADDRESS
                            " that has been freed, so weak references to it are nil",
                            entry.object)
                : NULL;
}

// Unlike a class of Objective-C's, the metadata of such a class has no isa.
static const char *describe_metadata(rm_request *request, uint64_t address) {
    const rm_class *cls = request->abi->has_swift ? rm_class_at(request, address) : NULL;
    if (!cls || !cls->is_swift_only || !cls->is_swift || cls->swift_kind != RM_SWIFT_INSTANCE)
        return NULL;
    return rm_format(request->arena, "it is the metadata of the class %.120s", cls->name);
}

static bool describe_as(rm_request *request, uint64_t address, const char *description) {
    if (description)
        rm_set_error(request, RM_INVALID, address, RM_ADDRESS " is not an object: %s", address,
                     description);
    return description != NULL;
}

void rm_describe_non_object(rm_request *request, rm_object *object) {
    uint64_t address = object->address;
    rm_error cause = request->error;
    rm_region segment;
    if (cause.kind != RM_UNREADABLE &&
        describe_as(request, address, describe_metadata(request, address)))
        return;
    if (cause.kind == RM_UNREADABLE || address != rm_strip(request, address) ||
        rm_segment_at(request, address, &segment) || !rm_is_readable(request, address)) {
        request->error = cause;
        return;
    }
    rm_malloc_block block = {0};
    bool has_records = rm_block_at(request, address, &block) && rm_find_zones(request)->zones.count;
    object->is_freed = block.state == RM_BLOCK_FREE;
    uint64_t room = block.range.start == address ? block.range.size : 0;
    if (!object->is_freed &&
        describe_as(request, address, describe_side_entry(request, address, room)))
        return;
    if (object->is_freed)
        rm_fail(request, RM_INVALID, address,
                RM_ADDRESS " is not an object: %s; if an object was freed here, " ZOMBIE_ADVICE,
                address, describe_free_block(request, address, block.range));
    else if (block.state == RM_ZONE_OVERHEAD)
        add_description(request, object, &cause, "it is memory that malloc keeps for itself");
    else if (block.state != RM_BLOCK_IN_USE)
        describe_outside_zones(request, object, &cause, !has_records);
    else if (address == block.range.start && has_isa_of_some_class(request, object))
        request->error = cause;
    else
        add_description(request, object, &cause,
                        describe_block_in_use(request, address, block.range));
}

bool rm_fail_stale_isa(rm_request *request, rm_object *object, rm_malloc_block block) {
    uint64_t address = object->address;
    object->is_freed = block.state == RM_BLOCK_FREE;
    const char *place = object->is_freed ? describe_free_block(request, address, block.range)
                                         : describe_block_in_use(request, address, block.range);
    if (object->isa.is_raw && !object->is_freed)
        return rm_fail(request, RM_INVALID, address,
                       RM_ADDRESS " is not an object: %s; it holds a pointer to the class %.120s",
                       address, place, object->cls->name);
    return rm_fail(request, RM_INVALID, address,
                   RM_ADDRESS " is not an object: %s; it still has the isa of a freed %.120s",
                   address, place, object->cls->name);
}

// A value's layout is checked against its class's ivars and its block before it is trusted.
#include "runtime_model/foundation/value_readers.h"
#include "runtime_model/malloc/allocator.h"
#include "runtime_model/target/images.h"

bool rm_fail_value(const rm_value_source *source, const char *reason) {
    const rm_object *object = source->object;
    return rm_fail(source->request, RM_INVALID, object->address,
                   "the %s at " RM_ADDRESS " does not fit the known layout: %s", object->cls->name,
                   object->address, reason);
}

bool rm_find_value_ivar(const rm_value_source *source, const char *name, uint64_t size,
                        uint64_t *address) {
    const rm_instance_layout *layout = rm_layout_of(source->request, source->object->cls);
    if (!layout)
        return false;
    const rm_ivar *ivar = rm_ivar_named(layout, name);
    *address = ivar ? source->object->address + ivar->offset : 0;
    if (ivar && ivar->size == size)
        return true;
    return rm_fail_value(source, rm_format(source->request->arena,
                                           "it has no ivar %s of %" PRIu64 " bytes", name, size));
}

bool rm_read_value_ivar(const rm_value_source *source, const char *name, uint64_t size,
                        uint64_t *bits) {
    uint64_t address;
    *bits = 0;
    return rm_find_value_ivar(source, name, size, &address) &&
           rm_read(source->request, address, size, "an ivar", bits);
}

bool rm_read_cf_word(const rm_value_source *source, uint64_t offset, uint64_t *word) {
    return rm_read_word(source->request, source->cf.body + offset, "a CF object's field", word);
}

bool rm_check_inline(const rm_value_source *source, uint64_t address, uint64_t size) {
    rm_request *request = source->request;
    rm_region segment;
    rm_malloc_block block;
    bool has_block = !rm_segment_at(request, source->object->address, &segment) &&
                     rm_find_zones(request)->zones.count &&
                     rm_block_of_object(request, source->object->address, &block) &&
                     block.state == RM_BLOCK_IN_USE;
    if (!has_block)
        return true;
    uint64_t end = rm_range_end(block.range);
    return (address <= end && size <= end - address) ||
           rm_fail_value(source, "its contents run past its block");
}

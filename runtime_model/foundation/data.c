// Data objects: their length, and their first bytes. The closed classes' ivars are those in
// published dumps of iOS 13 and later.
#include "runtime_model/foundation/value_layouts.h"
#include "runtime_model/foundation/value_readers.h"

static bool read_start(const rm_value_source *source, uint64_t address, uint64_t length,
                       rm_summary *summary) {
    rm_request *request = source->request;
    if (length >= RM_LONGEST_VALUE)
        return rm_fail_value(source, "its length is more than any memory");
    size_t size = rm_min(length, RM_DATA_START);
    char *bytes = rm_alloc(request->arena, size + 1, 1);
    summary->value = (rm_object_value){.kind = RM_IS_DATA, .count = length};
    // A core may leave out the file that the data is mapped from.
    if (!size || rm_read_some(request, rm_strip(request, address), size, bytes) == size)
        summary->value.start = (rm_text){bytes, size, size < length};
    return true;
}

bool rm_read_cf_data(const rm_value_source *source, rm_summary *summary) {
    uint64_t field = RM_CF_DATA_BYTES + (source->object->cls->uses_swift_counts ? 8 : 0);
    uint64_t length, address;
    if (!rm_read_cf_word(source, RM_CF_DATA_LENGTH, &length))
        return false;
    if (!(source->cf.bits & RM_CF_DATA_IS_INLINE))
        return rm_read_cf_word(source, field, &address) &&
               read_start(source, address, length, summary);
    address = rm_round_up(source->cf.body + field + sizeof address, RM_CF_DATA_ALIGNMENT);
    return (!length || rm_check_inline(source, address, length)) &&
           read_start(source, address, length, summary);
}

bool rm_read_concrete_data(const rm_value_source *source, rm_summary *summary) {
    uint64_t length, address;
    return rm_read_value_ivar(source, "_length", 8, &length) &&
           rm_read_value_ivar(source, "_bytes", 8, &address) &&
           read_start(source, address, length, summary);
}

// Its bytes are in its block, but at an offset that is not published.
bool rm_read_inline_data(const rm_value_source *source, rm_summary *summary) {
    uint64_t length;
    if (!rm_read_value_ivar(source, "_length", 2, &length) ||
        !rm_check_inline(source, source->object->address + sizeof(uint64_t), length))
        return false;
    summary->value = (rm_object_value){.kind = RM_IS_DATA, .count = length};
    return true;
}

bool rm_read_zero_data(const rm_value_source *source, rm_summary *summary) {
    return read_start(source, 0, 0, summary);
}

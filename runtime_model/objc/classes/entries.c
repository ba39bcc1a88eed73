#include "runtime_model/objc/classes/entries.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/layouts.h"

// The header is the entry size with its flags, then the count.
enum { COUNT_OFFSET = 4 };

bool rm_read_entries(rm_request *request, uint64_t address, const rm_list_form *form,
                     rm_entries *entries) {
    uint8_t header[RM_LIST_HEADER_SIZE];
    rm_batch batch = {0};
    rm_want(request, &batch, address, sizeof header);
    rm_fetch_metadata(request, &batch);
    if (!rm_read(request, address, sizeof header, form->what, header))
        return false;
    uint32_t size_and_flags = rm_u32(header);
    size_t entry_size = size_and_flags & ~form->flag_mask;
    size_t count = rm_u32(header + COUNT_OFFSET);
    if (count > form->max_count)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "%s at " RM_ADDRESS " has a count of %zu; the limit is %zu", form->what,
                       address, count, form->max_count);
    // The shared cache has empty lists with no entry size.
    if (count > 0 && (entry_size < form->min_entry_size || entry_size > RM_MAX_ENTRY_SIZE))
        return rm_fail(request, RM_INVALID, address,
                       "%s at " RM_ADDRESS " has entries of %zu bytes", form->what, address,
                       entry_size);
    *entries = (rm_entries){.address = address + sizeof header,
                            .bytes = rm_alloc(request->arena, count, entry_size),
                            .entry_size = entry_size,
                            .count = count,
                            .flags = size_and_flags & form->flag_mask};
    if (rm_read(request, entries->address, count * entry_size, form->what, entries->bytes))
        return true;
    rm_release(request->arena, entries->bytes);
    return false;
}

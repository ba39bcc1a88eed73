#include "runtime_model/objc/classes/entries.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/layouts.h"

bool rm_read_entries(rm_request *request, uint64_t address, const rm_list_form *form,
                     rm_entries *entries) {
    uint8_t header[RM_LIST_HEADER_SIZE];
    rm_batch batch = {0};
    rm_want(request, &batch, address, sizeof header);
    rm_fetch_metadata(request, &batch);
    if (!rm_read(request, address, sizeof header, form->what, header))
        return false;
    size_t entry_size = rm_u32(header) & ~form->flag_mask, count = rm_u32(header + 4);
    if (count > form->most_entries)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "%s at " RM_ADDRESS " has a count of %zu; the limit is %zu", form->what,
                       address, count, form->most_entries);
    // The shared cache has empty lists with no entry size.
    if (count > 0 && (entry_size < form->least_entry_size || entry_size > RM_MAX_ENTRY_SIZE))
        return rm_fail(request, RM_INVALID, address,
                       "%s at " RM_ADDRESS " has entries of %zu bytes", form->what, address,
                       entry_size);
    *entries = (rm_entries){address + sizeof header, rm_alloc(request->arena, count, entry_size),
                            entry_size, count, rm_u32(header) & form->flag_mask};
    if (rm_read(request, entries->address, count * entry_size, form->what, entries->bytes))
        return true;
    rm_release(request->arena, entries->bytes);
    return false;
}

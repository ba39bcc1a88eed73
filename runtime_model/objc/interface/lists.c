#include "runtime_model/objc/interface/lists.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/objc/interface/layouts.h"

// Bytes enough for a class with a few categories.
enum { USUAL_LIST_ARRAY = 64 };

static bool is_image_loaded(rm_request *request, uint64_t index, bool *is_loaded) {
    static const char what[] = "the shared cache's table of loaded images";
    uint64_t table;
    if (!rm_read_variable(request, "objc_debug_headerInfoRWs", &table))
        return false;
    table = rm_strip(request, table);
    uint8_t header[RM_LIST_HEADER_SIZE], flags;
    if (!rm_read(request, table, sizeof header, what, header))
        return false;
    uint32_t count = rm_u32(header + RM_IMAGE_TABLE_COUNT);
    uint32_t entry_size = rm_u32(header + RM_IMAGE_TABLE_ENTRY_SIZE);
    if (index >= count)
        return rm_fail(request, RM_INVALID, table, "%s has no image %" PRIu64, what, index);
    if (!rm_read(request, table + sizeof header + index * entry_size, sizeof flags, what, &flags))
        return false;
    *is_loaded = flags & RM_IMAGE_IS_LOADED;
    return true;
}

// OBJC_DISABLE_PREATTACHED_CATEGORIES, where libobjc's local symbols show it.
static bool uses_preattached_categories(rm_request *request) {
    uint8_t is_disabled = 0;
    rm_read_some(request, rm_symbol(request, "DisablePreattachedCategories"), 1, &is_disabled);
    return !is_disabled;
}

// The shared cache attaches the categories of all its images ahead of time, loaded or not. The
// class's own list is the last.
static bool read_list_of_lists(rm_request *request, uint64_t address, rm_entries *entries) {
    static const rm_list_form form = {"the list of lists", 8, RM_MAX_LISTS, 0};
    return rm_read_entries(request, address, &form, entries);
}

// An entry is the index of an image, and above it the distance from the entry to the list.
static uint64_t list_of_entry(const rm_entries *entries, size_t index) {
    int64_t distance = (int64_t)rm_u64(rm_entry(entries, index)) >> RM_LIST_OF_LISTS_INDEX_BITS;
    return entries->address + index * entries->entry_size + (uint64_t)distance;
}

static bool add_list_of_lists(rm_request *request, uint64_t address, rm_lists *lists) {
    rm_entries entries;
    if (!read_list_of_lists(request, address, &entries))
        return false;
    size_t first = 0;
    if (!uses_preattached_categories(request) && entries.count > 0)
        first = entries.count - 1;
    for (size_t i = first; i < entries.count; i++) {
        uint64_t entry = rm_u64(rm_entry(&entries, i));
        uint64_t image_index = rm_field(entry, 0, RM_LIST_OF_LISTS_INDEX_BITS);
        uint64_t list = list_of_entry(&entries, i);
        bool is_loaded = false;
        if (!is_image_loaded(request, image_index, &is_loaded))
            return false;
        if (is_loaded)
            RM_PUSH(request->arena, lists->addresses, list);
        lists->own = list;
    }
    return true;
}

static bool add_list_array(rm_request *request, uint64_t address, rm_lists *lists) {
    static const char what[] = "the array of lists";
    uint32_t count;
    if (!rm_read_u32(request, address, what, &count))
        return false;
    if (count > RM_MAX_LISTS)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "%s at " RM_ADDRESS " has a count of %" PRIu32 "; the limit is %d", what,
                       address, count, RM_MAX_LISTS);
    uint64_t *pointers = rm_alloc(request->arena, count, sizeof *pointers);
    if (!rm_read(request, address + RM_LIST_ARRAY_LISTS, count * sizeof *pointers, what, pointers))
        return false;
    for (size_t i = 0; i < count; i++)
        if (pointers[i])
            RM_PUSH(request->arena, lists->addresses, rm_strip(request, pointers[i]));
    return true;
}

static bool add_base_lists(rm_request *request, uint64_t pointer, rm_lists *lists) {
    if (pointer & RM_RO_LIST_OF_LISTS)
        return add_list_of_lists(request, pointer - RM_RO_LIST_OF_LISTS, lists);
    lists->own = pointer;
    if (pointer)
        RM_PUSH(request->arena, lists->addresses, pointer);
    return true;
}

static uint64_t base_pointer(const rm_class *cls, rm_list_kind kind) {
    const uint64_t base[] = {cls->base_methods, cls->base_properties, cls->base_protocols};
    return base[kind];
}

uint64_t rm_base_lists_address(const rm_class *cls, rm_list_kind kind) {
    return base_pointer(cls, kind) & ~(uint64_t)RM_RO_LIST_OF_LISTS;
}

bool rm_find_own_list(rm_request *request, const rm_class *cls, rm_list_kind kind, uint64_t *list) {
    *list = rm_base_lists_address(cls, kind);
    if (!(base_pointer(cls, kind) & RM_RO_LIST_OF_LISTS))
        return true;
    rm_entries entries;
    if (!read_list_of_lists(request, *list, &entries))
        return false;
    *list = entries.count ? list_of_entry(&entries, entries.count - 1) : 0;
    rm_release(request->arena, entries.bytes);
    return true;
}

// Where the class keeps its pointer to the lists that can change. It is 0 while there is none.
static bool find_list_pointer(rm_request *request, const rm_class *cls, rm_list_kind kind,
                              uint64_t *address) {
    rm_class_rw rw;
    if (!rm_read_class_rw(request, cls, &rw))
        return false;
    *address = 0;
    if (rw.ext)
        *address = rw.ext + RM_RW_EXT_LISTS + UINT64_C(8) * kind;
    else if (request->abi->is_before_781 && cls->is_realized)
        *address = cls->rw + RM_RW_LISTS_BEFORE_781 + UINT64_C(8) * kind;
    return true;
}

void rm_prefetch_lists(rm_request *request, const rm_class *cls, rm_list_kind kind) {
    rm_batch batch = {0};
    for (const rm_class *each = cls; each; each = each->superclass)
        rm_want(request, &batch, each->rw, RM_RW_RO_OR_EXT + sizeof(uint64_t));
    rm_fetch(request, &batch);
    RM_ARRAY(uint64_t) places = {0};
    for (const rm_class *each = cls; each; each = each->superclass) {
        uint64_t place;
        if (!find_list_pointer(request, each, kind, &place))
            break;
        if (place)
            RM_PUSH(request->arena, places, place);
        rm_want(request, &batch, place, sizeof(uint64_t));
    }
    rm_fetch(request, &batch);
    for (size_t i = 0; i < places.count; i++) {
        uint64_t pointer;
        if (rm_read_cached(request, places.items[i], sizeof pointer, &pointer) &&
            (pointer & RM_RW_LIST_ARRAY))
            rm_want(request, &batch, rm_strip(request, pointer), USUAL_LIST_ARRAY);
    }
    rm_fetch(request, &batch);
}

bool rm_find_lists(rm_request *request, const rm_class *cls, rm_list_kind kind, rm_lists *lists) {
    *lists = (rm_lists){0};
    uint64_t place;
    if (!add_base_lists(request, base_pointer(cls, kind), lists) ||
        !find_list_pointer(request, cls, kind, &place))
        return false;
    if (!place)
        return true;
    // The runtime has copied the base lists into these, so the addresses start afresh.
    uint64_t pointer;
    lists->addresses.count = 0;
    if (!rm_read_word(request, place, "the class's lists", &pointer))
        return false;
    uint64_t address = rm_strip(request, pointer) & ~(uint64_t)RM_LISTS_TAG_MASK;
    if (address && (pointer & RM_RW_LIST_ARRAY))
        return add_list_array(request, address, lists);
    if (address && (pointer & RM_RW_LIST_OF_LISTS))
        return add_list_of_lists(request, address, lists);
    if (address)
        RM_PUSH(request->arena, lists->addresses, address);
    return true;
}

bool rm_spend_members(rm_request *request, rm_member_budget *budget, size_t count, uint64_t list) {
    budget->members += count;
    return budget->members <= RM_MAX_MEMBERS ||
           rm_fail(request, RM_OVER_LIMIT, list,
                   "the list at " RM_ADDRESS " takes its class past the limit of %d members", list,
                   RM_MAX_MEMBERS);
}

const char *rm_read_member_text(rm_request *request, rm_member_budget *budget, uint64_t pointer,
                                bool may_be_null, const char *what) {
    if (!pointer && may_be_null)
        return "";
    if (budget->text > RM_MAX_MEMBER_TEXT) {
        rm_fail(request, RM_OVER_LIMIT, pointer, "the class's names and types pass %d bytes",
                RM_MAX_MEMBER_TEXT);
        return NULL;
    }
    const char *text = rm_read_name(request, rm_strip(request, pointer), what);
    budget->text += text ? strlen(text) : RM_MAX_NAME_LENGTH;
    return text;
}

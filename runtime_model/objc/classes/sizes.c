#include "runtime_model/objc/classes/sizes.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/ivars.h"

uint64_t rm_instance_size(const rm_class *cls) {
    return rm_round_up(cls->unaligned_size, 8);
}

// As objc4's moveIvars: the distance keeps every ivar aligned.
static bool align_slide(rm_request *request, const rm_class *cls, uint64_t *slide) {
    rm_entries entries;
    if (!rm_read_ivar_list(request, cls, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        bool is_unnamed_bitfield = !rm_u64(entry + RM_IVAR_OFFSET);
        if (!is_unnamed_bitfield)
            *slide = rm_round_up(*slide, rm_ivar_alignment(entry));
    }
    rm_release(request->arena, entries.bytes);
    if (*slide + cls->unaligned_size > RM_MAX_INSTANCE_SIZE)
        return rm_fail(request, RM_INVALID, cls->ivars,
                       "the ivar list at " RM_ADDRESS " gives an impossible instance size",
                       cls->ivars);
    return true;
}

static bool awaits_swift_layout(const rm_class *cls) {
    bool is_laid_out_by_swift = cls->is_swift_only || (cls->ro_flags & RM_RO_HAS_SWIFT_INITIALIZER);
    return !cls->is_realized && is_laid_out_by_swift;
}

const rm_final_size *rm_final_size_of(rm_request *request, const rm_class *cls) {
    rm_class_memos *memos = rm_memos_of(cls);
    if (memos->final_size)
        return memos->final_size;
    rm_final_size size = {.is_provisional = awaits_swift_layout(cls) || rm_is_disowned(cls)};
    if (!cls->is_realized && !cls->is_metaclass && cls->superclass) {
        const rm_final_size *inherited = rm_final_size_of(request, cls->superclass);
        if (!inherited)
            return NULL;
        size.is_provisional |= inherited->is_provisional;
        if (inherited->unaligned_size > cls->instance_start) {
            size.slide = inherited->unaligned_size - cls->instance_start;
            if (!align_slide(request, cls, &size.slide))
                return NULL;
        }
    }
    size.unaligned_size = cls->unaligned_size + size.slide;
    size.instance_size = rm_round_up(size.unaligned_size, 8);
    rm_final_size *kept = rm_alloc(memos->arena, 1, sizeof *kept);
    *kept = size;
    memos->final_size = kept;
    return kept;
}

// Whether an ivar is known to have all of its bytes to itself, as a bitfield does not.
static bool has_own_bytes(rm_request *request, const uint8_t *entry) {
    uint64_t encoding = rm_strip(request, rm_u64(entry + RM_IVAR_TYPE));
    char code = '\0';
    if (encoding && !rm_read_some(request, encoding, 1, &code))
        return false;
    bool is_unnamed_bitfield = !rm_u64(entry + RM_IVAR_OFFSET);
    return code != 'b' && !is_unnamed_bitfield;
}

// Adds the sizes of the class's own ivars to `used`. False where that sum is not the bytes that
// they use: bitfields share theirs, a root class lists the isa, and Swift may not have placed its
// ivars.
static bool add_own_sizes(rm_request *request, const rm_class *cls, uint64_t *used) {
    if (!cls->superclass || cls->is_swift_only || awaits_swift_layout(cls))
        return false;
    rm_entries entries;
    if (!rm_read_ivar_list(request, cls, &entries))
        return false;
    bool are_separate = true;
    uint64_t own = 0;
    for (size_t i = 0; i < entries.count && are_separate; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        are_separate = has_own_bytes(request, entry);
        own += rm_u32(entry + RM_IVAR_BYTES);
    }
    rm_release(request->arena, entries.bytes);
    *used += own;
    return are_separate && own <= cls->unaligned_size - cls->instance_start;
}

bool rm_count_used_bytes(rm_request *request, const rm_class *cls, uint64_t *used) {
    *used = cls->memos.used_bytes;
    if (*used)
        return true;
    if (cls->superclass && !rm_count_used_bytes(request, cls->superclass, used))
        return false;
    if (!add_own_sizes(request, cls, used)) {
        const rm_instance_layout *layout = rm_final_layout_of(request, cls);
        if (!layout)
            return false;
        *used = layout->used;
    }
    rm_memos_of(cls)->used_bytes = *used;
    return true;
}

// objc4 rounds up the sizes that it keeps in cache_t. Swift allocates its own objects.
uint64_t rm_requested_size(const rm_class *cls, uint64_t instance_size) {
    enum { LARGEST_CACHED_SIZE = 0x1ff0, CACHED_SIZE_UNIT = 16 };
    if (cls->uses_swift_counts || instance_size > LARGEST_CACHED_SIZE)
        return instance_size;
    return rm_round_up(instance_size, CACHED_SIZE_UNIT);
}

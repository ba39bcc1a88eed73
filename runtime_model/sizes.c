#include "runtime_model/sizes.h"

#include "runtime_model/ivars.h"
#include "runtime_model/memory.h"

// libmalloc's thresholds.h
enum {
    TINY_QUANTUM = 16,
    TINY_LIMIT = 1008,
    SMALL_QUANTUM = 512,
    SMALL_LIMIT = 32 * 1024,
    SMALL_LIMIT_ON_DEVICES = 15 * 1024,
};

uint64_t rm_instance_size(const rm_class *cls) {
    return rm_round_up(cls->unaligned_size, 8);
}

uint64_t rm_malloc_size(const rm_runtime *runtime, uint64_t instance_size) {
    if (instance_size <= TINY_LIMIT)
        return instance_size ? rm_round_up(instance_size, TINY_QUANTUM) : TINY_QUANTUM;
    if (instance_size <= (runtime->is_device ? SMALL_LIMIT_ON_DEVICES : SMALL_LIMIT))
        return rm_round_up(instance_size, SMALL_QUANTUM);
    return rm_round_up(instance_size, runtime->target->cpu == RM_CPU_ARM64 ? 16384 : 4096);
}

// As objc4's moveIvars: the distance keeps every ivar aligned.
static bool align_slide(rm_runtime *runtime, const rm_class *cls, uint64_t *slide) {
    rm_entries entries;
    if (!rm_read_ivar_list(runtime, cls, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (rm_u64(rm_entry(&entries, i) + RM_IVAR_OFFSET))
            *slide = rm_round_up(*slide, rm_ivar_alignment(rm_entry(&entries, i)));
    rm_release(runtime->arena, entries.bytes);
    return *slide + cls->unaligned_size <= RM_MAX_INSTANCE_SIZE ||
           rm_fail(runtime, RM_INVALID, cls->ivars,
                   "the ivar list at " RM_ADDRESS " gives an impossible instance size", cls->ivars);
}

const rm_final_size *rm_final_size_of(rm_runtime *runtime, const rm_class *cls) {
    if (cls->final_size)
        return cls->final_size;
    rm_final_size size = {
        .is_provisional = !cls->is_realized && (cls->ro_flags & RM_RO_HAS_SWIFT_INITIALIZER),
    };
    size.is_provisional |= rm_is_disowned(cls);
    if (!cls->is_realized && !cls->is_metaclass && cls->superclass) {
        const rm_final_size *inherited = rm_final_size_of(runtime, cls->superclass);
        if (!inherited)
            return NULL;
        size.is_provisional |= inherited->is_provisional;
        if (inherited->unaligned_size > cls->instance_start) {
            size.slide = inherited->unaligned_size - cls->instance_start;
            if (!align_slide(runtime, cls, &size.slide))
                return NULL;
        }
    }
    size.unaligned_size = cls->unaligned_size + size.slide;
    size.instance_size = rm_round_up(size.unaligned_size, 8);
    rm_final_size *kept = rm_alloc(runtime->arena, 1, sizeof *kept);
    *kept = size;
    return ((rm_class *)cls)->final_size = kept;
}

// False where the sizes do not add up to the bytes used: bitfields share theirs, a root class lists
// the isa, and Swift may not have placed its ivars.
static bool add_own_sizes(rm_runtime *runtime, const rm_class *cls, uint64_t *used) {
    rm_entries entries;
    if (!cls->superclass || (!cls->is_realized && (cls->ro_flags & RM_RO_HAS_SWIFT_INITIALIZER)) ||
        !rm_read_ivar_list(runtime, cls, &entries))
        return false;
    bool is_plain = true;
    uint64_t own = 0;
    for (size_t i = 0; i < entries.count && is_plain; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        char code = '\0';
        rm_read_some(runtime, rm_strip(runtime, rm_u64(entry + RM_IVAR_TYPE)), 1, &code);
        is_plain = code != 'b' && rm_u64(entry + RM_IVAR_OFFSET);
        own += rm_u32(entry + RM_IVAR_BYTES);
    }
    rm_release(runtime->arena, entries.bytes);
    *used += own;
    return is_plain && own <= cls->unaligned_size - cls->instance_start;
}

bool rm_count_used_bytes(rm_runtime *runtime, const rm_class *cls, uint64_t *used) {
    *used = cls->used;
    if (*used)
        return true;
    if (cls->superclass && !rm_count_used_bytes(runtime, cls->superclass, used))
        return false;
    if (!add_own_sizes(runtime, cls, used)) {
        const rm_instance_layout *layout = rm_final_layout_of(runtime, cls);
        if (!layout)
            return false;
        *used = layout->used;
    }
    ((rm_class *)cls)->used = *used;
    return true;
}

// Retain and release. The count lives in the isa's extra_rc until that overflows; then half moves
// to the side table, to be borrowed back later. With a raw isa it is all in the side table.
#include "abi.h"
#include "objects.h"
#include "selectors.h"
#include "side_table.h"

// As in objc4, the isa is written by the exported function itself, which is what a watchpoint sees.
#define FAST_PATH static inline __attribute__((always_inline))
#define SLOW_PATH static __attribute__((noinline))

static uintptr_t with_extra_rc(uintptr_t isa, uintptr_t count) {
    return (isa & (ISA_RC_ONE - 1)) | count << ISA_EXTRA_RC_SHIFT;
}

static bool is_class_object(uintptr_t isa) {
    return !(isa & ISA_NONPOINTER) && is_metaclass(class_in_isa(isa));
}

static void add_to_side_count(id object, uintptr_t count) {
    uintptr_t *word = side_word_slot(object);
    if (!(*word & SIDE_PINNED))
        *word += count << SIDE_RC_SHIFT;
}

// Handles every case. Returns false if the object is being deallocated.
static bool retain_locked(id object) {
    uintptr_t isa = load_isa(object);
    while (isa & ISA_NONPOINTER) {
        if (isa_is_deallocating(isa))
            return false;
        if (extra_rc(isa) < ISA_RC_MAX) {
            if (swap_isa(object, &isa, isa + ISA_RC_ONE))
                return true;
        } else if (swap_isa(object, &isa, with_extra_rc(isa, ISA_RC_HALF) | ISA_HAS_SIDETABLE_RC)) {
            // The isa changes before the table does, so for a moment the two add up short.
            add_to_side_count(object, ISA_RC_HALF);
            return true;
        }
    }
    add_to_side_count(object, 1);
    return true;
}

SLOW_PATH id retain_with_side_table(id object) {
    lock_side_table(object);
    retain_locked(object);
    unlock_side_table(object);
    return object;
}

FAST_PATH id root_retain(id object) {
    uintptr_t isa = load_isa(object);
    while ((isa & ISA_NONPOINTER) && extra_rc(isa) < ISA_RC_MAX)
        if (isa_is_deallocating(isa) || swap_isa(object, &isa, isa + ISA_RC_ONE))
            return object;
    return is_class_object(isa) ? object : retain_with_side_table(object);
}

// Returns true for the last release.
static bool release_raw_locked(id object) {
    uintptr_t *word = side_word_slot(object);
    if (*word < SIDE_DEALLOCATING) {
        *word |= SIDE_DEALLOCATING;
        return true;
    }
    if (!(*word & SIDE_PINNED))
        *word -= SIDE_RC_ONE;
    return false;
}

// The table changes before the isa does, and an emptied entry is erased last.
static bool borrow_and_release(id object, uintptr_t *isa) {
    uintptr_t *word = side_word_slot(object);
    *word -= ISA_RC_HALF << SIDE_RC_SHIFT;
    bool drained = *word >> SIDE_RC_SHIFT == 0;
    uintptr_t desired = with_extra_rc(*isa, ISA_RC_HALF - 1);
    if (drained)
        desired &= ~ISA_HAS_SIDETABLE_RC;
    // As objc4 does, it tries once more at once if only the store-exclusive has failed.
    uintptr_t expected = *isa;
    if (!swap_isa(object, isa, desired) && (*isa != expected || !swap_isa(object, isa, desired))) {
        *word += ISA_RC_HALF << SIDE_RC_SHIFT;
        return false;
    }
    if (drained)
        erase_side_word(object);
    return true;
}

// Handles every case. Returns true for the last release.
static bool release_locked(id object) {
    uintptr_t isa = load_isa(object);
    while (isa & ISA_NONPOINTER) {
        if (extra_rc(isa) > 0) {
            if (swap_isa(object, &isa, isa - ISA_RC_ONE))
                return isa_is_deallocating(isa - ISA_RC_ONE);
        } else if (isa_is_deallocating(isa) || borrow_and_release(object, &isa)) {
            return false;
        }
    }
    return release_raw_locked(object);
}

SLOW_PATH void release_with_side_table(id object) {
    lock_side_table(object);
    bool was_last = release_locked(object);
    unlock_side_table(object);
    if (was_last)
        send(object, selectors.dealloc);
}

FAST_PATH void root_release(id object) {
    uintptr_t isa = load_isa(object);
    while ((isa & ISA_NONPOINTER) && extra_rc(isa) > 0) {
        if (swap_isa(object, &isa, isa - ISA_RC_ONE)) {
            if (isa_is_deallocating(isa - ISA_RC_ONE))
                send(object, selectors.dealloc);
            return;
        }
    }
    if (!is_class_object(isa))
        release_with_side_table(object);
}

id objc_retain(id object) {
    if (!is_in_memory(object))
        return object;
    if (!has_default_retain_release(class_of(object)))
        return send(object, selectors.retain);
    return root_retain(object);
}

void objc_release(id object) {
    if (!is_in_memory(object))
        return;
    if (has_default_retain_release(class_of(object)))
        root_release(object);
    else
        send(object, selectors.release);
}

id _objc_rootRetain(id object) {
    return is_tagged(object) ? object : root_retain(object);
}

void _objc_rootRelease(id object) {
    if (!is_tagged(object))
        root_release(object);
}

bool _objc_rootIsDeallocating(id object) {
    if (is_tagged(object))
        return false;
    uintptr_t isa = load_isa(object);
    return isa & ISA_NONPOINTER ? isa_is_deallocating(isa) : side_word(object) & SIDE_DEALLOCATING;
}

bool _objc_rootTryRetain(id object) {
    if (is_tagged(object) || is_class_object(load_isa(object)))
        return true;
    return !_objc_rootIsDeallocating(object) && retain_locked(object);
}

uintptr_t _objc_rootRetainCount(id object) {
    if (is_tagged(object))
        return (uintptr_t)object;
    lock_side_table(object);
    uintptr_t isa = load_isa(object);
    uintptr_t count = isa & ISA_NONPOINTER ? extra_rc(isa) : 1;
    if (!(isa & ISA_NONPOINTER) || (isa & ISA_HAS_SIDETABLE_RC))
        count += side_word(object) >> SIDE_RC_SHIFT;
    unlock_side_table(object);
    return count;
}

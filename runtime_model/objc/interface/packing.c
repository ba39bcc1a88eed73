#include "runtime_model/objc/interface/packing.h"

#include "runtime_model/malloc/malloc.h"
#include "runtime_model/objc/interface/declarations.h"

#include <stdlib.h>

// One class's ivars: the explicit ones, which may move, then the synthesized ones.
typedef struct own_ivars {
    const rm_ivar *ivars;
    size_t count, explicit_count;
    uint64_t start;
} own_ivars;

// The bit at which the compiler puts an ivar, given the first free one.
static uint64_t first_bit(const rm_ivar *ivar, uint64_t free_bit) {
    uint64_t within_unit = 8 * ivar->alignment - 1;
    bool fits =
        rm_is_bitfield(ivar) && (free_bit & within_unit) + ivar->type->count <= 8 * ivar->size;
    return fits ? free_bit : (free_bit + within_unit) & ~within_unit;
}

static uint64_t place(const rm_ivar *ivar, uint64_t free_bit) {
    return first_bit(ivar, free_bit) + (rm_is_bitfield(ivar) ? ivar->type->count : 8 * ivar->size);
}

// Unnamed bitfields, packing and a superclass that shrank leave no other trace than this.
static bool rules_give_real_offsets(const own_ivars *own, uint64_t unaligned_size) {
    uint64_t free_bit = 8 * own->start;
    for (size_t i = 0; i < own->count; i++) {
        if (first_bit(&own->ivars[i], free_bit) / 8 != own->ivars[i].offset)
            return false;
        free_bit = place(&own->ivars[i], free_bit);
    }
    return rm_round_up(free_bit, 64) / 8 == rm_round_up(unaligned_size, 8);
}

static uint64_t instance_size_in(const own_ivars *own, const rm_ivar *const *order) {
    uint64_t free_bit = 8 * own->start;
    for (size_t i = 0; i < own->count; i++)
        free_bit = place(i < own->explicit_count ? order[i] : &own->ivars[i], free_bit);
    return rm_round_up(free_bit, 64) / 8;
}

// Bitfields rank lowest, so that they end up side by side.
static uint64_t rank(const rm_ivar *ivar) {
    return rm_is_bitfield(ivar) ? 0 : ivar->alignment;
}

static int strictest_first(const void *left, const void *right) {
    const rm_ivar *a = *(const rm_ivar *const *)left, *b = *(const rm_ivar *const *)right;
    if (rank(a) != rank(b))
        return rank(a) > rank(b) ? -1 : 1;
    // A Swift value may stop short of its alignment, leaving room for a smaller one after it.
    bool a_is_ragged = a->size & (a->alignment - 1), b_is_ragged = b->size & (b->alignment - 1);
    return a_is_ragged != b_is_ragged ? a_is_ragged - b_is_ragged : RM_ORDER(a, b);
}

// At each step, the most strictly aligned ivar among those that need the least padding.
static void fill_gaps(const own_ivars *own, const rm_ivar *const *sorted, const rm_ivar **order) {
    struct {
        size_t next, end;
    } ranks[33]; // 0, and each power of two that rm_ivar_alignment gives
    size_t rank_count = 0;
    for (size_t i = 0; i < own->explicit_count; i++) {
        if (i == 0 || rank(sorted[i]) != rank(sorted[i - 1]))
            ranks[rank_count++].next = i;
        ranks[rank_count - 1].end = i + 1;
    }
    uint64_t free_bit = 8 * own->start;
    for (size_t i = 0; i < own->explicit_count; i++) {
        size_t best = 0;
        for (size_t r = 1; r < rank_count; r++)
            if (ranks[best].next == ranks[best].end ||
                (ranks[r].next < ranks[r].end && first_bit(sorted[ranks[r].next], free_bit) <
                                                     first_bit(sorted[ranks[best].next], free_bit)))
                best = r;
        order[i] = sorted[ranks[best].next++];
        free_bit = place(order[i], free_bit);
    }
}

static rm_predicted_size predict(rm_request *request, const rm_class *cls, uint64_t instance_size) {
    return rm_predict_malloc_size(request, request->abi->is_device,
                                  rm_requested_size(cls, instance_size));
}

static void consider(rm_request *request, const own_ivars *own, const rm_ivar **order,
                     rm_packing *packing) {
    uint64_t size = instance_size_in(own, order);
    uint64_t malloc_size = predict(request, own->ivars->owner, size).size;
    if (malloc_size >= packing->best_malloc_size)
        return;
    packing->best_instance_size = size;
    packing->best_malloc_size = malloc_size;
    packing->best_order = (rm_ivar_order){order, own->explicit_count, own->explicit_count};
}

static void find_best_order(rm_request *request, const own_ivars *own, rm_packing *packing) {
    size_t count = own->explicit_count;
    const rm_ivar **sorted = rm_alloc(request->arena, 3 * count, sizeof(const rm_ivar *));
    const rm_ivar **filled = sorted + count, **reversed = filled + count;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &own->ivars[i];
    qsort(sorted, count, sizeof(const rm_ivar *), strictest_first);
    fill_gaps(own, sorted, filled);
    for (size_t i = 0; i < count; i++)
        reversed[i] = sorted[count - 1 - i];
    consider(request, own, sorted, packing);
    consider(request, own, filled, packing);
    consider(request, own, reversed, packing);
}

// The compiler starts right after the superclass's last byte. Where it saw a smaller superclass,
// the runtime keeps the first ivar's alignment, so the room before that cannot be counted on.
static uint64_t first_free_byte(const rm_class *cls, const rm_final_size *size,
                                const rm_ivar *first) {
    const rm_final_size *inherited = cls->superclass ? cls->superclass->memos.final_size : NULL;
    bool has_moved = size->slide || cls->has_copied_ro;
    return inherited && !has_moved &&
                   first_bit(first, 8 * inherited->unaligned_size) / 8 == first->offset
               ? inherited->unaligned_size
               : first->offset;
}

static bool find_declarations(rm_request *request, const rm_class *cls, rm_packing *packing,
                              own_ivars *own) {
    const rm_ivar *ivars = packing->layout->ivars.items;
    size_t count = packing->layout->ivars.count;
    rm_declaration *declarations = rm_alloc(request->arena, count, sizeof *declarations);
    rm_member_budget budget = {0};
    packing->declarations = declarations;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && ivars[end].owner == ivars[first].owner)
            end++;
        bool is_reordered;
        if (!rm_find_declarations(request, &budget, ivars + first, end - first,
                                  declarations + first, &is_reordered))
            return false;
        if (ivars[first].owner != cls)
            continue;
        packing->is_reordered = is_reordered;
        *own = (own_ivars){.ivars = ivars + first, .count = end - first};
        for (size_t i = first; i < end; i++)
            own->explicit_count += !declarations[i].is_synthesized;
    }
    return true;
}

bool rm_examine_packing(rm_request *request, const rm_class *cls, rm_packing *packing) {
    *packing = (rm_packing){.layout = rm_final_layout_of(request, cls)};
    own_ivars own = {0};
    if (!packing->layout || !(packing->size = rm_final_size_of(request, cls)) ||
        (cls->superclass && !rm_final_size_of(request, cls->superclass)) ||
        !find_declarations(request, cls, packing, &own))
        return false;
    packing->padding = rm_padding(packing->size, packing->layout->used);
    packing->best_instance_size = packing->size->instance_size;
    rm_predicted_size predicted = predict(request, cls, packing->size->instance_size);
    packing->best_malloc_size = packing->malloc_size = predicted.size;
    packing->zone = predicted.zone;
    packing->is_order_examined = !packing->size->is_provisional;
    for (size_t i = 0; i < own.count; i++)
        packing->is_order_examined &= !own.ivars[i].may_have_padding;
    if (own.explicit_count < 2 || !packing->is_order_examined)
        return true;
    own.start = first_free_byte(cls, packing->size, own.ivars);
    packing->is_order_examined = rules_give_real_offsets(&own, packing->size->unaligned_size);
    if (packing->is_order_examined)
        find_best_order(request, &own, packing);
    return true;
}

// Names for the bare addresses that the runtime's tables hold.
#include "plugin/commands/refcount/refcount.h"

#include "plugin/lldb_bridge/threads.h"
#include "plugin/lldb_bridge/values.h"

// LLDB makes up names for stripped code.
static const char *real_symbol(const rm_place *place) {
    return place->symbol && strncmp(place->symbol, "___lldb_unnamed", 15) != 0 ? place->symbol
                                                                               : NULL;
}

static const char *with_offset(invocation *call, const char *name, uint64_t offset) {
    return name && offset ? FORMAT(call, "%s+%" PRIu64, name, offset) : name;
}

static void name_by_holder(invocation *call, const rm_weak_holder *holder,
                           weak_referrer *referrer) {
    const rm_ivar *ivar = holder->ivar;
    rm_place place;
    referrer->holder = holder->object.address;
    referrer->kind = ivar ? REFERRER_IVAR : REFERRER_BLOCK;
    if (ivar) {
        const rm_class *cls = holder->object.cls;
        const char *name = rm_observed_class(cls) ? rm_observed_class(cls) : cls->name;
        uint64_t offset = referrer->address - referrer->holder;
        referrer->name = FORMAT(call, "%s.%s", name, rm_path_in_ivar(call->arena, ivar, offset));
    } else if (rm_locate(call->runtime, holder->block_invoke, &place) && !place.offset) {
        referrer->function = real_symbol(&place);
    }
}

// Null past the last frame.
static const rm_stack_frame *frame_at(invocation *call, known_stack *stack, uint32_t index) {
    rm_stack_frame next;
    if (index == stack->frames.count && index < MAX_WEAK_STACK_FRAMES &&
        call->target.frame(call, stack->thread.number, index, &next))
        RM_PUSH(call->arena, stack->frames, next);
    return index < stack->frames.count ? &stack->frames.items[index] : NULL;
}

// Only the thread whose stack pointer is nearest below the address is unwound.
static known_stack *nearest_stack(invocation *call, known_stacks *stacks, uint64_t address) {
    known_stack next = {0}, *nearest = NULL;
    if (!stacks->count)
        while (call->target.thread(call, stacks->count, &next.thread))
            RM_PUSH(call->arena, *stacks, next);
    uint64_t distance = MAX_WEAK_STACK_BYTES;
    for (size_t i = 0; i < stacks->count; i++) {
        uint64_t top = stacks->items[i].thread.stack_pointer;
        if (top <= address && address - top < distance) {
            distance = address - top;
            nearest = &stacks->items[i];
        }
    }
    return nearest;
}

static bool name_by_stack(invocation *call, known_stacks *stacks, weak_referrer *referrer) {
    uint64_t address = referrer->address, offset = 0;
    known_stack *stack = nearest_stack(call, stacks, address);
    // Inlined functions share a frame, so several can cover the address.
    for (uint32_t i = 0; stack && !referrer->name; i++) {
        const rm_stack_frame *frame = frame_at(call, stack, i);
        if (!frame || frame->start > address)
            break;
        // The outermost frame may have no end that the unwinder can tell.
        if (address >= frame->end || frame->end - frame->start > MAX_WEAK_STACK_BYTES)
            continue;
        const char *variable =
            bridge_variable_at(call->lldb, stack->thread.number, i, address, &offset);
        referrer->kind = REFERRER_STACK;
        referrer->name = with_offset(call, variable, offset);
        referrer->function = frame->function;
        referrer->thread = stack->thread.number;
    }
    return referrer->kind == REFERRER_STACK;
}

weak_referrer name_weak_variable(invocation *call, weak_search *search, uint64_t address) {
    weak_referrer referrer = {.address = address};
    rm_place place;
    rm_weak_holder holder;
    // Stacks are tried before objects: a stack holds old copies of isas, which look like objects.
    if (rm_locate(call->runtime, address, &place)) {
        referrer.kind = REFERRER_GLOBAL;
        referrer.name = with_offset(call, real_symbol(&place), place.offset);
        referrer.image = place.image.name;
    } else if (!name_by_stack(call, &search->stacks, &referrer) &&
               rm_find_weak_holder(call->runtime, address, &search->searched, &holder)) {
        name_by_holder(call, &holder, &referrer);
    }
    return referrer;
}

// Selectors and string literals are common keys, and have no symbols.
static rm_text read_key_text(rm_runtime *runtime, uint64_t key) {
    rm_object object;
    rm_text text;
    if (rm_identify_quickly(runtime, key, &object))
        return rm_read_string_object(runtime, &object, &text) ? text : (rm_text){0};
    bool is_text = rm_read_text(runtime, key, MAX_KEY_TEXT, "the key", &text) && !text.is_cut &&
                   text.length > 1 && plain_prefix(text.bytes, text.length) == text.length;
    return is_text ? text : (rm_text){0};
}

named_association name_association(invocation *call, rm_association stored) {
    named_association named = {.stored = stored};
    rm_place place;
    if (rm_locate(call->runtime, stored.key, &place)) {
        named.key_symbol = place.offset ? NULL : real_symbol(&place);
        if (!named.key_symbol)
            named.key_text = read_key_text(call->runtime, stored.key);
    }
    named.is_object = rm_identify_quickly(call->runtime, stored.value, &named.value) &&
                      (stored.retains || !rm_isa_is_deallocating(&named.value.isa));
    return named;
}

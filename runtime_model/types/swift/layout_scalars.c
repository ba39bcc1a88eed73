// The layouts that the ABI fixes: builtins, references, functions, metatypes and existentials.
#include "runtime_model/types/swift/layout_builder.h"
#include "runtime_model/types/swift/store.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BUILTIN_ALIGNMENT = 16,
    MAX_BUILTIN_BITS = 1 << 12,
    ACTOR_STORAGE_SIZE = 12 * RM_SWIFT_WORD,
};

rm_swift_plan *rm_new_plan(rm_swift_builder *builder, rm_swift_form form, uint64_t size,
                           uint64_t alignment) {
    rm_swift_plan *plan = rm_keep_swift(builder->request, 1, sizeof *plan);
    plan->layout.size =
        (rm_swift_size){.size = size, .alignment = alignment, .is_bitwise_takable = true};
    plan->layout.form = form;
    plan->layout.has_fixed_references = true;
    return plan;
}

void rm_nest_plan(rm_swift_builder *builder, rm_swift_plan *plan) {
    RM_PUSH(builder->arena, plan->slots, (rm_swift_slot){.nested = plan});
    plan->layout.has_fixed_references = plan->layout.form == RM_SWIFT_FORM_OPAQUE;
}

rm_swift_plan *rm_plan_opaque(rm_swift_builder *builder, uint64_t size, uint64_t alignment) {
    rm_swift_plan *plan = rm_new_plan(builder, RM_SWIFT_FORM_OPAQUE, size, alignment);
    plan->may_have_more_spare_bits = true;
    if (size >= RM_SWIFT_WORD)
        rm_nest_plan(builder, plan);
    return plan;
}

static rm_swift_plan *new_words(rm_swift_builder *builder, uint64_t count) {
    return rm_new_plan(builder, RM_SWIFT_FORM_SCALAR, count * RM_SWIFT_WORD, RM_SWIFT_WORD);
}

// The word at `offset` is a pointer, so the numbers below `least_valid` are extra inhabitants.
static void set_invalid_pointers(rm_swift_plan *plan, uint64_t offset, uint64_t least_valid,
                                 uint8_t step) {
    plan->inhabitants = (rm_swift_inhabitants){
        .kind = RM_INHABITANTS_NUMBERS, .offset = offset, .width = RM_SWIFT_WORD, .step = step};
    plan->layout.size.extra_inhabitants =
        (uint32_t)rm_min(least_valid / step, RM_SWIFT_MAX_EXTRA_INHABITANTS);
}

// Where tagged pointers are odd, only even numbers are no object.
static void set_invalid_objects(rm_swift_builder *builder, rm_swift_plan *plan, uint64_t offset) {
    uint8_t step = builder->abi.objc_reserved_bits & 1 ? 2 : 1;
    set_invalid_pointers(plan, offset, builder->abi.least_valid_pointer, step);
}

static rm_swift_slot *add_word(rm_swift_builder *builder, rm_swift_plan *plan, uint64_t offset,
                               rm_strength strength, rm_swift_reference_kind kind) {
    RM_PUSH(builder->arena, plan->slots,
            (rm_swift_slot){
                .offset = offset, .mask = ~RM_SWIFT_FLAG_BITS, .strength = strength, .kind = kind});
    return &plan->slots.items[plan->slots.count - 1];
}

// References.

// A strong reference, and the witness tables after it.
static rm_swift_plan *plan_reference(rm_swift_builder *builder, bool may_be_tagged,
                                     unsigned witness_tables) {
    rm_swift_plan *plan = new_words(builder, 1 + (uint64_t)witness_tables);
    set_invalid_objects(builder, plan, 0);
    rm_swift_slot *slot = add_word(builder, plan, 0, RM_STRONG, RM_SWIFT_TO_OBJECT);
    slot->tag_bits = may_be_tagged ? builder->abi.objc_reserved_bits : 0;
    plan->first_spare_bits = slot->tag_bits ? 0 : builder->abi.spare_bits;
    plan->later_spare_bits = builder->abi.spare_bits;
    // A protocol may require a superclass, whose instances are never tagged.
    plan->may_have_more_spare_bits = slot->tag_bits && witness_tables;
    return plan;
}

rm_swift_plan *rm_plan_native_reference(rm_swift_builder *builder) {
    return plan_reference(builder, false, 0);
}

// Null for a type that is no class, and no existential bound to one.
static rm_swift_plan *plan_object(rm_swift_builder *builder, const rm_type *type) {
    if (type->kind == RM_TYPE_SWIFT_CLASS)
        return plan_reference(builder, type->swift->is_objc, 0);
    if (type->kind == RM_TYPE_SWIFT_EXISTENTIAL && type->swift->is_class_bound)
        return plan_reference(builder, !type->swift->is_native, type->swift->witness_tables);
    return NULL;
}

// The runtime manages these words, so an enum can have only nil of them, or the spare bits of a
// witness table.
static void reserve_managed_word(rm_swift_plan *plan) {
    plan->first_spare_bits = 0;
    if (rm_swift_plan_size(plan) == RM_SWIFT_WORD) {
        set_invalid_pointers(plan, 0, 1, 1);
        return;
    }
    plan->inhabitants = (rm_swift_inhabitants){.kind = RM_INHABITANTS_ODD_TABLE};
    plan->layout.size.extra_inhabitants = RM_SWIFT_MAX_EXTRA_INHABITANTS;
}

static void make_weak(rm_swift_builder *builder, rm_swift_plan *plan) {
    rm_swift_slot *slot = plan->slots.items;
    reserve_managed_word(plan);
    plan->layout.size.is_bitwise_takable = false;
    if (!builder->abi.has_objc_interop) {
        slot->kind = RM_SWIFT_TO_SIDE_ENTRY;
        return;
    }
    slot->tag_bits = builder->abi.objc_reserved_bits;
    slot->marker_mask = builder->abi.weak_marker_mask;
    slot->marker = builder->abi.weak_marker;
    plan->layout.has_fixed_references = false;
}

static void make_unowned(rm_swift_builder *builder, rm_swift_plan *plan, bool is_counted_by_swift) {
    if (!builder->abi.has_objc_interop)
        return;
    reserve_managed_word(plan);
    if (is_counted_by_swift)
        return;
    // For an Objective-C object the low bit is set, and the word points to a small allocation with
    // a weak reference in it.
    rm_swift_slot *slot = plan->slots.items;
    slot->tag_bits = 0;
    slot->marker_mask = 1;
    slot->marker = 1;
    plan->layout.size.is_bitwise_takable = false;
    plan->layout.has_fixed_references = false;
}

static void set_ownership(rm_swift_builder *builder, rm_swift_plan *plan, rm_strength ownership,
                          bool is_counted_by_swift) {
    plan->slots.items[0].strength = ownership;
    if (ownership == RM_WEAK)
        make_weak(builder, plan);
    if (ownership == RM_UNOWNED)
        make_unowned(builder, plan, is_counted_by_swift);
}

rm_swift_plan *rm_plan_unowning_word(rm_swift_builder *builder, rm_strength ownership) {
    rm_swift_plan *plan = plan_reference(builder, true, 0);
    set_ownership(builder, plan, ownership, false);
    return plan;
}

static bool is_native(rm_swift_builder *builder, const rm_type *type) {
    if (!builder->abi.has_objc_interop)
        return true;
    if (type->kind == RM_TYPE_SWIFT_CLASS)
        return rm_is_native_swift_class(builder->request, type);
    return type->swift->is_native;
}

static rm_swift_plan *plan_ownership(rm_swift_builder *builder, const rm_type *type) {
    bool is_optional = type->element->kind == RM_TYPE_SWIFT_OPTIONAL;
    const rm_type *referent = is_optional ? type->element->element : type->element;
    // What is not understood may be an existential, with any number of witness tables. Anything
    // else must be a class, though it be a generic parameter or a typedef.
    if (referent->kind == RM_TYPE_OPAQUE)
        return NULL;
    rm_swift_plan *plan = plan_object(builder, referent);
    if (!plan)
        plan = plan_reference(builder, true, 0);
    bool is_unowned = type->ownership == RM_UNOWNED;
    set_ownership(builder, plan, type->ownership, is_unowned && is_native(builder, referent));
    if (is_optional && plan->inhabitants.kind == RM_INHABITANTS_NUMBERS) {
        plan->inhabitants.taken = 1;
        plan->layout.size.extra_inhabitants--;
    }
    return plan;
}

static rm_swift_plan *plan_existential(rm_swift_builder *builder, const rm_type *type) {
    if (type->swift->is_class_bound)
        return plan_object(builder, type);
    if (type->swift->is_error)
        return rm_plan_native_reference(builder);
    uint64_t words = 1 + (uint64_t)type->swift->witness_tables;
    rm_swift_plan *plan = rm_new_plan(builder, RM_SWIFT_FORM_CONTAINER,
                                      RM_SWIFT_BUFFER_SIZE + words * RM_SWIFT_WORD, RM_SWIFT_WORD);
    set_invalid_objects(builder, plan, RM_SWIFT_BUFFER_SIZE);
    rm_nest_plan(builder, plan);
    return plan;
}

static rm_swift_plan *plan_metatype(rm_swift_builder *builder, const rm_type *type) {
    if (type->swift->is_thin)
        return rm_new_plan(builder, RM_SWIFT_FORM_SCALAR, 0, 1);
    rm_swift_plan *plan = new_words(builder, 1 + (uint64_t)type->swift->witness_tables);
    set_invalid_objects(builder, plan, 0);
    plan->first_spare_bits = builder->abi.spare_bits;
    plan->later_spare_bits = builder->abi.spare_bits;
    return plan;
}

static rm_swift_plan *plan_function(rm_swift_builder *builder, const rm_type *type) {
    bool has_context = type->kind == RM_TYPE_SWIFT_CLOSURE;
    rm_swift_plan *plan = new_words(builder, has_context ? 2 : 1);
    set_invalid_pointers(plan, 0, builder->abi.least_valid_pointer, 1);
    // One that cannot escape does not retain its context.
    rm_strength strength = type->ownership ? type->ownership : RM_STRONG;
    if (has_context)
        add_word(builder, plan, RM_SWIFT_WORD, strength, RM_SWIFT_TO_CONTEXT);
    return plan;
}

// Builtins.

// Reads a name such as "Int64" that is `prefix` and a number. Returns what follows, or null.
static const char *take_numbered(const char *name, const char *prefix, uint64_t *number) {
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || name[length] < '1' || name[length] > '9')
        return NULL;
    char *rest;
    *number = strtoull(name + length, &rest, 10);
    return *number <= MAX_BUILTIN_BITS ? rest : NULL;
}

// 0 for a builtin that is no integer and no float.
static uint64_t bits_of_number(const char *name) {
    if (strcmp(name, "Word") == 0)
        return 64;
    uint64_t bits = 0;
    const char *rest = take_numbered(name, "Int", &bits);
    if (!rest)
        rest = take_numbered(name, "FPIEEE", &bits);
    return rest && !*rest ? bits : 0;
}

// Numbers and vectors fill a power of two of bytes.
static rm_swift_plan *plan_bits(rm_swift_builder *builder, uint64_t bits) {
    uint64_t size = 1;
    while (8 * size < bits)
        size *= 2;
    return rm_new_plan(builder, RM_SWIFT_FORM_SCALAR, size, rm_min(size, MAX_BUILTIN_ALIGNMENT));
}

static rm_swift_plan *plan_number(rm_swift_builder *builder, uint64_t bits) {
    rm_swift_plan *plan = plan_bits(builder, bits);
    uint64_t size = rm_swift_plan_size(plan);
    // Float80 fills its 16 bytes, as far as enums are concerned.
    if (bits == 8 * size || bits == 80)
        return plan;
    if (size > RM_SWIFT_WORD)
        return NULL;
    uint64_t first = UINT64_C(1) << bits;
    uint64_t largest = rm_field(UINT64_MAX, 0, 8 * (unsigned)size);
    plan->inhabitants = (rm_swift_inhabitants){
        .kind = RM_INHABITANTS_NUMBERS, .first = first, .width = (uint8_t)size, .step = 1};
    plan->layout.size.extra_inhabitants =
        (uint32_t)rm_min(largest - first + 1, RM_SWIFT_MAX_EXTRA_INHABITANTS);
    plan->first_spare_bits = UINT64_MAX << bits;
    return plan;
}

static rm_swift_plan *plan_bridge_object(rm_swift_builder *builder) {
    rm_swift_plan *plan = plan_reference(builder, true, 0);
    plan->slots.items[0].tag_bits |= RM_SWIFT_BRIDGE_TAG;
    plan->first_spare_bits = 0;
    return plan;
}

// It may point to any byte of an allocation.
static rm_swift_plan *plan_raw_pointer(rm_swift_builder *builder) {
    rm_swift_plan *plan = new_words(builder, 1);
    set_invalid_pointers(plan, 0, 1, 1);
    add_word(builder, plan, 0, RM_STRENGTH_UNKNOWN, RM_SWIFT_TO_UNKNOWN)->mask |= RM_SWIFT_WORD - 1;
    return plan;
}

// A task, a job or an executor, which the word does not retain by itself.
static rm_swift_plan *plan_runtime_pointer(rm_swift_builder *builder, uint64_t words) {
    rm_swift_plan *plan = new_words(builder, words);
    set_invalid_objects(builder, plan, 0);
    add_word(builder, plan, 0, RM_STRENGTH_UNKNOWN, RM_SWIFT_TO_UNKNOWN);
    return plan;
}

static rm_swift_plan *plan_builtin(rm_swift_builder *builder, const char *full_name) {
    static const char module[] = "Builtin.";
    if (strncmp(full_name, module, strlen(module)) != 0)
        return NULL;
    const char *name = full_name + strlen(module);
    uint64_t bits = bits_of_number(name);
    if (bits)
        return plan_number(builder, bits);
    uint64_t lanes;
    const char *lane = take_numbered(name, "Vec", &lanes);
    if (lane && *lane == 'x' && bits_of_number(lane + 1))
        return plan_bits(builder, lanes * bits_of_number(lane + 1));
    if (strcmp(name, "NativeObject") == 0)
        return rm_plan_native_reference(builder);
    if (strcmp(name, "UnknownObject") == 0)
        return plan_reference(builder, true, 0);
    if (strcmp(name, "BridgeObject") == 0)
        return plan_bridge_object(builder);
    if (strcmp(name, "RawPointer") == 0)
        return plan_raw_pointer(builder);
    if (strcmp(name, "RawUnsafeContinuation") == 0 || strcmp(name, "Job") == 0)
        return plan_runtime_pointer(builder, 1);
    if (strcmp(name, "Executor") == 0)
        return plan_runtime_pointer(builder, 2);
    if (strcmp(name, "DefaultActorStorage") == 0 ||
        strcmp(name, "NonDefaultDistributedActorStorage") == 0)
        return rm_plan_opaque(builder, ACTOR_STORAGE_SIZE, MAX_BUILTIN_ALIGNMENT);
    return NULL;
}

rm_swift_plan *rm_plan_scalar(rm_swift_builder *builder, const rm_type *type) {
    if (type->swift->witness_tables > RM_MAX_TYPE_DEPTH)
        return NULL;
    switch (type->kind) {
    case RM_TYPE_SWIFT_BUILTIN:
        return plan_builtin(builder, type->name);
    case RM_TYPE_SWIFT_CLASS:
        return plan_object(builder, type);
    case RM_TYPE_SWIFT_OWNERSHIP:
        return plan_ownership(builder, type);
    case RM_TYPE_SWIFT_EXISTENTIAL:
        return plan_existential(builder, type);
    case RM_TYPE_SWIFT_METATYPE:
        return plan_metatype(builder, type);
    case RM_TYPE_SWIFT_CLOSURE:
    case RM_TYPE_SWIFT_C_FUNCTION:
        return plan_function(builder, type);
    case RM_TYPE_SWIFT_BLOCK:
        return rm_plan_native_reference(builder);
    default:
        return NULL;
    }
}

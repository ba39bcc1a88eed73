// Keeps each type's plan, bounds the work, and holds what is computed against what is recorded.
#include "runtime_model/types/swift/declaration.h"
#include "runtime_model/types/swift/layout_builder.h"
#include "runtime_model/types/swift/store.h"

enum {
    // A step is one member, slot or word of a mask. It counts against the limit on what is kept
    // too.
    MAX_STEPS = 1 << 18,
    BYTES_PER_STEP = 96,
    MAX_ALIGNMENT = 1 << 12,
    // Past this many, a count of extra inhabitants matters to no enum that is written by hand.
    AMPLE_INHABITANTS = 1024,
};

bool rm_spend_layout_steps(rm_swift_builder *builder, uint64_t steps) {
    steps = rm_min(steps, builder->steps_left);
    builder->steps_left -= steps;
    builder->request->process->swift_types.bytes += steps * BYTES_PER_STEP;
    return builder->steps_left > 0;
}

static bool find_record(rm_swift_builder *builder, const rm_type *type, rm_swift_size *recorded) {
    if (!rm_recorded_swift_size(builder->request, type, recorded))
        return false;
    uint64_t alignment = recorded->alignment;
    bool is_power_of_two = alignment && (alignment & (alignment - 1)) == 0;
    return is_power_of_two && alignment <= MAX_ALIGNMENT &&
           recorded->size <= RM_MAX_SWIFT_VALUE_SIZE &&
           recorded->extra_inhabitants <= RM_SWIFT_MAX_EXTRA_INHABITANTS;
}

static bool has_inhabitants_of(const rm_swift_plan *plan, const rm_swift_size *recorded) {
    return rm_min(plan->layout.size.extra_inhabitants, AMPLE_INHABITANTS) ==
           rm_min(recorded->extra_inhabitants, AMPLE_INHABITANTS);
}

// `computed` may be null.
static rm_swift_plan *reconcile(rm_swift_builder *builder, rm_swift_plan *computed,
                                const rm_swift_size *recorded) {
    rm_swift_plan *plan = computed;
    if (plan && rm_swift_plan_size(plan) != recorded->size)
        plan = NULL;
    if (plan && !has_inhabitants_of(plan, recorded)) {
        // That puts an enum's cases in doubt, but not a struct's fields.
        plan->inhabitants.kind = RM_INHABITANTS_UNKNOWN;
        if (plan->layout.form == RM_SWIFT_FORM_ENUM)
            plan = NULL;
    }
    if (!plan)
        plan = rm_plan_opaque(builder, recorded->size, recorded->alignment);
    plan->layout.size = *recorded;
    return plan;
}

// A mangling calls an imported enum a struct. Only a descriptor, if there is one, knows better.
static bool is_imported_enum(rm_request *request, const rm_type *type) {
    if (!type->swift->is_imported || !type->swift->declaration)
        return false;
    const rm_swift_declaration *context =
        rm_find_imported_context(request, type->swift->declaration);
    return context && context->kind == RM_TYPE_SWIFT_ENUM;
}

static rm_swift_plan *make_plan(rm_swift_builder *builder, const rm_type *type) {
    rm_swift_plan *plan = rm_plan_scalar(builder, type);
    if (plan)
        return plan;
    rm_swift_size size;
    const rm_swift_size *recorded = find_record(builder, type, &size) ? &size : NULL;
    if (recorded && size.size <= RM_SWIFT_WORD && is_imported_enum(builder->request, type))
        plan = rm_new_plan(builder, RM_SWIFT_FORM_C_ENUM, size.size, size.alignment);
    else if (type->kind == RM_TYPE_SWIFT_STRUCT || type->kind == RM_TYPE_SWIFT_TUPLE)
        plan = rm_plan_record(builder, type, recorded);
    else if (type->kind == RM_TYPE_SWIFT_ENUM || type->kind == RM_TYPE_SWIFT_OPTIONAL)
        plan = rm_plan_enum(builder, type, recorded);
    if (plan &&
        (plan->depth > RM_MAX_TYPE_DEPTH || rm_swift_plan_size(plan) > RM_MAX_SWIFT_VALUE_SIZE))
        plan = NULL;
    return recorded ? reconcile(builder, plan, recorded) : plan;
}

static const rm_swift_plan *kept_plan(const rm_request *request, const rm_type *type) {
    const rm_swift_plan *plan = rm_plan_with(type->swift->layout);
    if (!plan || !plan->is_missing)
        return plan;
    bool is_current = plan->tried_metadata == type->swift->metadata &&
                      plan->tried_snapshot == request->process->snapshot.serial;
    return is_current ? plan : NULL;
}

static void keep_missing(rm_swift_builder *builder, const rm_type *type) {
    rm_swift_plan *missing = (rm_swift_plan *)type->swift->layout;
    if (!missing || !missing->is_missing)
        missing = rm_alloc(builder->arena, 1, sizeof *missing);
    missing->is_missing = true;
    if (type->kind == RM_TYPE_SWIFT_OWNERSHIP && !missing->first_word)
        missing->first_word = rm_plan_unowning_word(builder, type->ownership);
    missing->tried_metadata = type->swift->metadata;
    missing->tried_snapshot = builder->request->process->snapshot.serial;
    type->swift->layout = &missing->layout;
}

const rm_swift_plan *rm_plan_type(rm_swift_builder *builder, const rm_type *type) {
    if (!type->swift || !rm_spend_layout_steps(builder, 1))
        return NULL;
    const rm_swift_plan *kept = kept_plan(builder->request, type);
    if (kept)
        return kept->is_missing ? NULL : kept;
    // A type that contains itself ends here.
    if (builder->depth == RM_MAX_TYPE_DEPTH || rm_is_swift_store_full(builder->request)) {
        builder->steps_left = 0;
        return NULL;
    }
    builder->depth++;
    rm_swift_plan *plan = make_plan(builder, type);
    builder->depth--;
    // A type within one that is too costly may be simple enough when it is asked for by itself.
    if (builder->steps_left == 0 && builder->depth > 0)
        return NULL;
    if (!plan) {
        keep_missing(builder, type);
        return NULL;
    }
    rm_swift_size *size = &plan->layout.size;
    size->stride = rm_max(rm_round_up(size->size, size->alignment), 1);
    plan->layout.has_references = plan->slots.count > 0;
    type->swift->layout = &plan->layout;
    return plan;
}

const rm_swift_plan *rm_swift_plan_of(rm_request *request, const rm_type *type) {
    if (!type->swift)
        return NULL;
    const rm_swift_plan *kept = kept_plan(request, type);
    if (kept)
        return kept->is_missing ? NULL : kept;
    rm_swift_builder builder = {.request = request,
                                .arena = type->swift->arena,
                                .abi = rm_swift_abi_of(request),
                                .steps_left = MAX_STEPS};
    return rm_plan_type(&builder, type);
}

const rm_swift_layout *rm_swift_layout_of(rm_request *request, const rm_type *type) {
    const rm_swift_plan *plan = rm_swift_plan_of(request, type);
    if (plan)
        return &plan->layout;
    rm_set_error(request, RM_UNSUPPORTED, 0, "the layout of this Swift type is not known");
    return NULL;
}

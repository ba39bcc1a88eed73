// Names the place where a pointer is stored, so that two functions' uses of it can be matched.
#include "runtime_model/inspect/identify.h"
#include "runtime_model/objc/classes/lookup.h"
#include "runtime_model/target/images.h"
#include "runtime_model/trace/blame/ledger.h"

// An array or a struct counts as one global.
static rm_variable global_at(rm_ledger *ledger, rm_location slot) {
    rm_place place;
    bool has_symbol = rm_locate(ledger->reader->request, slot.offset, &place) && place.symbol;
    return (rm_variable){.kind = RM_GLOBAL,
                         .offset = slot.offset,
                         .global = has_symbol ? slot.offset - place.offset : slot.offset,
                         .is_indexed = slot.is_indexed,
                         .is_raw = rm_is_raw_global(ledger->reader, slot.offset)};
}

// The class in "-[Cell(Layout) setImage:]"; null for any other function.
static const rm_class *class_of_method(rm_ledger *ledger, const rm_function *function) {
    const rm_class *cls = rm_map_get(&ledger->classes, function->index);
    if (cls || strncmp(function->name, "-[", 2) != 0)
        return cls;
    const char *name = function->name + 2;
    cls = rm_only_class_named(ledger->reader->request,
                              rm_copy_string(ledger->arena, name, strcspn(name, " (")));
    if (cls)
        rm_map_put(ledger->arena, &ledger->classes, function->index, cls);
    return cls;
}

// An initializer's self is the result of [super init].
bool rm_is_self(const char *function, const rm_pointer *pointer) {
    if (pointer && pointer->source == RM_FROM_RESULT)
        return pointer->call->effects & RM_SENDS && rm_is_method_of_family(function, "init");
    return pointer && pointer->source == RM_FROM_ARGUMENT && pointer->argument == 0;
}

// The global that the pointer comes from or goes to; or 0.
static uint64_t global_of(rm_activation *activation, const rm_pointer *pointer) {
    pointer = rm_trace_argument(&activation, pointer);
    if (pointer->source == RM_FROM_MEMORY && !pointer->slot.base)
        return pointer->slot.is_indexed ? 0 : pointer->slot.offset;
    const rm_flow_store *store = rm_store_of(activation->flow, pointer, 0);
    if (store && !store->slot.base && !store->slot.is_indexed)
        return store->slot.offset;
    for (size_t i = 0; i < activation->flow->calls.count; i++) {
        const rm_call *call = activation->flow->calls.items[i];
        if (call->has_slot && !call->slot.base && call->arguments[1] == pointer)
            return call->slot.offset;
    }
    return 0;
}

// What the global points to now is at least of the kind that it pointed to then.
static void look_through_global(rm_ledger *ledger, rm_variable *field) {
    rm_code_reader *reader = ledger->reader;
    rm_object holder;
    if (!rm_is_in_image(reader->request, field->global) ||
        !rm_read_word(reader->request, field->global, "a global", &field->holder))
        field->holder = 0;
    if (field->holder && rm_identify_quickly(reader->request, field->holder, &holder) &&
        holder.kind == RM_INSTANCE)
        field->cls = holder.cls;
    else
        field->is_raw = rm_points_to_raw_field(reader, field->global, field->offset);
}

const rm_ivar *rm_ivar_of_variable(rm_ledger *ledger, const rm_variable *field) {
    const rm_instance_layout *layout =
        field->cls ? rm_layout_of(ledger->reader->request, field->cls) : NULL;
    return layout ? rm_ivar_at(layout, field->offset) : NULL;
}

// An ivar goes by the class that declares it, whichever subclass has it.
static void name_by_ivar(rm_ledger *ledger, rm_variable *field) {
    const rm_ivar *ivar = rm_ivar_of_variable(ledger, field);
    if (ivar && ivar->owner)
        field->cls = ivar->owner;
    field->is_raw |= rm_is_raw_ivar(ivar);
}

rm_variable rm_variable_at(rm_ledger *ledger, rm_activation *activation, rm_location slot) {
    if (!slot.base)
        return global_at(ledger, slot);
    rm_variable field = {.kind = RM_FIELD, .offset = slot.offset, .is_indexed = slot.is_indexed};
    if (rm_is_self(activation->function->name, slot.base))
        field.cls = class_of_method(ledger, activation->function);
    if (!field.cls)
        field.global = global_of(activation, slot.base);
    if (field.global)
        look_through_global(ledger, &field);
    name_by_ivar(ledger, &field);
    return field;
}

rm_variable rm_variable_of_holder(rm_ledger *ledger, const rm_holder *holder) {
    const rm_holding *holding = &holder->holding;
    if (holding->kind == RM_HELD_BY_GLOBAL)
        return global_at(ledger, (rm_location){.offset = holding->slot});
    if (!holding->holder || holding->slot < holding->holder)
        return (rm_variable){0};
    rm_variable field = {.kind = RM_FIELD,
                         .offset = holding->slot - holding->holder,
                         .holder = holding->holder,
                         .cls = holder->cls};
    name_by_ivar(ledger, &field);
    return field;
}

static bool are_fields_alike(const rm_variable *a, const rm_variable *b) {
    return a->kind == RM_FIELD && b->kind == RM_FIELD &&
           (a->offset == b->offset || a->is_indexed || b->is_indexed);
}

bool rm_is_same_variable(const rm_variable *a, const rm_variable *b) {
    if (a->kind == RM_GLOBAL && b->kind == RM_GLOBAL)
        return a->global == b->global;
    if (!are_fields_alike(a, b))
        return false;
    if (a->cls && b->cls)
        return a->cls->address == b->cls->address;
    return (a->global && a->global == b->global) || (a->holder && a->holder == b->holder);
}

bool rm_is_named_variable(const rm_variable *variable) {
    return variable->cls || variable->global || variable->holder;
}

bool rm_may_be_same_variable(const rm_variable *a, const rm_variable *b) {
    if (rm_is_same_variable(a, b))
        return true;
    bool are_two = (a->cls && b->cls) || (a->global && b->global);
    // A void * is no ivar that holds objects.
    bool differ_in_type =
        (a->is_raw && b->cls && !b->is_raw) || (b->is_raw && a->cls && !a->is_raw);
    return are_fields_alike(a, b) && !are_two && !differ_in_type;
}

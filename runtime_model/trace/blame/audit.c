// A retain or a release that is missing makes no hit. But the half that is there names an ivar, and
// the methods of the ivar's class can be read for the one that breaks the rule.
#include "runtime_model/code/compiled_methods.h"
#include "runtime_model/memory/image_file.h"
#include "runtime_model/objc/interface/property_strength.h"
#include "runtime_model/target/images.h"
#include "runtime_model/trace/blame/ledger.h"

typedef struct audit {
    rm_ledger *ledger;
    uint64_t offset; // of the ivar
    rm_frames faults;
    bool has_destructor;
    bool is_in_doubt; // a method among the faults may be sound
} audit;

typedef void method_check(audit *a, const rm_function_flow *flow, const char *name);

static const rm_frame *frame_at(audit *a, uint64_t pc) {
    rm_code_reader *reader = a->ledger->reader;
    return reader->frames_at(reader->context, pc);
}

// Checks the methods that were compiled along with the entry's. False if it is in no method.
static bool check_class(audit *a, const rm_ledger_entry *entry, method_check *check) {
    rm_code_reader *reader = a->ledger->reader;
    uint64_t start = entry->activation->flow->start;
    rm_place place;
    const rm_compiled_method *own;
    if (!rm_locate(reader->request, start, &place))
        return false;
    const rm_compiled_methods *index = rm_compiled_methods_of(reader->request, &place);
    if (rm_methods_at(index, start, &own) != 1)
        return false;
    for (size_t i = 0; i < index->methods.count; i++) {
        const rm_compiled_method *method = &index->methods.items[i];
        if (method->owner == own->owner && !method->is_class_method)
            check(a, rm_flow_of(reader, method->imp),
                  rm_outermost_frame(frame_at(a, method->imp + 1))->function->name);
    }
    return true;
}

static bool is_the_ivar(const audit *a, const char *method, rm_location slot) {
    return rm_is_self(method, slot.base) && slot.offset == a->offset && !slot.is_indexed;
}

static void check_for_retain(audit *a, const rm_function_flow *flow, const char *name) {
    for (size_t i = 0; i < flow->stores.count; i++) {
        const rm_flow_store *store = &flow->stores.items[i];
        const rm_pointer *stored = store->pointer;
        if (!is_the_ivar(a, name, store->slot) || !stored || stored->source != RM_FROM_ARGUMENT ||
            stored->retains)
            continue;
        RM_PUSH(a->ledger->arena, a->faults, frame_at(a, store->pc));
        return;
    }
}

// Whether dealloc may let go of the ivar: by itself, or through another method.
static bool may_release_ivar(audit *a, const rm_function_flow *flow) {
    if (rm_releases_variable(flow, (rm_location){flow->arguments[0], a->offset, false}))
        return true;
    for (size_t i = 0; i < flow->calls.count; i++) {
        const rm_call *call = flow->calls.items[i];
        const char *selector = rm_selector_of(a->ledger->reader, call);
        bool is_to_super = selector && strcmp(selector, "dealloc") == 0;
        const rm_pointer *first = call->arguments[0];
        bool is_given_ivar = first && first->source == RM_FROM_MEMORY &&
                             first->slot.base == flow->arguments[0] &&
                             first->slot.offset == a->offset;
        if (!is_to_super && (first == flow->arguments[0] || is_given_ivar))
            return true;
    }
    return false;
}

// A lazy getter stores only over nil, and a method that returns the old value, or stores it
// elsewhere, passes its reference on.
static bool may_need_no_release(const audit *a, const rm_function_flow *flow, const char *name,
                                const rm_flow_store *store) {
    if (store->pointer && store->pointer->source != RM_FROM_ARGUMENT)
        return true;
    for (size_t i = 0; !store->pointer && i < flow->results.count; i++) {
        const rm_pointer *old = flow->results.items[i];
        if (old->source == RM_FROM_MEMORY && is_the_ivar(a, name, old->slot))
            return true;
    }
    for (size_t i = 0; i < flow->stores.count; i++) {
        const rm_pointer *old = flow->stores.items[i].pointer;
        if (old && old->source == RM_FROM_MEMORY && is_the_ivar(a, name, old->slot))
            return true;
    }
    return false;
}

static void check_for_release(audit *a, const rm_function_flow *flow, const char *name) {
    a->has_destructor |= strstr(name, ".cxx_destruct") != NULL;
    if (rm_is_method_of_family(name, "init"))
        return;
    if (strstr(name, " dealloc]")) {
        if (flow->entry && !may_release_ivar(a, flow))
            RM_PUSH(a->ledger->arena, a->faults, frame_at(a, flow->start + 1));
        return;
    }
    for (size_t i = 0; i < flow->stores.count; i++) {
        const rm_flow_store *store = &flow->stores.items[i];
        if (!is_the_ivar(a, name, store->slot) || rm_releases_variable(flow, store->slot))
            continue;
        a->is_in_doubt |= may_need_no_release(a, flow, name, store);
        RM_PUSH(a->ledger->arena, a->faults, frame_at(a, store->pc));
        return;
    }
}

// That its class releases the ivar says that it is meant to own, unless its property says
// otherwise.
static bool is_declared_unretained(rm_ledger *ledger, const rm_variable *variable) {
    const rm_ivar *ivar = rm_ivar_of_variable(ledger, variable);
    return !ivar || rm_strength_by_property(ledger->reader->request, ivar) == RM_UNRETAINED;
}

rm_frames rm_audit_class(rm_ledger *ledger, const rm_ledger_entry *entry) {
    audit a = {.ledger = ledger, .offset = entry->variable.offset};
    if (!entry->variable.cls || entry->variable.global || entry->variable.is_indexed)
        return (rm_frames){0};
    // With ARC, the compiler writes both halves.
    if (!check_class(&a, entry, entry->is_retain ? check_for_release : check_for_retain) ||
        a.has_destructor)
        return (rm_frames){0};
    if (a.faults.count > 0 && !entry->is_retain)
        a.is_in_doubt = is_declared_unretained(ledger, &entry->variable);
    if (a.is_in_doubt)
        RM_PUSH(ledger->arena, a.faults, entry->frame);
    return a.faults;
}

static void check_for_retain_of_self(audit *a, const rm_function_flow *flow, const char *name) {
    const rm_pointer *self = flow->arguments[0];
    if (self && self->retains > self->releases + self->autoreleases && !rm_is_named_as_owning(name))
        RM_PUSH(a->ledger->arena, a->faults, frame_at(a, flow->start + 1));
}

static void check_for_release_of_self(audit *a, const rm_function_flow *flow, const char *name) {
    const rm_pointer *self = flow->arguments[0];
    // An initializer that fails releases self.
    if (self && self->retains < self->releases + self->autoreleases &&
        !rm_is_method_of_family(name, "init"))
        RM_PUSH(a->ledger->arena, a->faults, frame_at(a, flow->start + 1));
}

rm_frames rm_counterparts_on_self(rm_ledger *ledger, const rm_ledger_entry *entry) {
    audit a = {.ledger = ledger};
    const rm_pointer *self = entry->pointer;
    if (entry->role != RM_LOOSE || !self || self != entry->activation->flow->arguments[0])
        return a.faults;
    // A method that has both halves in its code means to be balanced.
    if (entry->is_retain && !self->releases && !self->autoreleases)
        check_class(&a, entry, check_for_release_of_self);
    else if (!entry->is_retain && !self->retains)
        check_class(&a, entry, check_for_retain_of_self);
    return a.faults;
}

static bool releases_ivar(const rm_function_flow *flow, const rm_ivar *ivar) {
    for (size_t i = 0; i < flow->calls.count; i++) {
        const rm_call *call = flow->calls.items[i];
        const rm_pointer *old = call->effects & RM_RELEASES ? call->released : NULL;
        if (old && old->source == RM_FROM_MEMORY && old->slot.base == flow->arguments[0] &&
            old->slot.offset == ivar->offset)
            return true;
    }
    return false;
}

// Past the last owner if there is none.
static size_t owner_named(rm_ledger *ledger, const rm_compiled_methods *index, const char *name) {
    rm_request *request = ledger->reader->request;
    size_t size = strlen(name) + 1, owner = 0;
    char *found = rm_alloc(ledger->arena, size, 1);
    for (; owner < index->owners.count; owner++) {
        uint64_t address = index->owners.items[owner].class_name;
        if (address && rm_read_file_once(request, address, size, found) == size &&
            memcmp(found, name, size) == 0)
            break;
    }
    ledger->comparisons += owner;
    return owner;
}

bool rm_is_released_by_class(rm_ledger *ledger, const rm_holder *holder) {
    rm_request *request = ledger->reader->request;
    if (holder->claim != RM_MAY_OWN || holder->holding.strength != RM_STRENGTH_UNKNOWN ||
        holder->holding.is_deallocating)
        return false;
    rm_variable variable = rm_variable_of_holder(ledger, holder);
    const rm_ivar *ivar = rm_ivar_of_variable(ledger, &variable);
    rm_place place;
    // Of an array, only the part in use owns, and the rest need not have been cleared.
    if (!ivar || ivar->size != sizeof(uint64_t) || !variable.cls->runtime_name ||
        !rm_locate(request, variable.cls->address, &place) || rm_is_system_image(&place.image))
        return false;
    const rm_compiled_methods *index = rm_compiled_methods_of(request, &place);
    size_t owner = owner_named(ledger, index, variable.cls->runtime_name);
    ledger->comparisons += index->methods.count;
    for (size_t i = 0; i < index->methods.count; i++) {
        const rm_compiled_method *method = &index->methods.items[i];
        if (method->owner == owner && !method->is_class_method &&
            releases_ivar(rm_flow_of(ledger->reader, method->imp), ivar))
            return true;
    }
    return false;
}

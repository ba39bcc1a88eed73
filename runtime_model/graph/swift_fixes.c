// Fixes in Swift code: a capture list, a weak property, or letting go of a value.
#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/proposer.h"
#include "runtime_model/graph/search.h"
#include "runtime_model/graph/swift_property.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/target/images.h"

// "Feed" for "App.Feed", as in the source.
static const char *without_module(const char *name) {
    size_t module = name ? strcspn(name, ".<[( ") : 0;
    return name && name[module] == '.' ? name + module + 1 : name;
}

static bool finish(rm_proposal *proposal, rm_fix_kind kind, const rm_heap_type *held,
                   int likelihood) {
    rm_finish_fix(proposal, kind, held, likelihood);
    proposal->fix.is_swift = true;
    proposal->fix.held = without_module(proposal->fix.held);
    proposal->fix.class_name = without_module(proposal->fix.class_name);
    return true;
}

// A class's destructor is all of its code that can be found without symbols.
static bool is_users_class(const rm_proposer *p, const rm_class *cls) {
    uint64_t home = rm_home_of_class(cls), destructor = 0;
    if (rm_is_in_system_image(p, home))
        return false;
    rm_read_word(p->request, cls->address - RM_HEAP_METADATA_PREFIX, "a destructor", &destructor);
    return !rm_is_foreign(p, home, rm_source_at(p->request, rm_strip_code(p->request, destructor)));
}

static bool find_users_property(const rm_proposer *p, rm_link link, rm_swift_property *property) {
    return rm_find_stored_property(p->graph, link, property) &&
           is_users_class(p, rm_ivar_of(p->graph, link)->owner);
}

// Names the link as a path from the class that declares the property.
static void name_place(const rm_proposer *p, rm_link link, const rm_swift_property *property,
                       rm_fix *fix) {
    fix->class_name = property->owner;
    fix->name = rm_describe_link(p->arena, p->graph, link).name;
}

// Whether `function`, such as "closure #1 in App.Feed.start", is in the class or a superclass.
static bool is_in_method_of(const rm_proposer *p, const char *function, const rm_class *cls) {
    for (; function && cls; cls = cls->superclass) {
        int length = (int)strcspn(cls->name, "<");
        if (strstr(function, rm_format(p->arena, " in %.*s.", length, cls->name)))
            return true;
    }
    return false;
}

// Whether the context has another reference that could be `self`: to an object of a class with
// that method, or one that is weak, unowned or in a box.
static bool has_rival(const rm_proposer *p, rm_link link, const char *function) {
    RM_EACH_EDGE (edge, p->graph, link.from) {
        const rm_heap_type *type = rm_type_at(p->graph, edge->to);
        if (edge->to == link.edge.to || (type && type->is_storage))
            continue;
        rm_link other = {link.from, *edge};
        if (!type || is_in_method_of(p, function, type->cls) ||
            (rm_is_context_or_box(type) && !rm_code_of_link(p->graph, other)))
            return true;
    }
    return false;
}

static bool may_capture_self(const rm_proposer *p, rm_link link, const rm_swift_closure *closure) {
    return is_in_method_of(p, closure->function, rm_type_at(p->graph, link.edge.to)->cls) &&
           (rm_code_of_link(p->graph, link) || !has_rival(p, link, closure->function));
}

// "App.Feed.start" for "implicit closure #2 in implicit closure #1 in App.Feed.start".
static const char *without_implicit_closures(const char *function) {
    static const char opening[] = "implicit closure", joint[] = " in ";
    while (function && strncmp(function, opening, strlen(opening)) == 0 && strstr(function, joint))
        function = strstr(function, joint) + strlen(joint);
    return function;
}

// Names the property or the Objective-C ivar that holds a closure, if one does.
static void name_holder(const rm_proposer *p, rm_link holder, rm_fix *fix) {
    rm_swift_property property;
    if (rm_find_stored_property(p->graph, holder, &property)) {
        name_place(p, holder, &property, fix);
        return;
    }
    rm_holding holding = rm_describe_link(p->arena, p->graph, holder);
    if (holding.kind != RM_HELD_BY_IVAR)
        return;
    fix->class_name = holding.class_name;
    fix->name = holding.name;
}

// Objective-C holds a closure by way of the block that Swift has wrapped it in.
static rm_link find_holder(const rm_proposer *p, rm_cycle_links links) {
    bool is_in_context = rm_code_of_context(p->graph, links.link.from) != 0;
    rm_link holder = is_in_context ? links.previous : links.link;
    const rm_heap_type *type = rm_type_at(p->graph, holder.from);
    if (!type || !type->closure.wraps_swift_closure)
        return holder;
    return is_in_context ? links.earlier : links.previous;
}

// `holder` is the link to the closure.
static bool propose_weak_capture(const rm_proposer *p, rm_link holder, rm_link capture,
                                 const rm_swift_closure *closure, rm_proposal *proposal) {
    const rm_heap_type *held = rm_type_at(p->graph, capture.edge.to);
    if (rm_is_in_system_image(p, closure->code))
        return false;
    proposal->code = closure->code;
    proposal->fix = (rm_fix){.function = closure->function, .source = closure->source};
    name_holder(p, holder, &proposal->fix);
    int likelihood = RM_LIKELY_CAPTURE;
    if (rm_is_foreign(p, closure->code, closure->source))
        likelihood += RM_IN_A_DEPENDENCY;
    if (is_in_method_of(p, closure->function, held->cls))
        likelihood += RM_CAPTURES_ITS_OWN_CLASS;
    if (closure->is_implicit) {
        proposal->fix.function = without_implicit_closures(closure->function);
        return finish(proposal, RM_REPLACE_IMPLICIT_CLOSURE, held, likelihood);
    }
    // Captures have no names in memory, but debug info lists them among the closure's parameters.
    bool fits_self = !proposal->reach && may_capture_self(p, capture, closure);
    bool is_self = fits_self && rm_has_parameter(p->request, closure->code, "self");
    proposal->fix.may_be_self = fits_self && !rm_has_parameter(p->request, closure->code, NULL);
    return finish(proposal, is_self ? RM_CAPTURE_SELF_WEAKLY : RM_CAPTURE_WEAKLY, held, likelihood);
}

static bool propose_for_capture(const rm_proposer *p, rm_cycle_links links, rm_proposal *proposal) {
    rm_swift_closure closure;
    if (!rm_find_capturing_closure(p->graph, links.link, &closure))
        return false;
    // A captured variable lies in a box.
    proposal->reach = rm_is_box(p->graph, links.link.edge.to);
    rm_link capture = proposal->reach ? links.next : links.link;
    bool is_closure_in_box = proposal->reach && rm_code_of_link(p->graph, capture);
    return rm_is_instance(p->graph, capture.edge.to) && !is_closure_in_box &&
           propose_weak_capture(p, find_holder(p, links), capture, &closure, proposal);
}

static bool propose_for_property(const rm_proposer *p, rm_cycle_links links,
                                 rm_proposal *proposal) {
    rm_link link = links.link;
    const rm_heap_type *held = rm_type_at(p->graph, link.edge.to);
    rm_swift_property property, weakable;
    *proposal = (rm_proposal){0};
    if (!held || !find_users_property(p, link, &property))
        return false;
    if (rm_find_weakable_property(p->graph, link, &weakable)) {
        proposal->fix = (rm_fix){.class_name = weakable.owner,
                                 .name = weakable.field->name,
                                 .is_constant = weakable.field->is_constant,
                                 .needs_class_bound = weakable.needs_class_bound};
        return finish(proposal, RM_MAKE_WEAK, held,
                      rm_likelihood_of_weak(p, link, weakable.field->name));
    }
    const rm_swift_field *field = property.field;
    if (field->is_constant)
        return false;
    if (held->is_storage) {
        name_place(p, link, &property, &proposal->fix);
        bool is_closure = rm_code_of_link(p->graph, links.next) != 0;
        finish(proposal, RM_REMOVE_ELEMENT, rm_type_at(p->graph, links.next.edge.to),
               RM_LIKELY_REMOVAL);
        proposal->fix.held = is_closure ? "closure" : proposal->fix.held;
        return true;
    }
    // A lazy property's storage is an optional that the source cannot reach.
    const rm_type *type =
        field->is_lazy && field->type->element ? field->type->element : field->type;
    rm_fix_kind kind = type->kind == RM_TYPE_SWIFT_OPTIONAL ? RM_CLEAR_IVAR : RM_REPLACE_VALUE;
    proposal->fix = (rm_fix){.class_name = property.owner, .name = field->name};
    bool is_closure = rm_code_of_link(p->graph, link) || held->decoder->is_closure;
    return finish(proposal, kind, NULL,
                  is_closure ? RM_LIKELY_CLEARING : RM_LIKELY_CLEARING_A_VALUE);
}

bool rm_propose_swift_fix(const rm_proposer *p, rm_cycle_links links, rm_proposal *proposal) {
    return propose_for_capture(p, links, proposal) || propose_for_property(p, links, proposal);
}

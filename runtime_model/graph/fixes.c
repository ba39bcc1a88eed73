#define _GNU_SOURCE // strcasestr
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/held.h"
#include "runtime_model/graph/proposer.h"
#include "runtime_model/target/images.h"

static bool has_any(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcasestr(text, words[i]))
            return true;
    return false;
}

// Where package managers put other people's source.
static bool is_in_dependency(const rm_proposer *p, rm_source_line source) {
    static const char *const folders[] = {"/Pods/",         "/Carthage/",    "/SourcePackages/",
                                          "/checkouts/",    "/third_party/", "/ThirdParty/",
                                          "/node_modules/", "/vendor/"};
    return source.directory &&
           has_any(rm_format(p->arena, "/%s/", source.directory), folders, RM_COUNT_OF(folders));
}

// A library that comes without line tables is hardly the user's own.
bool rm_is_foreign(const rm_proposer *p, uint64_t address, rm_source_line source) {
    rm_place place;
    bool is_in_library = rm_locate(p->request, address, &place) && place.image_index > 0;
    return source.file ? is_in_dependency(p, source) : is_in_library;
}

static int likelihood_of_origin(const rm_proposer *p, uint64_t address, rm_source_line source) {
    return rm_is_foreign(p, address, source) ? RM_IN_A_DEPENDENCY : 0;
}

bool rm_is_in_system_image(const rm_proposer *p, uint64_t address) {
    rm_place place;
    return rm_locate(p->request, address, &place) && rm_is_system_image(&place.image);
}

static bool names_a_back_reference(const char *name) {
    static const char *const words[] = {"delegate", "datasource", "parent",   "owner",
                                        "target",   "observer",   "listener", "prev"};
    return has_any(name, words, RM_COUNT_OF(words));
}

int rm_likelihood_of_weak(const rm_proposer *p, rm_link link, const char *name) {
    int likelihood = names_a_back_reference(name) ? RM_LIKELY_BACK_REFERENCE : RM_LIKELY_ANY_IVAR;
    // A weak reference is no use to the only owner of an object.
    bool is_shared = rm_kept_count(rm_node_at(p->graph, link.edge.to)) > 1;
    return likelihood + (is_shared ? RM_HOLDS_WHAT_OTHERS_SHARE : 0);
}

// Whether `function` is a method, such as "-[Client(Sync) start]", of the class or a superclass.
static bool is_method_of(const rm_proposer *p, const char *function, const rm_class *cls) {
    if (!function || strncmp(function, "-[", 2) != 0)
        return false;
    const char *name = function + 2;
    return rm_inherits_from(cls, rm_copy_string(p->arena, name, strcspn(name, "( ")));
}

static rm_source_line source_of_method(const rm_proposer *p, const rm_class *cls,
                                       const char *selector) {
    rm_place place;
    if (!rm_locate(p->request, cls->address, &place))
        return (rm_source_line){0};
    const char *symbol = rm_format(p->arena, "-[%s %s]", cls->name, selector);
    return rm_source_at(p->request, rm_image_symbol(p->request, place.image_index, symbol));
}

// The compiler gives both accessors that it writes the line of their property. With any other
// getter, only the file of the class is known, and the line is left 0.
static rm_source_line source_of_ivar(const rm_proposer *p, const rm_ivar *ivar) {
    const char *name = ivar->name + (ivar->name[0] == '_');
    char *setter = rm_format(p->arena, "set%s:", name);
    if (setter[3] >= 'a' && setter[3] <= 'z')
        setter[3] += 'A' - 'a';
    rm_source_line of_getter = source_of_method(p, ivar->owner, name);
    if (of_getter.line && of_getter.line == source_of_method(p, ivar->owner, setter).line)
        return of_getter;
    rm_source_line of_class = source_of_method(p, ivar->owner, ".cxx_destruct");
    of_class.line = 0;
    return of_class;
}

static const char *name_of_held(const rm_heap_type *held) {
    if (held->decoder->is_closure)
        return "block";
    if (!rm_is_ordinary_type(held) && !held->decoder->elements)
        return NULL;
    const char *observed = rm_observed_class(held->cls);
    return observed ? observed : held->cls->name;
}

// Begins a fix in an ivar. False when the link is none of an ivar that the user can change.
static bool begin_ivar_fix(const rm_proposer *p, rm_link link, rm_proposal *proposal) {
    const rm_heap_type *type = rm_type_at(p->graph, link.from);
    const rm_ivar *ivar = rm_ivar_of(p->graph, link);
    if (!ivar || type->decoder->is_closure || rm_is_system_class(p->request, ivar->owner))
        return false;
    rm_source_line source = source_of_ivar(p, ivar);
    const char *name =
        link.edge.role == RM_ROLE_HELD
            ? rm_outermost_cxx_value(p->arena, rm_named_edge_of(p->graph, link)->name)
            : rm_path_in_ivar(p->arena, ivar, UINT64_C(8) * link.edge.label);
    proposal->fix = (rm_fix){.class_name = ivar->owner->name,
                             .is_without_arc = rm_is_strength_from_property(p->graph, link),
                             .name = name,
                             .source = source.line ? source : (rm_source_line){0}};
    proposal->likelihood = likelihood_of_origin(p, ivar->owner->address, source);
    return true;
}

static bool begin_capture_fix(const rm_proposer *p, const rm_heap_type *block,
                              rm_proposal *proposal) {
    if (rm_is_in_system_image(p, block->closure.code))
        return false;
    proposal->code = block->closure.code;
    proposal->fix = (rm_fix){.function = block->closure.function,
                             .source = rm_source_at(p->request, block->closure.code)};
    proposal->likelihood = likelihood_of_origin(p, proposal->code, proposal->fix.source);
    return true;
}

bool rm_finish_fix(rm_proposal *proposal, rm_fix_kind kind, const rm_heap_type *held,
                   int likelihood) {
    proposal->fix.kind = kind;
    proposal->fix.held = held ? name_of_held(held) : NULL;
    proposal->likelihood += likelihood;
    proposal->reach += kind == RM_REMOVE_ELEMENT || kind == RM_CLEAR_BLOCK_VARIABLE;
    return true;
}

static bool propose_for_capture(const rm_proposer *p, rm_link link, rm_proposal *proposal) {
    const rm_heap_type *block = rm_type_at(p->graph, link.from);
    const rm_heap_type *held = rm_type_at(p->graph, link.edge.to);
    if (!begin_capture_fix(p, block, proposal))
        return false;
    if (!held)
        return rm_finish_fix(proposal, RM_CLEAR_BLOCK_VARIABLE, NULL, RM_LIKELY_CAPTURE);
    if (!rm_is_ordinary_type(held))
        return false;
    int bonus = is_method_of(p, block->closure.function, held->cls) ? RM_CAPTURES_ITS_OWN_CLASS : 0;
    return rm_finish_fix(proposal, RM_CAPTURE_WEAKLY, held, RM_LIKELY_CAPTURE + bonus);
}

// `next` is the link after this one.
static bool propose_for_ivar(const rm_proposer *p, rm_link link, rm_link next,
                             rm_proposal *proposal) {
    const rm_heap_type *held = rm_type_at(p->graph, link.edge.to);
    if (!held || !begin_ivar_fix(p, link, proposal))
        return false;
    if (held->decoder->is_closure)
        return rm_finish_fix(proposal, RM_CLEAR_IVAR, held, RM_LIKELY_CLEARING);
    if (rm_is_collection_type(held))
        return rm_finish_fix(proposal, RM_REMOVE_ELEMENT, rm_type_at(p->graph, next.edge.to),
                             RM_LIKELY_REMOVAL);
    return rm_finish_fix(proposal, RM_MAKE_WEAK, held,
                         rm_likelihood_of_weak(p, link, proposal->fix.name));
}

// The link is inside an ivar's C++ container, smart pointer or function.
static bool propose_for_cxx_value(const rm_proposer *p, rm_link link, rm_proposal *proposal) {
    if (!begin_ivar_fix(p, link, proposal))
        return false;
    const rm_heap_type *held = rm_type_at(p->graph, link.edge.to);
    const char *inside = rm_named_edge_of(p->graph, link)->name + strlen(proposal->fix.name);
    if (!*inside || strstr(inside, ".target") == inside || strstr(inside, ".pointee") == inside)
        return rm_finish_fix(proposal, RM_CLEAR_IVAR, held, RM_LIKELY_CLEARING);
    rm_finish_fix(proposal, RM_REMOVE_ELEMENT, held, RM_LIKELY_REMOVAL);
    proposal->reach = 0; // the link is the element's own
    return true;
}

static bool propose_for_association(const rm_proposer *p, rm_link link, rm_proposal *proposal) {
    if (rm_is_in_system_image(p, p->graph->associations.items[link.edge.label].key))
        return false;
    rm_holding holding = rm_describe_link(p->arena, p->graph, link);
    proposal->fix = (rm_fix){.class_name = holding.class_name, .name = holding.name};
    return rm_finish_fix(proposal, RM_REMOVE_ASSOCIATION, rm_type_at(p->graph, link.edge.to),
                         RM_LIKELY_REMOVAL);
}

// A Swift class may inherit ivars from an Objective-C one.
static bool is_in_swift_code(const rm_graph *graph, rm_link link) {
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    if (rm_type_at(graph, link.from)->closure.wraps_swift_closure)
        return true;
    return rm_type_at(graph, link.from)->is_swift && (!ivar || ivar->owner->is_swift);
}

bool rm_propose_fix(rm_arena *arena, const rm_graph *graph, rm_cycle_links links,
                    rm_proposal *proposal) {
    const rm_proposer p = {arena, graph, graph->heap->request};
    const rm_heap_type *type = rm_type_at(graph, links.link.from);
    *proposal = (rm_proposal){0};
    if (!type)
        return false;
    if (links.link.edge.role == RM_ROLE_ASSOCIATION)
        return propose_for_association(&p, links.link, proposal);
    rm_teardown teardown = rm_teardown_of(graph, links.link);
    if (rm_breaks_cycle(teardown)) {
        proposal->fix.teardown = teardown;
        return rm_finish_fix(proposal, RM_TEAR_DOWN, NULL, RM_LIKELY_TEARDOWN);
    }
    if (links.link.edge.role == RM_ROLE_HELD && rm_ivar_of(graph, links.link))
        return propose_for_cxx_value(&p, links.link, proposal);
    if (is_in_swift_code(graph, links.link))
        return rm_propose_swift_fix(&p, links, proposal);
    if (type->decoder->is_closure)
        return propose_for_capture(&p, links.link, proposal);
    return propose_for_ivar(&p, links.link, links.next, proposal);
}

// Declarations by their names.
#include "runtime_model/types/swift/declaration.h"

#include "runtime_model/types/swift/sections.h"

typedef struct named_declaration {
    rm_swift_declaration declaration;
    struct named_declaration *next; // with the same hash
    bool was_searched;
    const rm_swift_declaration *found; // with a descriptor
} named_declaration;

static bool is_imported_module(const char *module) {
    return strcmp(module, RM_IMPORTED_MODULE) == 0 || strcmp(module, RM_SYNTHESIZED_MODULE) == 0;
}

bool rm_complete_swift_declaration(rm_request *request, rm_swift_declaration *declaration) {
    bool is_imported = is_imported_module(declaration->module);
    declaration->is_imported = is_imported;
    declaration->is_objc |= is_imported && declaration->kind != RM_TYPE_SWIFT_STRUCT &&
                            declaration->kind != RM_TYPE_SWIFT_ENUM;

    // The standard library and imported types go without their module.
    const char *outer = declaration->module;
    if (declaration->parent)
        outer = declaration->parent->name;
    else if (is_imported || strcmp(outer, RM_STANDARD_MODULE) == 0)
        outer = "";
    size_t own_length = strlen(declaration->own_name);
    if (strlen(outer) + own_length >= RM_MAX_SWIFT_IDENTIFIER)
        return false;
    char *name = rm_keep_swift(request, strlen(outer) + own_length + sizeof ".", 1);
    char *end = *outer ? stpcpy(stpcpy(name, outer), ".") : name;
    declaration->own_name = memcpy(end, declaration->own_name, own_length);
    declaration->name = name;
    return true;
}

void rm_inherit_swift_levels(rm_swift_declaration *inner, const rm_swift_declaration *outer) {
    inner->parameter_count = outer->parameter_count;
    inner->level_count = outer->level_count;
    memcpy(inner->level_ends, outer->level_ends, sizeof inner->level_ends);
}

bool rm_add_swift_level(rm_swift_declaration *declaration, unsigned count) {
    if (count <= declaration->parameter_count)
        return count == declaration->parameter_count;
    if (declaration->level_count == RM_MAX_SWIFT_LEVELS || count > RM_MAX_SWIFT_MEMBERS)
        return false;
    declaration->level_ends[declaration->level_count++] = (uint16_t)count;
    declaration->parameter_count = count;
    return true;
}

static unsigned parameter_count_of(const rm_swift_name *name) {
    return name->own_parameters + (name->parent ? name->parent->parameter_count : 0);
}

static bool has_name(const rm_swift_declaration *known, const rm_swift_name *name) {
    return known->kind == name->kind && known->parent == name->parent &&
           known->parameter_count == parameter_count_of(name) &&
           (known->is_imported || known->is_objc == name->is_objc) &&
           strcmp(known->own_name, name->own_name) == 0 && strcmp(known->module, name->module) == 0;
}

static named_declaration *intern(rm_request *request, rm_swift_name name) {
    // A C enum is mangled as a struct, whatever its descriptor says.
    if (name.kind == RM_TYPE_SWIFT_ENUM && is_imported_module(name.module))
        name.kind = RM_TYPE_SWIFT_STRUCT;
    rm_map *names = &rm_swift_store_of(request)->names;
    uint64_t hash = rm_hash_name(name.own_name) + rm_hash_word(rm_hash_name(name.module)) +
                    (uintptr_t)name.parent;
    named_declaration *first = rm_map_get(names, hash);
    for (named_declaration *known = first; known; known = known->next)
        if (has_name(&known->declaration, &name))
            return known;
    if (rm_is_swift_store_full(request))
        return NULL;

    rm_swift_declaration made = {.kind = name.kind,
                                 .module = rm_keep_swift_text(request, name.module),
                                 .parent = name.parent,
                                 .own_name = name.own_name,
                                 .origin = name.origin,
                                 .is_objc = name.is_objc};
    if (name.parent)
        rm_inherit_swift_levels(&made, name.parent);
    if (!rm_add_swift_level(&made, parameter_count_of(&name)) ||
        !rm_complete_swift_declaration(request, &made))
        return NULL;
    named_declaration *kept = rm_keep_swift(request, 1, sizeof *kept);
    *kept = (named_declaration){.declaration = made, .next = first};
    rm_remember_swift(request, names, hash, kept);
    return kept;
}

const rm_swift_declaration *rm_name_swift_declaration(rm_request *request, rm_swift_name name) {
    named_declaration *named = intern(request, name);
    return named ? &named->declaration : NULL;
}

const rm_swift_declaration *rm_name_imported_context(rm_request *request,
                                                     const rm_swift_declaration *context) {
    rm_swift_name name = {context->kind, context->module, context->parent, context->own_name,
                          .origin = context->descriptor};
    named_declaration *named = intern(request, name);
    if (named && !named->found) {
        named->found = context;
        named->was_searched = true;
        named->declaration.origin = context->descriptor;
    }
    return named ? &named->declaration : NULL;
}

static bool is_context_of(const rm_swift_declaration *context, const rm_swift_declaration *named) {
    return context && context->kind != RM_TYPE_OPAQUE &&
           (context->kind == named->kind || named->is_imported) &&
           strcmp(context->name, named->name) == 0 && strcmp(context->module, named->module) == 0;
}

// Null too when an image has several, as private types in different files can be.
static const rm_swift_declaration *search(rm_request *request, rm_swift_section section,
                                          const rm_swift_declaration *named) {
    // A library may have another module linked into it, but never the standard one.
    bool is_standard = strcmp(named->module, RM_STANDARD_MODULE) == 0;
    rm_swift_search images = {.section = section,
                              .key = rm_hash_name(named->own_name),
                              .module = named->is_imported ? NULL : named->module,
                              .near = {named->is_imported ? named->origin : 0},
                              .last_resort = is_standard ? 0 : named->origin,
                              .is_near_only = named->is_imported};
    for (const rm_swift_record *records; (records = rm_next_swift_records(request, &images));) {
        const rm_swift_declaration *found = NULL;
        for (const rm_swift_record *record = records; record; record = record->next) {
            const rm_swift_declaration *context = rm_read_swift_context(request, record->address);
            if (!is_context_of(context, named))
                continue;
            if (found && found != context && !named->is_imported)
                return NULL;
            found = context;
        }
        if (found)
            return found;
    }
    return NULL;
}

static const rm_swift_declaration *search_once(rm_request *request, named_declaration *named) {
    if (named->was_searched)
        return named->found;
    const rm_swift_declaration *by_name = &named->declaration;
    bool is_protocol = by_name->kind == RM_TYPE_SWIFT_PROTOCOL;
    named->found = search(request, is_protocol ? RM_SWIFT_PROTOCOLS : RM_SWIFT_TYPES, by_name);
    if (!named->found && !is_protocol && by_name->kind != RM_TYPE_SWIFT_CLASS)
        named->found = search(request, RM_SWIFT_NONCOPYABLE_TYPES, by_name);
    named->was_searched = true;
    return named->found;
}

// A protocol that Swift defines for Objective-C has no descriptor, but it has a field record.
static bool is_objc_protocol(rm_request *request, const rm_swift_declaration *named) {
    rm_swift_search images = {.section = RM_SWIFT_OBJC_PROTOCOLS,
                              .key = rm_hash_name(named->name),
                              .module = named->module,
                              .last_resort = named->origin};
    return named->kind == RM_TYPE_SWIFT_PROTOCOL && rm_next_swift_records(request, &images);
}

const rm_swift_declaration *rm_find_swift_declaration(rm_request *request, rm_swift_name name) {
    named_declaration *named = intern(request, name);
    if (!named)
        return NULL;
    const rm_swift_declaration *by_name = &named->declaration;
    if (by_name->is_imported) {
        // The typedef of a Core Foundation type is a class.
        const rm_swift_declaration *context = name.is_alias ? search_once(request, named) : NULL;
        return context ? rm_swift_declaration_at(request, context->descriptor) : by_name;
    }
    if (by_name->is_objc || named->was_searched)
        return named->found ? named->found : by_name;
    if (!search_once(request, named) && is_objc_protocol(request, by_name)) {
        name.is_objc = true;
        named->found = rm_name_swift_declaration(request, name);
    }
    return named->found ? named->found : by_name;
}

const rm_swift_declaration *rm_find_imported_context(rm_request *request,
                                                     const rm_swift_declaration *declaration) {
    return search_once(request, (named_declaration *)declaration);
}

const rm_type *rm_find_swift_value_type(rm_request *request, const char *name) {
    const char *dot = strrchr(name, '.');
    rm_swift_search images = {.section = RM_SWIFT_TYPES, .key = rm_hash_name(dot ? dot + 1 : name)};
    for (const rm_swift_record *record; (record = rm_next_swift_records(request, &images));)
        for (; record; record = record->next) {
            const rm_swift_declaration *found = rm_read_swift_context(request, record->address);
            if (!found ||
                (found->kind != RM_TYPE_SWIFT_STRUCT && found->kind != RM_TYPE_SWIFT_ENUM))
                continue;
            const char *without_module = strchr(found->name, '.');
            if (strcmp(name, found->name) == 0 || strcmp(name, found->own_name) == 0 ||
                (without_module && strcmp(name, without_module + 1) == 0))
                return rm_swift_type_of_descriptor(request, found->descriptor);
        }
    return NULL;
}

#include "runtime_model/types/swift/type_table.h"

// No less than the punctuation or the keyword that a name has for a type, and for each member.
enum { TYPE_WEIGHT = 24, MEMBER_WEIGHT = 4 };

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = rm_hash_word(hash ^ word);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const rm_type *type) {
    uint64_t hash = mix(type->kind, (uintptr_t)type->element);
    hash = mix(hash, type->count);
    hash = mix(hash, (uintptr_t)type->swift->declaration);
    hash = mix(hash, type->name ? rm_hash_name(type->name) : 0);
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        hash = mix(hash, (uintptr_t)member->type);
        hash = mix(hash, member->name ? rm_hash_name(member->name) : 0);
    }
    return hash;
}

static bool is_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_same_type(const rm_type *a, const rm_type *b) {
    if (a->kind != b->kind || a->ownership != b->ownership || a->element != b->element ||
        a->count != b->count || a->members.count != b->members.count ||
        !is_same_text(a->name, b->name))
        return false;
    if (a->swift->declaration != b->swift->declaration || a->swift->is_thin != b->swift->is_thin ||
        a->swift->is_existential != b->swift->is_existential)
        return false;
    for (size_t i = 0; i < a->members.count; i++) {
        const rm_member *left = &a->members.items[i], *right = &b->members.items[i];
        if (left->type != right->type || !is_same_text(left->name, right->name))
            return false;
    }
    return true;
}

static void add_part(rm_stored_type *whole, const rm_type *type) {
    const rm_stored_type *part = rm_stored(type);
    whole->weight += part->weight;
    whole->depth = (unsigned)rm_max(whole->depth, part->depth + 1);
    whole->is_dependent |= part->is_dependent;
    whole->is_vague |= part->is_vague;
}

static rm_stored_type measure(const rm_type *model) {
    rm_stored_type measured = {
        .type = *model,
        .info = *model->swift,
        .weight = TYPE_WEIGHT + (model->name ? strlen(model->name) : 0),
        .is_dependent =
            model->kind == RM_TYPE_SWIFT_PARAMETER || model->kind == RM_TYPE_SWIFT_ASSOCIATED,
        .is_vague = model->kind == RM_TYPE_OPAQUE && !model->swift->metadata,
    };
    if (model->element)
        add_part(&measured, model->element);
    for (size_t i = 0; i < model->members.count; i++) {
        const rm_member *member = &model->members.items[i];
        add_part(&measured, member->type);
        measured.weight += MEMBER_WEIGHT + (member->name ? strlen(member->name) : 0);
    }
    return measured;
}

static rm_stored_type *keep(rm_request *request, rm_stored_type measured) {
    rm_stored_type *kept = rm_keep_swift(request, 1, sizeof *kept);
    *kept = measured;
    kept->info.arena = &request->process->swift_types.arena;
    rm_type *type = &kept->type;
    type->swift = &kept->info;
    const rm_swift_declaration *declaration = kept->info.declaration;
    type->name = declaration ? declaration->name : rm_keep_swift_text(request, type->name);
    size_t count = type->members.count;
    rm_member *members = count ? rm_keep_swift(request, count, sizeof *members) : NULL;
    for (size_t i = 0; i < count; i++) {
        members[i].type = type->members.items[i].type;
        members[i].name = rm_keep_swift_text(request, type->members.items[i].name);
    }
    type->members = (rm_member_list){members, count, count};
    return kept;
}

const rm_type *rm_unknown_swift_type(rm_request *request) {
    rm_swift_store *store = rm_swift_store_of(request);
    if (!store->unknown)
        store->unknown = &keep(request, (rm_stored_type){.weight = 1, .is_vague = true})->type;
    return store->unknown;
}

const rm_type *rm_intern_swift_type(rm_request *request, rm_type model) {
    // The model may be a copy of another type, whose layout is not this one's.
    rm_swift_info info = model.swift ? *model.swift : (rm_swift_info){0};
    info.layout = NULL;
    model.swift = &info;

    rm_swift_store *store = rm_swift_store_of(request);
    uint64_t hash = hash_of(&model);
    rm_stored_type *first = rm_map_get(&store->types, hash);
    for (rm_stored_type *known = first; known; known = known->next)
        if (is_same_type(&known->type, &model))
            return &known->type;

    rm_stored_type measured = measure(&model);
    if (measured.weight > RM_MAX_SWIFT_TYPE_NAME || measured.depth > RM_MAX_SWIFT_TYPE_DEPTH ||
        rm_is_swift_store_full(request))
        return rm_unknown_swift_type(request);
    measured.next = first;
    rm_stored_type *kept = keep(request, measured);
    rm_remember_swift(request, &store->types, hash, kept);
    return &kept->type;
}

const rm_type *rm_swift_builtin(rm_request *request, const char *name) {
    return rm_intern_swift_type(request, (rm_type){.kind = RM_TYPE_SWIFT_BUILTIN, .name = name});
}

const rm_type *rm_swift_parameter(rm_request *request, uint32_t depth, uint32_t index) {
    uint64_t position = (uint64_t)depth << 32 | index;
    return rm_intern_swift_type(request,
                                (rm_type){.kind = RM_TYPE_SWIFT_PARAMETER, .count = position});
}

const rm_type *rm_swift_integer(rm_request *request, uint64_t value) {
    return rm_intern_swift_type(request, (rm_type){.kind = RM_TYPE_SWIFT_INTEGER, .count = value});
}

const rm_type *rm_wrap_swift_type(rm_request *request, rm_type_kind kind, const rm_type *element) {
    return rm_intern_swift_type(request, (rm_type){.kind = kind, .element = (rm_type *)element});
}

const rm_type *rm_swift_list(rm_request *request, rm_type_kind kind, rm_member_list members) {
    return rm_intern_swift_type(request, (rm_type){.kind = kind, .members = members});
}

const rm_type *rm_swift_nominal(rm_request *request, const rm_swift_declaration *declaration,
                                rm_member_list arguments) {
    if (!declaration || declaration->kind == RM_TYPE_OPAQUE)
        return rm_unknown_swift_type(request);
    if (arguments.count == 1 && rm_is_standard_declaration(declaration, "Optional"))
        return rm_wrap_swift_type(request, RM_TYPE_SWIFT_OPTIONAL, arguments.items[0].type);
    rm_swift_info info = {.declaration = declaration,
                          .descriptor = declaration->is_imported ? 0 : declaration->descriptor,
                          .is_imported = declaration->is_imported,
                          .is_standard = strcmp(declaration->module, RM_STANDARD_MODULE) == 0,
                          .is_objc = declaration->is_objc};
    rm_type model = {
        .kind = declaration->kind, .name = declaration->name, .members = arguments, .swift = &info};
    return rm_intern_swift_type(request, model);
}

const rm_type *rm_swift_function_type(rm_request *request, rm_swift_function function) {
    static const char *const effects[2][2] = {{"", " throws"}, {" async", " async throws"}};
    bool has_context = function.kind == RM_TYPE_SWIFT_CLOSURE;
    rm_type model = {
        .kind = function.kind,
        .ownership = has_context && function.is_noescape ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN,
        .name = effects[function.is_async][function.throws],
        .element = (rm_type *)function.result,
        .members = function.parameters,
    };
    return rm_intern_swift_type(request, model);
}

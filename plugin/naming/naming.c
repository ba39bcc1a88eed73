#include "plugin/naming/naming.h"

#include "plugin/naming/class_name.h"
#include "plugin/naming/number.h"
#include "plugin/naming/operand.h"
#include "plugin/naming/pasted.h"
#include "plugin/naming/path.h"
#include "plugin/naming/words.h"
#include "plugin/target.h"

#include <ctype.h>

static bool find_root(invocation *call, const variable_path *path, size_t *steps_taken,
                      operand *root) {
    const char *word = path->root;
    *root = (operand){.spelling = word};
    if (strcmp(word, "nil") == 0 || strcmp(word, "Nil") == 0 || strcmp(word, "NULL") == 0)
        return true;
    if (!isdigit((unsigned char)word[0]) && word[0] != '-')
        return find_name(call, path, steps_taken, root);
    const char *problem = parse_number(word, strlen(word), &root->bits);
    return !problem || fail(call, "'%s' %s", word, problem);
}

static bool take_step(invocation *call, const path_step *step, operand *current) {
    if (step->kind == STEP_MEMBER)
        return step_to_member(call, step->member, current);
    if (step->kind == STEP_SUBSCRIPT)
        return step_to_element(call, step, current);
    return step_to_pointee(call, current);
}

static bool follow_path(invocation *call, const char *typed, named_pointer *pointer) {
    const char *text = unwrap_pasted(call, typed);
    if (!text)
        return false;
    if (!*text)
        return fail(call,
                    "name an object: a variable, a register or an address (see `help isa %s`)",
                    command_name(call));
    // All of it is parsed first, so that an expression is refused whatever its names are.
    variable_path path;
    if (!parse_path(call->arena, text, &path))
        return fail(call,
                    "'%.200s' is not a variable path or an address, and isa evaluates no "
                    "expression: %s",
                    typed, expression_advice(call));
    operand current;
    size_t steps_taken = 0;
    if (!find_root(call, &path, &steps_taken, &current))
        return false;
    for (size_t i = steps_taken; i < path.steps.count; i++)
        if (!take_step(call, &path.steps.items[i], &current))
            return false;
    *pointer = (named_pointer){.is_isa = current.is_isa, .isa_word = current.isa_word};
    return read_operand(call, &current, &pointer->address);
}

static bool resolve_path(invocation *call, const char *text, named_pointer *pointer) {
    const char *typed = typed_spelling(call->arena, call->words, text);
    return (typed && follow_path(call, typed, pointer)) || follow_path(call, text, pointer);
}

bool resolve_pointer(invocation *call, const char *typed, uint64_t *pointer) {
    named_pointer named = {0};
    if (!resolve_path(call, typed, &named))
        return false;
    *pointer = named.address;
    return true;
}

bool resolve_word(invocation *call, const char *typed, uint64_t *word) {
    const char *text = unwrap_pasted_value(call, typed);
    named_pointer named = {0};
    if (!text || !resolve_path(call, text, &named))
        return false;
    *word = named.is_isa ? named.isa_word : named.address;
    return true;
}

// Other names are not tried as classes, so that a mistyped variable costs no read of every class.
static bool may_name_a_class(const char *name) {
    return isupper((unsigned char)name[0]) || (unsigned char)name[0] >= 0x80;
}

bool resolve_subject(invocation *call, const char *typed, named_pointer *pointer) {
    if (!open_runtime(call))
        return false;
    if (resolve_path(call, typed, pointer))
        return true;
    const char *error = call->error;
    const char *names[] = {typed_spelling(call->arena, call->words, typed), typed};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++) {
        if (!names[i] || !may_name_a_class(names[i]))
            continue;
        const rm_class *cls = rm_only_class_named(call->request, names[i]);
        if (cls) {
            *pointer = (named_pointer){.address = cls->address};
            return true;
        }
    }
    return fail(call, "%s", error);
}

// Logs give a Swift class's name mangled, or with or without its module and generic arguments.
static bool is_logged_name(const rm_class *cls, const char *logged) {
    size_t length = strcspn(cls->name, "<"), logged_length = strlen(logged);
    if (cls->runtime_name && strcmp(cls->runtime_name, logged) == 0)
        return true;
    if (logged_length > length)
        return false;
    const char *tail = cls->name + length - logged_length;
    return strncmp(tail, logged, logged_length) == 0 && (tail == cls->name || tail[-1] == '.');
}

static void check_pasted_class(invocation *call, const rm_object *object) {
    if (!call->pasted_class || object->kind != RM_INSTANCE || object->decoder->trait)
        return;
    const char *actual = object->cls->name;
    for (const rm_class *cls = object->cls; cls; cls = cls->superclass)
        if (is_logged_name(cls, call->pasted_class))
            return;
    note(call, "the pasted text says %s, but a %s is here now: the address may have been reused",
         call->pasted_class, actual);
}

bool identify_object(invocation *call, uint64_t pointer, rm_object *object) {
    if (!rm_identify(call->request, pointer, object))
        return fail_with_model(call);
    check_pasted_class(call, object);
    return true;
}

bool resolve_object(invocation *call, const char *typed, rm_object *object) {
    named_pointer pointer = {0};
    return resolve_subject(call, typed, &pointer) &&
           identify_object(call, pointer.address, object) &&
           (rm_check_allocated(call->request, object) || fail_with_model(call));
}

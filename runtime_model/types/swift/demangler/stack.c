#include "runtime_model/types/swift/demangler/demangler.h"

#include <ctype.h>

enum { LARGEST_NUMBER = 100000000 };

uint8_t rm_peek_letter(const rm_demangler *d) {
    return d->bytes[d->at];
}

uint8_t rm_take_letter(rm_demangler *d) {
    return d->at < d->length ? d->bytes[d->at++] : 0;
}

bool rm_take_if(rm_demangler *d, uint8_t wanted) {
    if (rm_peek_letter(d) != wanted)
        return false;
    d->at++;
    return true;
}

bool rm_take_any(rm_demangler *d, const char *letters) {
    uint8_t next = rm_peek_letter(d);
    return next && strchr(letters, next) && rm_take_letter(d);
}

uint32_t rm_take_number(rm_demangler *d) {
    uint32_t number = 0;
    while (isdigit(rm_peek_letter(d)) && number <= LARGEST_NUMBER) {
        uint32_t digit = (uint32_t)(rm_take_letter(d) - '0');
        number = 10 * number + digit;
    }
    return number;
}

bool rm_take_index(rm_demangler *d, uint32_t *index) {
    *index = isdigit(rm_peek_letter(d)) ? rm_take_number(d) + 1 : 0;
    return rm_take_if(d, '_');
}

bool rm_push_node(rm_demangler *d, rm_mangled node) {
    if (++d->pushes > RM_MAX_MANGLED_NODES)
        return false;
    RM_PUSH(d->request->arena, d->stack, node);
    return true;
}

bool rm_push_marker(rm_demangler *d, rm_mangled_kind kind) {
    return rm_push_node(d, (rm_mangled){.kind = kind});
}

void rm_add_substitution(rm_demangler *d, rm_mangled node) {
    RM_PUSH(d->request->arena, d->substitutions, node);
}

bool rm_push_type(rm_demangler *d, const rm_type *type) {
    return type && rm_push_node(d, (rm_mangled){.kind = RM_MANGLED_TYPE, .type = type});
}

bool rm_push_substitutable_type(rm_demangler *d, const rm_type *type) {
    if (!rm_push_type(d, type))
        return false;
    rm_add_substitution(d, d->stack.items[d->stack.count - 1]);
    return true;
}

const rm_mangled *rm_pop_node(rm_demangler *d, rm_mangled_kind kind) {
    if (d->stack.count == 0 || d->stack.items[d->stack.count - 1].kind != kind)
        return NULL;
    return &d->stack.items[--d->stack.count];
}

const rm_type *rm_pop_type(rm_demangler *d) {
    const rm_mangled *popped = rm_pop_node(d, RM_MANGLED_TYPE);
    return popped ? popped->type : NULL;
}

const char *rm_pop_identifier(rm_demangler *d) {
    const rm_mangled *popped = rm_pop_node(d, RM_MANGLED_IDENTIFIER);
    return popped ? popped->text : NULL;
}

// Lists come off the stack last element first.
static void reverse(rm_member_list list) {
    for (size_t i = 0; i < list.count / 2; i++) {
        rm_member first = list.items[i];
        list.items[i] = list.items[list.count - 1 - i];
        list.items[list.count - 1 - i] = first;
    }
}

bool rm_pop_list(rm_demangler *d, rm_element_popper *pop_element, rm_member_list *list) {
    *list = (rm_member_list){0};
    bool is_complete = rm_pop_node(d, RM_MANGLED_EMPTY_LIST);
    while (!is_complete) {
        is_complete = rm_pop_node(d, RM_MANGLED_FIRST_ELEMENT);
        rm_member element = {0};
        if (!pop_element(d, &element))
            return false;
        RM_PUSH(d->request->arena, *list, element);
    }
    reverse(*list);
    return true;
}

static bool pop_plain_element(rm_demangler *d, rm_member *element) {
    element->type = (rm_type *)rm_pop_type(d);
    return element->type != NULL;
}

bool rm_pop_type_list(rm_demangler *d, rm_member_list *list) {
    return rm_pop_list(d, pop_plain_element, list);
}

rm_member_list rm_pop_types(rm_demangler *d, size_t most) {
    rm_member_list list = {0};
    for (const rm_type *type; list.count < most && (type = rm_pop_type(d));)
        rm_add_member(d->request, &list, NULL, type);
    reverse(list);
    return list;
}

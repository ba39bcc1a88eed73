#include "plugin/views/owners.h"

#include "plugin/answer.h"
#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/ivar.h"
#include "plugin/views/limit.h"

void add_holding_row(invocation *call, table *rows, const rm_holding *holding, const char *what) {
    const char *strength = describe_strength(holding->strength);
    const char *holder = describe_holder(call, holding);
    if (holding->is_strength_from_property)
        what = FORMAT(call, "%s (by property)", what);
    if (holding->is_deallocating)
        what = FORMAT(call, "%s (deallocating)", what);
    if (holder[0])
        TABLE_ROW(rows, strength, holder, what);
    else
        table_add(rows, (table_row){{strength, what}, .spans = true});
}

// A __block variable is shown as a capture of the block that leads to it.
static rm_holding shown_holding(const rm_owner *owner) {
    const rm_holding *through = owner->through;
    if (!through || owner->holding.kind != RM_HELD_BY_BLOCK || through->kind != RM_HELD_BY_BLOCK)
        return owner->holding;
    rm_holding shown = *through;
    shown.strength = owner->holding.strength;
    return shown;
}

static const char *describe_owner(invocation *call, const rm_owner *owner,
                                  const rm_holding *shown) {
    const char *what = describe_holding(call, shown);
    if (owner->is_shared)
        return FORMAT(call, "%s (one retain, shared with a copy)", what);
    if (owner->declared_class)
        return FORMAT(call, "%s (declared as %s, so it may be dangling)", what,
                      owner->declared_class);
    if (!owner->through || shown->holder != owner->holding.holder)
        return what;
    const char *holder = describe_holder(call, owner->through);
    return FORMAT(call, "%s, from %s%s%s", what, holder, holder[0] ? " " : "",
                  describe_holding(call, owner->through));
}

void print_references(invocation *call, const rm_owners *found, uint64_t limit) {
    table rows = {.out = &call->out, .indent = 2};
    rm_holding last = {0};
    const char *last_text = NULL;
    uint64_t repeats = 0;
    for (size_t i = 0; i < found->owners.count; i++) {
        const rm_owner *owner = &found->owners.items[i];
        rm_holding holding = shown_holding(owner);
        const char *what = describe_owner(call, owner, &holding);
        bool is_same = last_text && strcmp(what, last_text) == 0 &&
                       holding.strength == last.strength &&
                       (holding.kind == RM_HELD_BY_POOL || holding.holder == last.holder);
        if (is_same)
            rows.rows.count--; // replaced by the row below, with a higher number
        else
            repeats = 0;
        repeats += owner->times;
        add_holding_row(call, &rows, &holding,
                        repeats > 1
                            ? FORMAT(call, "%s (%s times)", what, describe_number(call, repeats))
                            : what);
        last = holding;
        last_text = what;
    }
    table_print(&rows);
    print_cut_list(call, rows.indent, "reference", limit, found->count);
}

// For a reference in a buffer or a __block variable, `through` is what points to that memory. It
// gives the reference its holder and its name.
void json_owner(invocation *call, const rm_owner *owner) {
    const rm_holding *holding = &owner->holding, *through = owner->through;
    output *out = &call->out;
    const rm_holding *named = through && through->is_object ? through : holding;
    bool is_object = named->is_object || named->kind == RM_HELD_BY_ASSOCIATION;
    json_open_object(out, NULL);
    json_string(out, "kind", holder_kind_name(holding->kind));
    json_string(out, "strength", describe_strength(holding->strength));
    json_strength_source(out, holding->is_strength_from_property);
    json_address_or_null(out, "holder", is_object ? named->holder : 0);
    json_string(out, "class", is_object ? named->class_name : NULL);
    json_string(out, "name", (through ? through : holding)->name);
    if (named->function)
        json_string(out, "function", named->function);
    json_source(out, named->source);
    if (named->location)
        json_string(out, "location", named->location);
    if (holding->thread)
        json_count(out, "thread", holding->thread);
    if (holding->kind == RM_HELD_BY_BUFFER)
        json_address(out, "buffer", holding->holder);
    json_address_or_null(out, "slot", holding->slot);
    if (named->is_deallocating)
        json_bool(out, "deallocating", true);
    if (holding->is_internal)
        json_bool(out, "internal", true);
    if (holding->teardown)
        json_string(out, "advice", describe_teardown(holding->teardown));
    if (owner->declared_class)
        json_string(out, "declared_class", owner->declared_class);
    json_close_object(out);
    flush_long_json(call);
}

void json_owners(invocation *call, const char *key, const rm_owners *found, uint64_t limit) {
    uint64_t listed = 0;
    json_open_array(&call->out, key);
    for (size_t i = 0; i < found->owners.count; i++)
        for (uint32_t j = 0; j < found->owners.items[i].times && listed < limit; j++, listed++)
            json_owner(call, &found->owners.items[i]);
    json_close_array(&call->out);
    note_cut_list(call, key, limit, found->times);
}

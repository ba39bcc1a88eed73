// The bridge's variables and registers: one of each shape that a variable path treats differently.
#include "tests/fuzz/debugger.h"

#include "plugin/lldb_bridge/values.h"

#include <string.h>

typedef enum value_id {
    SELF = 1,
    ITEMS,
    NUMBER,
    REAL,
    PAIR,
    ROW,
    POINTER,
    REFERENCE,
    SWIFT_OBJECT,
    GONE,
    OLD_VALUE,
    NEW_VALUE,
    FLAGS,
    VALUE_COUNT
} value_id;

static const struct {
    bridge_value_info info;
    value_id children[2];
} values[VALUE_COUNT] = {
    [SELF] = {{"self", "Node *", 8, .is_pointer = true, .is_objc = true}},
    [ITEMS] = {{"items", "NSArray *", 8, .is_pointer = true, .is_objc = true}},
    [NUMBER] = {{"number", "long", 8, .is_integer = true}},
    [REAL] = {{"real", "double", 8}},
    [PAIR] = {{"pair", "struct pair", 16}, {SELF, POINTER}},
    [ROW] = {{"row", "id[2]", 16, .is_array = true}, {SELF, ITEMS}},
    [POINTER] = {{"pointer", "struct pair *", 8, .is_pointer = true}, {SELF, POINTER}},
    [REFERENCE] = {{"reference", "id &", 8, .is_reference = true}, {SELF}},
    [SWIFT_OBJECT] = {{"some", "App.Node", 8, .is_swift_reference = true}},
    [GONE] = {{"gone", "id", 0}},
    [OLD_VALUE] = {{"rax", "unsigned long", 8, .is_integer = true}},
    [NEW_VALUE] = {{"rcx", "unsigned long", 8, .is_integer = true}},
    [FLAGS] = {{"rflags", "unsigned long", 8, .is_integer = true}},
};

static bridge_value named(const char *name, value_id first, value_id end) {
    for (value_id id = first; id < end; id++)
        if (strcmp(values[id].info.name, name) == 0)
            return id;
    return 0;
}

bool bridge_use_frame(bridge *lldb, uint32_t thread_number) {
    return true;
}

bool bridge_frame_is_swift(bridge *lldb) {
    return lldb->quirks & QUIRK_SWIFT_FRAME;
}

bridge_value bridge_local(bridge *lldb, const char *name) {
    return named(name, SELF, OLD_VALUE);
}

bridge_value bridge_global(bridge *lldb, const char *name) {
    return strcmp(name, "gShared") == 0 ? SELF : 0;
}

bridge_value bridge_register(bridge *lldb, const char *name) {
    return strcmp(name, "sp") == 0   ? NUMBER
           : strcmp(name, "x0") == 0 ? OLD_VALUE
           : strcmp(name, "x1") == 0 ? NEW_VALUE
                                     : named(name, OLD_VALUE, VALUE_COUNT);
}

bridge_value bridge_lldb_variable(bridge *lldb, const char *name) {
    return strcmp(name, "$obj") == 0 ? SELF : 0;
}

const char *bridge_variable_name(bridge *lldb, uint32_t index) {
    return SELF + index < OLD_VALUE ? values[SELF + index].info.name : NULL;
}

bridge_value_info bridge_describe(bridge *lldb, bridge_value value) {
    REQUIRE(value > 0 && value < VALUE_COUNT);
    return values[value].info;
}

bridge_value bridge_child(bridge *lldb, bridge_value value, uint32_t index, bool past_the_end) {
    return past_the_end ? PAIR : index < 2 ? values[value].children[index] : 0;
}

bridge_value bridge_member(bridge *lldb, bridge_value value, const char *name) {
    bridge_value member = named(name, SELF, VALUE_COUNT);
    return member == values[value].children[0] || member == values[value].children[1] ? member : 0;
}

bridge_value bridge_dereference(bridge *lldb, bridge_value value) {
    return values[value].children[0];
}

const char *bridge_value_bits(bridge *lldb, bridge_value value, uint64_t *bits) {
    enum { ZERO_FLAG = 0x40 };
    *bits = value == ITEMS       ? lldb->world->array
            : value == OLD_VALUE ? lldb->thread->old_value
            : value == NEW_VALUE ? lldb->thread->new_value
            : value == FLAGS     ? (lldb->thread->has_swapped ? ZERO_FLAG : 0)
                                 : lldb->world->self;
    return value == GONE ? "optimized out" : NULL;
}

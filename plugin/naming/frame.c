// Names in the current frame.
#include "plugin/lldb_bridge/threads.h"
#include "plugin/naming/near.h"
#include "plugin/naming/operand.h"
#include "plugin/target.h"

#include <ctype.h>
#include <stdlib.h>

// In a breakpoint command, the thread that hit may not be the selected one. The SB API does not
// tell a plugin which it is, but a nested command runs on it, so its stack pointer gives it away.
// `thread info` would not do: it prints the function's arguments, whose summaries can make LLDB run
// code. Returns 0 for the selected thread.
static uint32_t thread_of_command(bridge *lldb) {
    const char *printed = bridge_run(lldb, "register read --format hex sp");
    const char *digits = printed ? strstr(printed, "0x") : NULL;
    bridge_value selected = bridge_register(lldb, "sp");
    uint64_t wanted = digits ? strtoull(digits, NULL, 16) : 0, actual;
    if (!wanted || !selected || bridge_value_bits(lldb, selected, &actual) || actual == wanted)
        return 0;
    rm_thread thread;
    for (size_t i = 0; bridge_thread(lldb, i, &thread); i++)
        if (thread.stack_pointer == wanted)
            return thread.number;
    return 0;
}

bool choose_frame(invocation *call) {
    if (!require_stopped_process(call))
        return false;
    bool has_frame = bridge_use_frame(call->lldb, 0);
    size_t selected;
    if (bridge_thread_count(call->lldb, &selected) > 1)
        has_frame = bridge_use_frame(call->lldb, thread_of_command(call->lldb));
    return has_frame || fail(call, "the process has no frame to look names up in; give an address");
}

// What declares an LLDB variable in the frame's language.
static const char *declaration_keyword(invocation *call) {
    return choose_frame(call) && bridge_frame_is_swift(call->lldb) ? "let" : "id";
}

const char *expression_advice(invocation *call) {
    return FORMAT(call, "run `expr %s $obj = ...`, then `isa %s $obj` ($obj may hold a retain)",
                  declaration_keyword(call), call->command->name);
}

// In Mach-O cores LLDB does not know its own names "arg1" and so on.
static const char *argument_register(invocation *call, const char *name) {
    static const char *const on_x86_64[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
    if (strncmp(name, "arg", 3) != 0 || name[3] < '1' || name[3] > '8' || name[4])
        return name;
    size_t index = (size_t)(name[3] - '1');
    if (!bridge_register(call->lldb, "rdi"))
        return FORMAT(call, "x%zu", index);
    return index < RM_COUNT_OF(on_x86_64) ? on_x86_64[index] : name;
}

// LLDB numbers the results of expressions $0, $1 and so on, and those of Swift ones $R0, $R1.
static bool is_result_name(const char *name) {
    const char *digits = name[0] == 'R' ? name + 1 : name;
    return digits[0] && !digits[strspn(digits, "0123456789")];
}

// LLDB finds registers in any case, and so would take Swift's $R8 for r8.
static bridge_value find_register(invocation *call, const char *name) {
    return is_result_name(name) ? 0 : bridge_register(call->lldb, argument_register(call, name));
}

static bool find_dollar_name(invocation *call, const char *name, operand *result) {
    result->value = bridge_lldb_variable(call->lldb, name);
    if (!result->value)
        result->value = find_register(call, name + 1);
    if (result->value)
        return true;
    if (is_result_name(name + 1))
        return fail(call, "there is no result %s; `expr` numbers its results, but `p` does not",
                    name);
    return fail(call, "no register or LLDB variable named %s; define one with `expr %s %s = ...`",
                name, declaration_keyword(call), name);
}

static bool fail_unknown_variable(invocation *call, const char *name, const rm_class *own_class) {
    near_names near = {.typed = name};
    for (uint32_t i = 0; i < MAX_SUGGESTED_NAMES; i++) {
        const char *variable = bridge_variable_name(call->lldb, i);
        if (!variable)
            break;
        consider_name(&near, variable + strspn(variable, ":"));
    }
    const rm_instance_layout *layout = own_class ? rm_layout_of(call->request, own_class) : NULL;
    for (size_t i = 0; layout && i < layout->ivars.count; i++)
        consider_name(&near, layout->ivars.items[i].name);
    const char *dollar_name = FORMAT(call, "$%s", name);
    if (bridge_lldb_variable(call->lldb, dollar_name) || find_register(call, name))
        consider_name(&near, dollar_name);
    return fail(call, "no variable named '%s' in this frame%s", name,
                suggest_names(call->arena, &near));
}

static const rm_class *class_of_self(invocation *call, const operand *self) {
    uint64_t pointer;
    rm_object object;
    if (!self->value || !read_operand(call, self, &pointer) || !open_runtime(call) ||
        !rm_identify_quickly(call->request, pointer, &object))
        return NULL;
    return object.kind == RM_INSTANCE ? object.cls : NULL;
}

static bool has_ivar(invocation *call, const rm_class *cls, const char *name) {
    const rm_instance_layout *layout = cls ? rm_layout_of(call->request, cls) : NULL;
    return layout && (strcmp(name, "isa") == 0 || rm_ivar_named(layout, name));
}

bool find_name(invocation *call, const char *name, operand *result) {
    *result = (operand){.spelling = name};
    if (!choose_frame(call))
        return fail(call, "'%s' is not a number, and cannot be looked up: %s", name, call->error);
    if (name[0] == '$')
        return find_dollar_name(call, name, result);
    result->value = bridge_local(call->lldb, name);
    if (result->value)
        return true;
    operand self = {.spelling = "self", .value = bridge_local(call->lldb, "self")};
    const rm_class *own_class = class_of_self(call, &self);
    if (has_ivar(call, own_class, name)) {
        *result = self;
        return step_to_member(call, name, result);
    }
    result->value = bridge_global(call->lldb, name);
    return result->value || fail_unknown_variable(call, name, own_class);
}

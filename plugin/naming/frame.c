// Names in the current frame.
#include "plugin/lldb_bridge/swift_values.h"
#include "plugin/lldb_bridge/threads.h"
#include "plugin/naming/near.h"
#include "plugin/naming/self.h"
#include "plugin/naming/swift_operand.h"
#include "plugin/naming/swift_variable.h"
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
                  declaration_keyword(call), command_name(call));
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
    // A Swift closure's parameters are $0, $1 and so on.
    result->value = bridge_frame_is_swift(call->lldb) ? bridge_local(call->lldb, name) : 0;
    if (!result->value)
        result->value = bridge_lldb_variable(call->lldb, name);
    if (!result->value)
        result->value = find_register(call, name + 1);
    if (result->value)
        return adopt_swift_variable(call, RM_STORED_PLAINLY, result);
    if (is_result_name(name + 1))
        return fail(call, "there is no result %s; `expr` numbers its results, but `p` does not",
                    name);
    return fail(call, "no register or LLDB variable named %s; define one with `expr %s %s = ...`",
                name, declaration_keyword(call), name);
}

static const char *suggest_variables(invocation *call, const char *name, const own_members *own) {
    near_names near = {.typed = name};
    for (uint32_t i = 0; i < MAX_SUGGESTED_NAMES; i++) {
        const char *variable = bridge_variable_name(call->lldb, i);
        if (!variable)
            break;
        consider_name(&near, written_name(variable + strspn(variable, ":")));
    }
    for (size_t i = 0; i < own->names.count; i++)
        consider_name(&near, own->names.items[i]);
    const char *dollar_name = FORMAT(call, "$%s", name);
    if (bridge_lldb_variable(call->lldb, dollar_name) || find_register(call, name))
        consider_name(&near, dollar_name);
    return suggest_names(call->arena, &near);
}

static bool fail_unknown_variable(invocation *call, const char *name, const char *advice) {
    return fail(call, "no variable named '%s' in this frame%s", name, advice);
}

static const char *explain_unknown_swift_name(invocation *call, const char *name,
                                              const own_members *own) {
    const char *suggestion = suggest_variables(call, name, own);
    if (own->problem)
        return FORMAT(call, " (%s)%s", own->problem, suggestion);
    if (*suggestion)
        return suggestion;
    return FORMAT(call, ". It may be optimized out, or computed; %s",
                  computed_property_advice(call));
}

static bool may_name_a_type(const char *name) {
    return isupper((unsigned char)name[0]);
}

// A global, or with the path's first steps `Module.global` or `Outer.Inner.property`.
static bool find_swift_global(invocation *call, const variable_path *path, const own_members *own,
                              size_t *steps_taken, operand *result) {
    const char *name = path->root, *last = name;
    swift_globals globals = find_swift_globals(call, name);
    while (!globals.count && may_name_a_type(last) && *steps_taken < path->steps.count &&
           path->steps.items[*steps_taken].kind == STEP_MEMBER) {
        last = path->steps.items[(*steps_taken)++].member;
        name = FORMAT(call, "%s.%s", name, last);
        globals = find_swift_globals(call, name);
    }
    *result = (operand){.spelling = name, .value = globals.found};
    if (globals.found && own->problem && *steps_taken == 0)
        note(call, "this is the global %s, which a property of self would hide (%s)", name,
             own->problem);
    if (globals.found)
        return adopt_swift_variable(call, RM_STORED_PLAINLY, result);
    if (globals.count)
        return fail(call, "%zu globals are named %s; give more of the name, as in %s",
                    globals.count, name, globals.similar);
    if (globals.similar)
        return fail_unknown_variable(call, name,
                                     FORMAT(call, "; did you mean %s?", globals.similar));
    return fail_unknown_variable(call, name, explain_unknown_swift_name(call, name, own));
}

bool is_variable_name(invocation *call, const char *name) {
    if (!choose_frame(call))
        return false;
    rm_swift_storage_kind kind;
    own_members own = find_own_members(call);
    return find_swift_local(call, name, &kind) || is_own_member(&own, name) ||
           find_swift_globals(call, name).similar;
}

static bool step_from_self(invocation *call, const own_members *own, const char *name,
                           operand *result) {
    *result = own->self;
    return step_to_member(call, name, result);
}

// Such an LLDB still has the globals of the program's other languages.
static bool find_without_swift(invocation *call, const char *name, operand *result) {
    result->value = bridge_global(call->lldb, name);
    return (result->value && bridge_describe(call->lldb, result->value).size) ||
           fail_unknown_variable(call, name,
                                 ", since only Swift's own LLDB reads Swift's variables; start "
                                 "the path at an address or a register");
}

static bool find_swift_name(invocation *call, const variable_path *path, size_t *steps_taken,
                            operand *result) {
    const char *name = path->root;
    if (!bridge_knows_swift(call->lldb))
        return find_without_swift(call, name, result);
    rm_swift_storage_kind kind;
    result->value = find_swift_local(call, name, &kind);
    if (result->value && kind != RM_STORED_IN_BACKING)
        return adopt_swift_variable(call, kind, result);
    own_members own = find_own_members(call);
    bool is_own = is_own_member(&own, name);
    // Nothing tells a wrapped local from one that is merely called `_name`.
    if (result->value && is_own)
        return fail(call, "%s could mean self.%s or the local _%s; give one of those", name, name,
                    name);
    if (result->value)
        return adopt_swift_variable(call, kind, result);
    return is_own ? step_from_self(call, &own, name, result)
                  : find_swift_global(call, path, &own, steps_taken, result);
}

bool find_name(invocation *call, const variable_path *path, size_t *steps_taken, operand *result) {
    const char *name = path->root;
    *result = (operand){.spelling = name};
    if (!choose_frame(call))
        return fail(call, "'%s' is not a number, and cannot be looked up: %s", name, call->error);
    if (name[0] == '$')
        return find_dollar_name(call, name, result);
    if (bridge_frame_is_swift(call->lldb))
        return find_swift_name(call, path, steps_taken, result);
    result->value = bridge_local(call->lldb, name);
    if (result->value)
        return true;
    own_members own = find_own_members(call);
    if (is_own_member(&own, name))
        return step_from_self(call, &own, name, result);
    result->value = bridge_global(call->lldb, name);
    if (result->value && !bridge_knows_swift(call->lldb))
        return find_without_swift(call, name, result);
    if (result->value)
        return adopt_swift_variable(call, RM_STORED_PLAINLY, result);
    return fail_unknown_variable(call, name, suggest_variables(call, name, &own));
}

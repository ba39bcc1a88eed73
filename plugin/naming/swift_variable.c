#include "plugin/naming/swift_variable.h"

#include "plugin/lldb_bridge/swift_values.h"
#include "plugin/naming/swift_operand.h"
#include "plugin/prefix.h"
#include "plugin/target.h"

#define LAZY_PREFIX "$__lazy_storage_$_"

// A generic function has a hidden variable with the metadata of each parameter.
static uint64_t metadata_of_parameter(void *context, unsigned depth, unsigned index) {
    invocation *call = context;
    bridge_value hidden = bridge_local(call->lldb, FORMAT(call, "$\u03c4_%u_%u", depth, index));
    uint64_t metadata;
    return hidden && !bridge_value_bits(call->lldb, hidden, &metadata) ? metadata : 0;
}

static rm_swift_frame describe_frame(invocation *call) {
    rm_swift_frame frame = {.context = call, .argument = metadata_of_parameter};
    bridge_value counter = bridge_register(call->lldb, "pc");
    if (counter)
        bridge_value_bits(call->lldb, counter, &frame.code);
    return frame;
}

static bool is_all_zeros(const uint8_t *bytes, uint64_t size) {
    for (uint64_t i = 0; i < size; i++)
        if (bytes[i])
            return false;
    return true;
}

// Optimized code keeps a value's words in different places, and may drop some.
static bool may_lack_a_word(const bridge_swift_variable *variable) {
    const size_t word = sizeof(uint64_t);
    for (size_t at = 0; variable->size > word && at + word <= variable->size; at += word)
        if (is_all_zeros(variable->bytes + at, word))
            return true;
    return false;
}

static bool read_value(invocation *call, const char *name, const bridge_swift_variable *variable,
                       const rm_swift_layout *layout, rm_swift_value *value) {
    if (!variable->is_in_memory) {
        if (variable->size < layout->size.size)
            return fail(call, "cannot read %s: LLDB has only part of its value", name);
        if (may_lack_a_word(variable))
            note(call, "%s is not in memory, and a part that was optimized out reads as nil", name);
        value->bytes = variable->bytes;
        return true;
    }
    if (!rm_read_swift_value(call->request, value->type, variable->address, value))
        return fail(call, "cannot read %s: %s", name, call->request->error.message);
    if (variable->is_global && layout->has_references &&
        is_all_zeros(value->bytes, layout->size.size))
        return fail(call, "%s is nil, or not initialized yet: Swift does that on its first use",
                    name);
    return true;
}

bool adopt_swift_variable(invocation *call, rm_swift_storage_kind kind, operand *root) {
    const char *name = root->spelling;
    bridge_swift_variable variable;
    if (!bridge_describe_swift(call->lldb, root->value, &variable))
        return true;
    if (variable.problem)
        return fail(call, "cannot read %s: %s", name, variable.problem);
    if (!open_runtime(call))
        return false;
    rm_swift_value value = {0};
    if (variable.mangled_type)
        value.type =
            rm_swift_variable_type(call->request, variable.mangled_type, describe_frame(call));
    const rm_swift_layout *layout =
        value.type ? rm_swift_layout_of(call->request, value.type) : NULL;
    if (layout)
        return read_value(call, name, &variable, layout, &value) &&
               enter_swift_storage(call, name, value, kind, root);
    // An object tells its own class.
    bridge_value_info info = bridge_describe(call->lldb, root->value);
    return info.is_swift_reference ||
           fail(call, "the layout of %s, of type %s, is not known here: %s", name, info.type_name,
                expression_advice(call));
}

bridge_value find_swift_local(invocation *call, const char *name, rm_swift_storage_kind *kind) {
    static const char *const prefixes[] = {
        [RM_STORED_PLAINLY] = "",
        [RM_STORED_LAZILY] = LAZY_PREFIX,
        [RM_STORED_IN_BACKING] = "_",
    };
    for (size_t i = 0; i < RM_COUNT_OF(prefixes); i++) {
        bridge_value local = bridge_local(call->lldb, FORMAT(call, "%s%s", prefixes[i], name));
        *kind = (rm_swift_storage_kind)i;
        if (local)
            return local;
    }
    *kind = RM_STORED_PLAINLY;
    return 0;
}

const char *written_name(const char *local) {
    return starts_with(local, LAZY_PREFIX) ? local + strlen(LAZY_PREFIX) : local;
}

// "static App.(Cache in _5A2F).shared : App.Cache" gives "App.Cache.shared".
static const char *full_name(rm_arena *arena, const char *symbol) {
    const char *extended = strstr(symbol, "):"), *end = strstr(symbol, " : ");
    if (starts_with(symbol, "static "))
        symbol += strlen("static ");
    if (extended && starts_with(symbol, "(extension in "))
        symbol = extended + strlen("):");
    char *name = rm_alloc(arena, strlen(symbol) + 1, 1);
    size_t length = 0;
    for (const char *at = symbol; *at && at != end; at++) {
        if (starts_with(at, " in ") && strchr(at, ')'))
            at = strchr(at, ')');
        else if (*at != '(')
            name[length++] = *at;
    }
    return name;
}

static bool ends_with_parts(const char *full, const char *parts) {
    if (strlen(full) < strlen(parts))
        return false;
    const char *tail = full + strlen(full) - strlen(parts);
    return strcmp(tail, parts) == 0 && (tail == full || tail[-1] == '.');
}

swift_globals find_swift_globals(invocation *call, const char *name) {
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    swift_globals globals = {0};
    bridge_swift_global global;
    for (uint32_t i = 0; bridge_find_swift_global(call->lldb, last, i, &global); i++) {
        const char *symbol = global.symbol ? global.symbol : last;
        globals.similar = full_name(call->arena, symbol);
        // A static property goes by its type's name.
        if (!ends_with_parts(globals.similar, name) || (!dot && starts_with(symbol, "static ")))
            continue;
        if (global.is_in_own_file && !dot)
            return (swift_globals){.found = global.value, .count = 1};
        globals.count++;
        globals.found = globals.count == 1 ? global.value : 0;
    }
    return globals;
}

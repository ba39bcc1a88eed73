#include "plugin/naming/self.h"

#include "plugin/naming/swift_operand.h"
#include "plugin/naming/swift_variable.h"
#include "plugin/target.h"

#include <string.h>

static void add_ivars(invocation *call, own_members *own) {
    uint64_t pointer;
    rm_object object;
    if (!read_operand(call, &own->self, &pointer) || !open_runtime(call) ||
        !rm_identify_quickly(call->request, pointer, &object) || object.kind != RM_INSTANCE)
        return;
    const rm_instance_layout *layout = rm_layout_of(call->request, object.cls);
    if (!layout)
        return;
    if (!own->is_swift)
        RM_PUSH(call->arena, own->names, "isa");
    for (size_t i = 0; i < layout->ivars.count; i++)
        RM_PUSH(call->arena, own->names, layout->ivars.items[i].name);
}

own_members find_own_members(invocation *call) {
    own_members own = {.self = {.spelling = "self", .value = bridge_local(call->lldb, "self")},
                       .is_swift = bridge_frame_is_swift(call->lldb)};
    if (!own.self.value)
        return own;
    if (!adopt_swift_variable(call, RM_STORED_PLAINLY, &own.self) ||
        !unwrap_swift(call, &own.self)) {
        own.problem = call->error;
        return own;
    }
    if (own.self.swift.type)
        own.names = rm_swift_member_names(call->request, own.self.swift);
    else
        add_ivars(call, &own);
    return own;
}

// Swift keeps a wrapped property as `_name`.
bool is_own_member(const own_members *own, const char *name) {
    for (size_t i = 0; i < own->names.count; i++) {
        const char *member = own->names.items[i];
        if (strcmp(member, name) == 0)
            return true;
        if (own->is_swift && member[0] == '_' && strcmp(member + 1, name) == 0)
            return true;
    }
    return false;
}

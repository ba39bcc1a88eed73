#include "plugin/subcommands.h"

#include "plugin/arguments.h"
#include "plugin/naming/near.h"

const subcommand *find_subcommand(const command *command, const char *name) {
    for (const subcommand *sub = command->subcommands; sub && sub->name; sub++)
        if (strcmp(sub->name, name) == 0)
            return sub;
    return NULL;
}

bool subcommand_takes(const subcommand *sub, const char *flag) {
    for (size_t i = 0; i < RM_COUNT_OF(sub->flags) && sub->flags[i]; i++)
        if (strcmp(sub->flags[i], flag) == 0)
            return true;
    return false;
}

static bool fail_without_subcommand(invocation *call) {
    near_names near = {.typed = call->operands.count ? call->operands.items[0] : ""};
    for (const subcommand *sub = call->command->subcommands; sub->name; sub++)
        if (sub->syntax)
            consider_name(&near, sub->name);
    return fail(call, "a subcommand is missing%s (see `help isa %s`)",
                suggest_names(call->arena, &near), call->command->name);
}

bool check_subcommand(invocation *call) {
    if (!call->command->subcommands)
        return true;
    if (!call->subcommand)
        return fail_without_subcommand(call);
    for (size_t i = 0; i < call->options.count; i++) {
        const char *flag = call->options.items[i].name;
        if (subcommand_takes(call->subcommand, flag))
            continue;
        for (const subcommand *other = call->command->subcommands; other->name; other++)
            if (subcommand_takes(other, flag))
                return fail(call, "%s goes with `isa %s %s`", flag, call->command->name,
                            other->name);
    }
    return true;
}

#include "plugin/views/ivar.h"

#include "plugin/arguments.h"

void json_ivar_members(output *out, const rm_ivar *ivar) {
    json_string(out, "name", ivar->name);
    json_string(out, "owner", ivar->owner->name);
    json_count_if(out, "offset", ivar->offset != 0, ivar->offset);
    json_count(out, "size", ivar->size);
    json_string(out, "type", ivar->type_name);
    json_string(out, "encoding", ivar->encoding);
    if (ivar->type && ivar->type->kind == RM_TYPE_BITFIELD) {
        json_count_if(out, "bit_offset", ivar->is_laid_out, ivar->bit_offset);
        json_count(out, "bit_width", ivar->type->count);
    }
    if (ivar->owner->is_swift)
        json_bool(out, "laid_out", ivar->is_laid_out);
    if (!ivar->type || rm_is_reference(ivar->type) || rm_is_swift_type(ivar->type) ||
        ivar->strength)
        json_string(out, "strength", rm_strength_name(ivar->strength));
    json_strength_source(out, ivar->is_strength_from_property);
}

void json_strength_source(output *out, bool is_from_property) {
    if (is_from_property)
        json_string(out, "strength_from", "property");
}

const char *describe_known_strength(invocation *call, rm_strength strength, bool is_from_property) {
    const char *name = rm_strength_name(strength);
    return is_from_property ? FORMAT(call, "%s by property", name) : name;
}

const char *describe_ivar_type(invocation *call, const rm_ivar *ivar) {
    return ivar->type_name
               ? ivar->type_name
               : FORMAT(call, "%" PRIu64 " byte%s", ivar->size, ivar->size == 1 ? "" : "s");
}

bool folds_to_one_line(invocation *call, const rm_ivar_group *group) {
    return group->is_from_system && !has_option(call, "--all");
}

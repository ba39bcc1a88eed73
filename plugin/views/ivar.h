// What `dump`, `layout` and `class` all say of an ivar.
#pragma once

#include "plugin/command.h"

// The members "name", "owner", "offset", "size", "type" and "encoding", with "bit_offset" and
// "bit_width" for a bitfield and "strength" for a reference, in an object that the caller opens.
void json_ivar_members(output *out, const rm_ivar *ivar);
// The type's name, or "8 bytes" where there is none.
const char *describe_ivar_type(invocation *call, const rm_ivar *ivar);

// The ivars that a class inherits from the system's classes fold, unless --all is given.
bool folds_to_one_line(invocation *call, const rm_ivar_group *group);

// "strong" or "strong by property"; null for a strength that is unknown.
const char *describe_known_strength(invocation *call, rm_strength strength, bool is_from_property);
// Adds "strength_from", unless the compiler or the runtime records the strength.
void json_strength_source(output *out, bool is_from_property);

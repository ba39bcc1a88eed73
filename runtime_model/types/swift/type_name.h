// A Swift type's name, as a programmer writes it.
#pragma once

#include "runtime_model/types/type.h"

// "[String: App.User]?", in an allocation of its own. Ownership is not spelled. Null for a type
// that is unknown; a part that is unknown is "_".
char *rm_swift_type_name(rm_arena *arena, const rm_type *type);

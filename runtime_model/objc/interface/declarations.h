// The order in which a class's ivars were declared.
#pragma once

#include "runtime_model/objc/interface/lists.h"
#include "runtime_model/objc/interface/packing.h"

// `ivars` are those of one class, in memory order. Fills in one declaration for each.
bool rm_find_declarations(rm_request *request, rm_member_budget *budget, const rm_ivar *ivars,
                          size_t count, rm_declaration *declarations, bool *is_reordered);

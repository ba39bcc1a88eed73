// A notification centre's record of a block observer, which is also the token that the program
// gets.
#pragma once

#include "runtime_model/objc/objects/object.h"

// RM_REMOVE_OBSERVER for the ivar in which such a record has its block.
rm_teardown rm_teardown_of_ivar(rm_request *request, const rm_ivar *ivar);

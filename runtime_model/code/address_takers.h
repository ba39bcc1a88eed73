// Which instruction takes the address of a function. A block literal stores the address of its
// code, so this tells which function makes a block that has no symbol.
#pragma once

#include "runtime_model/code/code_name.h"

// Of an image's code. A larger section is not searched.
#define RM_MAX_SEARCHED_CODE 1073741824

// The function that takes the address of the one at `code`. False unless it is the only one in the
// image that does, and is known by name. The first call for an image reads all its code, from its
// file.
bool rm_find_address_taker(rm_request *request, uint64_t code, rm_code_name *taker);

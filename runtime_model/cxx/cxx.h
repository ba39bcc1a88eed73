// C++ values inside Objective-C objects, blocks and __block variables.
//
// The standard library's classes are known by their names, which come from an ivar's encoding, from
// RTTI, or from the symbols of a block's helpers. types.h turns a name into a type, contents.h
// opens one value, references.h lists all that a value holds, and steps.h follows a path into it.
//
// What must hold:
// - None of those sources gives the members of the program's own classes. Such a type is opaque,
//   apart from the members that destructor.h finds. Any other word of it has no known strength.
// - A value that breaks its library's invariants is not decoded at all.
// - Nothing here knows of Objective-C's classes or objects.
#pragma once

#include "runtime_model/cxx/contents.h"
#include "runtime_model/cxx/destructor.h"
#include "runtime_model/cxx/references.h"
#include "runtime_model/cxx/rtti.h"
#include "runtime_model/cxx/steps.h"
#include "runtime_model/cxx/types.h"

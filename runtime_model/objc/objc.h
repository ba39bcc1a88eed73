// Apple's Objective-C runtime, objc4. Each folder builds only on those before it:
//
//   abi/        which release and isa layout this is, from libobjc's symbols; its hash tables
//   classes/    class records, their ivars and sizes, and finding classes
//   interface/  methods, properties, protocols and categories
//   tables/     the side tables, weak references, associations and autorelease pools
//   objects/    what a decoder is, and the decoders of plain instances and of classes
//
// Offsets and flags stand in each folder's layouts.h, beside the objc4 source that they come from.
#pragma once

#include "runtime_model/objc/abi/isa.h"
#include "runtime_model/objc/classes/catalog.h"
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/classes/lookup.h"
#include "runtime_model/objc/classes/name_match.h"
#include "runtime_model/objc/interface/class_stubs.h"
#include "runtime_model/objc/interface/interface.h"
#include "runtime_model/objc/interface/packing.h"
#include "runtime_model/objc/interface/retain_overrides.h"
#include "runtime_model/objc/objects/object.h"
#include "runtime_model/objc/tables/tables.h"

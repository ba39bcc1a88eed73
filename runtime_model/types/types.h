// The types of ivars, properties and methods, in both languages, as one tree of rm_type.
//
//   Language     Read by              Spelled by           Laid out by
//   Objective-C  rm_parse_type        rm_declare           rm_lay_out_type
//   Swift        rm_swift_type_at     rm_swift_type_name   rm_swift_layout_of
//
// What must hold:
// - Encodings and manglings come from the target, so their depth, size and cost are bounded. One
//   that is malformed or over a limit gives an unknown type.
// - A C type with parts is read only as rm_lay_out_type has returned it. Each of its placed members
//   then lies inside it.
// - Nothing here knows of classes or objects.
#pragma once

#include "runtime_model/types/floats.h"
#include "runtime_model/types/strength.h"
#include "runtime_model/types/swift/reflection.h"
#include "runtime_model/types/swift/runtime_name.h"
#include "runtime_model/types/swift/type_name.h"
#include "runtime_model/types/type.h"
#include "runtime_model/types/type_layout.h"

// Whether what the user typed names a class.
#pragma once

#include "runtime_model/objc/classes/class.h"

// From the worst to the best.
typedef enum rm_name_match {
    RM_NAME_DIFFERS,
    RM_NAME_LACKS_ARGUMENTS, // "Observable" for App.Observable<Int>
    RM_NAME_IS_SHORTER,      // "Observable< Int >", or "Inner" for App.Outer.Inner
    RM_NAME_IS_EXACT,
} rm_name_match;

// For the name of a Swift type. Spaces do not count, and each name in it may lack its module or
// the types around it. "Array<Int>" is "[Int]", and so on.
rm_name_match rm_match_swift_name(const char *typed, const char *name);
// Only a Swift class answers to less than its whole name.
rm_name_match rm_match_class_name(const char *typed, const rm_class *cls);

// `_subviews[0]`, `_views["top"]` and `_handler.target`, on C++'s standard classes.
#pragma once

#include "plugin/naming/operand.h"

static inline bool is_standard_class(const operand *step) {
    return step->type && step->type->kind == RM_TYPE_CXX;
}

// These make `step` the part, which errors call `spelling`. They return false after `fail`.
bool step_to_cxx_element(invocation *call, const path_step *subscript, const char *spelling,
                         operand *step);
bool step_to_cxx_part(invocation *call, const char *name, const char *spelling, operand *step);

// The parts of a C++ type's name, as clang or demangler.h spells it.
#pragma once

#include "runtime_model/base/arena.h"

#include <stdbool.h>

enum { RM_CXX_ARGUMENTS_KEPT = 5 };

typedef struct rm_cxx_template {
    const char *name; // "std::vector"
    const char *arguments[RM_CXX_ARGUMENTS_KEPT];
    size_t count;
} rm_cxx_template;

// False for a name that is no instance of a template, or that has more arguments than are kept.
bool rm_split_cxx_template(rm_arena *arena, const char *name, rm_cxx_template *parts);

// Without the namespaces __1 and __cxx11, in which the two libraries keep their classes.
const char *rm_without_inline_namespaces(rm_arena *arena, const char *name);
// Without the first `word` that stands alone, outside any template's arguments. Null if none does.
const char *rm_without_qualifier(rm_arena *arena, const char *name, const char *word);

bool rm_starts_with(const char *text, const char *prefix);

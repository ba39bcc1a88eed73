// The syntax of a variable path:
//
//   path    = cast* "*" path | cast* primary suffix*
//   suffix  = ("->" | ".") name | "[" key "]" | "!" | "?"
//   key     = number | word (" " word)* | '"' text '"'
//   primary = number | name | "(" path ")"
#pragma once

#include "runtime_model/runtime_model.h"

#define MAX_PATH_TOKENS 256

typedef struct path_step {
    enum { STEP_MEMBER, STEP_SUBSCRIPT, STEP_POINTEE } kind;
    const char *member;
    rm_swift_key key;
    bool is_quoted; // LLDB takes quotes away, unless they are inside others
} path_step;

typedef struct variable_path {
    const char *root; // a name or a number
    RM_ARRAY(path_step) steps;
} variable_path;

// False unless the whole of `text` is a path.
bool parse_path(rm_arena *arena, const char *text, variable_path *path);

// A character of a name or a number. Any byte outside ASCII counts.
bool is_word_character(char c);

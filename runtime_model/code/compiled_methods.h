// The methods that an image was compiled with, by the address of their code. No swizzling shows in
// them, and a class counts whether or not it is realized.
//
// They come from the image's file. Without one they come from the process, but only if all the
// lists are small: those are read-only, while swizzling writes into big ones.
#pragma once

#include "runtime_model/target/request.h"

// In one image. Past this, none of its methods is known.
#define RM_MAX_COMPILED_METHODS 4194304

// A class or a category. The names are addresses of strings.
typedef struct rm_method_owner {
    uint64_t class_name;    // 0 for a category
    uint64_t category_name; // 0 for a class
    uint64_t class_slot;    // where the loader stores a category's class
} rm_method_owner;

typedef struct rm_compiled_method {
    uint64_t imp;
    uint64_t selector; // the address of its name
    uint32_t owner;    // an index
    bool is_class_method;
} rm_compiled_method;

typedef struct rm_compiled_methods {
    RM_ARRAY(rm_method_owner) owners;
    RM_ARRAY(rm_compiled_method) methods; // in order of `imp`
    bool lists_functions;                 // as in rm_image_file
    bool is_from_file;
} rm_compiled_methods;

// Empty where they cannot be read, or are damaged. It is kept while the image stays loaded.
const rm_compiled_methods *rm_compiled_methods_of(rm_request *request, const rm_place *place);

// The methods whose code starts at `imp`: several if the linker merged equal code. Returns how
// many.
size_t rm_methods_at(const rm_compiled_methods *index, uint64_t imp,
                     const rm_compiled_method **first);

// From the user's words to a pointer, without LLDB's expression evaluator: even with JIT off, that
// allocates in the target and carries out assignments.
#pragma once

#include "plugin/command.h"

typedef struct named_pointer {
    uint64_t address;
    bool is_isa; // the path ends in `->isa`, so `address` is a class's
    uint64_t isa_word;
} named_pointer;

// A number, a variable path, a register, a cast of one, or pasted text. A number needs no target.
bool resolve_pointer(invocation *call, const char *typed, uint64_t *pointer);
// The same for 64 bits that need not be an address. It differs in two things: `obj->isa` is the
// whole isa word, and a line of `memory read` gives the first word that it shows.
bool resolve_word(invocation *call, const char *typed, uint64_t *word);
// A pointer, or else the name of a class, which is an object too. Opens the runtime.
bool resolve_subject(invocation *call, const char *typed, named_pointer *pointer);
// What the pointer that the user named points to.
bool identify_object(invocation *call, uint64_t pointer, rm_object *object);
// The last two together. It also has the allocator confirm that the object is not free.
bool resolve_object(invocation *call, const char *typed, rm_object *object);

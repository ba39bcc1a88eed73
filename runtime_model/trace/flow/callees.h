// What a call enters: one of the runtime's functions, the program's own code, or a library's.
#pragma once

#include "runtime_model/trace/flow/flow.h"

// With one selector. Past this, none of them is known.
#define RM_MAX_METHODS_OF_SELECTOR 1024

typedef struct rm_callee {
    uint64_t code; // past any stub
    unsigned effects;
    bool is_in_program;
    unsigned subject;      // the register with the object, or RM_ZERO_REGISTER for the usual one
    uint64_t selector_ref; // of a stub such as objc_msgSend$reload
} rm_callee;

const rm_callee *rm_callee_at(rm_code_reader *reader, uint64_t address);

// Whether the loader fills in the word at this address, with a function or a global's address.
bool rm_is_import_slot(rm_request *request, uint64_t address);

bool rm_is_stub(rm_request *request, uint64_t address);

typedef RM_ARRAY(uint64_t) rm_code_list;

// The program's functions that a call may enter: its target, or for a message the methods with its
// selector in the caller's image.
rm_code_list rm_targets_of(rm_code_reader *reader, const rm_call *call);

// Null when it is not known.
const char *rm_selector_of(rm_code_reader *reader, const rm_call *call);

// Whether a function or a selector of this name returns a reference that its caller must release,
// by Cocoa's and Core Foundation's conventions.
bool rm_is_named_as_owning(const char *name);
// Whether it is a method's name, and the selector starts with this word.
bool rm_is_method_of_family(const char *name, const char *word);

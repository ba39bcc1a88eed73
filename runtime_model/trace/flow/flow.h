// Where the pointers in one function come from and go to, read from its machine code.
//
// A hit says that a call retained or released the object. The flow says what for: whether the
// function stores that pointer, returns it or drops it, and whether it took it from a variable that
// it clears. Each instruction is followed once, along the first path that reaches it, so a value
// that differs between paths is known for one of them only.
#pragma once

#include "runtime_model/machine/instruction.h"
#include "runtime_model/trace/history.h"

// In one function, and in all that one report reads. Code past these has no known calls.
#define RM_MAX_FLOW_INSTRUCTIONS 65536
#define RM_MAX_REPORT_INSTRUCTIONS 1048576

// Of a call. Both processors pass this many in registers.
enum { RM_FLOW_ARGUMENTS = 6 };

typedef struct rm_pointer rm_pointer;
typedef struct rm_call rm_call;

// A pointer plus a number; or the number alone, when `base` is null.
typedef struct rm_location {
    rm_pointer *base;
    uint64_t offset;
    bool is_indexed; // plus an amount that is not known
} rm_location;

typedef enum rm_pointer_source {
    RM_FROM_UNKNOWN,
    RM_FROM_STACK_POINTER,
    RM_FROM_ARGUMENT,
    RM_FROM_RESULT,
    RM_FROM_MEMORY, // other than the stack
} rm_pointer_source;

typedef struct rm_flow_store {
    uint64_t pc;
    rm_location slot;
    rm_pointer *pointer; // null for a number
} rm_flow_store;

struct rm_pointer {
    rm_pointer_source source;
    unsigned argument;   // which; RM_FLOW_ARGUMENTS for Swift's self
    const rm_call *call; // whose result it is
    rm_location slot;    // that it was loaded from

    // What the function does with it. The first three count calls, and not how often they run.
    unsigned retains, releases, autoreleases;
    bool is_stored;         // outside the stack
    bool is_returned;       // or only left in the result's register
    bool is_in_wide_result; // left in a register that may be the second word of a struct result
    bool is_used;           // by an instruction, or by one of the runtime's counting functions
    bool is_claimed;        // with objc_retainAutoreleasedReturnValue or its like
    bool is_freed;
};

// What a function of the runtime's does. Any other has none of these.
typedef enum rm_effect {
    RM_RETAINS = 1 << 0,
    RM_RELEASES = 1 << 1,
    RM_AUTORELEASES = 1 << 2,
    RM_ON_RESULT = 1 << 3,  // those apply to its result, and not to its argument
    RM_CLAIMS = 1 << 4,     // it takes a result that its callee may have left retained
    RM_HANDS_BACK = 1 << 5, // it autoreleases a result, unless the caller claims that
    RM_STORES_STRONG = 1 << 6,
    RM_KEEPS = 1 << 7, // it retains for a holder, or releases for one
    RM_COPIES_BLOCK = 1 << 8,
    RM_CREATES = 1 << 9,
    RM_FREES = 1 << 10,
    RM_SENDS = 1 << 11,
    RM_KEEPS_NOTHING = 1 << 12,
    RM_SETS_PROPERTY = 1 << 13,
} rm_effect;

struct rm_call {
    uint64_t pc; // just past it
    bool is_tail;
    unsigned effects;
    uint64_t code;         // what it calls, past any stub; 0 when unknown
    bool is_to_program;    // that code is the program's own
    uint64_t selector_ref; // of a message; 0 when unknown
    rm_pointer *arguments[RM_FLOW_ARGUMENTS + 1];
    // What it would retain, and what it would release. Each is null when unknown.
    rm_pointer *retained, *released;
    rm_pointer *result;
    bool has_slot; // it sets a property, or with objc_storeStrong a variable outside the stack
    rm_location slot;
};

typedef struct rm_flow_step {
    struct rm_flow_step *next[2];
    rm_call *call;
    bool is_return;
    uint64_t visit; // of the last search that came here
} rm_flow_step;

typedef RM_ARRAY(rm_call *) rm_calls;

typedef struct rm_function_flow {
    uint64_t start;
    bool is_swift; // its calls may consume their arguments, and their results are retained
    rm_flow_step *entry;
    rm_calls calls;
    RM_ARRAY(rm_flow_store) stores; // outside the stack, and not through objc_storeStrong
    rm_pointer *arguments[RM_FLOW_ARGUMENTS + 1];
    RM_ARRAY(const rm_pointer *) results; // what it may return
    rm_map steps;                         // by address
    rm_map calls_by_pc;
} rm_function_flow;

// The program's code, for one report. All zeros but for the first five.
typedef struct rm_code_reader {
    rm_request *request;
    bool is_for_swift; // the traced object is a native Swift one
    void *context;
    // The frames at a return address, innermost first. They last as long as the trace.
    const rm_frame *(*frames_at)(void *context, uint64_t pc);
    // Whether the debug info says that a word is a void *: the one in a global at `address`, or
    // with `field` the one that many bytes into what that points to.
    bool (*is_raw_pointer)(void *context, uint64_t address, const uint64_t *field);

    rm_map flows, callees, methods, files;
    rm_map seen_callees; // for a return address, a frame that a backtrace has inside it
    uint64_t instructions, searches;
    unsigned stub_depth;
    bool has_failed; // some code could not be read, or was past the limit for a report
} rm_code_reader;

// Never null. It is kept in the request's arena.
const rm_function_flow *rm_flow_of(rm_code_reader *reader, uint64_t start);

// Null when no call that was read ends there.
static inline const rm_call *rm_call_ending_at(const rm_function_flow *flow, uint64_t pc) {
    return rm_map_get(&flow->calls_by_pc, pc);
}

// The calls that can come after a frame is at `from`, and before it is at `until`.
// 0 stands for the function's start, and for its end.
rm_calls rm_calls_between(rm_code_reader *reader, const rm_function_flow *flow, uint64_t from,
                          uint64_t until);

// False for a frame at `pc` that is in an endless loop, or on its way to a call such as exit.
bool rm_may_return(rm_code_reader *reader, const rm_function_flow *flow, uint64_t pc);

static inline bool rm_is_same_location(rm_location a, rm_location b) {
    return a.base == b.base && a.offset == b.offset;
}

// The store that replaces the pointer in the variable that it was loaded from; or null.
const rm_flow_store *rm_store_over(const rm_function_flow *flow, const rm_pointer *pointer);
// The store of the pointer that is nearest to `pc`; or null.
const rm_flow_store *rm_store_of(const rm_function_flow *flow, const rm_pointer *pointer,
                                 uint64_t pc);
// Whether the function releases what the variable held.
bool rm_releases_variable(const rm_function_flow *flow, rm_location slot);
// The call that comes next, with no branch between; or null.
const rm_call *rm_call_after(const rm_function_flow *flow, const rm_call *call);
bool rm_is_among(rm_calls calls, const rm_call *call);

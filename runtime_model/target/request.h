// One question about a stopped program: where its results go, why it failed, and whether the user
// has cancelled it. Nearly every function of the model takes a request first.
//
// Throughout the model, a function that returns false or null leaves the reason in `error`.
#pragma once

#include "runtime_model/target/process.h"
#include "runtime_model/target/target.h"

#include <inttypes.h>

// The printf conversions for an address and for a raw word.
#define RM_ADDRESS "0x%" PRIx64
#define RM_WORD "0x%016" PRIx64

typedef enum rm_error_kind {
    RM_UNREADABLE,  // the target gave no bytes
    RM_INVALID,     // the bytes are not what belongs there
    RM_ABSENT,      // what was asked for does not exist here
    RM_UNSUPPORTED, // it exists, in a form that the model does not read
    RM_OVER_LIMIT,
} rm_error_kind;

// What the user could do about an error. The debugger puts that in the words of its own commands.
typedef enum rm_remedy {
    RM_NO_REMEDY,
    RM_GIVE_LAYOUT,
    RM_DROP_LAYOUT,
    RM_GIVE_COUNT_RULE,
    RM_GIVE_RANGE,
    RM_NARROW_RANGE,
    RM_WIDEN_ADDRESSES,
} rm_remedy;

typedef struct rm_error {
    rm_error_kind kind;
    rm_remedy remedy;
    uint64_t address;
    char message[480]; // may quote the target: escape it before showing it
} rm_error;

// From the mildest to the worst. The first two are facts about the program, which an answer may
// build on. After any other, the model may have taken a failed read for such a fact.
typedef enum rm_read_status {
    RM_READ_WHOLE,
    RM_READ_UNMAPPED,
    RM_READ_REFUSED,   // the memory is mapped, and the target did not give it
    RM_READ_NOT_SAVED, // a core leaves out this part of an image
    RM_READ_CANCELLED, // this one and the next fail every later read from the target too
    RM_READ_TARGET_LOST,
} rm_read_status;

// How a request's reads went. Whoever asked must look at `worst` before trusting the answer.
typedef struct rm_reads {
    rm_read_status worst;
    uint64_t address; // of the first read with that status
    size_t failures;  // reads with a status worse than RM_READ_UNMAPPED
    // A list of regions, threads or frames has ended, as it would if the target were gone.
    bool is_in_doubt;

    // The reader's own.
    const struct rm_extent *recent;
    rm_range hole;
    rm_read_status hole_status;
} rm_reads;

// The user's view of a long request. Either function may be null.
typedef struct rm_monitor {
    void *context;
    bool (*wants_to_cancel)(void *context); // asked before each round trip
    void (*show_progress)(void *context, const char *activity, uint64_t done, uint64_t total);
} rm_monitor;

// The bits of a pointer that are its address, without a signature or a memory tag.
typedef struct rm_pointer_masks {
    uint64_t data, code;
} rm_pointer_masks;

typedef struct rm_request {
    const rm_target *target;
    rm_process *process;
    rm_arena *arena; // for results
    rm_monitor monitor;

    // Set by rm_open_runtime.
    const struct rm_abi *abi;
    rm_pointer_masks masks;
    bool has_libobjc;
    // Swift's metadata can refer to an Objective-C class. Null where there is no libobjc.
    const char *(*name_objc_class)(struct rm_request *request, uint64_t address);

    rm_error error;
    rm_reads reads;
    // Read-only names come from their images' files. It saves a round trip for each image, and is
    // for a job that visits many.
    bool takes_names_from_files;
    // Many records can share one long text, so these are limited over all that is read.
    size_t long_class_name_bytes, nested_encoding_bytes;
    // How many of Swift's records are being read, each for the one before.
    unsigned swift_nesting;
} rm_request;

// The arguments must outlive the request. Running out of memory anywhere in the model jumps to the
// arena's `on_exhaustion`; the process stays consistent.
void rm_begin_request(const rm_target *target, rm_process *process, rm_arena *arena,
                      rm_monitor monitor, rm_request *request);

// Sends results to another arena, for those that outlive the request. Returns the one to go back
// to.
rm_arena *rm_switch_arena(rm_request *request, rm_arena *arena);

// The arguments may include the previous message.
void rm_set_error(rm_request *request, rm_error_kind kind, uint64_t address, const char *format,
                  ...) RM_PRINTF(4);
// rm_set_error as an expression that is false, in a way that compilers and analyzers can see.
#define rm_fail(...) (rm_set_error(__VA_ARGS__), rm_failure())
static inline bool rm_failure(void) {
    return false;
}
// Adds a remedy to the current error, and returns false.
static inline bool rm_suggest(rm_request *request, rm_remedy remedy) {
    request->error.remedy = remedy;
    return false;
}
// A copy of the current error's message, for a result that carries on without something.
const char *rm_keep_error(rm_request *request);

void rm_record_status(rm_request *request, rm_read_status status, uint64_t address);
// Whether the user has cancelled the request or the target is gone. Long loops ask now and then.
bool rm_must_stop(rm_request *request);
// Tells the user how far a long job is. False when it must stop.
bool rm_report_progress(rm_request *request, const char *activity, uint64_t done, uint64_t total);
// Asks the target whether it is still there, and records it if not.
bool rm_check_target(rm_request *request);
// The request's worst read status, once any doubt about the target is settled.
rm_read_status rm_worst_status(rm_request *request);

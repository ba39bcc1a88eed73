// An isa word without its object, as from a crash report or from `x/gx`.
#pragma once

#include "runtime_model/objc/abi/isa.h"
#include "runtime_model/objc/classes/class.h"
#include "runtime_model/objc/objects/retain_count.h"

// Whether the word holds a retain count, or why not.
typedef enum rm_isa_verdict {
    RM_ISA_HOLDS_COUNT,
    RM_ISA_HAS_NO_FIELDS,
    RM_ISA_HAS_WRONG_MAGIC,
    RM_ISA_COUNTED_ELSEWHERE, // its class is not known to keep the count in the isa
} rm_isa_verdict;

typedef struct rm_isa_report {
    rm_isa isa;
    rm_isa_verdict verdict;
    rm_certainty certainty; // of the count in the word, as the object's whole count
    bool knows_deallocating;

    // With a process, one of these is set.
    const rm_class *cls;
    const char *class_problem;

    // Without one.
    bool is_layout_inferred;
    uint64_t device_mask; // where iOS would read another class from the word; else 0
} rm_isa_report;

rm_isa_report rm_report_isa(rm_request *request, uint64_t word);
rm_isa_report rm_report_isa_without_process(uint64_t word, rm_overrides overrides);

// Whether a value is a nonpointer isa of one of this process's classes, and cannot be an address.
bool rm_is_isa_word(rm_request *request, uint64_t value);

#pragma once

#include "plugin/command.h"

// The answer about one object or block. `found` is null for what is not counted, and so has no
// owners.
typedef struct owners_answer {
    rm_subject subject;
    const rm_owners *found;
    uint64_t limit;
} owners_answer;

// The graph's verdict means nothing for what is freed, or on its way there.
static inline bool can_be_leaked(const rm_subject *subject) {
    return subject->node != RM_NO_NODE && subject->life != RM_LIFE_FREED &&
           subject->life != RM_LIFE_DEALLOCATING;
}

void print_owners_text(invocation *call, const owners_answer *answer);
void print_owners_json(invocation *call, const owners_answer *answer);

void print_groups_text(invocation *call, const rm_selection *selection,
                       const rm_class_owners *found, uint64_t limit);
void print_groups_json(invocation *call, const rm_selection *selection,
                       const rm_class_owners *found, uint64_t limit);

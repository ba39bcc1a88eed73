// The word that every retain and release of an object writes, and what a change of it means.
#pragma once

#include "runtime_model/objc/objects/object.h"

// Fails, saying why, unless the object has an exact count and a word that changes with it.
bool rm_find_count_word(rm_request *request, const rm_object *object, rm_count_word *word,
                        uint64_t *count);
bool rm_read_count_word(rm_request *request, const rm_count_word *word, uint64_t *value);

// When the count in the isa overflows, the runtime spills this much to the side table. When it runs
// out, the runtime borrows as much back. This is objc4's RC_HALF.
uint64_t rm_spill_size(rm_request *request);
// The count that `after` stands for, when `before` stood for `count`. Where the side table has a
// part, this is right for changes of less than half a spill, and reads nothing: the table is not
// written at the same moment as the isa.
uint64_t rm_count_after(rm_request *request, uint64_t count, const rm_count_state *before,
                        const rm_count_state *after);

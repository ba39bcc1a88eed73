// Which of Swift's closures a reference or a context belongs to.
//
// A closure is two words: its code, and a context. Nothing in the context tells the code, and a
// closure that captures just one object has that object in place of a context. So the graph keeps
// the code of each reference that is a closure's second word.
#pragma once

#include "runtime_model/graph/describe.h"

// While the graph is built.
void rm_keep_closure_code(rm_arena *arena, rm_graph *graph, uint32_t from, uint64_t offset,
                          uint32_t to, uint64_t code);

// The code of the closure that the link is, or 0.
uint64_t rm_code_of_link(const rm_graph *graph, rm_link link);
// The code of a closure that has this context, or 0.
uint64_t rm_code_of_context(const rm_graph *graph, uint32_t node);
// A box, or a context of which no closure was seen.
bool rm_is_box(const rm_graph *graph, uint32_t node);

// The closure that captures what the link leads to: the link itself, or the context that it is
// stored in. False for any other link.
bool rm_find_capturing_closure(const rm_graph *graph, rm_link link, rm_swift_closure *closure);

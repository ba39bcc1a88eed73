// Apple's Objective-C runtime, read from the outside. The model knows no debugger, prints nothing
// and has no global state.
//
// To ask it something, fill in an rm_target, keep an rm_process for as long as the process lives,
// and call rm_begin_request and rm_open_runtime. Then each question takes that request:
//
//   Question                          Function               Answer
//   What is this pointer?             rm_identify            rm_object
//   What is its retain count?         rm_count_retains       rm_retain_count
//   What does each of its bytes mean? rm_dump_object         rm_dump
//   Who refers to it weakly?          rm_read_table_entries  rm_table_entries
//   Which classes have this name?     rm_find_classes        rm_named_classes
//   Which classes are there?          rm_read_catalog        rm_catalog
//   What does a class declare?        rm_read_interface      rm_interface
//   Why are its instances so big?     rm_examine_packing     rm_packing
//   What is on the heap?              rm_scan_heap           rm_heap, then rm_find_usage
//   Who holds an object?              rm_build_graph         rm_graph, then rm_find_owners
//   Which cycles are there?           rm_find_cycles         rm_cycles
//   Who changes a count?              rm_begin_trace         rm_trace
//
// No answer is to be trusted before rm_worst_status has been looked at.
#pragma once

#include "runtime_model/graph/advice.h"
#include "runtime_model/graph/dominators.h"
#include "runtime_model/graph/instances.h"
#include "runtime_model/graph/labels.h"
#include "runtime_model/graph/owners.h"
#include "runtime_model/graph/predecessors.h"
#include "runtime_model/heap/buffers.h"
#include "runtime_model/heap/census.h"
#include "runtime_model/inspect/inspect.h"
#include "runtime_model/objc/objc.h"
#include "runtime_model/trace/instructions.h"
#include "runtime_model/trace/machine_code.h"
#include "runtime_model/trace/summary.h"

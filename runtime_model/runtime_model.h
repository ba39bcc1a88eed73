// Apple's Objective-C runtime, read from the outside. The model knows no debugger, prints nothing
// and has no global state.
//
// To ask it something, fill in an rm_target, keep an rm_process for as long as the process lives,
// and call rm_begin_request and rm_open_runtime. Then each question takes that request:
//
//   Question                          Function               Answer
//   What is this pointer?             rm_identify            rm_object
//   What does this isa word say?      rm_report_isa          rm_isa_report
//   What is an object's retain count? rm_count_retains       rm_retain_count
//   And its weak references?          rm_report_refcount     rm_refcount_report
//   What does each of its bytes mean? rm_dump_object         rm_dump
//   Which classes have this name?     rm_find_classes        rm_named_classes
//   Which classes are there?          rm_read_class_listing  rm_class_listing
//   What is in a class?               rm_report_class        rm_class_report
//   What is in its method cache?      rm_report_cache        rm_cache_report
//   Which code would a message run?   rm_report_method       rm_method_report
//   Why are its instances so big?     rm_report_layout       rm_layout_report
//   What is this libobjc like?        rm_report_runtime      rm_runtime_report
//   What waits in autorelease pools?  rm_report_pools        rm_pool_report
//   What is on the heap?              rm_scan_heap           rm_heap, then rm_find_usage
//   Who holds an object?              rm_build_graph         rm_graph, then rm_find_owners
//   Which cycles are there?           rm_find_cycles         rm_cycles
//   What is leaked?                   rm_find_leaks          rm_leaks
//   Who changes a count?              rm_begin_trace         rm_trace
//   Why did a thread crash?           rm_explain_crash       rm_crash, then rm_find_crash_cause
//   Which code is at this address?    rm_name_code           rm_code_name
//
// No answer is to be trusted before rm_worst_status has been looked at.
#pragma once

#include "runtime_model/code/code_name.h"
#include "runtime_model/crash/cause.h"
#include "runtime_model/cxx/steps.h"
#include "runtime_model/graph/advice.h"
#include "runtime_model/graph/count_evidence.h"
#include "runtime_model/graph/dominators.h"
#include "runtime_model/graph/instances.h"
#include "runtime_model/graph/labels.h"
#include "runtime_model/graph/leaks.h"
#include "runtime_model/graph/owners.h"
#include "runtime_model/heap/buffers.h"
#include "runtime_model/heap/census.h"
#include "runtime_model/heap/pool_pages.h"
#include "runtime_model/inspect/inspect.h"
#include "runtime_model/objc/objc.h"
#include "runtime_model/trace/exclusive_loop.h"
#include "runtime_model/trace/machine_code.h"
#include "runtime_model/trace/summary.h"

// Questions that need no scan of the heap: about one object, about one class or all of them, and
// about the runtime itself. Nothing here knows one kind of object from another but through its
// decoder. Each answer is complete, so that showing it takes no further look at the target.
#pragma once

#include "runtime_model/inspect/cache_report.h"
#include "runtime_model/inspect/class_listing.h"
#include "runtime_model/inspect/class_report.h"
#include "runtime_model/inspect/dump.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/isa_report.h"
#include "runtime_model/inspect/keys.h"
#include "runtime_model/inspect/method_report.h"
#include "runtime_model/inspect/pool_report.h"
#include "runtime_model/inspect/refcount_report.h"
#include "runtime_model/inspect/runtime_report.h"
#include "runtime_model/inspect/summaries.h"
#include "runtime_model/inspect/swift_header.h"
#include "runtime_model/inspect/swift_path.h"
#include "runtime_model/inspect/swift_variable.h"

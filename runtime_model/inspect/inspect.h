// Questions about one object that need no scan of the heap: what a pointer refers to, what each of
// its bytes means, and who refers to it weakly. Nothing here knows one kind of object from another
// but through its decoder.
#pragma once

#include "runtime_model/inspect/dump.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/referrers.h"

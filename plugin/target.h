// The selected process as the model's target.
#pragma once

#include "plugin/command.h"

// Fails, naming the state, unless there is a stopped process or a core.
bool require_stopped_process(invocation *call);
// Sets `call->request`, once. Fails with no stopped process or no Objective-C runtime.
bool open_runtime(invocation *call);

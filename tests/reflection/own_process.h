// This process, as a target for the model.
#pragma once

#include "runtime_model/target/target.h"

// It has the images that are loaded now.
const rm_target *own_process(void);

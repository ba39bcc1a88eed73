// A running program as a target, from what process.py says of it.
#pragma once

#include "runtime_model/target/request.h"

// Reads the lines of standard input that describe the program, up to one that says "end".
rm_target read_target(rm_arena *arena);

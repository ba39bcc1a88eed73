#pragma once

#include "runtime_model/target/target.h"

// A float, double or long double of the target, rounded to a double where it is wider.
double rm_decode_float(rm_cpu cpu, const uint8_t *bytes, uint64_t size);

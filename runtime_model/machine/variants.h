// Apple's arm64 has an objc_retain_x19, an objc_release_x19 and so on, for an object in any
// register.
#pragma once

#include "runtime_model/machine/instruction.h"

// The register in such a name. RM_ZERO_REGISTER for any other, or for null.
unsigned rm_register_of_variant(const char *symbol);

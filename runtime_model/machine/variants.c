#include "runtime_model/machine/variants.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

unsigned rm_register_of_variant(const char *symbol) {
    if (!symbol || fnmatch("objc_re*_x[0-9]*", symbol, 0) != 0)
        return RM_ZERO_REGISTER;
    return (unsigned)rm_min(strtoul(strstr(symbol, "_x") + 2, NULL, 10), RM_ZERO_REGISTER);
}

// A library to preload into any program, so that a test can ask the runtime about every class.
// objc-cc: -fno-objc-arc -shared -fPIC
#include "method_oracle.h"

static int is_any(const char *name) {
    return 1;
}

void note_all_imps(void) {
    note_every_imp(is_any);
}

// One call of malloc after the checkpoint, for a test to step through.
#include "checkpoint.h"

static void *volatile buffers[2];

__attribute__((noinline)) static void allocate(int index) {
    buffers[index] = malloc(48);
}

int main(void) {
    keep_stdout_out_of_the_heap();
    allocate(0);
    checkpoint("ready");
    allocate(1);
    return 0;
}

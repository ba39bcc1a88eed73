// objc-cc: -fno-objc-arc
// One thread's objects on glibc's heap, with freed ones in its cache, a fast bin and a bin.
#include "checkpoint.h"
#ifndef __APPLE__
#include <malloc.h>

@interface Cell : NSObject {
    long number;
}
@end
@implementation Cell
@end

enum { COUNT = 300 };

static id gCells[COUNT];
static void *gLarge;

int main(void) {
    for (int i = 0; i < COUNT; i++)
        gCells[i] = class_createInstance([Cell class], i < COUNT / 2 ? 0 : 200);
    gLarge = class_createInstance([Cell class], 1 << 20);
    [[Cell new] release];
    size_t count = 1, bytes = malloc_usable_size(gLarge);
    note_pointer("libc", "code", (void *)malloc_trim);
    note_pointer("large", "address", gLarge);
    note_number("large", "size", (long long)bytes);
    for (int i = 0; i < COUNT; i++) {
        char label[20];
        snprintf(label, sizeof label, "cell %d", i);
        note_pointer(label, "address", gCells[i]);
        note_number(label, "size", i % 4 ? 0 : (long long)malloc_usable_size(gCells[i]));
        if (i % 4 == 0) {
            count++;
            bytes += malloc_usable_size(gCells[i]);
        } else {
            [gCells[i] release];
            gCells[i] = nil;
        }
    }
    note_number("cells", "count", (long long)count);
    note_number("cells", "bytes", (long long)bytes);
    checkpoint("ready");
    // A large request makes malloc empty the fast bins.
    free(malloc(5000));
    return 0;
}
#endif

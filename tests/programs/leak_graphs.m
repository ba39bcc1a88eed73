// A seeded graph of objects and buffers. It writes down each block and what it holds.
// The argument is the seed.
#include "checkpoint.h"
#include "scrub.h"

enum { COUNT = 400, BUFFER_BYTES = 64 };

@interface Vertex : NSObject {
  @public
    id _strong[2];
    __weak id _weak;
    void *_buffer;
    long _number;
    long _padding;
}
@end
@implementation Vertex
@end

static id gRoots[COUNT];

static void build(void) {
    Vertex *all[COUNT];
    for (int i = 0; i < COUNT; i++) {
        all[i] = OBJECT((__bridge_retained void *)[Vertex new]);
        all[i]->_number = i;
    }
    begin_note("graph", "vertices");
    for (int i = 0; i < COUNT; i++) {
        Vertex *vertex = all[i];
        for (int slot = 0; slot < 2; slot++)
            if (random() % 5 < 3)
                vertex->_strong[slot] =
                    all[random() % 8 ? i / 4 * 4 + random() % 4 : random() % COUNT];
        vertex->_weak = all[random() % COUNT];
        vertex->_buffer = random() % 4 ? NULL : calloc(1, BUFFER_BYTES);
        gRoots[i] = random() % 10 ? nil : vertex;
        printf("%s{\"address\": %lu, \"holds\": [%lu, %lu], \"buffer\": %d, \"root\": %d}",
               i ? ", " : "[", (uintptr_t)POINTER(vertex), (uintptr_t)POINTER(vertex->_strong[0]),
               (uintptr_t)POINTER(vertex->_strong[1]), !!vertex->_buffer, !!gRoots[i]);
    }
    puts("]}");
}

int main(int argc, char **argv) {
    srandom(argc > 1 ? (unsigned)atoi(argv[1]) : 1);
    @autoreleasepool {
        build();
    }
    scrub();
    checkpoint("built");
    return 0;
}

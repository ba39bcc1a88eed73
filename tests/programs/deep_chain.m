// The benchmark's objects at several depths below NSObject, each with a count in the side table.
// The program stops at a checkpoint over and over, and realizes a class in between as apps do.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

#define SUBCLASS(name, superclass)                                                                 \
    @interface name : superclass {                                                                 \
        long name##_number;                                                                        \
    }                                                                                              \
    @end                                                                                           \
    @implementation name                                                                           \
    @end

SUBCLASS(Depth1, NSObject)
SUBCLASS(Depth2, Depth1)
SUBCLASS(Depth3, Depth2)
SUBCLASS(Depth4, Depth3)
SUBCLASS(Depth5, Depth4)
SUBCLASS(Depth6, Depth5)
SUBCLASS(Depth7, Depth6)
SUBCLASS(Depth8, Depth7)
SUBCLASS(Depth9, Depth8)
SUBCLASS(Depth10, Depth9)
SUBCLASS(Depth11, Depth10)
SUBCLASS(Depth12, Depth11)

// Enough for the widest count that an isa holds, which has 19 bits.
enum { RETAIN_COUNT = 600000 };

int main(void) {
    const char *names[] = {"Depth1", "Depth3", "Depth7", "Depth12"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        id object = [objc_getClass(names[i]) new];
        for (int count = 1; count < RETAIN_COUNT; count++)
            [object retain];
        note_object(names[i], object);
    }
    for (int stop = 0;; stop++) {
        checkpoint("again");
        char name[32];
        snprintf(name, sizeof name, "Made%d", stop);
        objc_registerClassPair(objc_allocateClassPair([NSObject class], name, 0));
    }
}

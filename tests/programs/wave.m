// Retains an object as often as the argument says, and releases it as often, inside a pool that
// holds something, between the checkpoints "ready" and "done".
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

extern id objc_retain(id object);
extern void objc_release(id object);

@interface Thing : NSObject
@end
@implementation Thing
@end

int main(int argc, char **argv) {
    int height = argc > 1 ? atoi(argv[1]) : 0;
    Thing *thing = [Thing new];
    NOTE(thing);
    @autoreleasepool {
        [[thing retain] autorelease];
        checkpoint("ready");
        for (int i = 0; i < height; i++)
            objc_retain(thing);
        for (int i = 0; i < height; i++)
            objc_release(thing);
        checkpoint("done");
    }
    return 0;
}

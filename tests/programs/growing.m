// objc-cc: -fno-objc-arc
// Between checkpoints, one call makes a table of the runtime grow.
#include "checkpoint.h"

extern id objc_initWeak(id *location, id object);

static char keys[3];
static id variables[7];

static void associate(id holder, int index) {
    id value = [NSObject new];
    objc_setAssociatedObject(holder, &keys[index], value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    [value release];
}

int main(void) {
    id holder = [NSObject new], value = [NSObject new];
    NOTE(holder);
    associate(holder, 0);
    associate(holder, 1);
    for (int i = 0; i < 6; i++)
        objc_initWeak(&variables[i], holder);
    checkpoint("associations");
    objc_setAssociatedObject(holder, &keys[2], value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    checkpoint("weak");
    objc_initWeak(&variables[6], holder);
    checkpoint("methods");
    class_addMethod([NSObject class], sel_registerName("added"), (IMP)associate, "v16@0:8");
    checkpoint("done");
    return 0;
}

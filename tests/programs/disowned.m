// Classes whose weak-linked superclass is missing when the program runs.
#include "checkpoint.h"

__attribute__((weak_import))
@interface Missing : NSObject {
    long _first, _second, _third;
}
@end

@interface Orphan : Missing {
    long _own;
}
@end
@implementation Orphan
@end

@implementation Orphan (Extras)
- (void)extra {
}
@end

@interface OrphanChild : Orphan
@end
@implementation OrphanChild
@end

__attribute__((weak_import, objc_root_class))
@interface MissingRoot {
    Class isa;
}
@end

@interface Rootless : MissingRoot
@end
@implementation Rootless
@end

__attribute__((objc_root_class))
@interface UnusedRoot {
    Class isa;
}
@end
@implementation UnusedRoot
@end

int main(void) {
    const char *names[] = {"Orphan", "OrphanChild", "Rootless"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        note_pointer(names[i], "found", POINTER(objc_getClass(names[i])));
    note_pointer("Orphan", "referenced", POINTER([Orphan class]));
    checkpoint("ready");
    return 0;
}

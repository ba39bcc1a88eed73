// objc-cc: -fno-objc-arc
// A category of a Swift class that is only a stub at first. This program plays Swift's part.
#include "checkpoint.h"

__attribute__((objc_class_stub, objc_subclassing_restricted))
@interface Resilient : NSObject
@end

@implementation Resilient (Extras)
- (void)extra {
}
+ (void)classExtra {
}
@end

@interface Other : NSObject
@end
@implementation Other
@end

#ifdef __APPLE__
#define SYMBOL(name) __asm__("_" name)
#else
#define SYMBOL(name) __asm__(name)
#endif

struct class_ro {
    uint32_t flags, start, size, reserved;
    const void *layout, *name, *lists[5];
};

struct class_record {
    const void *isa, *superclass, *cache, *mask, *ro;
};

extern char root[] SYMBOL("OBJC_CLASS_$_NSObject");
extern char root_meta[] SYMBOL("OBJC_METACLASS_$_NSObject");
extern char _objc_empty_cache[];
extern Class _objc_realizeClassFromSwift(Class cls, void *previously);

static struct class_ro meta_ro = {1, 40, 40, .name = "Resilient"};
static struct class_ro ro = {0, 8, 8, .name = "Resilient"};
static struct class_record meta = {root_meta, root_meta, _objc_empty_cache, NULL, &meta_ro};
static struct class_record made = {&meta, root, _objc_empty_cache, NULL, &ro};

static Class make_class(Class stub, void *unused) {
    return _objc_realizeClassFromSwift((Class)&made, stub);
}

struct {
    uintptr_t isa;
    Class (*initializer)(Class, void *);
} stub SYMBOL("OBJC_CLASS_$_Resilient") = {1, make_class};

int main(void) {
    note_pointer("stub", "address", &stub);
    checkpoint("stub");
    Class cls = stub.initializer((Class)&stub, NULL);
    note_pointer("class", "address", cls);
    note_pointer("class", "extra",
                 (void *)method_getImplementation(class_getInstanceMethod(cls, @selector(extra))));
    checkpoint("made");
    return 0;
}

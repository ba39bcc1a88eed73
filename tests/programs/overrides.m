// objc-cc: -fno-objc-arc
// Classes that lose objc4's default retain/release bit, each in another way. Those noted as
// "counted" still keep their counts in the isa.
#include "checkpoint.h"

static BOOL refuse(id self, SEL selector) {
    return NO;
}

static id ignore(id self, SEL selector) {
    return self;
}

#define CLASS(name, parent, ...)                                                                   \
    @interface name : parent                                                                       \
    @end                                                                                           \
    @implementation name                                                                           \
    __VA_ARGS__                                                                                    \
    @end

CLASS(Plain, NSObject)
CLASS(NoWeak, NSObject, -(BOOL)allowsWeakReference { return NO; })
CLASS(NoWeakChild, NoWeak)
CLASS(AllSix, NoWeak,
      -(BOOL)retainWeakReference { return NO; }
      -(BOOL)_tryRetain { return NO; }
      -(BOOL)_isDeallocating { return NO; }
      -(NSUInteger)retainCount { return 99; }
      -(id)autorelease { return [super autorelease]; })
CLASS(ByCategory, NSObject)
CLASS(AtRunTime, NSObject)
CLASS(Retains, NoWeak, -(id)retain { return self; })
CLASS(RetainsChild, Retains, -(BOOL)allowsWeakReference { return NO; })
CLASS(ReleasesByCategory, NoWeak)
CLASS(RetainsAtRunTime, NoWeak)

@implementation ByCategory (Weak)
- (BOOL)allowsWeakReference {
    return NO;
}
@end

@implementation ReleasesByCategory (Release)
- (oneway void)release {
}
@end

static id make(const char *name, int is_counted) {
    id object = [[[objc_getClass(name) new] retain] retain];
    note_object(name, object);
    note_number(name, "counted", is_counted);
    return object;
}

static void swizzle_root(const char *selector, IMP imp) {
    Method method = class_getInstanceMethod([NSObject class], sel_registerName(selector));
    method_setImplementation(method, imp);
}

// Two objects that only hold each other.
__attribute__((noinline)) static void leak_pair(void) {
    static char key;
    id first = [NoWeakChild new], second = [NoWeakChild new];
    objc_setAssociatedObject(first, &key, second, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    objc_setAssociatedObject(second, &key, first, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    note_memory("leaked", first);
    [first release];
    [second release];
}

int main(void) {
    leak_pair();
    id traced = make("NoWeak", 1);
    make("Plain", 1);
    make("NoWeakChild", 1);
    make("AllSix", 1);
    make("ByCategory", 1);
    make("AtRunTime", 1);
    make("Retains", 0);
    make("RetainsChild", 0);
    make("ReleasesByCategory", 0);
    make("RetainsAtRunTime", 0);
    class_addMethod([AtRunTime class], @selector(retainWeakReference), (IMP)refuse, "c16@0:8");
    class_addMethod([RetainsAtRunTime class], @selector(retain), (IMP)ignore, "@16@0:8");
    checkpoint("ready");

    [traced retain];
    [traced release];
    swizzle_root("allowsWeakReference", (IMP)refuse);
    checkpoint("root refuses weak references");
    swizzle_root("retain", (IMP)ignore);
    checkpoint("root ignores retains");
    return 0;
}

// Each way in which a class can come by a method. At "ready" some classes are unrealized and the
// caches hold little. Then the runtime is asked for every IMP, and the program stops at "answered".
// objc-cc: -fno-objc-arc -Wno-objc-protocol-method-implementation
#include "method_oracle.h"
#include "tagged.h"

@interface View : NSObject
@end
@implementation View
- (int)layout {
    return 1;
}
- (int)draw {
    return 2;
}
- (int)setTitle:(const char *)title {
    return 3;
}
- (int)moveTo:(int)x by:(int)y {
    return 4;
}
- (int)json {
    return 5;
}
+ (int)layerClass {
    return 6;
}
@end

@interface Control : View
@end
@implementation Control
- (int)layout {
    return 10;
}
- (int)press {
    return 11;
}
- (int)cancel {
    return 12;
}
// A linker may fold these three into one.
- (int)isEnabled {
    return 13;
}
- (int)isVisible {
    return 13;
}
- (int)isOpaque {
    return 13;
}
@end

@implementation Control (Theme)
- (int)layout {
    return 20;
}
+ (int)layerClass {
    return 21;
}
@end

@implementation Control (Tracking)
- (int)layout {
    return 30;
}
- (int)tracked_press {
    return 31;
}
@end

@interface Button : Control
@end
@implementation Button
- (int)highlight {
    return 40;
}
@end

@implementation NSObject (Everywhere)
- (int)trace {
    return 50;
}
@end

// Nothing uses these two before "ready".
@interface Lazy : Control
@end
@implementation Lazy
- (int)draw {
    return 60;
}
@end
@implementation Lazy (First)
- (int)draw {
    return 61;
}
+ (int)layerClass {
    return 62;
}
@end
@implementation Lazy (Second)
- (int)draw {
    return 63;
}
@end

@interface Lazier : Lazy
@end
@implementation Lazier
@end

@interface Resolver : NSObject
@end
@implementation Resolver
+ (BOOL)resolveInstanceMethod:(SEL)selector {
    return NO;
}
@end

@interface Forwarder : Resolver
@end
@implementation Forwarder
+ (BOOL)resolveClassMethod:(SEL)selector {
    return selector == NULL;
}
- (id)forwardingTargetForSelector:(SEL)selector {
    return selector ? nil : self;
}
@end

int replacement(id self, SEL selector) {
    return 70;
}

int observed_title(id self, SEL selector, const char *title) {
    return 71;
}

static int is_ours(const char *name) {
    return strstr(" View Control Button Lazy Lazier Resolver Forwarder NSKVONotifying_Button ",
                  name) != NULL;
}

static Method method_of(Class cls, const char *name) {
    return class_getInstanceMethod(cls, sel_registerName(name));
}

static void change_methods(void) {
    Class control = [Control class];
    note_pointer("original", "press", method_getImplementation(method_of(control, "press")));
    note_pointer("original", "cancel", method_getImplementation(method_of(control, "cancel")));
    method_exchangeImplementations(method_of(control, "press"),
                                   method_of(control, "tracked_press"));
    method_setImplementation(method_of(control, "cancel"), (IMP)replacement);
    // Changed, and changed back.
    Method draw = method_of([View class], "draw");
    method_setImplementation(draw, method_setImplementation(draw, (IMP)replacement));
    // An alias of another method's code, and a method that only forwards.
    class_addMethod([Button class], sel_registerName("paint"), method_getImplementation(draw),
                    "i@:");
    class_addMethod([Forwarder class], sel_registerName("draw"),
                    dlsym(RTLD_DEFAULT, "_objc_msgForward"), "i@:");
    class_addMethod([Button class], sel_registerName("don’t"), (IMP)replacement, "i@:");
}

static id observe(id object) {
    Class subclass = objc_allocateClassPair([object class], "NSKVONotifying_Button", 0);
    class_addMethod(subclass, @selector(setTitle:), (IMP)observed_title, "i@:*");
    objc_registerClassPair(subclass);
    object_setClass(object, subclass);
    return object;
}

static void note_receiver(const char *label, id object, SEL selector) {
    note_pointer(label, "address", object);
    note_pointer(label, "imp", class_getMethodImplementation(object_getClass(object), selector));
}

int main(int argc, char **argv) {
    change_methods();
    Button *button = [Button new], *observed = observe([Button new]);
    id number = tagged_number(7, NUMBER_INT);
    id block = [^{
        return argc;
    } copy];
    SEL action = @selector(layout);
    note_receiver("number", number, @selector(trace));
    note_receiver("block", block, @selector(copy));
    note_receiver("observed", observed, @selector(setTitle:));
    note_pointer("button", "address", button);
    note_pointer("button", "action", action);
    // A cache that grows drops its entries, so these go round until it is large enough.
    for (int i = 0; i < 4; i++) {
        [button layout];
        [button press];
        [button respondsToSelector:sel_registerName("absent")];
    }
    note_cache("Button", [Button class]);
    checkpoint("ready");
    note_every_imp(is_ours);
    note_cache("Button", [Button class]);
    checkpoint("answered");
    return 0;
}

// Code of every kind, for a build with and one without symbols.
#define checkpoint_reached local_checkpoint_reached
#include "checkpoint.h"
#undef checkpoint_reached

// The harness stops at this symbol, so it must not be a local one.
__attribute__((noinline)) void checkpoint_reached(void) {
    __asm__ volatile("");
}

@interface Feed : NSObject {
  @public
    void (^_onDone)(void), (^_nested)(void), (^_constant)(void);
    IMP _reload, _shared, _next, _first, _second, _replaced, _logged, _never;
    void (*_plain)(void);
}
@end

// Nothing sends it a message, so it stays unrealized.
@interface Unused : NSObject
@end
@implementation Unused
- (int)never {
    return 19;
}
@end

static void wait_with(id held) {
    checkpoint("ready");
    checkpoint_reached();
}

static int replacement(id self, SEL selector) {
    return 23;
}

@implementation Feed
+ (int)shared {
    return 3;
}
- (int)first {
    return 5;
}
- (int)second {
    return 7;
}
- (int)replaced {
    return 11;
}
- (void)reload {
    __weak Feed *weakSelf = self;
    _onDone = ^{
        self->_nested = ^{
            [weakSelf first];
        };
    };
    _constant = ^{
        puts("constant");
    };
    _onDone();
    wait_with(self);
}
@end

@implementation Feed (Paging)
- (void)keep {
    static id kept;
    kept = self;
}
- (int)next {
    return 13;
}
@end

@implementation NSObject (Logging)
- (int)logged {
    return 17;
}
@end

// It follows the methods, and must not be taken for a part of one.
static void plain(void) {
    puts("plain");
}

static Feed *feed;

// Without realizing the class: class_t's fifth word is class_ro_t, whose fifth is the method list.
static IMP only_method_of_unused(void) {
    extern uintptr_t **unused_class[] __asm__("OBJC_CLASS_$_Unused");
    return (IMP)unused_class[4][4][3];
}

int main(void) {
    feed = [Feed new];
    Class cls = [Feed class];
    feed->_reload = class_getMethodImplementation(cls, @selector(reload));
    feed->_shared = class_getMethodImplementation(object_getClass(cls), @selector(shared));
    feed->_next = class_getMethodImplementation(cls, @selector(next));
    feed->_logged = class_getMethodImplementation(cls, @selector(logged));
#ifndef __APPLE__ // whose lists are small
    feed->_never = only_method_of_unused();
#endif
    feed->_plain = plain;

    method_exchangeImplementations(class_getInstanceMethod(cls, @selector(first)),
                                   class_getInstanceMethod(cls, @selector(second)));
    method_setImplementation(class_getInstanceMethod(cls, @selector(replaced)), (IMP)replacement);
    feed->_first = class_getMethodImplementation(cls, @selector(first));
    feed->_second = class_getMethodImplementation(cls, @selector(second));
    feed->_replaced = class_getMethodImplementation(cls, @selector(replaced));
    NOTE(feed);
    note_pointer("plain", "address", (void *)plain);
    note_pointer("replacement", "address", (void *)replacement);
    note_pointer("global", "address", &feed);
    [feed reload];
    [feed keep];
    checkpoint("retained");
    checkpoint_reached();
}

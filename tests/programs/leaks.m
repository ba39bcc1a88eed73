// Stops at "clean", having used much of the runtime and of libc, and then at "leaked", with a leak
// of each cause beside things that only look like leaks.
#include "checkpoint.h"
#include "scrub.h"

#include <pthread.h>

#pragma clang diagnostic ignored "-Warc-retain-cycles"

@interface Item : NSObject
@property(strong) id next;
@property(weak) id delegate;
@end
@implementation Item
@end

@interface Screen : NSObject {
  @public
    void (^_onDone)(void);
    void *_pixels;
}
@end
@implementation Screen
- (void)load {
    _pixels = calloc(1, 40000);
    _onDone = ^{
        [self load];
    };
}
@end

@interface Receipt : NSObject
@end
@implementation Receipt
@end

@interface Guest : NSObject
@end
@implementation Guest
@end

// Its dealloc is put off, as that of UIKit's views is.
@interface Deferred : Item
@end
@implementation Deferred
@end

static Item *gItem;
static __weak id gWatchers[8];
static pthread_key_t gKey;
static _Thread_local void *tObject;
static volatile uintptr_t gLowFlag, gHighFlag, gStale, gDeferred;
static void *volatile gLastWord;

@interface Host : NSObject {
  @public
    __unsafe_unretained id _guest;
}
@end
@implementation Host
@end
static Host *gHost;

static void do_nothing(void) {
}

static void *work(void *unused) {
    @autoreleasepool {
        __autoreleasing Item *item = [Item new];
        item.delegate = gItem;
    }
    return unused;
}

static void *new_ring(void) {
    Item *item = [Item new];
    item.next = item;
    return (__bridge_retained void *)item;
}

static void use_the_runtime(void) {
    gItem = [Item new];
    for (int i = 0; i < 8; i++)
        gWatchers[i] = gItem;
    for (int i = 0; i < 600; i++)
        (void)(__bridge_retained void *)gItem;
    objc_setAssociatedObject(gItem, &gKey, [Item new], OBJC_ASSOCIATION_RETAIN);
    objc_setAssociatedObject([Item class], &gKey, [Item new], OBJC_ASSOCIATION_RETAIN);
    Class made = objc_allocateClassPair([Item class], "Made", 0);
    class_addMethod(made, sel_registerName("madeAtRunTime"), (IMP)do_nothing, "v@:");
    objc_registerClassPair(made);
    class_addMethod([Item class], sel_registerName("addedLater"), (IMP)do_nothing, "v@:");
    @synchronized(gItem) {
        gItem.next = [made new];
    }
    @autoreleasepool {
        for (int i = 0; i < 2000; i++) {
            __autoreleasing Item *item = [Item new];
            item.delegate = gItem;
        }
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);

    pthread_key_create(&gKey, NULL);
    pthread_setspecific(gKey, new_ring());
    tObject = new_ring();
    gLowFlag = (uintptr_t)new_ring() | 1;
    gHighFlag = (uintptr_t)new_ring() | (uintptr_t)1 << 63;
    gLastWord = (char *)calloc(1, 24) + 16;
}

static void leak(void) {
    for (int i = 0; i < 3; i++) {
        Screen *screen = [Screen new];
        [screen load];
        gStale = (uintptr_t)POINTER(screen);
    }
    for (int i = 0; i < 17; i++)
        (void)(__bridge_retained void *)[Receipt new];
    void *volatile lost = calloc(1, 1000);
    lost = NULL;
    gHost = [Host new];
    gHost->_guest = OBJECT((__bridge_retained void *)[Guest new]);

    Deferred *deferred = [Deferred new];
    deferred.next = [Item new];
    gDeferred = (uintptr_t)(__bridge_retained void *)deferred;
    note_pointer("deferred", "address", POINTER(deferred));
    note_pointer("deferred", "next", POINTER(deferred.next));
}

// What the last release does to an isa before it sends dealloc, in newer runtimes and in older.
static void begin_dealloc(uintptr_t *isa) {
    const uintptr_t count = (uintptr_t)0xff << 56, is_deallocating = (uintptr_t)1 << 54;
    *isa = *isa & count ? *isa & ~count : *isa | is_deallocating;
}

int main(void) {
    use_the_runtime();
    scrub();
    checkpoint("clean");
    @autoreleasepool {
        leak();
    }
    begin_dealloc((uintptr_t *)gDeferred);
    scrub();
    checkpoint("leaked");
    return 0;
}

// Autorelease pools in each of their states. The first argument is the size of the large pool.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"
#include "heap_range.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *token);

enum { PAGE_SLOTS = 505, WORKERS = 40 };

// Apple's objc4 also prints its own account of this thread's pools, on stderr.
static void stop(const char *name) {
    void (*print_pools)(void) = dlsym(dlopen(NULL, RTLD_LAZY), "_objc_autoreleasePoolPrint");
    if (print_pools)
        print_pools();
    note_heap_range();
    checkpoint(name);
}

@interface Photo : NSObject
@end
@implementation Photo
@end

@interface Caption : NSObject
@end
@implementation Caption
@end

@interface Stopper : NSObject
@end
@implementation Stopper
- (void)dealloc {
    stop("draining");
    [super dealloc];
}
@end

static void autorelease_new(Class cls, long count) {
    for (long i = 0; i < count; i++)
        [[cls new] autorelease];
}

static void *push(const char *label) {
    void *token = objc_autoreleasePoolPush();
    note_pointer(label, "token", token);
    return token;
}

static void nested(void) {
    void *outer = objc_autoreleasePoolPush();
    autorelease_new([Photo class], 3);
    Caption *repeated = [Caption new];
    for (int i = 0; i < 70000; i++) // more than one coalesced entry holds
        [[repeated retain] autorelease];
    push("empty");
    push("inner");
    autorelease_new([Photo class], 2 * PAGE_SLOTS);
    Caption *newest = [[Caption new] autorelease];
    NOTE(repeated);
    NOTE(newest);
    stop("nested");
    objc_autoreleasePoolPop(outer);
    [repeated release];
}

// A pop keeps one empty page after a hot page that is more than half full.
static void spare_page(void) {
    void *outer = objc_autoreleasePoolPush();
    autorelease_new([Photo class], 400);
    void *inner = objc_autoreleasePoolPush();
    autorelease_new([Caption class], 3 * PAGE_SLOTS);
    objc_autoreleasePoolPop(inner);
    stop("spare");
    objc_autoreleasePoolPop(outer);
}

static void draining(void) {
    @autoreleasepool {
        autorelease_new([Photo class], 5);
        autorelease_new([Stopper class], 1);
        autorelease_new([Caption class], 2 * PAGE_SLOTS);
    }
}

@interface Loop : NSObject
@property(retain) id next;
@end
@implementation Loop
@end

static void last_owner(void) {
    @autoreleasepool {
        Loop *loop = [Loop new];
        loop.next = loop;
        [loop autorelease];
        NOTE(loop);
        stop("last_owner");
        loop.next = nil;
    }
}

static void over_released(void) {
    objc_autoreleasePoolPush();
    Photo *dead = [[Photo new] autorelease];
    NOTE(dead);
    [dead release];
    note_heap_range();
    checkpoint("over_released"); // objc4 would crash printing it
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_arrived = PTHREAD_COND_INITIALIZER, never = PTHREAD_COND_INITIALIZER;
static long arrived;

// Worker 0 has no pool, worker 1 an unused one, and worker 2 objects without a pool.
static void *work(void *argument) {
    long index = (long)argument;
    if (index != 0 && index != 2)
        objc_autoreleasePoolPush();
    autorelease_new([Photo class], index < 2 ? 0 : index);
    pthread_mutex_lock(&lock);
    arrived++;
    pthread_cond_signal(&has_arrived);
    for (;;)
        pthread_cond_wait(&never, &lock);
}

static void threads(void) {
    pthread_mutex_lock(&lock);
    for (long i = 0; i < WORKERS; i++) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 256 << 10);
        pthread_create(&thread, &attributes, work, (void *)i);
        while (arrived <= i)
            pthread_cond_wait(&has_arrived, &lock);
    }
    stop("threads");
    pthread_mutex_unlock(&lock);
}

static void large(long count) {
    @autoreleasepool {
        for (long i = 0; i < count; i += 4) {
            autorelease_new([Photo class], 3);
            autorelease_new([Caption class], 1);
        }
        note_heap_range();
        for (int i = 0; i < 30; i++)
            checkpoint("large");
    }
}

int main(int argc, char **argv) {
    if (argc > 1) {
        large(atol(argv[1]));
        return 0;
    }
    stop("none");
    void *placeholder = objc_autoreleasePoolPush();
    stop("placeholder");
    objc_autoreleasePoolPop(placeholder);
    nested();
    spare_page();
    draining();
    stop("drained");
    last_owner();
    threads();
    over_released();
    _exit(0);
}

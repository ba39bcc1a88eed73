// Between the checkpoints "ready" and "done", three threads retain `rising` past the count at which
// it spills into the side table, and release `falling` past that at which it borrows back.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"
#include <pthread.h>

extern id objc_retain(id object);
extern void objc_release(id object);

enum { THREADS = 3, ROUNDS = 4, MARGIN = 5 };

@interface Thing : NSObject
@end
@implementation Thing
@end

static id rising, falling;

// The count is in the top bits.
static uintptr_t isa_of(id object) {
    return *(volatile uintptr_t *)object;
}

// Both return how many calls it took.
static long retain_until_spill(id object) {
    long calls = 0;
    for (uintptr_t before = 0; isa_of(object) > before; calls++) {
        before = isa_of(object);
        objc_retain(object);
    }
    return calls;
}

static long release_until_borrow(id object) {
    long calls = 0;
    for (uintptr_t before = UINTPTR_MAX; isa_of(object) < before; calls++) {
        before = isa_of(object);
        objc_release(object);
    }
    return calls;
}

static void *work(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        objc_retain(rising);
        objc_release(falling);
    }
    return unused;
}

int main(void) {
    id probe = [Thing new];
    long to_spill = retain_until_spill(probe), to_borrow = release_until_borrow(probe);
    rising = [Thing new];
    for (long i = 0; i < to_spill - MARGIN; i++)
        objc_retain(rising);
    falling = [Thing new];
    retain_until_spill(falling);
    for (long i = 0; i < to_borrow - MARGIN; i++)
        objc_release(falling);
    checkpoint("ready");

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    checkpoint("done");
    return 0;
}

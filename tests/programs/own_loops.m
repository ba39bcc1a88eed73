// For arm64 Linux. Changes an object's count in load-exclusive loops of its own, as Swift's direct
// retain and release do, between the checkpoints "ready" and "done". The first argument names the
// loop. The second is how many more threads run it, or "spin" for one that does something else.
// objc-cc: -fno-objc-arc
#if defined __aarch64__ && defined __ELF__
#include "checkpoint.h"
#include <pthread.h>

extern id objc_retain(id object);
extern void objc_release(id object);

@interface Thing : NSObject
@end
@implementation Thing
@end

static id thing;
static uintptr_t one; // what a retain adds to the isa

// Each adds x1 to the word at x0. Apart from `plain`, they retry in ways that need care.
#define LOOP(name, code)                                                                           \
    extern void name(id object, uintptr_t amount);                                                 \
    __asm__(".text\n.p2align 2\n.type " #name ", @function\n" #name ":\n" code ".size " #name      \
            ", . - " #name "\n")
#define TRY "ldxr x9, [x0]\n add x9, x9, x1\n stxr w10, x9, [x0]\n"

LOOP(plain, "1:" TRY "cbnz w10, 1b\n ret\n");
// As objc4 borrows from the side table: a second store, and if that fails too, all over again.
LOOP(two_stores, "1:" TRY "cbz w10, 2f\n" TRY "cbz w10, 2f\n clrex\n b 1b\n 2: ret\n");
// It makes a system call, getpid, before each retry.
LOOP(calls, "1:" TRY "cbz w10, 2f\n mov x11, x0\n mov x8, 172\n svc 0\n mov x0, x11\n b 1b\n"
            "2: ret\n");
// It could retry at once, but never does.
LOOP(leaves, "1:" TRY "cbz w10, 2f\n cbz x0, 1b\n clrex\n b 1b\n 2: ret\n");

static void (*loop)(id, uintptr_t);

static void *add_and_take(void *unused) {
    for (int i = 0; i < 5; i++) {
        loop(thing, one);
        loop(thing, one);
        loop(thing, -one);
    }
    return unused;
}

__attribute__((noinline)) static void spin_once(void) {
    __asm__ volatile("");
}

static void *spin(void *unused) {
    for (;;)
        spin_once();
    return unused;
}

int main(int argc, char **argv) {
    loop = strcmp(argv[1], "two_stores") == 0 ? two_stores
           : strcmp(argv[1], "calls") == 0    ? calls
           : strcmp(argv[1], "leaves") == 0   ? leaves
                                              : plain;
    int thread_count = argc > 2 ? atoi(argv[2]) : 0;
    thing = [Thing new];
    volatile uintptr_t *isa = (uintptr_t *)thing;
    objc_retain(thing);
    one = *isa;
    objc_release(thing);
    one -= *isa;
    NOTE(thing);
    checkpoint("ready");

    pthread_t threads[8];
    if (argc > 2 && strcmp(argv[2], "spin") == 0)
        pthread_create(&threads[0], NULL, spin, NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, add_and_take, NULL);
    add_and_take(NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    checkpoint("done");
    return 0;
}
#endif

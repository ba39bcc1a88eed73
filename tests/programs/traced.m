// Things that happen to a traced object. The argument names a scenario, which runs between the
// checkpoints "ready" and "done".
// objc-cc: -fno-objc-arc
#include "tagged.h"
#include <Block.h>
#include <pthread.h>
#include <sched.h>

extern id objc_retain(id object);
extern void objc_release(id object);
extern id objc_storeWeak(id *variable, id object);

enum { THREADS = 4, ROUNDS = 40, OBJECTS = 6 };

@interface Thing : NSObject
@end
@implementation Thing
@end

@interface Special : Thing
@end
@implementation Special
@end

@interface Custom : NSObject
@end
@implementation Custom
- (id)retain {
    return self;
}
@end

// objc4 gives raw isas to the class of this name.
@interface OS_object : NSObject
@end
@implementation OS_object
@end

static id thing, others[OBJECTS], weak;
static long amount, watched;

static void hold(id object) {
    objc_retain(object);
}

static void drop(id object) {
    objc_release(object);
}

static void borrow(id object) {
    [object retain];
    [object release];
}

static void repeat(void (*action)(id), id object, long times) {
    for (long i = 0; i < times; i++)
        action(object);
}

static void life(void) {
    hold(thing);
    objc_storeWeak(&weak, thing);
    objc_setAssociatedObject(thing, &weak, others[0], OBJC_ASSOCIATION_RETAIN);
    object_setClass(thing, [Special class]);
    repeat(borrow, others[1], 1000);
    drop(thing);
    drop(thing);
}

static void wave(void) {
    repeat(hold, thing, amount);
    repeat(drop, thing, amount);
}

static void waves(void) {
    wave();
    wave();
}

static void reuse(void) {
    id old = thing;
    drop(thing);
    for (int i = 0; i < 1000 && (thing = [Thing new]) != old; i++) {
    }
    // calloc need not hand the block out again, so the next object is put there if need be.
    if (thing != old && (void *)old == malloc(class_getInstanceSize([Thing class])))
        thing = memcpy((void *)old, (void *)thing, sizeof(Class));
    note_pointer("next", "address", thing);
    repeat(hold, thing, 3);
}

static void halves(void) {
    repeat(hold, thing, amount);
    checkpoint("middle");
    drop(thing);
    hold(thing);
}

static void several(void) {
    for (int i = 0; i < OBJECTS; i++)
        repeat(hold, others[i], i + 1);
}

__attribute__((noinline)) static void milestone(int round) {
    __asm__ volatile("" : : "r"(round) : "memory");
}

static void steps(void) {
    borrow(thing);
    borrow(thing);
    watched = 1;
    hold(thing);
}

// A barrier for the workers and the main thread. macOS has no pthread_barrier_t.
static void wait_for_all_threads(void) {
    static int arrived;
    __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < THREADS + 1)
        sched_yield();
}

static void *retain_often(void *unused) {
    wait_for_all_threads();
    for (int i = 0; i < ROUNDS; i++) {
        hold(thing);
        repeat(borrow, thing, amount);
    }
    return unused;
}

static void threads(void) {
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, retain_often, NULL);
    wait_for_all_threads();
    for (int round = 0; round < 20; round++)
        milestone(round);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void descend(long depth) {
    if (depth > 0)
        descend(depth - 1);
    else
        hold(thing);
}

static void deep(void) {
    descend(amount);
}

// One call in 200 concerns the thing.
static void traffic(void) {
    for (long i = 0; i < amount; i++) {
        repeat(hold, others[0], 199);
        hold(thing);
        repeat(drop, others[0], 199);
        drop(thing);
    }
}

static int (^block)(void);

static void blocks(void) {
    (void)Block_copy(block);
    Block_release(block);
    Block_release(block);
}

// A native Swift object and its side entry, changed as Swift's runtime would.
static uintptr_t swift[2], side_entry[4];

static void add_strong(uintptr_t *word, long count) {
    uintptr_t old = *word;
    __atomic_compare_exchange_n(word, &old, old + ((uintptr_t)count << 33), 0, 0, 0);
}

static void swift_life(void) {
    add_strong(&swift[1], 2);
    side_entry[0] = (uintptr_t)swift;
    side_entry[2] = swift[1];
    swift[1] = (uintptr_t)3 << 62 | (uintptr_t)side_entry >> 3;
    add_strong(&side_entry[2], -1);
    add_strong(&side_entry[2], -1);
    side_entry[2] |= (uintptr_t)1 << 32;
}

static void make_swift_object(void) {
    Class cls = objc_allocateClassPair([NSObject class], "_TtC3App4User", 64);
    objc_registerClassPair(cls);
    ((uintptr_t *)cls)[4] |= 2;
    ((uint32_t *)cls)[10] = 2;
    swift[0] = (uintptr_t)cls;
    swift[1] = 3;
    note_pointer("swift", "address", swift);
}

static void turn_raw(void) {
    object_setClass(thing, [OS_object class]);
    hold(thing);
}

#define SCENARIO(name)                                                                             \
    { #name, name }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(life),    SCENARIO(wave),       SCENARIO(waves),    SCENARIO(reuse), SCENARIO(halves),
    SCENARIO(several), SCENARIO(steps),      SCENARIO(threads),  SCENARIO(deep),  SCENARIO(traffic),
    SCENARIO(blocks),  SCENARIO(swift_life), SCENARIO(turn_raw),
};

int main(int argc, char **argv) {
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    thing = [Thing new];
    for (int i = 0; i < OBJECTS; i++)
        others[i] = [Thing new];
    block = Block_copy(^{
        return argc;
    });
    make_swift_object();
    NOTE(thing);
    note_memory("raw", [OS_object new]);
    note_memory("custom", [Custom new]);
    note_memory("constant", @"Lee");
    note_tagged("tagged", tagged_number(42, NUMBER_INT));
    checkpoint("ready");

    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argc > 1 ? argv[1] : "life", scenarios[i].name) == 0)
            scenarios[i].run();
    checkpoint("done");
    return 0;
}

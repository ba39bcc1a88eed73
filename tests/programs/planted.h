// What the programs that tests/e2e/planted/ generates have in common, with or without ARC.
#ifndef ISA_TESTS_PLANTED_H
#define ISA_TESTS_PLANTED_H

#include "checkpoint.h"

#include <Block.h>
#include <pthread.h>
#include <stdbool.h>

#define NOINLINE __attribute__((noinline))

// Given an Objective-C object, CF's functions jump to the runtime's.
#ifdef __APPLE__
#define JUMPS_TO(function)
#else
#define JUMPS_TO(function) __asm__(#function)
#endif
const void *CFRetain(const void *object) JUMPS_TO(objc_retain);
void CFRelease(const void *object) JUMPS_TO(objc_release);
const void *CFAutorelease(const void *object) JUMPS_TO(objc_autorelease);

#if __has_feature(objc_arc)
__attribute__((always_inline)) static inline const void *CFBridgingRetain(id object) {
    return (__bridge_retained const void *)object;
}

__attribute__((always_inline)) static inline id CFBridgingRelease(const void *CF_object) {
    return (__bridge_transfer id)CF_object;
}
#endif

typedef void (^Handler)(void);

// The running program's traced object. The address is inverted, so that no scan finds it here.
static uintptr_t inverted_address;
static bool is_gone;
static bool reports_in_dealloc;

// Conditions and bounds that the optimizer cannot see through.
static volatile int numbers[] = {0, 1, 2, 3, 4};

@interface Item : NSObject {
    int _uses;
}
- (void)use;
@end

@implementation Item
- (void)use {
    _uses++;
}

- (void)dealloc {
    if (!is_gone && ~(uintptr_t)self == inverted_address) {
        is_gone = true;
        if (reports_in_dealloc)
            checkpoint("report");
    }
#if !__has_feature(objc_arc)
    [super dealloc];
#endif
}
@end

static Item *spare_item;

static pthread_mutex_t stage_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stage_changed = PTHREAD_COND_INITIALIZER;

// Threads take turns, so that a program's hits come in the same order each time.
static inline void set_stage(int *stage, int value) {
    pthread_mutex_lock(&stage_lock);
    *stage = value;
    pthread_cond_broadcast(&stage_changed);
    pthread_mutex_unlock(&stage_lock);
}

static inline void await_stage(int *stage, int value) {
    pthread_mutex_lock(&stage_lock);
    while (*stage != value)
        pthread_cond_wait(&stage_changed, &stage_lock);
    pthread_mutex_unlock(&stage_lock);
}

NOINLINE static void begin_program(const char *label, const void *item, bool stops_in_dealloc) {
    inverted_address = ~(uintptr_t)item;
    is_gone = false;
    reports_in_dealloc = stops_in_dealloc;
    note_pointer(label, "address", item);
}

// Notes by how much the count was wrong: the retains that outlast every owner, or the owners that
// outlast the object.
NOINLINE static void end_program(const char *label, int owners_left) {
    long long count = is_gone ? 0 : (long long)_objc_rootRetainCount(OBJECT(~inverted_address));
    note_number(label, "surplus", count - owners_left);
}

#endif

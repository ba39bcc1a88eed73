// Without ARC: a leaked pair with an old pointer to it just below the stack pointer, and a pair of
// retaining properties with an old pointer to it in a global.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"
#include "scrub.h"

@interface Peer : NSObject {
  @public
    Peer *_peer;
}
@end
@implementation Peer
@end

@interface Twin : NSObject
@property(retain) Twin *twin;
@end
@implementation Twin
@end

static void *volatile gStale;

static void leak_twins(void) {
    Twin *first = [Twin new], *second = [Twin new];
    first.twin = second;
    second.twin = first;
    gStale = first;
    [first release];
    [second release];
}

static uintptr_t make_pair(void) {
    Peer *first = [Peer new];
    first->_peer = [Peer new];
    first->_peer->_peer = first;
    return ~(uintptr_t)first;
}

__attribute__((noinline, zero_call_used_regs("all-gpr"))) static void litter(uintptr_t hidden) {
    volatile uintptr_t words[12];
    for (int i = 0; i < 8; i++)
        words[i] = ~hidden;
}

__attribute__((noinline)) void makes_a_call(void) {
    fflush(stdout);
}

int main(void) {
    checkpoint("start");
    leak_twins();
    uintptr_t hidden = make_pair();
    scrub();
    litter(hidden);
    makes_a_call();
    return 0;
}

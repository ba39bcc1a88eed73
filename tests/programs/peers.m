// A leaked pair without ARC, with an old pointer to it just below the stack pointer.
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
    uintptr_t hidden = make_pair();
    scrub();
    litter(hidden);
    makes_a_call();
    return 0;
}

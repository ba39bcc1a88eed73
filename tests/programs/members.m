// An ivar with anonymous structs and unions, whose members C names as if they were the ivar's own.
#include "checkpoint.h"

struct Slots {
    union {
        int whole;
        float real;
    };
    struct {
        unsigned flags : 3;
        id held;
        struct {
            __weak id watched;
        };
    };
    union {
        void *either;
        long number;
    };
};

@interface Shelf : NSObject {
  @public
    struct Slots _slots;
}
@end
@implementation Shelf
@end

int main(void) {
    Shelf *shelf = [Shelf new];
    NSObject *watched = [NSObject new], *either = [NSObject new];
    shelf->_slots.whole = 7;
    shelf->_slots.flags = 5;
    shelf->_slots.held = shelf;
    shelf->_slots.watched = watched;
    shelf->_slots.either = POINTER(either);
    struct Slots *slots = &shelf->_slots;
    NOTE(shelf), NOTE(watched), NOTE(either);
    checkpoint("filled");
    return 0;
}

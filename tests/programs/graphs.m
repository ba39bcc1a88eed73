// A seeded random graph of objects, built in rounds with frees in between. At each checkpoint it
// writes down every live object and every reference that it made.
// Arguments: the seed, and 1 or 0 for whether to make associations.
#include "heap_range.h"

#pragma clang diagnostic ignored "-Warc-retain-cycles"

enum { ROUNDS = 3, NODES_IN_A_ROUND = 90, NODES = ROUNDS * NODES_IN_A_ROUND };

enum slot {
    NEXT,
    IN_STRUCT,
    IN_ARRAY,
    CAPTURED,
    IN_CELL,
    ASSOCIATED,
    WEAK,
    UNRETAINED,
    UNRETAINED_IN_STRUCT,
    CAPTURED_WEAKLY,
    ASSIGNED,
    SLOTS
};

static const char *const slot_names[SLOTS] = {
    "_next", "_pair.held", "_items[1]",  "_strongBlock", "_cellBlock", "retainKey",
    "_weak", "_plain",     "_pair.seen", "_weakBlock",   "assignKey"};

// Addresses are kept complemented, so that these tables point to nothing.
static uintptr_t addresses[NODES], targets[NODES][SLOTS];
static int target_numbers[NODES][SLOTS];
static char retainKey, assignKey;

@interface Node : NSObject {
  @public
    int _number;
    id _next;
    struct {
        long tag;
        __strong id held;
        __unsafe_unretained id seen;
    } _pair;
    id _items[3];
    __weak id _weak;
    __unsafe_unretained id _plain;
    id (^_strongBlock)(void), (^_cellBlock)(void), (^_weakBlock)(void);
}
@end

@implementation Node
- (void)dealloc {
    addresses[_number] = 0;
}
@end

// Too large for glibc's caches, so a freed one merges with its neighbours and keeps its isa.
@interface BigNode : Node {
    char _payload[1200];
}
@end

@implementation BigNode
@end

static Node *roots[NODES];
static uint64_t state;

static unsigned below(unsigned limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(state >> 33) % limit;
}

static void link_nodes(Node *from, enum slot slot, Node *to) {
    __block Node *shared = to;
    __weak Node *weakly = to;
    switch (slot) {
    case NEXT:
        from->_next = to;
        break;
    case IN_STRUCT:
        from->_pair.held = to;
        break;
    case IN_ARRAY:
        from->_items[1] = to;
        break;
    case CAPTURED: {
        from->_strongBlock = ^{
            return (id)to;
        };
        break;
    }
    case IN_CELL: {
        from->_cellBlock = ^{
            return (id)shared;
        };
        break;
    }
    case ASSOCIATED:
        objc_setAssociatedObject(from, &retainKey, to, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
        break;
    case WEAK:
        from->_weak = to;
        break;
    case UNRETAINED:
        from->_plain = to;
        break;
    case UNRETAINED_IN_STRUCT:
        from->_pair.seen = to;
        break;
    case CAPTURED_WEAKLY: {
        from->_weakBlock = ^{
            return (id)weakly;
        };
        break;
    }
    default:
        objc_setAssociatedObject(from, &assignKey, to, OBJC_ASSOCIATION_ASSIGN);
    }
    targets[from->_number][slot] = ~(uintptr_t)POINTER(to);
    target_numbers[from->_number][slot] = to->_number;
}

static void play_round(int first, bool with_associations) {
    int end = first + NODES_IN_A_ROUND;
    for (int i = first; i < end; i++) {
        roots[i] = below(4) ? [Node new] : [BigNode new];
        roots[i]->_number = i;
        addresses[i] = ~(uintptr_t)POINTER(roots[i]);
    }
    // Near neighbours, so that loops are common; now and then any object at all.
    for (int i = 0; i < 2 * NODES_IN_A_ROUND; i++) {
        int from = first + (int)below(NODES_IN_A_ROUND);
        int to = below(8) ? from / 3 * 3 + (int)below(3) : (int)below((unsigned)end);
        enum slot slot = below(SLOTS);
        if (roots[to] && (with_associations || (slot != ASSOCIATED && slot != ASSIGNED)))
            link_nodes(roots[from], slot, roots[to]);
    }
    for (int i = 0; i < end; i++)
        if (below(4))
            roots[i] = nil;
}

static void note_graph(void) {
    begin_note("graph", "nodes");
    const char *separator = "[";
    for (int i = 0; i < NODES; i++) {
        if (!addresses[i])
            continue;
        __unsafe_unretained Node *node = OBJECT(~addresses[i]);
        printf("%s{\"address\": \"0x%lx\", \"class\": \"%s\", \"count\": %lu, \"root\": %d",
               separator, ~addresses[i], object_getClassName(node), _objc_rootRetainCount(node),
               roots[i] ? i : -1);
        for (int slot = 0; slot < SLOTS; slot++) {
            bool is_cleared =
                (slot == WEAK || slot == CAPTURED_WEAKLY) && !addresses[target_numbers[i][slot]];
            if (targets[i][slot])
                printf(", \"%s\": \"0x%lx\"", slot_names[slot], is_cleared ? 0 : ~targets[i][slot]);
        }
        putchar('}');
        separator = ", ";
    }
    puts("]}");
    note_heap_range();
}

int main(int argc, char **argv) {
    keep_stdout_out_of_the_heap();
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    for (int round = 0; round < ROUNDS; round++) {
        @autoreleasepool {
            play_round(round * NODES_IN_A_ROUND, argc < 3 || argv[2][0] == '1');
        }
        note_graph();
        checkpoint(round + 1 < ROUNDS ? "round" : "last");
    }
    return 0;
}

// Many objects in one shape. Arguments: chain, ring, list, pairs, tree, knot or random, and how
// many.
#include "heap_range.h"

@interface Link : NSObject {
  @public
    Link *_next, *_other;
    long _number;
    __unsafe_unretained Link *_parent;
}
@end

@implementation Link
@end

static Link *gFirst;

// Each pair holds itself, and nothing holds a pair.
static Link *make_pairs(long count) {
    Link *last = nil;
    for (long i = 0; i < count; i += 2) {
        last = [Link new];
        last->_next = [Link new];
        last->_next->_other = last;
    }
    return last;
}

// Each hangs from a random earlier one, so that references jump all over the heap.
static Link *make_tree(long count) {
    __unsafe_unretained Link **open = (__unsafe_unretained Link **)calloc((size_t)count, 8);
    Link *last = open[0] = gFirst = [Link new];
    for (long i = 1, opened = 1; i < count; i++) {
        long pick = random() % opened;
        Link *parent = open[pick];
        last = [Link new];
        last->_parent = parent;
        if (parent->_next) {
            parent->_other = last;
            open[pick] = last;
        } else {
            parent->_next = open[opened++] = last;
        }
    }
    free(open);
    return last;
}

static Link *make_chain(long count, bool is_ring, bool is_double) {
    Link *last = gFirst = [Link new];
    for (long i = 1; i < count; i++) {
        Link *next = last->_next = [Link new];
        next->_other = is_double ? last : nil;
        last = next;
    }
    if (is_ring) {
        last->_next = gFirst;
        gFirst = nil;
    }
    return last;
}

// Every object holds two others at random: far more cycles than can be listed.
static Link *make_knot(long count) {
    __unsafe_unretained Link **all = (__unsafe_unretained Link **)calloc((size_t)count, 8);
    Link *last = make_chain(count, true, false);
    all[0] = last;
    for (long i = 1; i < count; i++)
        all[i] = all[i - 1]->_next;
    for (long i = 0; i < count; i++)
        all[i]->_other = all[random() % count];
    free(all);
    return last;
}

// Every object holds two at random, and has one retain too many. About a fifth are out of reach.
static Link *make_random(long count) {
    void **all = calloc((size_t)count, sizeof *all);
    for (long i = 0; i < count; i++)
        all[i] = (__bridge_retained void *)[Link new];
    for (long i = 0; i < count; i++) {
        Link *link = OBJECT(all[i]);
        link->_next = OBJECT(all[random() % count]);
        link->_other = OBJECT(all[random() % count]);
    }
    gFirst = OBJECT(all[0]);
    free(all);
    return gFirst;
}

static void build(const char *shape, long count) {
    Link *last = strcmp(shape, "pairs") == 0    ? make_pairs(count)
                 : strcmp(shape, "tree") == 0   ? make_tree(count)
                 : strcmp(shape, "random") == 0 ? make_random(count)
                 : strcmp(shape, "knot") == 0
                     ? make_knot(count)
                     : make_chain(count, strcmp(shape, "ring") == 0, strcmp(shape, "list") == 0);
    note_memory("last", POINTER(last));
}

int main(int argc, char **argv) {
    @autoreleasepool {
        build(argc > 1 ? argv[1] : "chain", argc > 2 ? atol(argv[2]) : 1000);
    }
    note_heap_range();
    for (int i = 0; i < 100; i++)
        checkpoint("built");
    return 0;
}

// Leaks that need the right advice. Arguments: the name of one in main, and a size.
#include "checkpoint.h"

#pragma clang diagnostic ignored "-Warc-retain-cycles"

typedef void (^Handler)(void);

// As promise libraries do, it wraps the caller's block in one for each outcome.
@interface Promise : NSObject
@property(copy) Handler onValue, onError;
@property Promise *next;
@end

@implementation Promise
- (void)then:(Handler)work {
    Promise *next = _next = [Promise new];
    _onValue = ^{
        work();
        (void)next;
        (void)self;
    };
    _onError = ^{
        (void)next;
        work();
    };
}
@end

@interface Screen : NSObject
@property Promise *request;
@property int loads;
@end

@implementation Screen
- (void)load {
    _request = [Promise new];
    [_request then:^{ // the capture
        self.loads++;
    }];
}
@end

@class Item;

@interface List : NSObject
@property Item *head;
@end

@interface Item : NSObject
@property Item *next;
@property List *list; // the back reference
@property id payload;
@end

@implementation List
@end

@implementation Item
@end

@interface Router : NSObject
- (void)routeTo:(Item *)item;
@end

static void leak_a_list(long count) {
    List *list = [List new];
    for (long i = 0; i < count; i++) {
        Item *item = [Item new];
        item.list = list;
        item.next = list.head;
        list.head = item;
    }
    Item *payload = list.head.payload = [Item new];
    note_memory("payload", POINTER(payload));
    note_memory("list", POINTER(list));
}

// A block that calls itself, and so holds nothing that could be weak.
static void leak_a_block(void) {
    __block Handler repeat;
    repeat = ^{ // the variable
        repeat();
    };
}

// Each has its own key, so there are as many fields as references.
static void leak_by_many_keys(long count) {
    char *keys = malloc((size_t)count);
    Item *first = [Item new], *last = first;
    for (long i = 1; i < count; i++) {
        last = last.next = [Item new];
        objc_setAssociatedObject(last, keys + i, first, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    }
}

@interface Queue : NSObject {
  @public
    struct {
        void **first, **next, **last;
    } _slots;
}
@end

@implementation Queue
@end

// Three words of one ivar lead to the same buffer, as a std::deque's do.
static void leak_through_a_buffer(void) {
    Queue *queue = [Queue new];
    void **slots = calloc(8, sizeof *slots);
    slots[0] = (__bridge_retained void *)queue;
    queue->_slots = (typeof(queue->_slots)){slots, slots + 1, slots + 4};
}

__attribute__((noinline)) static void leak(const char *name, long count) {
    for (long i = 0; strcmp(name, "promises") == 0 && i < count; i++)
        [[Screen new] load];
    if (strcmp(name, "list") == 0)
        leak_a_list(count);
    if (strcmp(name, "block") == 0)
        leak_a_block();
    if (strcmp(name, "library") == 0)
        [[Router new] routeTo:[Item new]];
    if (strcmp(name, "buffer") == 0)
        leak_through_a_buffer();
    if (strcmp(name, "keys") == 0)
        leak_by_many_keys(count);
}

int main(int argc, char **argv) {
    @autoreleasepool {
        leak(argc > 1 ? argv[1] : "list", argc > 2 ? atol(argv[2]) : 2000);
    }
    checkpoint("leaked");
    return 0;
}

#line 1 "/app/Pods/Router/Router.m"
@implementation Router {
    Handler _handler;
}
- (void)routeTo:(Item *)item {
    item.payload = self;
    _handler = ^{
        (void)item;
    };
}
@end

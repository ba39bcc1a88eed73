// Leaks under ARC, traced from the middle of a method: "ready" is in -appear, after the owners that
// later let go have retained. The argument chooses the leak.
#include "checkpoint.h"

#define NOINLINE __attribute__((noinline))

static const char *scenario;
void *callback_context;

@interface Page : NSObject
@end

@interface Book : NSObject
@property(nonatomic, strong) Page *page;
@end
@implementation Book
@end

Book *book;
id history[2];

@implementation Page
- (void)subscribe {
    callback_context = (__bridge_retained void *)self;
}

- (void)unsubscribe {
    (void)(__bridge_transfer Page *)callback_context;
}

- (void)subscribeThroughGetter {
    callback_context = (__bridge_retained void *)book.page;
}

- (void)loseBlock {
    callback_context = (__bridge_retained void *)[^{
        [self self];
    } copy];
}

- (void)appear {
    NOTE(self);
    checkpoint("ready");
    if (strcmp(scenario, "getter") == 0)
        [self subscribeThroughGetter];
    else if (strcmp(scenario, "block") == 0)
        [self loseBlock];
    else
        [self subscribe];
    if (strcmp(scenario, "balanced") == 0)
        [self unsubscribe];
}
@end

NOINLINE void open_page(Page *page) {
    history[1] = page;
    book.page = page;
    [page appear];
}

// Stops at the same place twice, with another page the second time.
NOINLINE void show_new_page(void) {
    Page *page = [Page new];
    note_pointer("self", "address", POINTER(page));
    checkpoint(callback_context ? "done" : "ready");
    callback_context = (__bridge_retained void *)page;
    [book self];
}

NOINLINE void close_page(void) {
    history[1] = nil;
    book = nil;
}

int main(int argc, char **argv) {
    scenario = argv[argc - 1];
    book = [Book new];
    while (strcmp(scenario, "again") == 0)
        show_new_page();
    @autoreleasepool {
        open_page([Page new]);
        close_page();
    }
    checkpoint("done");
    return 0;
}

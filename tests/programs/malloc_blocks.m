// objc-cc: -fno-objc-arc
// Objects, buffers and free blocks, with the sizes that malloc itself gives.
#include "checkpoint.h"
#include <pthread.h>
#include <unistd.h>
#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

@protocol Named
@end

@interface Reader : NSObject <Named> {
  @public
    long page;
}
@end
@implementation Reader
@end

@interface FastReader : Reader
@end
@implementation FastReader
@end

@interface Receipt : NSObject {
    long total;
}
@end
@implementation Receipt
@end

@interface Feed : NSObject {
  @public
    Reader *delegate;
    Reader<Named> *subclassed;
    id<Named> anything;
    Class kind;
    char title[160];
}
@end
@implementation Feed
@end

@interface Bulky : NSObject {
    char bytes[1400];
}
@end
@implementation Bulky
@end

enum { MANY = 40 };

static Feed *gFeed;
static void *gKept[MANY];
static size_t gKeptCount;
// The other thread frees last, so that nothing takes its block again.
enum { ALLOCATED = 1, MAY_FREE, FREED };
static _Atomic int gStage;

static void wait_for(int stage) {
    while (gStage != stage)
        usleep(1000);
}

static void *keep(void *block) {
    return gKept[gKeptCount++] = block;
}

static void *note_block(const char *label, void *block) {
    note_pointer(label, "address", block);
    note_number(label, "size", (long long)malloc_usable_size(block));
    return keep(block);
}

static void *allocate_on_thread(void *unused) {
    note_block("on_thread", [Feed new]);
    Feed *freed = [Feed new];
    note_pointer("freed_on_thread", "address", freed);
    gStage = ALLOCATED;
    wait_for(MAY_FREE);
    [freed release];
    for (gStage = FREED;;)
        pause();
}

// Enough neighbours that some are merged when they are freed, which leaves their isas.
static void make_row(const char *prefix, Class cls, id *row) {
    [[cls new] release]; // so that no method cache grows into the freed blocks
    for (int i = 0; i < MANY; i++) {
        char label[40];
        snprintf(label, sizeof label, "%s %d", prefix, i);
        row[i] = [cls new];
        note_pointer(label, "address", row[i]);
    }
    keep([cls new]);
}

int main(void) {
    gFeed = note_block("feed", [Feed new]);
    gFeed->subclassed = [FastReader new];
    gFeed->anything = (id)[Receipt new];
    gFeed->kind = [Reader class];
    note_block("bulky", [Bulky new]);
    note_block("extra_bytes", class_createInstance([Reader class], 200));
    note_block("large", class_createInstance([Reader class], 1 << 20));
    int captured = 1;
    note_block("closure", [^{
                   return captured;
               } copy]);
    note_block("buffer", calloc(1, 300));
    note_block("large_buffer", calloc(1, 3 << 20));
    char *room = note_block("room", calloc(1, 128));
    note_pointer("built_in_place", "address", objc_constructInstance([Reader class], room + 32));
    note_pointer("class", "address", [Reader class]);
    long on_stack[4] = {1, 2, 3, 4};
    note_pointer("on_stack", "address", &on_stack[1]);

    pthread_t thread;
    pthread_create(&thread, NULL, allocate_on_thread, NULL);
    wait_for(ALLOCATED);
    id small[MANY], bulky[MANY], disposed[MANY];
    make_row("small", [Feed class], small);
    make_row("bulky", [Bulky class], bulky);
    make_row("disposed", [Feed class], disposed);
    [[Reader new] release];
    gFeed->delegate = [Reader new];
    note_pointer("delegate", "address", gFeed->delegate);
    for (int i = 0; i < MANY; i++)
        [small[i] release];
    for (int i = 0; i < MANY; i++)
        [bulky[i] release];
    [gFeed->delegate release];
    gStage = MAY_FREE;
    wait_for(FREED);
    checkpoint("freed");

    gFeed->delegate = keep([Receipt new]);
    for (int i = 0; i < MANY; i++)
        object_dispose(disposed[i]);
    checkpoint("reused");
    return 0;
}

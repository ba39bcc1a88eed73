// Objects from an allocator that puts a memory tag in bits 56 to 59 of its pointers, as Apple's
// does with MTE. An arm64 processor ignores those bits. The argument is 1 for tags and 0 for none;
// the two runs are otherwise the same, down to their addresses.
#include "heap_range.h"

static bool gUsesTags;

#ifdef __linux__
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);
void __libc_free(void *pointer);

static void *with_tag(void *pointer) {
    static uintptr_t count;
    uintptr_t tag = gUsesTags && pointer ? 1 + count++ % 15 : 0;
    return (void *)((uintptr_t)pointer | tag << 56);
}

static void *without_tag(void *pointer) {
    return (void *)((uintptr_t)pointer & ~(0xfUL << 56));
}

void *malloc(size_t size) {
    return with_tag(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return with_tag(__libc_calloc(count, size));
}

void *realloc(void *pointer, size_t size) {
    return with_tag(__libc_realloc(without_tag(pointer), size));
}

void free(void *pointer) {
    __libc_free(without_tag(pointer));
}
#endif

@interface Node : NSObject {
  @public
    id next;
    __weak id watched;
    void (^handler)(void);
}
@end
@implementation Node
@end

@interface Leaf : NSObject
@end
@implementation Leaf
@end

// The second is enough to overflow the 19 bits that the arm64 isa has for a count.
enum { RETAIN_COUNT = 1000, LARGE_RETAIN_COUNT = 600000, WATCHER_COUNT = 6 };

static Node *gSubject, *gHolder, *gHost, *gWatchers[WATCHER_COUNT];
static Leaf *gPopular;
static __weak Node *gWeakSubject;
static char gKey;

static void retain_up_to(void *object, uintptr_t count) {
    for (uintptr_t now = _objc_rootRetainCount(OBJECT(object)); now < count; now++)
        (void)(__bridge_retained void *)OBJECT(object);
}

// subject -> partner -> block -> subject is a cycle, and so is host -> guest -> host, through an
// association. The watchers are too many for the weak table to keep inline.
static void make_objects(void) {
    Node *subject = [Node new], *partner = [Node new];
    Leaf *associated = [Leaf new];
    subject->next = partner;
    partner->handler = ^{ (void)subject; };
    objc_setAssociatedObject(subject, &gKey, associated, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    gSubject = subject;
    gWeakSubject = subject;
    gHolder = [Node new];
    gHolder->next = subject;
    for (int i = 0; i < WATCHER_COUNT; i++) {
        gWatchers[i] = [Node new];
        gWatchers[i]->watched = subject;
    }
    gPopular = [Leaf new];
    gHost = [Node new];
    Node *guest = [Node new];
    guest->next = gHost;
    objc_setAssociatedObject(gHost, &gKey, guest, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    note_memory("host", POINTER(gHost));
    note_memory("guest", POINTER(guest));
    note_memory("partner", POINTER(partner));
    note_memory("block", POINTER(partner->handler));
    note_memory("associated", POINTER(associated));
    note_memory("holder", POINTER(gHolder));
    note_memory("watcher", POINTER(gWatchers[0]));
}

int main(int argc, char **argv) {
    // A method cache's pointer shares its word with a mask, so it can have no tag. Rehearsing fills
    // the caches beforehand.
    for (int rehearsal = 0; rehearsal < 4; rehearsal++) {
        make_objects();
        gSubject->next = nil;
        objc_removeAssociatedObjects(gHost);
        gSubject = gHolder = gHost = nil;
    }

    gUsesTags = argc > 1 && strcmp(argv[1], "1") == 0;
    make_objects();
    retain_up_to(POINTER(gSubject), RETAIN_COUNT);
    retain_up_to(POINTER(gPopular), LARGE_RETAIN_COUNT);
    gUsesTags = false;

    note_object("subject", POINTER(gSubject));
    note_object("popular", POINTER(gPopular));
    note_heap_range();
    checkpoint("ready");
    return 0;
}

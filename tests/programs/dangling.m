// Pointers that outlive what they point to, and holders that are not plain live objects.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

@interface Reader : NSObject {
  @public
    long _pages;
}
@end

@implementation Reader
@end

@interface Stranger : NSObject {
    long _secret;
}
@end

@implementation Stranger
@end

@interface Book : NSObject {
  @public
    Reader *_reader;
    char **_chapters;
}
@end

// With the fields of Foundation's class of this name.
@interface __NSArrayI_Transfer : NSObject {
  @public
    unsigned long _used;
    id *_list;
}
@end

@implementation __NSArrayI_Transfer
@end

static __NSArrayI_Transfer *gShelf;
static Book *gBook, *gClosing;
static void *gBookmark;
static char gKey;

@implementation Book
- (void)dealloc {
    note_memory("last_reader", _reader);
    checkpoint("closing");
    [_reader release];
    [super dealloc];
}
@end

int main(void) {
    [Stranger class];
    gBook = [Book new];
    gBook->_chapters = calloc(4, sizeof(char *));
    gBook->_chapters[2] = calloc(1, 1000);
    note_memory("book", gBook);
    note_pointer("chapters", "address", gBook->_chapters);
    note_pointer("chapter", "address", gBook->_chapters[2]);

    // glibc keeps the first few freed blocks in a cache that calloc does not look in.
    Reader *others[8], *reader = [Reader new];
    for (int i = 0; i < 8; i++)
        others[i] = [Reader new];
    for (int i = 0; i < 8; i++)
        [others[i] release];
    gBookmark = gBook->_reader = reader;
    objc_setAssociatedObject(gBook, &gKey, reader, OBJC_ASSOCIATION_ASSIGN);
    note_memory("reader", reader);
    [reader release];
    reader = nil;
    checkpoint("freed");

    for (int i = 0; i < 1000 && (void *)[Stranger new] != gBookmark; i++)
        continue;
    checkpoint("reused");

    Reader *lent = [Reader new];
    gShelf = [__NSArrayI_Transfer new];
    gShelf->_list = calloc(3, sizeof(id));
    gShelf->_used = 2;
    gShelf->_list[0] = [gBook retain];
    gShelf->_list[1] = gShelf->_list[2] = lent;
    note_memory("lent", lent);
    [lent release];
    checkpoint("shelved");

    gClosing = [Book new];
    gClosing->_reader = [Reader new];
    [gClosing release];
    return 0;
}

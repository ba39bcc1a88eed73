// A heap of 10 MB beside a gigabyte of mappings that nothing has touched, as in a small app.
#include "checkpoint.h"

#include <sys/mman.h>

enum { MB = 1 << 20, OBJECTS = 10 * MB / 48, MAPPINGS = 16 };

@interface Entry : NSObject {
  @public
    Entry *_next;
    long _values[3];
}
@end

@implementation Entry
@end

static Entry *gFirst;

int main(void) {
    for (int i = 0; i < OBJECTS; i++) {
        Entry *entry = [Entry new];
        entry->_next = gFirst;
        gFirst = entry;
    }
    for (int i = 0; i < MAPPINGS; i++)
        mmap(NULL, 1024 / MAPPINGS * MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    note_number("entries", "count", OBJECTS);
    checkpoint("made");
    return 0;
}

// Blocks that only the allocator's records explain, beside mappings that the scan should not read.
// Argument: the size of the large mappings, in MB.
// objc-cc: -fno-objc-arc
#include "heap_range.h"

#include <pthread.h>
#include <sys/mman.h>

#ifdef __APPLE__
#include <malloc/malloc.h>
#else
#define malloc_size malloc_usable_size
#endif

enum { MB = 1 << 20, ELEMENTS = 1000 };

@interface Cell : NSObject {
  @public
    id _content;
    void *_bytes;
}
@end
@implementation Cell
@end

// As Foundation's immutable arrays, it keeps its elements in extra bytes.
@interface Row : NSObject {
  @public
    unsigned long _count;
    id _elements[];
}
@end
@implementation Row
@end

// As UIKit's views, it leaves the end of dealloc for later.
@interface Lingering : Cell
@end
@implementation Lingering
#pragma clang diagnostic ignored "-Wobjc-missing-super-calls"
- (void)dealloc {
}
@end

static void *volatile kept[16];
static size_t kept_count;

static void *keep(void *pointer) {
    return kept[kept_count++] = pointer;
}

static void note_block(const char *label, void *block) {
    note_pointer(label, "address", block);
    note_number(label, "size", (long long)malloc_size(block));
}

// Shared, so that reading a page makes it resident. A guard keeps it apart from its neighbours.
static void **map(size_t size) {
    char *start = mmap(NULL, size + 2 * MB, PROT_NONE, MAP_SHARED | MAP_ANON, -1, 0);
    mprotect(start + MB, size, PROT_READ | PROT_WRITE);
    return (void **)(start + MB);
}

static Cell *new_noted_cell(const char *label) {
    Cell *cell = [Cell new];
    note_block(label, cell);
    return cell;
}

static void make_row(void) {
    Row *row = keep(class_createInstance([Row class], ELEMENTS * sizeof(id)));
    row->_count = ELEMENTS;
    row->_elements[ELEMENTS - 1] = new_noted_cell("last element");
    note_block("row", row);
}

static void make_large_buffers(void) {
    Cell *holder = keep(new_noted_cell("holder"));
    void **pixels = holder->_bytes = calloc(1, 8 * MB);
    pixels[MB - 1] = new_noted_cell("in a large buffer");
    note_block("pixels", pixels);

    char *copies = keep(calloc(1, 256));
    memcpy(copies + 64, (void *)holder, class_getInstanceSize([Cell class]));
}

static void make_mappings(size_t size) {
    void **small = keep(map(64 << 10)), **large = keep(map(size));
    small[100] = new_noted_cell("in a small mapping");
    large[100] = new_noted_cell("in a large mapping");
    map(size);
}

static void *do_nothing(void *argument) {
    return argument;
}

// glibc keeps its stack for reuse.
static void finish_a_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    make_row();
    make_large_buffers();
    make_mappings((argc > 1 ? (size_t)atol(argv[1]) : 256) * MB);
    finish_a_thread();
    Lingering *lingering = [Lingering new];
    lingering->_content = new_noted_cell("content");
    note_block("lingering", lingering);
    [lingering release];
    note_heap_range();
    checkpoint("made");
    return 0;
}

// What looks like an object or an owner and is not, and what is one without looking it.
// objc-cc: -fno-objc-arc -fobjc-weak
#include "heap_range.h"

#include <pthread.h>

#define EMPTY_CLASS(name, superclass, ...)                                                         \
    @interface name : superclass {                                                                 \
      @public                                                                                      \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    @end                                                                                           \
    @implementation name                                                                           \
    @end

EMPTY_CLASS(Copied, NSObject, long _value;)
EMPTY_CLASS(Freed, NSObject, char _bytes[2000];)
EMPTY_CLASS(Padded, NSObject, long _value;)
EMPTY_CLASS(Embedded, NSObject, long _value;)
EMPTY_CLASS(Target, NSObject, long _value;)
EMPTY_CLASS(Manual, NSObject, id _other; void *_buffer;)
// The runtime gives the instances of a class with this name raw isas.
EMPTY_CLASS(OS_object, NSObject, int _internal; int _external;)
EMPTY_CLASS(OS_queue, OS_object, long _a; long _b;)
EMPTY_CLASS(Registry, NSObject, long _a; Class _raw; long _b; Class _plain; long _c; uintptr_t _isa;
            long _d;)

static uintptr_t isa_in_a_global[4] __attribute__((aligned(16)));
static void *kept[32], *dangling[64];
static size_t kept_count;
static Target *gTarget;
static __weak Target *gWeak;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool worker_is_ready;

static void *keep(void *pointer) {
    return kept[kept_count++] = pointer;
}

static void copy_isas(void) {
    Copied *copied = keep([Copied new]);
    uintptr_t isa = *(uintptr_t *)copied;
    isa_in_a_global[0] = isa_in_a_global[2] = isa;
    uintptr_t *table = keep(calloc(100, 8)), *inside = keep(calloc(6, 8));
    for (int i = 0; i < 100; i += 2)
        table[i] = isa;
    inside[2] = isa;
    note_memory("table", table);

    Class *classes = keep(calloc(64, 8));
    for (int i = 0; i < 64; i += 4)
        classes[i] = i % 8 ? [Copied class] : [OS_queue class];
    classes[1] = [Copied class];
    Registry *registry = keep([Registry new]);
    registry->_raw = [OS_queue class];
    registry->_plain = [Copied class];
    registry->_isa = isa;
}

// Neighbours merge when they are freed, and all but the first keep their isas.
static void free_objects(void) {
    id objects[8];
    for (int i = 0; i < 8; i++)
        objects[i] = [Freed new];
    note_pointer("freed", "address", objects[3]);
    for (int i = 0; i < 7; i++)
        [objects[i] release];
    keep(objects[7]);
}

// Enough of each size to fill its cache and go on to the lists behind it.
static void leave_stale_pointers(id target) {
    const size_t sizes[] = {48, 400, 3000};
    size_t count = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 12; j++) {
            void **buffer = dangling[count++] = calloc(1, sizes[i]);
            buffer[4] = buffer[5] = target;
        }
    keep(calloc(1, 5000));
    for (size_t i = 0; i < count; i++)
        free(dangling[i]);
}

static void *work(void *target) {
    @autoreleasepool {
        [[(id)target retain] autorelease];
        pthread_mutex_lock(&lock);
        worker_is_ready = true;
        pthread_cond_signal(&changed);
        while (worker_is_ready)
            pthread_cond_wait(&changed, &lock);
    }
    return NULL;
}

static void start_worker(id target) {
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, work, target);
    while (!worker_is_ready)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

int main(void) {
    @autoreleasepool {
        copy_isas();
        volatile uintptr_t isa_on_the_stack[4] __attribute__((aligned(16))) = {isa_in_a_global[0]};
        (void)isa_on_the_stack;
        keep([OS_queue new]);
        keep([OS_queue new]);
        [[OS_queue new] release];
        id padded = keep(class_createInstance([Padded class], 200));
        id embedded = objc_constructInstance([Embedded class], (char *)keep(calloc(1, 200)) + 64);
        note_memory("padded", padded);
        note_memory("embedded", keep(embedded));

        // Without ARC, nothing says whether an ivar holds a retain.
        Manual *first = [Manual new], *second = [Manual new];
        first->_other = second;
        second->_other = first;
        NOTE(first);
        NOTE(second);

        Target *target = [Target new];
        gTarget = target;
        gWeak = target;
        __attribute__((unused)) __weak Target *watcher = target;
        for (int i = 0; i < 3; i++)
            [[target retain] autorelease];
        // On arm64 the runtime keeps the newest autorelease out of the pool until the next one.
        [[(id)keep([OS_queue new]) retain] autorelease];
        start_worker(target);

        // A block that comes back from a cache starts with its old link until that is overwritten.
        Manual *holder = keep([Manual new]);
        free(calloc(1, 88));
        void **buffer = holder->_buffer = malloc(88);
        memset(buffer + 2, 0, 72);
        buffer[3] = target;
        note_memory("holder", holder);
        note_pointer("holder", "buffer", buffer);
        NOTE(target);
        free_objects();
        leave_stale_pointers(target);
        note_heap_range();
        checkpoint("ready");
    }
    return 0;
}

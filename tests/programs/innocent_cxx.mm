// Like innocent.m, with ARC and C++: code that counts only as its caller tells it to.
#include "checkpoint.h"

#define NOINLINE __attribute__((noinline))

extern "C" void *objc_retain(void *object);
extern "C" void objc_release(void *object);

@interface Job : NSObject
@end
@implementation Job
@end

@interface Queue : NSObject
@property(nonatomic) Job *job;
@end
@implementation Queue
@end

template <typename Pointer> struct Handle {
    Pointer pointer = nullptr;
    Handle() = default;
    explicit Handle(Pointer borrowed) : pointer(objc_retain(borrowed)) {
    }
    ~Handle() {
        objc_release(pointer);
    }
};

struct Ticket {
    long number;
    Job *job;
};

Queue *queue;

NOINLINE void adopt_borrowed(void *job) {
    Handle<void *> handle;
    handle.pointer = job;
}

NOINLINE void lose_handle(void *job) {
    Handle<void *> handle(job);
    handle.pointer = nullptr;
}

NOINLINE Ticket make_ticket(Job *job) {
    return {1, job};
}

NOINLINE void *prepare() {
    queue = [Queue new];
    queue.job = [Job new];
    return POINTER(queue.job);
}

int main(int argc, char **argv) {
#define IS(name) (strcmp(argv[argc - 1], name) == 0)
    void *job;
    @autoreleasepool {
        job = prepare();
    }
    note_pointer("job", "address", job);
    checkpoint("ready");
    if (IS("adopt"))
        adopt_borrowed(job);
    if (IS("lose"))
        lose_handle(job);
    if (IS("ticket")) {
        Ticket ticket = make_ticket(OBJECT(job));
        checkpoint("done");
        [ticket.job self];
    }
    checkpoint("done");
    return 0;
}

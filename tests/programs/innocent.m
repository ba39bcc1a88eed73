// Sound code that has one half of a pair in the trace, without ARC. The argument chooses what
// happens to `job` between "ready" and "done". Some scenarios have a bug, but in other code.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

#define NOINLINE __attribute__((noinline))

// More frames than a backtrace keeps.
enum { DEEP = 300 };

@interface Job : NSObject
@end
@implementation Job
- (void)start {
    [self retain];
}
- (void)finish {
    [self release];
}
@end

@interface Queue : NSObject {
    Job **_waiting;
    size_t _count;
}
@property(nonatomic, retain) Job *job;
@end
@implementation Queue
- (void)pushWithoutRetain:(Job *)job {
    _waiting = realloc(_waiting, (_count + 1) * sizeof *_waiting);
    _waiting[_count++] = job;
}
- (void)pop {
    [_waiting[--_count] release];
}
@end

@interface Worker : NSObject {
  @public
    Job *_job;
}
@end
@implementation Worker
- (void)adopt:(Job *)__attribute__((ns_consumed))job {
    [_job release];
    _job = job;
}
- (void)take:(Job *)job {
    [_job release];
    _job = [job retain];
}
- (void)takeSlowly:(Job *)job {
    [job retain];
    checkpoint("done");
    [_job release];
    _job = job;
}
- (void)dropSlowly {
    [_job release];
    checkpoint("done");
    _job = nil;
}
- (Job *)detach {
    Job *job = _job;
    _job = nil;
    return job;
}
@end

Queue *queue;
Worker *worker;

NOINLINE void lock(Job *job) {
    [job retain];
}

NOINLINE void unlock(Job *job) {
    [job release];
}

NOINLINE void run_locked(void) {
    lock(worker->_job);
    unlock(worker->_job);
}

NOINLINE void unlock_again(void) {
    unlock(worker->_job);
    [queue self];
}

NOINLINE void dismiss_worker(void) {
    [worker->_job release];
    worker->_job = nil;
    worker = nil;
}

NOINLINE void hold(Job *job) {
    [job retain];
    checkpoint("done");
    [job release];
}

NOINLINE void hold_around(Job *job, int depth) {
    if (depth == DEEP)
        [job retain];
    if (depth > 0)
        hold_around(job, depth - 1);
    else
        checkpoint("done");
    if (depth == DEEP)
        [job release];
    [queue self];
}

NOINLINE void consume(Job *job) {
    checkpoint("done");
    [job release];
}

NOINLINE void end_with(Job *job) {
    [job retain];
    checkpoint("done");
    exit(0);
}

NOINLINE void serve(Job *job) {
    [job retain];
    for (;;)
        checkpoint("done");
}

int main(int argc, char **argv) {
#define IS(name) (strcmp(argv[argc - 1], name) == 0)
    queue = [Queue new];
    worker = [Worker new];
    queue.job = [Job new];
    [queue.job release];
    if (IS("drop") || IS("unlock") || IS("dismiss"))
        [worker take:queue.job];
    if (IS("finish")) {
        [queue.job start];
        [queue.job release];
    }
    note_pointer("job", "address", queue.job);
    checkpoint("ready");
    if (IS("start"))
        [queue.job start];
    if (IS("finish"))
        [queue.job finish];
    if (IS("pop")) {
        [queue pushWithoutRetain:queue.job];
        [queue pop];
    }
    if (IS("take"))
        [worker takeSlowly:queue.job];
    if (IS("drop"))
        [worker dropSlowly];
    if (IS("detach")) {
        [worker take:queue.job];
        [worker detach];
    }
    if (IS("unlock")) {
        run_locked();
        unlock_again();
    }
    if (IS("dismiss"))
        dismiss_worker();
    if (IS("hold"))
        hold(queue.job);
    if (IS("deep"))
        hold_around(queue.job, DEEP);
    if (IS("consume"))
        consume([queue.job retain]);
    if (IS("exit"))
        end_with(queue.job);
    if (IS("serve"))
        serve(queue.job);
    checkpoint("done");
    return 0;
}

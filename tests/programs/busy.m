// Retains and releases one object until it gets SIGUSR1, and then once more. With the argument
// "exec" it runs itself again instead, and the second image uses its object on a new thread too.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

extern id objc_retain(id object);
extern void objc_release(id object);

@interface Thing : NSObject
@end
@implementation Thing
@end

static id thing;
static volatile sig_atomic_t should_end;

static void end_soon(int number) {
    should_end = number;
}

__attribute__((noinline)) static void *borrow(void *unused) {
    objc_retain(thing);
    objc_release(thing);
    return unused;
}

static void after_exec(void) {
    for (int i = 0; i < 5; i++)
        objc_retain(thing);
    checkpoint("after exec");
    pthread_t thread;
    pthread_create(&thread, NULL, borrow, NULL);
    pthread_join(thread, NULL);
    checkpoint("done");
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
#ifdef __linux__
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // the debugger that attaches is not our parent
#endif
    signal(SIGUSR1, end_soon);
    thing = [Thing new];
    if (strcmp(mode, "after-exec") == 0) {
        after_exec();
        return 0;
    }
    checkpoint("ready");
    if (strcmp(mode, "exec") == 0) {
        borrow(NULL);
        execl(argv[0], argv[0], "after-exec", (char *)NULL);
        return 1;
    }
    while (!should_end) {
        borrow(NULL);
        usleep(50);
    }
    borrow(NULL);
    return 0;
}

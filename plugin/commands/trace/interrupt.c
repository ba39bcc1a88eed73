// LLDB drops a Ctrl-C that comes while it handles a hit, which with a busy object is nearly always,
// and LLDB 22's own handler can freeze it then. So while hits keep coming, our handler takes the
// signal, and the next hit stops the program.
//
// A thread does the rest. It passes a Ctrl-C on to LLDB when no hit has taken it, and it removes
// the handler after a second without hits, since a plugin is not told when a process ends.
#include "plugin/commands/trace/trace.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { NO_INTERRUPT, JUST_ARRIVED, OVERDUE, PASSED_ON };

static atomic_int interrupt_state;
static atomic_bool is_passing_on;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards the next three
static struct sigaction previous;
static bool is_listening;
static uint64_t last_hit;

static void note_interrupt(int number, siginfo_t *details, void *context) {
    if (!is_passing_on)
        interrupt_state = JUST_ARRIVED;
    else if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, details, context);
    else
        previous.sa_handler(number);
}

// Leaves alone a handler that someone has installed since.
static void restore_previous_handler(void) {
    struct sigaction current;
    if (sigaction(SIGINT, NULL, &current) == 0 && current.sa_sigaction == note_interrupt)
        sigaction(SIGINT, &previous, NULL);
}

static bool advance(int from, int to) {
    return atomic_compare_exchange_strong(&interrupt_state, &from, to);
}

static void pass_on_interrupt(void) {
    is_passing_on = true;
    raise(SIGINT);
    is_passing_on = false;
}

static void *supervise_handler(void *unused) {
    bool is_idle = false;
    while (!is_idle) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        if (advance(OVERDUE, PASSED_ON))
            pass_on_interrupt();
        bool is_waiting = advance(JUST_ARRIVED, OVERDUE);
        pthread_mutex_lock(&mutex);
        is_idle = !is_waiting && monotonic_time() - last_hit >= ONE_SECOND;
        if (is_idle) {
            restore_previous_handler();
            is_listening = false;
        }
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

// False when the host has no handler to pass the signal on to.
static bool install_handler(void) {
    struct sigaction action;
    if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return false;
    pthread_t thread;
    if (pthread_create(&thread, NULL, supervise_handler, NULL) != 0)
        return false;
    pthread_detach(thread);
    // Someone who replaced our handler for a while may have put it back.
    if (action.sa_sigaction != note_interrupt)
        previous = action;
    action.sa_sigaction = note_interrupt;
    action.sa_flags |= SA_SIGINFO;
    interrupt_state = NO_INTERRUPT;
    sigaction(SIGINT, &action, NULL);
    return true;
}

void listen_for_interrupts(void) {
    pthread_mutex_lock(&mutex);
    last_hit = monotonic_time();
    if (!is_listening)
        is_listening = install_handler();
    pthread_mutex_unlock(&mutex);
}

bool has_interrupt(void) {
    return interrupt_state != NO_INTERRUPT;
}

void forget_passed_interrupt(void) {
    advance(PASSED_ON, NO_INTERRUPT);
}

void clear_interrupt(void) {
    interrupt_state = NO_INTERRUPT;
}

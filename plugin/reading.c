#include "plugin/reading.h"

#include "plugin/lldb_bridge/threads.h"
#include "plugin/monitor.h"

enum { WORD = 8, READS_TO_TIME = 4 };

// In seconds. A debug server on the same machine answers in a fifth of this.
static const double QUICK_ROUND_TRIP = 0.0003;

// A busy machine can make any read slow, so it takes several to call a link slow, and one quick
// answer to call it quick. A trace reads at its hits without a request, and times nothing.
static bool needs_timing(const invocation *call) {
    const rm_process *process = call->attempt.process;
    return process && !process->latency.is_low && process->latency.timed_reads < READS_TO_TIME;
}

// LLDB caches nothing of a core. Any other such read is a round trip, and times the link.
static size_t read_uncached(invocation *call, uint64_t address, void *buffer, size_t size) {
    if (call->target.is_core)
        return bridge_read(call->lldb, address, buffer, size);
    double start = seconds_now();
    size_t got = bridge_read_uncached(call->lldb, address, buffer, size);
    rm_process *process = call->attempt.process;
    if (got && process) {
        process->latency.is_low |= seconds_now() - start < QUICK_ROUND_TRIP;
        process->latency.timed_reads++;
    }
    return got;
}

// Asks for a word that is known to be there. Twice, since the first answer may be a late one.
bool is_target_answering(void *context) {
    invocation *call = context;
    rm_thread thread;
    if (!call->last_read && bridge_thread(call->lldb, 0, &thread))
        call->last_read = thread.stack_pointer;
    uint64_t word;
    for (int i = 0; i < 2 && !call->has_lost_target; i++)
        call->has_lost_target =
            !read_uncached(call, rm_round_down(call->last_read, WORD), &word, WORD);
    return !call->has_lost_target;
}

// LLDB hands over the debug server's news of a death, such as "X09;process:1f", as the memory that
// was asked for. Real memory ends only at the end of a page.
static bool may_be_news_of_death(uint64_t address, const uint8_t *bytes, size_t got, size_t size) {
    if (got < size && (address + got) % RM_PAGE != 0)
        return true;
    return got >= 4 && (bytes[0] == 'X' || bytes[0] == 'W') && bytes[3] == ';';
}

size_t read_from_target(void *context, uint64_t address, void *buffer, size_t size) {
    invocation *call = context;
    if (call->has_lost_target)
        return 0;
    // LLDB may have a single line already. It would keep a longer read whole, and after a write it
    // drops only one of two that overlap; so those go past its cache.
    bool is_one_line = address % RM_CACHE_LINE + size <= RM_CACHE_LINE;
    size_t got = is_one_line && !needs_timing(call) ? bridge_read(call->lldb, address, buffer, size)
                                                    : read_uncached(call, address, buffer, size);
    if (!got)
        return 0;
    if (!call->target.is_core && may_be_news_of_death(address, buffer, got, size) &&
        !is_target_answering(call))
        return 0;
    call->last_read = address;
    return got;
}

bool have_reads_failed(const invocation *call) {
    return call->attempt.reads.failures > 0;
}

bool require_answering_target(invocation *call) {
    if (rm_worst_status(&call->attempt) != RM_READ_TARGET_LOST && !call->has_lost_target)
        return true;
    return fail(call, "the target stopped answering: the process has died or the connection has "
                      "dropped; see `process status`");
}

static bool judge_refusal(invocation *call, bool has_succeeded, uint64_t address) {
    const char *problem =
        FORMAT(call, "memory at " RM_ADDRESS " is mapped but cannot be read", address);
    if (!has_succeeded)
        return fail(call, "%s (%s)", call->error, problem);
    mark_partial(call, problem);
    return true;
}

static bool fail_thin_core(invocation *call, uint64_t address) {
    rm_place place;
    const char *image = rm_locate(&call->attempt, address, &place) ? place.image.name : "an image";
    return fail(call,
                "the core lacks the memory of %s at " RM_ADDRESS ", and no file has it as it was; "
                "save the core with `process save-core --style=full`",
                image, address);
}

bool judge_reads(invocation *call, bool has_succeeded) {
    if (!require_answering_target(call))
        return false;
    const rm_reads *reads = &call->attempt.reads;
    switch (reads->worst) {
    case RM_READ_REFUSED:
        return judge_refusal(call, has_succeeded, reads->address);
    case RM_READ_NOT_SAVED:
        return fail_thin_core(call, reads->address);
    case RM_READ_CANCELLED:
        // Only a command that says how far it got has an answer.
        return call->was_stopped ? has_succeeded
                                 : fail(call, "interrupted by %s", call->monitor.stop_reason);
    default:
        return has_succeeded;
    }
}

// Tells when hits keep the program busy.
//
// An editor's pause button is an interrupt through the API. LLDB drops one that comes during a hit,
// and a plugin never hears of it. That matters only while hits take much of the program's time, so
// this measures their share of each second.
#include "plugin/commands/trace/trace.h"

#include <time.h>

// A second is busy when recording takes more than one part in this many. LLDB's own work on a hit
// cannot be timed from here, and is several times ours.
enum { BUSY_SHARE = 20 };

uint64_t monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * ONE_SECOND + (uint64_t)now.tv_nsec / 1000;
}

uint64_t begin_timing_hit(busy_meter *meter, uint64_t now) {
    uint64_t window = now - meter->window_start;
    if (window >= ONE_SECOND) {
        bool had_break = now - meter->last_hit_end >= ONE_SECOND;
        if (had_break || meter->time_in_hits < window / BUSY_SHARE)
            meter->busy_since = now;
        meter->window_start = now;
        meter->time_in_hits = 0;
    }
    return now - meter->busy_since;
}

void end_timing_hit(busy_meter *meter, uint64_t began) {
    meter->last_hit_end = monotonic_time();
    meter->time_in_hits += meter->last_hit_end - began;
}

// What churn.c records. It writes the address of its log to its output once it is ready.
#pragma once

#include <stdint.h>

enum { CHURN_MOST_EVENTS = 1 << 19 };
// What each block starts with. Like an isa, it is no address.
#define CHURN_FIRST_WORD UINT64_C(0x011d800100008a11)
#define CHURN_FILLER UINT64_C(0x7777)

typedef struct churn_event {
    uint64_t address;
    uint64_t size; // from malloc_usable_size; 0 for a free
} churn_event;

typedef struct churn_log {
    _Atomic uint64_t count;
    churn_event events[CHURN_MOST_EVENTS];
} churn_log;

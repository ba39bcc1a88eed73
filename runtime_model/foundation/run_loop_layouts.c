#include "runtime_model/foundation/run_loop_layouts.h"

#include "runtime_model/foundation/cf_header.h"

#define DATA(name, encoding, offset)                                                               \
    { name, encoding, offset, RM_RUN_LOOP_DATA, RM_CF_ANY_TYPE }
#define CODE(name, offset)                                                                         \
    { name, "^?", offset, RM_RUN_LOOP_CODE, RM_CF_ANY_TYPE }
#define OWNED(name, offset, type_id)                                                               \
    { name, "@", offset, RM_RUN_LOOP_OWNED, type_id }
#define UNRETAINED(name, offset, type_id)                                                          \
    { name, "@", offset, RM_RUN_LOOP_UNRETAINED, type_id }
// What all kinds of context start with.
#define CONTEXT(offset)                                                                            \
    {"version", "q", offset, RM_RUN_LOOP_VERSION, RM_CF_ANY_TYPE},                                 \
        {"info", "^v", (offset) + 8, RM_RUN_LOOP_INFO, RM_CF_ANY_TYPE},                            \
        CODE("retain", (offset) + 16), CODE("release", (offset) + 24),                             \
        CODE("copyDescription", (offset) + 32)

static const rm_run_loop_layout layouts[] = {
    {"CFRunLoop", RM_CF_RUN_LOOP,
     .fields = {DATA("wakeUpPort", "", 0), DATA("perRunData", "^v", 8), DATA("pthread", "^v", 16),
                OWNED("commonModes", 32, RM_CF_SET), OWNED("commonModeItems", 40, RM_CF_SET),
                UNRETAINED("currentMode", 48, RM_CF_RUN_LOOP_MODE), OWNED("modes", 56, RM_CF_SET),
                DATA("blocks_head", "^v", 64), DATA("blocks_tail", "^v", 72)}},
    {"CFRunLoopMode", RM_CF_RUN_LOOP_MODE,
     .fields = {OWNED("name", 0, RM_CF_ANY_TYPE), DATA("stopped", "", 8),
                OWNED("sources0", 16, RM_CF_SET), OWNED("sources1", 24, RM_CF_SET),
                OWNED("observers", 32, RM_CF_ARRAY), OWNED("timers", 40, RM_CF_ARRAY),
                OWNED("portToV1SourceMap", 48, RM_CF_DICTIONARY)}},
    {"CFRunLoopObserver", RM_CF_RUN_LOOP_OBSERVER, .teardown = RM_INVALIDATE_OBSERVER,
     .fields = {UNRETAINED("runLoop", 0, RM_CF_RUN_LOOP), DATA("modeCount", "q", 8),
                DATA("activities", "Q", 16), DATA("order", "q", 24), CODE("callout", 32),
                CONTEXT(40)}},
    {"CFRunLoopSource", RM_CF_RUN_LOOP_SOURCE, .teardown = RM_INVALIDATE_SOURCE,
     .fields = {DATA("order", "q", 0), DATA("signaledTime", "Q", 8),
                OWNED("runLoops", 16, RM_CF_BAG), CONTEXT(24), CODE("equal", 64),
                CODE("hash", 72)}},
    {"CFRunLoopTimer", RM_CF_RUN_LOOP_TIMER, .lock = 8, .teardown = RM_INVALIDATE_TIMER,
     .fields = {UNRETAINED("runLoop", 0, RM_CF_RUN_LOOP), OWNED("modes", 8, RM_CF_SET),
                DATA("nextFireDate", "d", 16), DATA("interval", "d", 24),
                DATA("tolerance", "d", 32), DATA("fireTSR", "Q", 40), DATA("order", "q", 48),
                CODE("callout", 56), CONTEXT(64)}},
};

const rm_run_loop_layout *rm_run_loop_layout_of(unsigned type_id) {
    for (size_t i = 0; i < RM_COUNT_OF(layouts); i++)
        if (layouts[i].type_id == type_id)
            return &layouts[i];
    return NULL;
}

// The back ends on every recording of Apple's libmalloc in recordings/.
#include "tests/unit/check.h"
#include "tests/unit/recording.h"

#include <glob.h>

static rm_process process;
static rm_request request;

static rm_request *look_afresh(recording *recorded) {
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    recorded->reads = 0;
    rm_begin_request(&recorded->target, &process, test_arena, (rm_monitor){0}, &request);
    return &request;
}

// `check` returns what is wrong, or null.
static void check_recordings(const char *pattern, const char *(*check)(recording *recorded)) {
    glob_t found;
    CHECK(glob(rm_format(test_arena, "%s/%s.txt", RECORDINGS, pattern), 0, NULL, &found) == 0);
    const char *failure = NULL;
    for (size_t i = 0; i < found.gl_pathc && !failure; i++) {
        recording *recorded = load_recording(test_arena, found.gl_pathv[i]);
        const char *wrong = recorded && recorded->used.count ? check(recorded) : "cannot load it";
        if (wrong)
            failure = rm_format(test_arena, "%s: %s", found.gl_pathv[i], wrong);
    }
    globfree(&found);
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    if (failure)
        fail_test(__FILE__, __LINE__, "%s", failure);
}

static const char *compare(recording *recorded) {
    return compare_with_recording(look_afresh(recorded), recorded, false);
}

TEST(blocks_and_sizes_equal_the_allocators_own) {
    check_recordings("*", compare);
}

#include "runtime_model/dispatch/library.h"

#include "runtime_model/dispatch/layouts.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/c_classes.h"
#include "runtime_model/target/images.h"

static bool has_known_lanes(rm_request *request, uint64_t address) {
    uint8_t offsets[RM_QUEUE_OFFSETS_SIZE];
    return rm_read(request, address, sizeof offsets, "dispatch_queue_offsets", offsets) &&
           rm_u16(offsets + RM_QUEUE_OFFSETS_LABEL) == RM_LANE_LABEL &&
           rm_u16(offsets + RM_QUEUE_OFFSETS_SERIAL_NUMBER) == RM_LANE_SERIAL_NUMBER &&
           rm_u16(offsets + RM_QUEUE_OFFSETS_TARGET) == RM_DISPATCH_TARGET;
}

static rm_libdispatch examine(rm_request *request) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++) {
        uint64_t offsets =
            rm_is_libdispatch(&image) ? rm_image_symbol(request, i, "dispatch_queue_offsets") : 0;
        if (!offsets)
            continue;
        // libdispatch-1477 (macOS 14.4, iOS 17.4) added this function, and stopped storing each
        // count less one.
        bool is_since_1477 = rm_image_symbol(request, i, "_os_object_alloc_bridged") != 0;
        return (rm_libdispatch){.is_known = true,
                                .count_bias = is_since_1477 ? 0 : 1,
                                .has_known_lanes = has_known_lanes(request, offsets)};
    }
    return (rm_libdispatch){0};
}

rm_libdispatch rm_find_libdispatch(rm_request *request) {
    rm_process *process = request->process;
    if (process->libdispatch)
        return *process->libdispatch;
    size_t failures = request->reads.failures;
    rm_libdispatch found = examine(request);
    if (request->reads.failures != failures)
        return found;
    rm_libdispatch *kept = rm_alloc(&process->symbols.arena, 1, sizeof *kept);
    *kept = found;
    process->libdispatch = kept;
    return found;
}

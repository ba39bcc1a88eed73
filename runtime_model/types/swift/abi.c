#include "runtime_model/types/swift/abi.h"

const rm_swift_class_form *rm_swift_class_form_of(uint64_t first_word) {
    static const rm_swift_class_form native = {16, 24, 32, 40, 48, 56};
    static const rm_swift_class_form with_objc = {40, 48, 56, 64, 72, 80};
    return first_word ? &with_objc : &native;
}

rm_swift_abi rm_swift_abi_of(const rm_request *request) {
    // By whether the target is Darwin, and then by its processor.
    static const rm_swift_abi abis[2][2] = {
        [false][RM_CPU_X86_64] = {.least_valid_pointer = 4096, .spare_bits = 0xff00000000000007},
        [false][RM_CPU_ARM64] = {.least_valid_pointer = 4096, .spare_bits = 0xf000000000000007},
        [true][RM_CPU_X86_64] = {.has_objc_interop = true,
                                 .least_valid_pointer = UINT64_C(1) << 32,
                                 .spare_bits = 0xff00000000000007,
                                 .objc_reserved_bits = 1,
                                 .weak_marker_mask = 3,
                                 .weak_marker = 2,
                                 .bridged_objc_bit = UINT64_C(1) << 62},
        [true][RM_CPU_ARM64] = {.has_objc_interop = true,
                                .least_valid_pointer = UINT64_C(1) << 32,
                                .spare_bits = 0xf000000000000007,
                                .objc_reserved_bits = UINT64_C(1) << 63,
                                .weak_marker_mask = UINT64_C(1) << 63 | 1,
                                .weak_marker = 1,
                                .bridged_objc_bit = UINT64_C(1) << 62},
    };
    return abis[request->target->is_darwin][request->target->cpu];
}

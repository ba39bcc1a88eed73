#include "runtime_model/types/swift/abi.h"

const rm_swift_class_form *rm_swift_class_form_of(uint64_t first_word) {
    static const rm_swift_class_form native = {16, 24, 32, 40, 48, 56};
    static const rm_swift_class_form with_objc = {40, 48, 56, 64, 72, 80};
    return first_word ? &with_objc : &native;
}

rm_swift_abi rm_swift_abi_of(const rm_request *request) {
    const rm_target *target = request->target;
    bool is_intel = target->cpu == RM_CPU_X86_64;
    rm_swift_abi abi = {
        .has_objc_interop = target->is_darwin || request->has_libobjc,
        .least_valid_pointer = target->is_darwin ? UINT64_C(1) << 32 : 4096,
        .spare_bits = is_intel ? 0xff00000000000007 : 0xf000000000000007,
    };
    if (!abi.has_objc_interop)
        return abi;
    // Only an Intel Mac marks tagged pointers in the low bit. Its simulators do as iOS does.
    bool tags_low_bit = is_intel && !target->is_simulator;
    abi.objc_reserved_bits = tags_low_bit ? 1 : UINT64_C(1) << 63;
    abi.weak_marker = tags_low_bit ? 2 : 1;
    abi.weak_marker_mask = abi.objc_reserved_bits | abi.weak_marker;
    abi.bridged_objc_bit = UINT64_C(1) << 62;
    return abi;
}

#include "runtime_model/objc/classes/flag_names.h"

rm_flag_names rm_bits_flag_names = {
    [0] = "IS_SWIFT_LEGACY",
    [1] = "IS_SWIFT_STABLE",
    [2] = "HAS_DEFAULT_RR",
    [63] = "IS_RW_POINTER",
};

rm_flag_names rm_bits_flag_names_before_750 = {"IS_SWIFT", "HAS_DEFAULT_RR", "REQUIRES_RAW_ISA"};

rm_flag_names rm_rw_flag_names = {
    [0] = "META",
    [1] = "NOPREOPT_CACHE",
    [2] = "NOPREOPT_SELS",
    [15] = "REQUIRES_RAW_ISA",
    [16] = "HAS_DEFAULT_AWZ",
    [17] = "HAS_CXX_DTOR",
    [18] = "HAS_CXX_CTOR",
    [19] = "REALIZING",
    [20] = "FORBIDS_ASSOCIATED_OBJECTS",
    [21] = "HAS_INSTANCE_SPECIFIC_LAYOUT",
    [22] = "INSTANCES_HAVE_ASSOCIATED_OBJECTS",
    [23] = "LOADED",
    [25] = "CONSTRUCTED",
    [26] = "CONSTRUCTING",
    [27] = "COPIED_RO",
    [28] = "INITIALIZING",
    [29] = "INITIALIZED",
    [30] = "FUTURE",
    [31] = "REALIZED",
};

rm_flag_names rm_ro_flag_names = {
    [0] = "META",
    [1] = "ROOT",
    [2] = "HAS_CXX_STRUCTORS",
    [4] = "HIDDEN",
    [5] = "EXCEPTION",
    [6] = "HAS_SWIFT_INITIALIZER",
    [7] = "IS_ARC",
    [8] = "HAS_CXX_DTOR_ONLY",
    [9] = "HAS_WEAK_WITHOUT_ARC",
    [10] = "FORBIDS_ASSOCIATED_OBJECTS",
    [29] = "FROM_BUNDLE",
    [30] = "FUTURE",
    [31] = "REALIZED",
};

#define SHARED_CACHE_FLAGS                                                                         \
    [12] = "HAS_CUSTOM_DEALLOC_INITIATION", [13] = "REQUIRES_RAW_ISA", [14] = "HAS_DEFAULT_AWZ",   \
    [15] = "HAS_DEFAULT_CORE"

rm_flag_names rm_x86_64_cache_flag_names = {"META", "HAS_CXX_CTOR", "HAS_CXX_DTOR",
                                            SHARED_CACHE_FLAGS};
rm_flag_names rm_arm64_cache_flag_names = {"HAS_CXX_DTOR", "HAS_CXX_CTOR", "META",
                                           SHARED_CACHE_FLAGS};

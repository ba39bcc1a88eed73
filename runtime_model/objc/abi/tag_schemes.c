#include "runtime_model/objc/abi/tag_schemes.h"

const rm_tag_scheme rm_tag_schemes[RM_TAG_SCHEME_COUNT] = {
    {
        .name = "lsb",
        .basic = {1, 0, 0xf, 0, 4},
        .extended = {0xf, 4, 0xff, 0, 12},
        .tag_shift = 1,
    },
    {
        .name = "msb",
        .basic = {0x8000000000000000, 60, 0xf, 4, 4},
        .extended = {0xf000000000000000, 52, 0xff, 12, 12},
        .tag_shift = 60,
    },
    {
        // objc4-818.2
        .name = "split",
        .basic = {0x8000000000000000, 0, 0x7, 1, 4},
        .extended = {0x8000000000000007, 55, 0xff, 9, 12},
        .tag_shift = 0,
        .is_permuted = true,
        .unobfuscated = 0xc000000000000007,
    },
};

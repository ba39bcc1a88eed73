// The names of a class's flags by bit number, from objc4's objc-runtime-new.h, without their
// prefixes: FAST_, RW_, RO_ and FAST_CACHE_.
#pragma once

typedef const char *const rm_flag_names[64];

extern rm_flag_names rm_bits_flag_names, rm_bits_flag_names_before_750;
extern rm_flag_names rm_rw_flag_names, rm_ro_flag_names;
extern rm_flag_names rm_x86_64_cache_flag_names, rm_arm64_cache_flag_names;

enum {
    RM_CACHE_SIZE_MASK = 0x0ff8, // holds the size, rounded to 8, plus the delta
    RM_CACHE_SIZE_DELTA = 8,
    RM_CACHE_SIZE_MASK_BEFORE_866 = 0x1ff8,
    RM_CACHE_MASK_SHIFT = 48, // on arm64, where the mask shares a word with the buckets
    RM_CACHE_BUCKET_BITS_ON_DEVICES = 44,
    RM_CACHE_IS_PREBUILT = 1,
};

// How a reference holds what it points to.
#pragma once

typedef enum rm_strength {
    RM_STRENGTH_UNKNOWN, // nothing records it
    RM_STRONG,
    RM_WEAK,
    RM_UNRETAINED,
    RM_UNOWNED, // Swift's checked, non-owning reference
} rm_strength;

// "strong", "weak", "unretained", "unowned", or null.
static inline const char *rm_strength_name(rm_strength strength) {
    static const char *const names[] = {0, "strong", "weak", "unretained", "unowned"};
    return names[strength];
}

// The spelling is that of getBlockDescriptorName, in clang's CGBlocks.cpp.
#include "runtime_model/blocks/helpers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Skips a number and the underscore after it.
static const char *skip_field(const char *at) {
    size_t digits = strspn(at, "0123456789");
    return digits && at[digits] == '_' ? at + digits + 1 : NULL;
}

rm_helper_evidence rm_helper_evidence_for(const char *symbol, uint64_t offset) {
    static const char prefix[] = "__block_descriptor_";
    if (!symbol || strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return RM_HELPER_UNKNOWN;
    // The size, then the exception flags and the alignment.
    const char *at = skip_field(symbol + sizeof prefix - 1);
    if (!at || !(at = skip_field(at + strspn(at, "ea"))) || !isdigit((unsigned char)*at))
        return RM_HELPER_UNKNOWN;

    // Each capture that needs copying follows, in order: its offset, then its kind.
    rm_helper_evidence evidence = RM_HELPER_SKIPS_WORD;
    while (*at != '_') {
        char *end;
        uint64_t start = strtoull(at, &end, 10);
        if (end == at || !*end)
            return RM_HELPER_UNKNOWN;
        if (start > offset)
            break;
        if (*end == 'n' || *end == 'c') { // a C struct or a C++ class, and its counted name
            bool has_underscore = *end == 'n';
            uint64_t length = strtoull(end + 1, &end, 10) + has_underscore;
            if (strnlen(end, length) < length)
                return RM_HELPER_UNKNOWN;
            at = end + length;
            evidence = RM_HELPER_COPIES_STRUCT;
        } else if (strchr("sobwr", *end)) {
            if (start == offset)
                return RM_HELPER_COPIES_WORD;
            at = end + strspn(end, "sobwrcd"); // how it is disposed of may follow
            evidence = RM_HELPER_SKIPS_WORD;
        } else {
            return RM_HELPER_UNKNOWN;
        }
    }
    return evidence;
}

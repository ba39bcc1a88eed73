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

// Where the list of captures starts. Null for any other symbol, and for one with no such list.
static const char *find_captures(const char *symbol) {
    static const char prefix[] = "__block_descriptor_";
    if (!symbol || strncmp(symbol, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *at = skip_field(symbol + strlen(prefix)); // the size
    if (!at)
        return NULL;
    at += strspn(at, "ea"); // the exception flags
    at = skip_field(at);    // the alignment
    return at && isdigit((unsigned char)*at) ? at : NULL;
}

// Skips "c", a length and the name of a C++ class; or "n", a length, "_" and the description of a C
// struct. Null when the symbol ends too soon.
static const char *skip_struct(const char *kind) {
    char *name;
    uint64_t length = strtoull(kind + 1, &name, 10);
    if (*kind == 'n')
        length++; // the underscore
    return strnlen(name, length) == length ? name + length : NULL;
}

rm_helper_evidence rm_helper_evidence_for(const char *symbol, uint64_t offset) {
    const char *at = find_captures(symbol);
    if (!at)
        return RM_HELPER_UNKNOWN;

    // Each capture that needs copying follows, in order: its offset, then its kind.
    rm_helper_evidence evidence = RM_HELPER_SKIPS_WORD;
    while (*at != '_') {
        char *kind;
        uint64_t start = strtoull(at, &kind, 10);
        if (kind == at || !*kind)
            return RM_HELPER_UNKNOWN;
        if (start > offset)
            break;
        if (*kind == 'n' || *kind == 'c') {
            at = skip_struct(kind);
            if (!at)
                return RM_HELPER_UNKNOWN;
            evidence = RM_HELPER_COPIES_STRUCT;
        } else if (strchr("sobwr", *kind)) { // strong, object, block, weak or __block
            if (start == offset)
                return RM_HELPER_COPIES_WORD;
            at = kind + strspn(kind, "sobwrcd"); // how it is disposed of may follow
            evidence = RM_HELPER_SKIPS_WORD;
        } else {
            return RM_HELPER_UNKNOWN;
        }
    }
    return evidence;
}

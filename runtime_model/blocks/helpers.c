// The spelling is that of getBlockDescriptorName, in clang's CGBlocks.cpp.
#include "runtime_model/blocks/helpers.h"

#include "runtime_model/cxx/demangler.h"
#include "runtime_model/target/images.h"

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

// Each capture that needs copying is listed, in order: its offset, then its kind.
typedef struct entry {
    uint64_t offset;
    const char *kind, *end;
} entry;

static bool is_struct(entry listed) {
    return *listed.kind == 'n' || *listed.kind == 'c';
}

static bool read_entry(const char *at, entry *listed) {
    char *kind;
    listed->offset = strtoull(at, &kind, 10);
    listed->kind = kind;
    if (kind == at || !*kind)
        return false;
    // The others are strong, object, block, weak or __block. How one is disposed of may follow.
    listed->end = is_struct(*listed) ? skip_struct(kind) : kind + strspn(kind, "sobwrcd");
    return listed->end && strchr("ncsobwr", *kind);
}

rm_helper_evidence rm_helper_evidence_for(const char *symbol, uint64_t offset) {
    const char *at = find_captures(symbol);
    if (!at)
        return RM_HELPER_UNKNOWN;
    rm_helper_evidence evidence = RM_HELPER_SKIPS_WORD;
    for (entry listed; *at != '_'; at = listed.end) {
        if (!read_entry(at, &listed))
            return RM_HELPER_UNKNOWN;
        if (listed.offset > offset)
            break;
        if (listed.offset == offset && !is_struct(listed))
            return RM_HELPER_COPIES_WORD;
        evidence = is_struct(listed) ? RM_HELPER_COPIES_STRUCT : RM_HELPER_SKIPS_WORD;
    }
    return evidence;
}

rm_cxx_captures rm_find_cxx_captures(rm_request *request, const rm_block *block) {
    rm_cxx_captures captures = {0};
    rm_place place;
    if (!(block->flags & RM_BLOCK_HAS_CXX_CAPTURES) ||
        !rm_locate(request, block->descriptor, &place) || place.offset != 0)
        return captures;
    uint64_t end = RM_BLOCK_HEADER_SIZE;
    entry listed;
    for (const char *at = find_captures(place.symbol); at && read_entry(at, &listed);
         at = listed.end) {
        const char *name = listed.kind + 1 + strspn(listed.kind + 1, "0123456789");
        if (*listed.kind != 'c' || listed.end < name + strlen("_ZTS"))
            continue;
        name += strlen("_ZTS");
        name = rm_copy_string(request->arena, name, (size_t)(listed.end - name));
        const rm_type *type =
            rm_demangled_cxx_type(request, rm_demangle_cxx_type(request->arena, name));
        if (!type || type->kind != RM_TYPE_CXX || listed.offset < end ||
            listed.offset > block->size || type->size > block->size - listed.offset)
            continue;
        RM_PUSH(request->arena, captures, (rm_cxx_capture){listed.offset, type});
        end = listed.offset + type->size;
    }
    return captures;
}

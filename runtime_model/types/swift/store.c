#include "runtime_model/types/swift/store.h"

#include "runtime_model/memory/files.h"
#include "runtime_model/memory/memory.h"

// What an allocation or a map's entry takes beyond its own bytes.
enum { OVERHEAD = 48 };

rm_swift_store *rm_swift_store_of(rm_request *request) {
    rm_process *process = request->process;
    if (!process->swift_store)
        process->swift_store = rm_keep_swift(request, 1, sizeof(rm_swift_store));
    return process->swift_store;
}

bool rm_is_swift_store_full(rm_request *request) {
    bool is_full = request->process->swift_types.bytes > RM_MAX_SWIFT_STORE;
    request->process->is_stale |= is_full;
    return is_full;
}

void *rm_keep_swift(rm_request *request, size_t count, size_t size) {
    rm_cache *cache = &request->process->swift_types;
    void *memory = rm_alloc(&cache->arena, count, size);
    cache->bytes += count * size + OVERHEAD;
    return memory;
}

const char *rm_keep_swift_text(rm_request *request, const char *text) {
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(rm_keep_swift(request, size, 1), text, size);
}

void rm_remember_swift(rm_request *request, rm_map *map, uint64_t key, const void *value) {
    rm_cache *cache = &request->process->swift_types;
    rm_map_put(&cache->arena, map, key, value);
    cache->bytes += OVERHEAD;
}

bool rm_enter_swift_record(rm_request *request) {
    if (request->swift_nesting == RM_MAX_SWIFT_NESTING || rm_is_swift_store_full(request))
        return false;
    request->swift_nesting++;
    return true;
}

void rm_leave_swift_record(rm_request *request) {
    request->swift_nesting--;
}

size_t rm_read_some_swift_bytes(rm_request *request, uint64_t address, size_t size, void *buffer) {
    if (!address)
        return 0;
    size_t cached = rm_prefetch_from_file(request, address);
    size = rm_min(size, cached ? cached : RM_CACHE_LINE - address % RM_CACHE_LINE);
    size_t failures = request->reads.failures;
    size = rm_read_some(request, address, size, buffer);
    request->process->is_stale |= request->reads.failures != failures;
    return size;
}

bool rm_read_swift_bytes(rm_request *request, uint64_t address, size_t size, void *buffer) {
    for (size_t done = 0; done < size;) {
        uint8_t *rest = (uint8_t *)buffer + done;
        size_t part = rm_read_some_swift_bytes(request, address + done, size - done, rest);
        if (!part)
            return rm_fail_read(request, address, "Swift's record of a type");
        done += part;
    }
    return true;
}

uint64_t rm_read_swift_pointer(rm_request *request, uint64_t address) {
    uint64_t word = 0;
    if (!rm_read_swift_bytes(request, address, sizeof word, &word))
        return 0;
    return rm_strip_code(request, word);
}

uint64_t rm_read_swift_offset(rm_request *request, uint64_t address) {
    uint8_t bytes[sizeof(int32_t)] = {0};
    if (!rm_read_swift_bytes(request, address, sizeof bytes, bytes) || !rm_u32(bytes))
        return 0;
    return rm_relative(address, bytes);
}

uint64_t rm_read_swift_indirectable(rm_request *request, uint64_t address) {
    uint64_t target = rm_read_swift_offset(request, address);
    return target & 1 ? rm_read_swift_pointer(request, target - 1) : target;
}

const char *rm_read_swift_identifier(rm_request *request, uint64_t address) {
    char text[RM_MAX_SWIFT_IDENTIFIER + 1];
    for (size_t length = 0; length < sizeof text;) {
        char *rest = text + length;
        size_t part =
            rm_read_some_swift_bytes(request, address + length, sizeof text - length, rest);
        if (!part)
            return NULL;
        if (memchr(rest, '\0', part))
            return rm_copy_string(request->arena, text, strlen(text));
        length += part;
    }
    return NULL;
}

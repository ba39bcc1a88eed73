#include "runtime_model/objc/classes/class_state.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/flag_names.h"

static rm_flags name_flags(rm_request *request, uint64_t word, uint64_t flag_bits,
                           rm_flag_names names) {
    rm_flags flags = {.word = word};
    for (unsigned bit = 0; bit < 64; bit++)
        if (rm_field(word & flag_bits, bit, 1))
            RM_PUSH(request->arena, flags.names,
                    names[bit] ? names[bit]
                               : rm_format(request->arena, RM_ADDRESS, UINT64_C(1) << bit));
    return flags;
}

// cache_t's last 32 bits are its flags and its count of entries. objc4-866.9 swapped the two.
static uint16_t cache_flags(const rm_abi *abi, const rm_class_header *header) {
    return (uint16_t)(header->cache[1] >> (abi->is_before_866 ? 32 : 48));
}

static uint16_t cache_occupied(const rm_abi *abi, const rm_class_header *header) {
    return (uint16_t)(header->cache[1] >> (abi->is_before_866 ? 48 : 32));
}

static void decode_cache_flags(rm_request *request, const rm_class_header *header,
                               rm_method_cache *cache) {
    const rm_abi *abi = request->abi;
    uint64_t flags = cache_flags(abi, header);
    uint64_t size_mask = abi->is_before_866 ? RM_CACHE_SIZE_MASK_BEFORE_866 : RM_CACHE_SIZE_MASK;
    bool is_arm64 = request->target->cpu == RM_CPU_ARM64;
    cache->occupied = cache_occupied(abi, header);
    cache->fast_size = (uint32_t)(flags & size_mask & ~(uint64_t)RM_CACHE_SIZE_DELTA);
    cache->flags = name_flags(request, flags, ~size_mask,
                              is_arm64 ? rm_arm64_cache_flag_names : rm_x86_64_cache_flag_names);
}

// On arm64 the mask shares a word with the buckets. Returns the mask.
static uint64_t split_buckets(rm_request *request, uint64_t word, rm_method_cache *cache) {
    unsigned width =
        request->abi->is_device ? RM_CACHE_BUCKET_BITS_ON_DEVICES : RM_CACHE_MASK_SHIFT;
    cache->is_prebuilt = word & RM_CACHE_IS_PREBUILT;
    cache->buckets = rm_field(word, 0, width);
    if (cache->is_prebuilt)
        cache->buckets = rm_strip(request, cache->buckets) - RM_CACHE_IS_PREBUILT;
    return word >> RM_CACHE_MASK_SHIFT;
}

static rm_method_cache decode_cache(rm_request *request, const rm_class *cls,
                                    const rm_class_header *header) {
    rm_method_cache cache = {
        .is_known = request->abi->has_symbols,
        // No symbol states the form of cache_t, but this one came in the release that gave it
        // flags.
        .has_flags = rm_symbol(request, "objc_debug_realized_class_generation_count") != 0,
        // A cache_t without flags is the buckets, a 32-bit mask and a 32-bit count.
        .buckets = header->cache[0],
        .occupied = (uint32_t)(header->cache[1] >> 32),
    };
    uint64_t mask = (uint32_t)header->cache[1];
    if (cache.has_flags)
        decode_cache_flags(request, header, &cache);
    if (cache.has_flags && request->target->cpu == RM_CPU_ARM64)
        mask = split_buckets(request, header->cache[0], &cache);
    cache.capacity = mask ? mask + 1 : 0;
    // In an unrealized class, the second word may be the address of a table in the shared cache.
    if (!cls->is_realized) {
        cache.occupied = 0;
        cache.fast_size = 0;
        cache.has_flags = false;
        cache.capacity = 0;
    }
    return cache;
}

bool rm_read_class_rw(rm_request *request, const rm_class *cls, rm_class_rw *rw) {
    uint8_t bytes[RM_RW_RO_OR_EXT + 8];
    *rw = (rm_class_rw){0};
    if (!cls->rw)
        return true;
    if (!rm_read(request, cls->rw, sizeof bytes, "the class data", bytes))
        return false;
    uint64_t ro_or_ext = rm_strip(request, rm_u64(bytes + RM_RW_RO_OR_EXT));
    rw->flags = rm_u32(bytes);
    if (ro_or_ext & RM_RW_POINTS_TO_EXT)
        rw->ext = ro_or_ext - RM_RW_POINTS_TO_EXT;
    return true;
}

bool rm_read_class_state(rm_request *request, const rm_class *cls, rm_class_state *state) {
    rm_class_header header;
    rm_class_rw rw;
    if (!rm_read_class_header(request, cls->address, &header) ||
        !rm_read_class_rw(request, cls, &rw))
        return false;
    *state = (rm_class_state){
        .header = header,
        .rw_ext = rw.ext,
        .cache = decode_cache(request, cls, &header),
        .bits = name_flags(request, header.bits, RM_BITS_FLAG_MASK,
                           request->abi->is_before_750 ? rm_bits_flag_names_before_750
                                                       : rm_bits_flag_names),
        .rw = name_flags(request, rw.flags, UINT32_MAX, rm_rw_flag_names),
        .ro = name_flags(request, cls->ro_flags, UINT32_MAX, rm_ro_flag_names),
    };
    return true;
}

// A flush empties the cache, and the next entry goes in new buckets. Growth looks the same.
bool rm_may_be_flushed(rm_request *request, const uint64_t before[2], const rm_class_header *now) {
    rm_class_header old = {.cache = {before[0], before[1]}};
    uint32_t occupied = cache_occupied(request->abi, now);
    return occupied == 0 || occupied < cache_occupied(request->abi, &old) ||
           now->cache[0] != before[0];
}

bool rm_has_default_rr(rm_request *request, const rm_class *cls) {
    uint64_t bit = request->abi->is_before_750 ? RM_BITS_DEFAULT_RR_BEFORE_750 : RM_BITS_DEFAULT_RR;
    rm_class_header header;
    return rm_read_class_header(request, cls->address, &header) && (header.bits & bit);
}

bool rm_needs_raw_isa(rm_request *request, const rm_class *cls) {
    const rm_abi *abi = request->abi;
    if (abi->is_raw_only || cls->is_swift_only)
        return true;
    if (abi->is_before_781) {
        rm_class_rw rw;
        return rm_read_class_rw(request, cls, &rw) && (rw.flags & RM_RW_REQUIRES_RAW_ISA);
    }
    rm_class_header header;
    return cls->is_realized && rm_read_class_header(request, cls->address, &header) &&
           (cache_flags(abi, &header) & RM_CACHE_RAW_ISA);
}

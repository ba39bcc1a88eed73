// Finding libmalloc's zones, and the back end for each.
#include "runtime_model/malloc/libmalloc.h"

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/malloc.h"
#include "runtime_model/malloc/xzone.h"
#include "runtime_model/target/images.h"

// An app has a handful.
#define RM_MAX_ZONES 1024

enum { LONGEST_NAME = 128 };

static const char library_name[] = "libsystem_malloc";

// The contents of malloc_zones.
typedef struct registry {
    uint64_t *zones;
    uint32_t count;
} registry;

static bool is_libmalloc(const rm_image *image) {
    return strncmp(image->name, library_name, sizeof library_name - 1) == 0;
}

bool rm_is_in_libmalloc(rm_request *request, uint64_t code) {
    rm_place place;
    return rm_locate(request, code, &place) && is_libmalloc(&place.image);
}

static size_t find_libmalloc(rm_request *request) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (is_libmalloc(&image))
            return i;
    return RM_NO_IMAGE;
}

static bool read_registry(rm_request *request, size_t image, registry *registered) {
    uint64_t table_variable = rm_image_symbol(request, image, "malloc_zones");
    uint64_t count_variable = rm_image_symbol(request, image, "malloc_num_zones");
    if (!table_variable || !count_variable)
        return rm_fail(request, RM_ABSENT, 0, "libmalloc has no symbols for its list of zones");
    rm_batch batch = {0};
    rm_want(request, &batch, table_variable, sizeof(uint64_t));
    rm_want(request, &batch, count_variable, sizeof(uint32_t));
    rm_fetch(request, &batch);

    uint64_t table;
    uint32_t count;
    if (!rm_read_word(request, table_variable, "malloc_zones", &table) ||
        !rm_read_u32(request, count_variable, "malloc_num_zones", &count))
        return false;
    if (count > RM_MAX_ZONES)
        return rm_fail(request, RM_OVER_LIMIT, count_variable,
                       "libmalloc lists %" PRIu32 " zones, and the limit is %d", count,
                       RM_MAX_ZONES);
    *registered = (registry){rm_alloc(request->arena, count, sizeof(uint64_t)), count};
    return rm_read(request, table, count * sizeof(uint64_t), "the list of malloc zones",
                   registered->zones);
}

// The index of a zone's first entry, or the count.
static size_t index_of(const registry *registered, uint64_t address) {
    size_t index = 0;
    while (index < registered->count && registered->zones[index] != address)
        index++;
    return index;
}

// malloc_default_zone() returns a zone in libmalloc's own data, which passes each call on to the
// first real one. A library that reorders the zones may register it.
static bool is_virtual_default_zone(rm_request *request, uint64_t address) {
    rm_place place;
    return rm_locate(request, address, &place) && is_libmalloc(&place.image);
}

static const char *read_name(rm_request *request, const uint8_t *header) {
    uint64_t address = rm_u64(header + RM_ZONE_NAME);
    rm_text name;
    if (address && rm_read_text(request, address, LONGEST_NAME, "a malloc zone's name", &name))
        return name.bytes;
    return "(unnamed)";
}

// 0 for a zone that does not say.
static uint32_t read_zone_type(rm_request *request, const uint8_t *header) {
    uint64_t table = rm_strip(request, rm_u64(header + RM_ZONE_INTROSPECTION));
    uint32_t type;
    if (rm_u32(header + RM_ZONE_VERSION) >= RM_FIRST_VERSION_WITH_TYPE &&
        rm_read_u32(request, table + RM_INTROSPECTION_ZONE_TYPE, "a malloc zone's type", &type))
        return type;
    return 0;
}

// A wrapper's first field after its malloc_zone_t, whose size varies, points to the wrapped zone.
// Returns that field's address, or 0.
static uint64_t find_wrapper_fields(const registry *registered, uint64_t address,
                                    const uint8_t *header) {
    for (size_t offset = RM_ZONE_SHORTEST; offset <= RM_ZONE_LONGEST; offset += sizeof(uint64_t)) {
        uint64_t word = rm_u64(header + offset);
        if (word && index_of(registered, word) < registered->count)
            return address + offset;
    }
    return 0;
}

static bool open_padded_zone(rm_request *request, rm_zone *zone) {
    // In this order, each attempt stays within a zone of any of the later kinds.
    return rm_open_magazine(request, RM_SMALL_PAGE, zone) ||
           rm_open_nano(request, RM_SMALL_PAGE, zone) ||
           rm_open_magazine(request, RM_LARGE_PAGE, zone) ||
           rm_open_nano(request, RM_LARGE_PAGE, zone);
}

// Where a sanitizer zone's padding starts, from its first field; 0 for another kind of wrapper.
static uint64_t find_sanitizer_padding(const rm_zone *zone, uint32_t type) {
    if (type == RM_ZONE_TYPE_SANITIZER || strcmp(zone->name, "SanitizerMallocZone") == 0)
        return RM_SANITIZER_PADDING;
    return strcmp(zone->name, "QuarantineMallocZone") == 0 ? RM_OLD_SANITIZER_PADDING : 0;
}

// Sets the zone's back end, unless it is only a wrapper. A sanitizer zone sets its padding's
// address.
static bool open_zone(rm_request *request, const registry *registered, rm_zone *zone,
                      uint64_t *sanitizer_padding) {
    // Another library's zone may be too short for the rest.
    uint8_t header[RM_ZONE_LONGEST + sizeof(uint64_t)] = {0};
    if (rm_read_some(request, zone->address, sizeof header, header) < RM_ZONE_VERSION + 4)
        return rm_fail_read(request, zone->address, "a malloc zone");
    zone->name = read_name(request, header);
    zone->roots = (rm_range){zone->address + RM_ZONE_NAME, sizeof(uint64_t)};

    // Its own checks come first, since the type is in constant data, which a core may leave out.
    if (rm_u32(header + RM_ZONE_VERSION) >= RM_FIRST_VERSION_WITH_TYPE &&
        rm_open_xzone(request, zone))
        return true;
    rm_error xzone_error = request->error;
    uint32_t type = read_zone_type(request, header);
    if (type == RM_ZONE_TYPE_XZONE) {
        request->error = xzone_error;
        return false;
    }
    uint64_t fields = find_wrapper_fields(registered, zone->address, header);
    uint64_t padding = fields ? find_sanitizer_padding(zone, type) : 0;
    if (padding) {
        *sanitizer_padding = fields + padding;
        return true;
    }
    if (fields ? rm_open_pgm(request, fields, zone)
               : zone->address % RM_PAGE == 0 && open_padded_zone(request, zone))
        return true;
    // Malloc stack logging keeps its blocks in an ordinary zone, which is registered too.
    if (strcmp(zone->name, "MallocStackLoggingLiteZone_Wrapper") == 0)
        return true;
    return rm_fail(request, RM_UNSUPPORTED, zone->address,
                   "the malloc zone %s at " RM_ADDRESS " is of an unknown kind", zone->name,
                   zone->address);
}

// A zone that starts on a page has its fields on the next one, so it has at least two.
static void prefetch_zones(rm_request *request, const registry *registered) {
    rm_batch batch = {0};
    for (size_t i = 0; i < registered->count; i++)
        if (registered->zones[i] % RM_PAGE == 0)
            rm_want(request, &batch, registered->zones[i], 2 * (size_t)RM_SMALL_PAGE);
    rm_fetch(request, &batch);
}

void rm_probe_libmalloc(rm_request *request, rm_zones *zones) {
    size_t image = find_libmalloc(request);
    if (image == RM_NO_IMAGE)
        return;
    registry registered;
    if (!read_registry(request, image, &registered)) {
        zones->problem = rm_keep_error(request);
        return;
    }
    prefetch_zones(request, &registered);
    uint64_t sanitizer_padding = 0;
    for (size_t i = 0; i < registered.count; i++) {
        rm_zone zone = {.name = "(unnamed)", .address = registered.zones[i]};
        // While a zone is being added or removed, an entry may be empty or repeat another.
        if (!zone.address || index_of(&registered, zone.address) != i ||
            is_virtual_default_zone(request, zone.address))
            continue;
        size_t failures = request->reads.failures;
        if (!open_zone(request, &registered, &zone, &sanitizer_padding))
            zone.problem = rm_keep_error(request);
        // The first may be the sanitizer zone, without which the others' answers would be wrong.
        if (i == 0 && zone.problem && request->reads.failures != failures) {
            zones->problem = rm_format(
                request->arena, "cannot read the default malloc zone at " RM_ADDRESS, zone.address);
            return;
        }
        if (zone.allocator || zone.problem)
            RM_PUSH(request->arena, zones->zones, zone);
    }
    if (sanitizer_padding)
        rm_apply_quarantine(request, sanitizer_padding, zones);
}

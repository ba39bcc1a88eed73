#include "runtime_model/objc/classes/c_classes.h"

// From libdispatch's object_private.h and object_internal.h: a vtable starts with two functions
// that dispose of an object, and then has the object's type.
enum { VTABLE_DISPOSE = 8, VTABLE_TYPE = 16, VTABLE_SIZE = 24 };

// Both kinds of object have a word of counts after the first.
enum { HEADER_SIZE = 16 };

static const char os_prefix[] = "OS_dispatch_";

static const struct {
    uint64_t type;
    const char *name;
} dispatch_types[] = {
    {0x3, "OS_dispatch_io"},
    {0x101, "OS_dispatch_semaphore"},
    {0x201, "OS_dispatch_group"},
    {0x111, "OS_dispatch_queue_serial"},
    {0x211, "OS_dispatch_queue_concurrent"},
    {0x50311, "OS_dispatch_queue_global"},
    {0x60611, "OS_dispatch_queue_main"},
    {0x60711, "OS_dispatch_queue_runloop"},
    {0x113, "OS_dispatch_source"},
};

static const struct {
    const char *symbol, *name;
} block_classes[] = {
    {"_NSConcreteMallocBlock", "__NSMallocBlock__"},
    {"_NSConcreteStackBlock", "__NSStackBlock__"},
    {"_NSConcreteGlobalBlock", "__NSGlobalBlock__"},
};

static bool is_blocks_runtime(const rm_image *image) {
    return strncmp(image->name, "libBlocksRuntime.", strlen("libBlocksRuntime.")) == 0;
}

static bool find_library(rm_request *request, uint64_t address, rm_image *image) {
    if (request->target->is_darwin || !request->abi->has_swift)
        return false;
    size_t index = rm_image_of_data(request, address);
    return index != RM_NO_IMAGE && rm_image_at(request, index, image) &&
           (rm_is_libdispatch(image) || is_blocks_runtime(image));
}

bool rm_may_be_c_class(rm_request *request, uint64_t address) {
    rm_image image;
    return find_library(request, address, &image);
}

static const char *name_block_class(rm_request *request, uint64_t address) {
    const char *symbol = rm_symbol_at(request, address);
    for (size_t i = 0; symbol && i < RM_COUNT_OF(block_classes); i++)
        if (strcmp(symbol, block_classes[i].symbol) == 0)
            return block_classes[i].name;
    return NULL;
}

static bool is_code(rm_request *request, uint64_t address) {
    rm_region segment;
    return rm_segment_at(request, address, &segment) && !segment.is_writable;
}

static const char *name_vtable(rm_request *request, const uint8_t *vtable) {
    if (!is_code(request, rm_u64(vtable)) || !is_code(request, rm_u64(vtable + VTABLE_DISPOSE)))
        return NULL;
    for (size_t i = 0; i < RM_COUNT_OF(dispatch_types); i++)
        if (dispatch_types[i].type == rm_u64(vtable + VTABLE_TYPE))
            return dispatch_types[i].name;
    return NULL;
}

bool rm_read_c_class(rm_request *request, rm_class *cls) {
    rm_image image;
    uint8_t vtable[VTABLE_SIZE];
    bool is_in_library = find_library(request, cls->address, &image);
    if (is_in_library && is_blocks_runtime(&image)) {
        cls->name = name_block_class(request, cls->address);
    } else if (is_in_library) {
        if (!rm_read(request, cls->address, sizeof vtable, "dispatch's vtable", vtable))
            return false;
        cls->name = name_vtable(request, vtable);
    }
    cls->is_swift_only = cls->is_realized = true;
    cls->instance_start = cls->unaligned_size = HEADER_SIZE;
    return cls->name ||
           rm_fail(request, RM_INVALID, cls->address,
                   RM_ADDRESS " is the class of no known dispatch object or block", cls->address);
}

bool rm_is_os_object(const rm_class *cls) {
    return rm_is_c_class(cls) ? strncmp(cls->name, os_prefix, strlen(os_prefix)) == 0
                              : rm_inherits_from(cls, "OS_object");
}

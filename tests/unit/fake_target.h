// A target made of pages that a test writes. Offsets are spelled out here, not taken from the
// model, so that a wrong one there fails a test.
#pragma once

#include "tests/unit/check.h"

typedef struct fake_target {
    rm_target target;
    rm_process process;
    rm_request request;
    rm_map pages;
    RM_ARRAY(struct fake_symbol) symbols;
    uint64_t next_address; // where fake_alloc goes on
    uint64_t nsobject;
    rm_image image;               // the only one
    RM_ARRAY(rm_region) segments; // of that image; there are none at first
    size_t reads;
    bool is_lost;
} fake_target;

// A libobjc that exports the masks of "x86_64", "arm64" or "arm64e", has the new count rule unless
// `is_781`, and has a realized NSObject.
fake_target *fake_libobjc(const char *layout, bool is_781);
// Takes a fresh look at the target.
rm_request *fake_open(fake_target *fake);
// The same without opening the runtime.
rm_request *fake_begin(fake_target *fake);
// The next request about the same process, after a set of rm_change.
rm_request *fake_open_after(fake_target *fake, unsigned changes);

// Writing maps the pages that it touches.
void fake_write(fake_target *fake, uint64_t address, const void *bytes, size_t size);
void fake_u64(fake_target *fake, uint64_t address, uint64_t value);
void fake_u32(fake_target *fake, uint64_t address, uint32_t value);
uint64_t fake_load(fake_target *fake, uint64_t address);
uint64_t fake_alloc(fake_target *fake, size_t size);
uint64_t fake_string(fake_target *fake, const char *text);

// Defines or moves a symbol; an address of 0 removes it.
void fake_symbol(fake_target *fake, const char *name, uint64_t address);
void fake_variable(fake_target *fake, const char *name, uint64_t value);

// A realized and initialized class with default retain/release, and its metaclass, at `address` or
// with 0 anywhere. `superclass` is 0 for a root.
uint64_t fake_class(fake_target *fake, uint64_t address, const char *name, uint64_t superclass,
                    uint32_t size);
uint64_t fake_rw(fake_target *fake, uint64_t cls);
uint64_t fake_ro(fake_target *fake, uint64_t cls);

typedef struct fake_ivar {
    const char *name, *encoding;
    uint32_t offset, size, log_alignment;
} fake_ivar;

void fake_ivars(fake_target *fake, uint64_t cls, const fake_ivar *ivars, size_t count);
// An instance whose extra_rc is 1.
uint64_t fake_instance(fake_target *fake, uint64_t cls, size_t size);

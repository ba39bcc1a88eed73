// A target of one image, whose Swift structs and enums are declared here with any records at all.
// Offsets are spelled out, not taken from the model.
#pragma once

#include "runtime_model/types/swift/value.h"

enum { SWIFT_IMAGE_TYPES = 256 };

typedef struct swift_image {
    rm_target target;
    rm_process process;
    rm_request request;
    uint8_t *bytes;
    uint32_t builtins_end, masks_end, end; // offsets of what is free
} swift_image;

// One that has no types yet, for Intel's Linux or an iPhone.
swift_image *new_swift_image(rm_arena *arena, bool is_darwin);
void free_swift_image(swift_image *image);

typedef struct swift_declaration {
    bool is_enum, is_generic; // the one parameter is "x"
    bool is_dynamic;          // an enum that the runtime lays out
    uint32_t payload_cases, indirect_cases;
    // Mangled types, in which "#7," is the type of that number. Null is a case without a payload.
    const char *const *fields;
    uint32_t field_count;
} swift_declaration;

void declare_swift_type(swift_image *image, unsigned number, swift_declaration declaration);
// As a builtin type descriptor.
void record_swift_size(swift_image *image, unsigned number, rm_swift_size size);
void record_swift_mask(swift_image *image, unsigned number, uint16_t offset, uint64_t bits);
// Returns its address. `offsets` has one for each field.
uint64_t add_swift_metadata(swift_image *image, unsigned number, rm_swift_size size,
                            const uint32_t *offsets);

// Returns its address. The model keeps what it reads, so add all before asking it anything.
uint64_t add_swift_mangling(swift_image *image, const char *mangling);

// The program being debugged, as the model sees it. This header is all that the model may ask of a
// debugger; there is no way to write or to run. The rest of the folder keeps what the answers say:
// process.h for as long as they hold, request.h for one question.
//
// Only this folder and memory/ call the callbacks. Strings that a callback hands out stay valid for
// as long as the target does.
#pragma once

#include "runtime_model/base/arithmetic.h"

#include <stddef.h>

// The smallest page of any target.
enum { RM_PAGE = 4096 };

typedef enum rm_cpu { RM_CPU_X86_64, RM_CPU_ARM64 } rm_cpu;

typedef struct rm_image {
    const char *directory;
    const char *name;
    uint64_t header; // 0 when the image is not loaded
} rm_image;

// Where an address lies in a loaded image.
typedef struct rm_place {
    rm_image image;
    size_t image_index; // 0 for the executable
    const char *symbol; // null when no symbol covers the address
    uint64_t offset;    // from the symbol
    bool is_made_up;    // the debugger invented the symbol, for stripped code
    // As the linker spells it. May be null when that is `symbol`.
    const char *mangled_symbol;
} rm_place;

// A line of source code. All zeros when it is not known.
typedef struct rm_source_line {
    const char *directory; // may be null
    const char *file;
    uint32_t line;
} rm_source_line;

// A mapping of the process, or a segment of an image.
typedef struct rm_region {
    rm_range range;
    bool is_readable, is_writable;
} rm_region;

enum { RM_REGISTERS_KEPT = 32 };

typedef struct rm_thread {
    uint32_t number; // as the debugger shows it
    uint64_t id;     // the kernel's
    uint64_t stack_pointer, program_counter;
} rm_thread;

typedef struct rm_stack_frame {
    uint64_t start;       // its stack pointer
    uint64_t end;         // the address above its part of the stack; 0 when unknown
    const char *function; // null when unknown
    uint64_t pc;          // in an outer frame, where its call returns to
} rm_stack_frame;

typedef struct rm_target {
    void *context;
    rm_cpu cpu;
    unsigned pointer_size;
    bool is_darwin, is_simulator, is_core;

    // Each of these costs a round trip or more.

    // Returns how many bytes were read, which may be fewer than asked for. `size` is 8 or more.
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    // False once the process has died or the connection has dropped.
    bool (*is_answering)(void *context);
    // The mapping, or the hole between mappings, at an address. False when there is no such list.
    bool (*region)(void *context, uint64_t address, rm_region *region);
    // False past the last thread.
    bool (*thread)(void *context, size_t index, rm_thread *thread);
    // Fills in the general-purpose registers, and leaves the rest of the RM_REGISTERS_KEPT alone.
    void (*registers)(void *context, uint32_t thread_number, uint64_t *values);
    // One register of the innermost frame. False when it cannot be read. May be null.
    bool (*named_register)(void *context, uint32_t thread_number, const char *name,
                           uint64_t *value);
    // The thread's pthread_t, which Darwin's debug server knows; or 0. May be null.
    uint64_t (*pthread_of)(void *context, uint32_t thread_number);
    // Innermost first. False past the last frame.
    bool (*frame)(void *context, uint32_t thread_number, uint32_t index, rm_stack_frame *frame);
    // Whether the thread's innermost function has a call instruction; false when that is unknown.
    bool (*makes_calls)(void *context, uint32_t thread_number);
    // The name of the frame's variable that covers an address, and how far into it that is; or
    // null.
    const char *(*variable_at)(void *context, uint32_t thread_number, uint32_t frame_index,
                               uint64_t address, uint64_t *offset);

    // The debugger answers the rest by itself.

    // The number of threads, and the index of the one that the user is looking at.
    size_t (*thread_count)(void *context, size_t *selected);
    // As `thread`, but with only the number and the id. May be null.
    bool (*thread_ids)(void *context, size_t index, rm_thread *thread);
    // False past the last image.
    bool (*image)(void *context, size_t index, rm_image *image);
    // The address of a symbol, named without Mach-O's leading "_"; or 0.
    uint64_t (*symbol)(void *context, size_t image_index, const char *name);
    // A loaded section, by its name in the image's format.
    bool (*section)(void *context, size_t image_index, const char *name, rm_range *range);
    // False past the last segment. One that is not loaded is empty.
    bool (*segment)(void *context, size_t image_index, size_t index, rm_region *segment);
    // The segment around an address, which is empty if there is none. False when that cannot be
    // told without a list of all. May be null.
    bool (*segment_at)(void *context, uint64_t address, rm_region *segment);
    // Fills in the symbol of `place`. The address is in an image.
    void (*symbol_at)(void *context, uint64_t address, rm_place *place);
    // The line that the code at an address was compiled from. The address is in an image.
    rm_source_line (*source_at)(void *context, uint64_t address);
    // Whether the debug info gives the function at `code` a parameter of this name. May be null.
    bool (*has_parameter)(void *context, uint64_t code, const char *name);
    // As `read`, from the file of the image at that address, up to the end of the section.
    size_t (*read_file)(void *context, uint64_t address, void *buffer, size_t size);
} rm_target;

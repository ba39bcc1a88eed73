// An image's data as the linker wrote it, before the loader or the program changed any. It comes
// from the image's file, so it costs no round trip. Addresses in and out are the process's.
//
// Nothing here sets an error: a file that is missing, or makes no sense, only has nothing to tell.
#pragma once

#include "runtime_model/target/request.h"

// Of an ELF file's table of relocations.
#define RM_MAX_RELOCATION_BYTES 268435456

typedef enum rm_pointer_format {
    RM_POINTERS_ELF,
    RM_POINTERS_PLAIN, // Mach-O, from before chained fixups
    RM_POINTERS_CHAINED,
    RM_POINTERS_CHAINED_ARM64E,
    RM_POINTERS_LOADED, // see rm_open_loaded_image
} rm_pointer_format;

typedef struct rm_image_file {
    rm_request *request;
    uint64_t header;
    uint64_t linked_header; // where the linker put the header
    uint64_t end;           // of the image's last segment
    rm_pointer_format format;
    // It says where every function starts: in ELF's unwind tables, or in LC_FUNCTION_STARTS.
    bool lists_functions;
    rm_map pages;
    struct rm_relocation *relocations;
    size_t relocation_count;
} rm_image_file;

// The file keeps what it reads in the request's arena. False for the system's images on Darwin,
// which the shared cache has rearranged.
bool rm_open_image_file(rm_request *request, size_t image_index, rm_image_file *file);
// For a Mach-O image without a file: the same reads then go to the process, as any other does, and
// may set an error. It is for the caller to use only what the program cannot have changed.
bool rm_open_loaded_image(rm_request *request, size_t image_index, rm_image_file *file);

bool rm_read_compiled(rm_image_file *file, uint64_t address, size_t size, void *buffer);
// The pointer stored at `address`. It is 0 if it is null, or if the loader binds it to a symbol.
// False for a word that the linker cannot have written, as when the debugger has no file and gives
// the process's memory in its place.
bool rm_read_compiled_pointer(rm_image_file *file, uint64_t address, uint64_t *pointer);

// Up to the end of the section, without keeping the bytes. Returns how many were read.
size_t rm_read_file_once(rm_request *request, uint64_t address, size_t size, void *buffer);

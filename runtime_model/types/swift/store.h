// What the process keeps about Swift's types, and the reads that it is made from.
//
// All of it lies in one arena, which is cleared whole. After a read that failed, or once it is
// full, it serves the rest of the request and is then dropped.
#pragma once

#include "runtime_model/types/swift/reflection.h"

// The bytes kept. Past this, types that are new are unknown.
#define RM_MAX_SWIFT_STORE (128 << 20)
// Records that are being read, each for the one before.
#define RM_MAX_SWIFT_NESTING 96
// The name of one type, module or field.
#define RM_MAX_SWIFT_IDENTIFIER 1024
// Generic arguments, tuple elements, function parameters or protocols of one type.
#define RM_MAX_SWIFT_MEMBERS 4096

typedef struct rm_swift_store {
    rm_map types, names;                     // by hash: types, and declarations known by name
    rm_map manglings, descriptors, metadata; // by address: what was made of them
    rm_map sections;                         // by address: their indexes
    rm_map vague_metadata; // what was not wholly understood, in the snapshot with that serial
    uint64_t vague_serial;
    const rm_type *unknown;
} rm_swift_store;

rm_swift_store *rm_swift_store_of(rm_request *request);
bool rm_is_swift_store_full(rm_request *request);

// Zeroed room in the store, and a copy there.
void *rm_keep_swift(rm_request *request, size_t count, size_t size);
const char *rm_keep_swift_text(rm_request *request, const char *text);
// Adds to one of the store's maps.
void rm_remember_swift(rm_request *request, rm_map *map, uint64_t key, const void *value);

// Around reading a record that may lead to others. Where entering fails, there is nothing to leave.
bool rm_enter_swift_record(rm_request *request);
void rm_leave_swift_record(rm_request *request);

// These take read-only bytes from the image's file where they can.
bool rm_read_swift_bytes(rm_request *request, uint64_t address, size_t size, void *buffer);
// At least one byte, or none when that fails, and no more than costs nothing extra.
size_t rm_read_some_swift_bytes(rm_request *request, uint64_t address, size_t size, void *buffer);
// A pointer without its signature; 0 when it cannot be read.
uint64_t rm_read_swift_pointer(rm_request *request, uint64_t address);
// Where a relative pointer leads; 0 for a null one, and when it cannot be read.
uint64_t rm_read_swift_offset(rm_request *request, uint64_t address);
// The same for one that, when odd, leads to a pointer to its target.
uint64_t rm_read_swift_indirectable(rm_request *request, uint64_t address);
// In the request's arena. Null when it is too long, and for an address of 0.
const char *rm_read_swift_identifier(rm_request *request, uint64_t address);

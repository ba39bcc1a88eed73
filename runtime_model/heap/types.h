// What the scan and the graph know of each class and each block literal.
#pragma once

#include "runtime_model/heap/heap.h"

#define RM_NO_TYPE UINT32_MAX

// So many are likely to be spread over many images.
enum { RM_MANY_CLASSES = 64 };

// Adds the type of a class's instances. RM_NO_TYPE for a class that has none on the heap.
uint32_t rm_add_class_type(rm_heap *heap, uint64_t class_address);
// Adds the type of the block at `address`, whose class has the type `class_type`.
uint32_t rm_add_block_type(rm_heap *heap, uint32_t class_type, uint64_t address);

// An object of the type, without its isa.
static inline rm_object rm_object_of_type(const rm_heap_type *type, uint64_t address) {
    return (rm_object){.kind = RM_INSTANCE,
                       .address = address,
                       .pointer = address,
                       .cls = type->cls,
                       .decoder = type->decoder};
}

// The largest block that an allocator gives for an instance. glibc may add 24 bytes to the
// predicted size, and xzone a quarter.
static inline uint64_t rm_largest_block_for(const rm_heap_type *type) {
    return type->malloc_size + rm_max(24, type->malloc_size / 4);
}

// Reads the ivars or the captures, which only a type with likely instances is worth.
void rm_prepare_type(rm_heap *heap, rm_heap_type *type);
// The same for each type that has an object or a possible one.
void rm_prepare_types(rm_heap *heap);

// The standard library's classes on a 64-bit target: offsets in bytes.
//
// libc++'s are those of its first ABI (std::__1), which Apple ships, from <vector>, <string>,
// <__tree>, <__hash_table>, <__memory/shared_ptr.h> and <__functional/function.h>. Its releases
// have renamed the members and dropped __compressed_pair, but have moved nothing.
//
// libstdc++'s are those since GCC 5, from <bits/stl_vector.h>, basic_string.h, stl_tree.h,
// hashtable.h, shared_ptr_base.h and std_function.h.
#pragma once

#include <stdint.h>

typedef enum rm_cxx_library { RM_LIBCXX, RM_LIBSTDCXX } rm_cxx_library;

// The same in both libraries.
enum {
    RM_VECTOR_BEGIN = 0,
    RM_VECTOR_END = 8,
    RM_VECTOR_CAPACITY_END = 16,

    RM_SHARED_POINTEE = 0, // of a shared_ptr and of a weak_ptr
    RM_SHARED_CONTROL = 8,
    RM_CONTROL_COUNTS = 8, // after the vtable pointer

    RM_LARGEST_CXX_VALUE = 56,
};

// The low bit of libc++'s first byte says that a string is long. In its alternate layout, which
// Apple uses on arm64, the high bit of the last byte does.
enum {
    RM_LIBCXX_SHORT_CAPACITY = 22,
    RM_LIBCXX_STRING_LENGTH = 8,
    RM_LIBCXX_STRING_LAST_WORD = 16,
    RM_LIBCXX_STRING_LAST_BYTE = 23,

    RM_LIBSTDCXX_SHORT_CAPACITY = 15,
    RM_LIBSTDCXX_STRING_LENGTH = 8,
    RM_LIBSTDCXX_STRING_BUFFER = 16, // or the capacity of a long string
};

// A red-black tree: map, set, multimap and multiset.
typedef struct rm_tree_layout {
    uint64_t root, count;
    uint64_t sentinel;            // the root's parent, which lies in the container
    uint64_t left, right, parent; // in a node
    uint64_t header_size;         // of a node; the element follows, once it is aligned
} rm_tree_layout;

static const rm_tree_layout rm_tree_layouts[] = {
    [RM_LIBCXX] = {8, 16, 8, .left = 0, .right = 8, .parent = 16, .header_size = 25},
    [RM_LIBSTDCXX] = {16, 40, 8, .left = 16, .right = 24, .parent = 8, .header_size = 32},
};

// The unordered containers. All nodes form one list, and each starts with a pointer to the next.
enum {
    RM_HASH_BUCKETS = 0,
    RM_HASH_BUCKET_COUNT = 8,
    RM_HASH_FIRST_NODE = 16,
    RM_HASH_COUNT = 24,
    RM_LIBCXX_HASH_NODE_HEADER = 16, // the link, and the hash
    RM_LIBSTDCXX_HASH_NODE_HEADER = 8,
};

// libc++ counts in two longs, each one less than the truth, and libstdc++ in two ints. In both, the
// owners together hold one weak count.
enum { RM_LIBCXX_CONTROL_SIZE = 24, RM_LIBSTDCXX_CONTROL_SIZE = 16 };

// libc++'s function has a buffer that is aligned as a long double, and then a pointer to an object
// with a vtable, which may lie in that buffer. libstdc++'s has a buffer and two functions.
enum {
    RM_LIBCXX_FUNCTION_BUFFER = 24,
    RM_LIBCXX_FUNCTION_TARGET = 8, // in that object
    RM_LIBSTDCXX_FUNCTION_MANAGER = 16,
};

// The virtual functions that destroy what a control block owns (__on_zero_shared, or _M_dispose),
// and the target of libc++'s function (destroy).
enum { RM_CONTROL_DISPOSE_SLOT = 2, RM_LIBCXX_FUNCTION_DESTROY_SLOT = 4 };

// The Itanium C++ ABI, 2.5.2 and 2.9.5.
enum {
    RM_VTABLE_PREFIX = 16, // before the address point: the offset to top, and the type_info
    RM_TYPE_INFO_NAME = 8,
};

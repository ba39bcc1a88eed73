// The heap objects of Swift's runtime and standard library: offsets in bytes.
#pragma once

// A capture descriptor, from RemoteInspection/Records.h. After the header come the captures' types,
// and then for each source a type and the way to its metadata. All are relative pointers.
enum {
    RM_SWIFT_CAPTURE_COUNT = 0,
    RM_SWIFT_SOURCE_COUNT = 4,
    RM_SWIFT_BINDING_COUNT = 8,
    RM_SWIFT_CAPTURES_HEADER_SIZE = 12,
    RM_SWIFT_CAPTURE_SIZE = 4,
    RM_SWIFT_SOURCE_PATH = 4,
    RM_SWIFT_SOURCE_SIZE = 8,
};

// SwiftError, from ErrorObject.h. With Objective-C it begins as an NSError does.
enum {
    RM_SWIFT_ERROR_TYPE = 16,
    RM_SWIFT_ERROR_SIZE = 32,
    RM_SWIFT_NSERROR_CODE = 16,
    RM_SWIFT_NSERROR_DOMAIN = 24,
    RM_SWIFT_NSERROR_USER_INFO = 32,
    RM_SWIFT_NSERROR_TYPE = 40,
    RM_SWIFT_NSERROR_SIZE = 72,
};

// The storage of collections, from shims/GlobalObjects.h, and _SliceBuffer.
enum {
    RM_SWIFT_STORAGE_COUNT = 16,

    RM_SWIFT_ARRAY_CAPACITY = 24, // above one bit of flags
    RM_SWIFT_ARRAY_HEADER_SIZE = 32,

    RM_SWIFT_TABLE_SCALE = 32, // one byte: there are 2 to this power buckets
    RM_SWIFT_TABLE_KEYS = 48,
    RM_SWIFT_TABLE_VALUES = 56,
    RM_SWIFT_SET_BITMAP = 56,
    RM_SWIFT_DICTIONARY_BITMAP = 64,

    RM_SWIFT_SLICE_BASE = 8, // where element 0 would be
    RM_SWIFT_SLICE_START = 16,
    RM_SWIFT_SLICE_END = 24, // above one bit of flags
};

// From StringObject.swift and StringStorage.swift.
enum {
    RM_SWIFT_STRING_OBJECT = 8, // after the word with the count and the flags
    RM_SWIFT_STRING_SIZE = 16,
    RM_SWIFT_STRING_COUNT_BITS = 48,
    RM_SWIFT_STRING_TAIL_BIT = 60, // in the count's word: the text follows the object's header

    // In the object's word.
    RM_SWIFT_STRING_ADDRESS_BITS = 60,
    RM_SWIFT_STRING_FOREIGN_BIT = 60,
    RM_SWIFT_STRING_SMALL_BIT = 61,
    RM_SWIFT_STRING_BRIDGED_BIT = 62,
    RM_SWIFT_SMALL_COUNT_SHIFT = 56,
    RM_SWIFT_SMALL_COUNT_BITS = 4,

    RM_SWIFT_SUBSTRING_END = 8,
    RM_SWIFT_SUBSTRING_BASE = 16,
    RM_SWIFT_INDEX_OFFSET_SHIFT = 16,

    RM_SWIFT_STRING_STORAGE_CAPACITY = 16,
    RM_SWIFT_STRING_BREADCRUMBS_BIT = 63, // in that word: a reference follows the text's room
    RM_SWIFT_STRING_STORAGE_COUNT = 24,
    RM_SWIFT_STRING_STORAGE_TEXT = 32,
    RM_SWIFT_SHARED_STRING_START = 24,
};

// AsyncTask, from ABI/Task.h and RemoteInspection/RuntimeInternals.h.
enum {
    RM_SWIFT_JOB_SCHEDULER = 16,
    RM_SWIFT_JOB_FLAGS = 32,
    RM_SWIFT_JOB_ID = 36,
    RM_SWIFT_JOB_RESERVED = 40,
    RM_SWIFT_TASK_RESUME = 56,
    RM_SWIFT_TASK_FRAME = 64,
    // The private part has grown from one release to the next.
    RM_SWIFT_SMALLEST_TASK = 176,
    RM_SWIFT_LARGEST_TASK = 320,
    RM_SWIFT_TASK_ALIGNMENT = 16,
    RM_SWIFT_IS_ASYNC_LET = 1 << 28, // in the flags

    // The flags say which fragments follow, in this order.
    RM_SWIFT_IS_CHILD_TASK = 1 << 24,
    RM_SWIFT_IS_GROUP_CHILD = 1 << 26,
    RM_SWIFT_IS_FUTURE = 1 << 25,
    RM_SWIFT_CHILD_FRAGMENT_SIZE = 16,
    RM_SWIFT_GROUP_FRAGMENT_SIZE = 8,

    // The future's fragment. Its first word has the status in its low bits. The result follows it.
    RM_SWIFT_FUTURE_STATUS_BITS = 2,
    RM_SWIFT_FUTURE_TYPE = 8,
    RM_SWIFT_FUTURE_ERROR = 16,
    RM_SWIFT_FUTURE_SIZE = 24,

    // FutureAsyncContextPrefix, which ends where the first async frame begins.
    RM_SWIFT_PREFIX_RESULT = 0,
    RM_SWIFT_PREFIX_CODE = 8, // and then the context, as in any closure
    RM_SWIFT_PREFIX_SIZE = 32,
};

typedef enum rm_swift_future_status {
    RM_SWIFT_EXECUTING,
    RM_SWIFT_RETURNED,
    RM_SWIFT_THREW,
} rm_swift_future_status;

// The one reader. Every byte of the target comes through here, and nothing else knows how it gets
// here: from the cache, from the target or, in a core, from an image's file.
//
// A round trip to a phone costs as much as 100 KB, so a caller that will need many small pieces
// names them in a batch first. A batch is only a hint: what it misses is read on demand.
//
// A read that fails records its status in the request. `what` names the thing being read, for the
// error: "the class name".
#pragma once

#include "runtime_model/memory/pointers.h"

// Class, ivar and selector names and type encodings. C++ ivars have the longest.
#define RM_MAX_NAME_LENGTH 262144
// How much of a string value is read.
#define RM_MAX_TEXT_LENGTH 1024

// The least that is fetched, since a debugger fetches no less.
enum { RM_CACHE_LINE = 512 };
// The most that one call asks of the target, so that a request can be cancelled between calls. It
// fits in two packets of a debug server, which hold a little under 128 KB each.
enum { RM_LARGEST_FETCH = 252 << 10 };

bool rm_read(rm_request *request, uint64_t address, size_t size, const char *what, void *buffer);
bool rm_read_word(rm_request *request, uint64_t address, const char *what, uint64_t *word);
bool rm_read_u32(rm_request *request, uint64_t address, const char *what, uint32_t *value);
// Reads as much as there is, and returns how much that was.
size_t rm_read_some(rm_request *request, uint64_t address, size_t size, void *buffer);
// The same for bytes that are looked at once, as in a scan, and are not worth caching.
size_t rm_read_once(rm_request *request, uint64_t address, size_t size, void *buffer);
bool rm_is_readable(rm_request *request, uint64_t address);
// Sets the error for a read at `address` that gave too little.
bool rm_fail_read(rm_request *request, uint64_t address, const char *what);

// A whole C string of at most RM_MAX_NAME_LENGTH bytes.
const char *rm_read_name(rm_request *request, uint64_t address, const char *what);
// The start of a C string, up to `limit` bytes or to where memory ends.
bool rm_read_text(rm_request *request, uint64_t address, size_t limit, const char *what,
                  rm_text *text);

// Ranges that are about to be read. All zeros is an empty batch.
typedef struct rm_batch {
    RM_ARRAY(rm_range) ranges;
} rm_batch;

// Adds a range, unless it is cached or its address is 0.
void rm_want(rm_request *request, rm_batch *batch, uint64_t address, size_t size);
// Adds the likely extent of a C string.
void rm_want_name(rm_request *request, rm_batch *batch, uint64_t address);
// Fetches the batch, with neighbours merged into few round trips, and empties it.
void rm_fetch(rm_request *request, rm_batch *batch);
// The same, with what surrounds each range in its image: compilers put related records together.
void rm_fetch_metadata(rm_request *request, rm_batch *batch);
// Reads only what has been fetched, to find the ranges of the next batch. A miss is no error.
bool rm_read_cached(rm_request *request, uint64_t address, size_t size, void *buffer);
// A batch of one range.
void rm_prefetch(rm_request *request, uint64_t address, size_t size);

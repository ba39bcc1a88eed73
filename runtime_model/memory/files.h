// Read-only memory from the file of its image, which costs no round trip.
#pragma once

#include "runtime_model/target/request.h"

// Caches the bytes from `address` on, if the file is sure to have what the process has. Returns how
// many are now cached there, from whatever source.
size_t rm_prefetch_from_file(rm_request *request, uint64_t address);

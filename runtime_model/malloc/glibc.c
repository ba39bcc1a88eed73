#include "runtime_model/malloc/allocator.h"

void rm_probe_glibc(rm_request *request, rm_zones *zones) {
    (void)request, (void)zones;
}

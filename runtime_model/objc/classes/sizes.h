// How many bytes an instance takes.
#pragma once

#include "runtime_model/objc/classes/class.h"

// What class_getInstanceSize returns.
uint64_t rm_instance_size(const rm_class *cls);
// What is asked of malloc for an instance of that size, without extra bytes.
uint64_t rm_requested_size(const rm_class *cls, uint64_t instance_size);

// The runtime moves a class's ivars up when it realizes the class, if the superclass has turned out
// larger than the compiler saw it. That is so for most subclasses of the system's classes.
typedef struct rm_final_size {
    uint64_t slide; // 0 once the class is realized
    uint64_t unaligned_size, instance_size;
    bool is_provisional; // Swift has yet to lay out the class or a superclass
} rm_final_size;

// `cls` comes from rm_class_at.
const rm_final_size *rm_final_size_of(rm_request *request, const rm_class *cls);

// The `used` of rm_final_layout_of, usually without reading the names and types.
bool rm_count_used_bytes(rm_request *request, const rm_class *cls, uint64_t *used);

static inline uint64_t rm_padding(const rm_final_size *size, uint64_t used) {
    return size->instance_size > used ? size->instance_size - used : 0;
}

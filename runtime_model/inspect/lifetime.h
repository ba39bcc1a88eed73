// Whether a Swift object's fields hold values. They do only from its initializer to its deinit, and
// the object records neither how far the one has come nor that the other has ended.
#pragma once

#include "runtime_model/objc/objects/object.h"

typedef enum rm_lifetime {
    RM_FIELDS_SET,
    RM_FIELDS_BEING_SET,       // the selected thread is in an initializer of its class
    RM_FIELDS_BEING_DESTROYED, // its deinit has begun, and seems not to have ended
    RM_FIELDS_DESTROYED,
} rm_lifetime;

// Without `asks_thread` it goes by the count alone, which takes no round trip.
rm_lifetime rm_lifetime_of(rm_request *request, const rm_object *object,
                           const rm_retain_count *count, bool asks_thread);

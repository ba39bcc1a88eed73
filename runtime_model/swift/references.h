// The references of an object that has Swift fields, captures or elements. A subclass of NSObject
// that is written in Swift is one too.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/types/swift/value.h"

// Whether rm_fixed_reference_in tells every reference of every live instance, so that no bytes are
// needed.
bool rm_has_fixed_references(rm_request *request, const rm_decoder *decoder, const rm_class *cls);
// As rm_fixed_swift_reference, for an offset in an instance of such a class.
bool rm_fixed_reference_in(rm_request *request, const rm_decoder *decoder, const rm_class *cls,
                           uint64_t offset, rm_swift_reference *reference);

// Visits every word after the header that may keep memory alive, in order, with its offset in the
// object. `bytes` is the object's whole block, which has `size` bytes. Slots past a collection's
// count are left out. The object must be alive: what a deinitialized one has is stale. After a
// failure nothing is known of the object's words.
bool rm_each_reference_in(rm_request *request, const rm_object *object, const uint8_t *bytes,
                          uint64_t size, rm_swift_visitor visitor);
// As rm_is_swift_number, for a field, a capture or a live element. Without `bytes`, only what all
// instances share is known.
bool rm_is_number_in(rm_request *request, const rm_object *object, const uint8_t *bytes,
                     uint64_t size, uint64_t offset);

// "route.detail", "[2]", "[\"avatar\"]" or "capture0": the name of the slot at `offset`.
// Null where no field or element is known to be.
const char *rm_name_swift_slot(rm_request *request, const rm_object *object, uint64_t offset);
// The part of that name that is the same in all instances, for which none is read.
const char *rm_name_fixed_swift_slot(rm_request *request, const rm_decoder *decoder,
                                     const rm_class *cls, uint64_t offset);

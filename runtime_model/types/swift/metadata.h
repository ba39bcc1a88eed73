// What the files that read metadata share.
#pragma once

#include "runtime_model/types/swift/type_table.h"

// It differs from every other type, and its value witnesses may still give its size.
const rm_type *rm_opaque_swift_type(rm_request *request, uint64_t metadata);

// How far into a class's metadata its own members start: its generic arguments come first.
bool rm_find_swift_members(rm_request *request, const rm_swift_declaration *declaration,
                           int64_t *offset);
// The arguments of a generic type, from the words of its metadata that start at `address`.
bool rm_read_swift_arguments(rm_request *request, const rm_swift_declaration *declaration,
                             uint64_t address, rm_member_list *arguments);
// For a type whose metadata the runtime completes on first use: that metadata, or 0 until then.
uint64_t rm_completed_swift_metadata(rm_request *request, const rm_swift_declaration *declaration);
bool rm_is_completed_on_first_use(const rm_swift_declaration *declaration);

// The executable and its libraries. Nothing here costs a round trip, and a "no" is not an error.
#pragma once

#include "runtime_model/target/request.h"

#define RM_NO_IMAGE SIZE_MAX

// False past the last image.
bool rm_image_at(rm_request *request, size_t index, rm_image *image);
bool rm_is_system_image(const rm_image *image);

// 0 when the image does not define it.
uint64_t rm_image_symbol(rm_request *request, size_t image_index, const char *name);
// By its Mach-O name, such as "__objc_classlist", in an ELF image too.
bool rm_image_section(rm_request *request, size_t image_index, const char *name, rm_range *range);
// False past the last segment. One that is not loaded is empty.
bool rm_image_segment(rm_request *request, size_t image_index, size_t index, rm_region *segment);
// False only when the image's file shows that none of its class names ends with `text`.
bool rm_image_may_have_class_name(rm_request *request, size_t image_index, const char *text);

// The index of the image that has a writable segment at the address, or RM_NO_IMAGE.
size_t rm_image_of_data(rm_request *request, uint64_t address);
// These three are false when the address is in no image.
bool rm_is_in_image(rm_request *request, uint64_t address);
bool rm_segment_at(rm_request *request, uint64_t address, rm_region *segment);
bool rm_locate(rm_request *request, uint64_t address, rm_place *place);
// The whole pages of the segment that has a part of this page; all zeros when none has.
rm_region rm_segment_pages(rm_request *request, uint64_t address);
// The same, sparing a process's first command the list of all segments. It may give zeros for the
// part of a page that lies outside the segment.
rm_region rm_segment_pages_quickly(rm_request *request, uint64_t address);
// The whole pages between images, in order of address. `*next` is 0 at first. False past the last.
bool rm_next_gap(rm_request *request, size_t *next, rm_range *gap);
// The symbol that starts at the address, or null.
const char *rm_symbol_at(rm_request *request, uint64_t address);
// The line that the code at the address was compiled from.
rm_source_line rm_source_at(rm_request *request, uint64_t address);
// By its debug info, whether the function at `code` has a parameter of this name or, for null, any.
bool rm_has_parameter(rm_request *request, uint64_t code, const char *name);

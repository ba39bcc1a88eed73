// An attached category leaves only its lists in the class. Its name, and all of a category that is
// waiting for its class to be realized, are in its image's __objc_catlist. Those of
// Swift class stubs are in __objc_catlist2.
#pragma once

#include "runtime_model/objc/classes/class.h"

// In all the images searched for one class.
#define RM_MAX_CATEGORIES 1048576
// A longer name is cut.
#define RM_MAX_CATEGORY_NAME 256

// A class's lists, with those of its metaclass.
typedef enum rm_slot {
    RM_SLOT_METHODS,
    RM_SLOT_CLASS_METHODS,
    RM_SLOT_PROPERTIES,
    RM_SLOT_CLASS_PROPERTIES,
    RM_SLOT_PROTOCOLS,
    RM_SLOT_COUNT
} rm_slot;

typedef struct rm_category {
    const char *name, *image;
    size_t image_index;
    uint64_t cls; // as compiled: perhaps a stub, or a class that has since moved
    uint64_t lists[RM_SLOT_COUNT];
} rm_category;

typedef RM_ARRAY(rm_category) rm_categories;

// The class's categories, from the images whose headers are keys of `images` and, with
// `in_app_images`, from every image that is not the system's. The keys of `attached` are the lists
// that the class has gained. Those of one image are in load order; across images that order is only
// the likeliest.
bool rm_find_categories(rm_request *request, const rm_class *cls, const rm_map *attached,
                        const rm_map *images, bool in_app_images, rm_categories *categories);
// Every category in an __objc_catlist2 whose class is not missing.
bool rm_find_stub_categories(rm_request *request, rm_categories *categories);
// The name of the category that gave the class a list, which lies in `image`; or null.
const char *rm_name_category(rm_request *request, const rm_class *cls, uint64_t list,
                             const rm_image *image);

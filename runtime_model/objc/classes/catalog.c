#include "runtime_model/objc/classes/catalog.h"

#include "runtime_model/objc/classes/name_index.h"
#include "runtime_model/objc/classes/sizes.h"

typedef struct cataloguer {
    rm_arena *results;
    rm_catalog_query query;
    rm_catalog *catalog;
    // Neighbours in a list of classes mostly share their image.
    size_t image_index;
    rm_image image;
} cataloguer;

static const char *image_name(rm_request *request, cataloguer *c, const rm_class *cls,
                              rm_listed_class listed) {
    if (listed.image_index == RM_NO_IMAGE) {
        rm_place place;
        return rm_locate(request, rm_home_of_class(cls), &place) ? place.image.name : NULL;
    }
    if (listed.image_index != c->image_index)
        rm_image_at(request, listed.image_index, &c->image);
    c->image_index = listed.image_index;
    return c->image.name;
}

// False when something could not be read; the summary then has what could.
static bool measure(rm_request *request, rm_class *cls, bool wants_padding,
                    rm_class_summary *summary) {
    if (!rm_link_superclass(request, cls))
        return false;
    summary->superclass = cls->superclass ? cls->superclass->name : NULL;
    summary->is_disowned = rm_is_disowned(cls);
    if (summary->is_disowned)
        return true;
    const rm_final_size *size = rm_final_size_of(request, cls);
    if (!size)
        return false;
    summary->has_size = true;
    summary->instance_size = size->instance_size;
    summary->is_provisional = size->is_provisional;
    if (!wants_padding || size->is_provisional)
        return true;
    uint64_t used;
    summary->has_padding = rm_count_used_bytes(request, cls, &used);
    summary->padding = summary->has_padding ? rm_padding(size, used) : 0;
    return summary->has_padding;
}

static void add_classes(rm_request *request, void *context, rm_class *classes,
                        const rm_listed_class *listed, size_t count) {
    cataloguer *c = context;
    rm_catalog *catalog = c->catalog;
    size_t first = catalog->classes.count, wanted = 0;
    uint64_t *superclasses = rm_alloc(request->arena, count, sizeof *superclasses);
    for (size_t i = 0; i < count; i++) {
        rm_class_summary summary = {.address = classes[i].address,
                                    .name = classes[i].name,
                                    .runtime_name = classes[i].runtime_name,
                                    .image = image_name(request, c, &classes[i], listed[i]),
                                    .is_nameless = classes[i].is_nameless,
                                    .has_swift_name = rm_has_swift_name(&classes[i]),
                                    .is_realized = classes[i].is_realized};
        if (!c->query.is_wanted(c->query.context, &summary))
            continue;
        rm_copy_class_names(c->results, &summary.name, &summary.runtime_name);
        RM_PUSH(c->results, catalog->classes, summary);
        superclasses[wanted] = classes[i].superclass_address;
        classes[wanted++] = classes[i];
    }
    rm_prefetch_classes(request, superclasses, wanted);
    for (size_t i = 0; i < wanted; i++)
        if (!measure(request, &classes[i], c->query.wants_padding,
                     &catalog->classes.items[first + i]) &&
            !catalog->size_problem)
            catalog->size_problem =
                rm_format(c->results, "%.200s: %s", classes[i].name, request->error.message);
}

bool rm_read_catalog(rm_request *request, rm_catalog_query query, rm_catalog *catalog) {
    *catalog = (rm_catalog){0};
    cataloguer c = {request->arena, query, catalog, .image_index = RM_NO_IMAGE};
    return rm_index_all_classes(request, add_classes, &c, &catalog->problem);
}

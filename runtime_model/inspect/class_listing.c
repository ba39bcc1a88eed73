#include "runtime_model/inspect/class_listing.h"

#include "runtime_model/inspect/class_report.h"
#include "runtime_model/objc/classes/lookup.h"
#include "runtime_model/objc/interface/class_stubs.h"

static bool has_become_a_class(rm_request *request, const rm_class_stub *stub) {
    rm_named_classes made;
    return rm_find_classes(request, stub->name, RM_SEARCH_QUICKLY, &made) && made.classes.count > 0;
}

static void add_stubs(rm_request *request, rm_catalog_query query, rm_class_listing *listing) {
    rm_class_stubs stubs = {0};
    if (!rm_find_class_stubs(request, &stubs))
        listing->stub_problem = rm_keep_error(request);
    for (size_t i = 0; i < stubs.count; i++) {
        const rm_class_stub *stub = stubs.items[i];
        rm_class_summary summary = {.address = stub->address,
                                    .name = stub->name,
                                    .runtime_name = stub->runtime_name,
                                    .image = rm_image_name_at(request, stub->address),
                                    .is_nameless = !stub->runtime_name,
                                    .has_swift_name = stub->runtime_name != NULL,
                                    .is_stub = true};
        if (!query.is_wanted(query.context, &summary) || has_become_a_class(request, stub))
            continue;
        RM_PUSH(request->arena, listing->catalog.classes, summary);
        listing->has_stubs = true;
    }
}

bool rm_read_class_listing(rm_request *request, rm_catalog_query query, rm_class_listing *listing) {
    *listing = (rm_class_listing){0};
    if (!rm_read_catalog(request, query, &listing->catalog))
        return false;
    const rm_class_summaries *classes = &listing->catalog.classes;
    for (size_t i = 0; i < classes->count; i++) {
        listing->has_disowned |= classes->items[i].is_disowned;
        listing->has_provisional |= classes->items[i].is_provisional;
    }
    add_stubs(request, query, listing);
    return true;
}

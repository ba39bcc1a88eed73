#include "runtime_model/inspect/runtime_report.h"

#include "runtime_model/objc/classes/class_list.h"
#include "runtime_model/objc/tables/associations.h"
#include "runtime_model/objc/tables/side_table.h"

static rm_table_location location_of(rm_request *request, bool is_found, const char *symbol,
                                     uint64_t address) {
    if (!is_found)
        return (rm_table_location){.problem = rm_keep_error(request)};
    return (rm_table_location){.symbol = symbol, .address = address};
}

static void find_tables(rm_request *request, rm_runtime_report *report) {
    rm_table_location *tables = report->tables;
    rm_side_tables side;
    bool is_found = rm_find_side_tables(request, &side);
    report->stripe_count = side.stripe_count;
    tables[RM_SIDE_TABLES] = location_of(request, is_found, side.symbol, side.address);

    uint64_t address = 0;
    is_found = rm_find_association_map(request, &address);
    tables[RM_ASSOCIATION_TABLE] = location_of(request, is_found, RM_ASSOCIATIONS_SYMBOL, address);

    is_found = rm_read_variable(request, RM_CLASS_NAMES_SYMBOL, &address);
    tables[RM_CLASS_NAME_TABLE] = location_of(request, is_found, RM_CLASS_NAMES_SYMBOL, address);
}

static const char *path_of(rm_request *request, size_t image_index) {
    rm_image image;
    if (image_index == RM_NO_IMAGE || !rm_image_at(request, image_index, &image))
        return NULL;
    return rm_format(request->arena, "%s/%s", image.directory, image.name);
}

rm_runtime_report rm_report_runtime(rm_request *request) {
    const rm_abi *abi = request->abi;
    rm_runtime_report report = {.abi = abi};
    report.path = path_of(request, abi->image_index);
    report.swift_path = path_of(request, abi->swift_image_index);
    if (!abi->has_objc)
        return report;
    if (!rm_read_tagging(request, &report.tagging))
        report.tagging_problem = rm_keep_error(request);
    find_tables(request, &report);
    return report;
}

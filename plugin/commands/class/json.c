#include "plugin/commands/class/class.h"

#include "plugin/views/ivar.h"
#include "plugin/views/method.h"
#include "plugin/views/object.h"

static void json_flags(output *out, const rm_flags *flags) {
    json_open_array(out, "flags");
    for (size_t i = 0; i < flags->names.count; i++)
        json_string(out, NULL, flags->names.items[i]);
    json_close_array(out);
}

static void json_cache_entries(output *out, const rm_cache_report *entries) {
    if (entries->problem) {
        json_null(out, "entries");
        return;
    }
    json_open_array(out, "entries");
    for (size_t i = 0; i < entries->methods.count; i++) {
        const rm_cached_method *method = &entries->methods.items[i];
        json_open_object(out, NULL);
        json_string(out, "selector", method->selector);
        json_address(out, "imp", method->imp);
        json_string(out, "function", method->function);
        json_string(out, "location", method->location);
        json_bool(out, "forwarded", method->is_forwarded);
        json_count(out, "bucket", method->bucket);
        json_close_object(out);
    }
    json_close_array(out);
}

static void json_cache(output *out, const rm_class_report *report, const rm_cache_report *entries) {
    const rm_method_cache *cache = &report->state.cache;
    json_open_object(out, "cache");
    json_open_array(out, "words");
    json_word(out, NULL, report->state.header.cache[0]);
    json_word(out, NULL, report->state.header.cache[1]);
    json_close_array(out);
    if (cache->is_known)
        json_address(out, "buckets", cache->buckets);
    else
        json_null(out, "buckets");
    json_count_if(out, "capacity", cache->is_known && !cache->is_prebuilt, cache->capacity);
    json_count_if(out, "occupied", cache->is_known, cache->occupied);
    json_bool(out, "prebuilt", cache->is_prebuilt);
    if (cache->has_flags)
        json_flags(out, &cache->flags);
    else
        json_null(out, "flags");
    json_count_if(out, "fast_alloc_size", cache->fast_size, cache->fast_size);
    if (entries)
        json_cache_entries(out, entries);
    json_close_object(out);
}

static void json_record(output *out, const char *key, uint64_t address, const rm_flags *flags) {
    if (!address) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_address(out, "address", address);
    if (flags)
        json_flags(out, flags);
    json_close_object(out);
}

static void json_origin(output *out, const rm_group *group) {
    json_string(out, "origin", origin_name(group->origin));
    json_string(out, "category", group->category);
}

static void json_methods(invocation *call, const char *key, const rm_interface *interface,
                         bool are_of_class) {
    output *out = &call->out;
    json_open_array(out, key);
    for (size_t g = 0; g < interface->groups.count; g++) {
        const rm_group *group = interface->groups.items[g];
        const rm_methods *methods = are_of_class ? &group->class_methods : &group->methods;
        for (size_t i = 0; i < methods->count; i++) {
            const rm_method *method = &methods->items[i];
            json_open_object(out, NULL);
            json_string(out, "selector", method->selector);
            json_string(out, "types", method->types);
            json_address(out, "imp", method->imp);
            json_string(out, "symbol", method->function);
            json_swizzling(out, method);
            json_bool(out, "overridden", method->is_overridden);
            json_origin(out, group);
            json_close_object(out);
        }
    }
    json_close_array(out);
}

static void json_properties(output *out, const char *key, const rm_interface *interface,
                            bool are_of_class) {
    json_open_array(out, key);
    for (size_t g = 0; g < interface->groups.count; g++) {
        const rm_group *group = interface->groups.items[g];
        const rm_properties *list = are_of_class ? &group->class_properties : &group->properties;
        for (size_t i = 0; i < list->count; i++) {
            json_open_object(out, NULL);
            json_string(out, "name", list->items[i].name);
            json_string(out, "attributes", list->items[i].attributes);
            json_origin(out, group);
            json_close_object(out);
        }
    }
    json_close_array(out);
}

static void json_interface(invocation *call, const rm_interface *interface) {
    output *out = &call->out;
    json_properties(out, "properties", interface, false);
    json_properties(out, "class_properties", interface, true);
    json_open_array(out, "protocols");
    for (size_t g = 0; g < interface->groups.count; g++)
        for (size_t i = 0; i < interface->groups.items[g]->protocols.count; i++)
            json_string(out, NULL, interface->groups.items[g]->protocols.items[i]);
    json_close_array(out);
    json_methods(call, "methods", interface, false);
    json_methods(call, "class_methods", interface, true);
    json_open_array(out, "categories");
    for (size_t g = 0; g < interface->groups.count; g++) {
        const rm_group *group = interface->groups.items[g];
        if (group->origin != RM_FROM_CATEGORY)
            continue;
        json_open_object(out, NULL);
        json_string(out, "name", group->category);
        json_string(out, "module", group->image);
        json_bool(out, "attached", !group->is_waiting);
        json_close_object(out);
    }
    json_close_array(out);
}

static void json_records(output *out, const rm_class_report *report, const rm_cache_report *cache) {
    const rm_class *cls = report->cls;
    json_cache(out, report, cache);
    json_open_object(out, "bits");
    json_word(out, "word", report->state.header.bits);
    json_flags(out, &report->state.bits);
    json_close_object(out);
    json_record(out, "rw", cls->rw, &report->state.rw);
    json_record(out, "rw_ext", report->state.rw_ext, NULL);
    json_record(out, "ro", cls->ro, &report->state.ro);
}

void print_class_json(invocation *call, const rm_class_report *report,
                      const rm_cache_report *cache) {
    output *out = &call->out;
    const rm_class *cls = report->cls;
    json_class(out, "class", cls);
    json_class(out, "metaclass", report->metaclass);
    json_superclasses(out, cls);
    json_string(out, "module", report->image);
    json_bool(out, "is_metaclass", cls->is_metaclass);
    json_bool(out, "realized", cls->is_realized);
    json_count_if(out, "instance_size", has_instance_size(report),
                  report->size ? report->size->instance_size : 0);
    if (cls->swift_kind == RM_SWIFT_INSTANCE && cls->swift_record)
        json_address(out, "descriptor", cls->swift_record);
    if (!cls->is_swift_only)
        json_records(out, report, cache);
    json_open_array(out, "ivars");
    for (size_t i = 0; i < report->ivars.count; i++) {
        json_open_object(out, NULL);
        const rm_ivar *ivar = report->ivars.items[i];
        json_ivar_members(out, ivar);
        if (ivar->offset && report->size && report->size->slide)
            json_count(out, "final_offset", ivar->offset + report->size->slide);
        json_close_object(out);
    }
    json_close_array(out);
    if (!cls->is_swift_only)
        json_interface(call, &report->interface);
}

#include "runtime_model/code/code_name.h"

#include "runtime_model/code/compiled_methods.h"
#include "runtime_model/memory/files.h"
#include "runtime_model/objc/classes/class.h"
#include "runtime_model/swift/symbols.h"
#include "runtime_model/types/swift/runtime_name.h"

static const char *read_string(rm_request *request, uint64_t address) {
    rm_text text;
    rm_prefetch_from_file(request, address);
    bool is_read = rm_read_text(request, address, RM_MAX_TEXT_LENGTH, "a method's name", &text);
    return is_read ? text.bytes : NULL;
}

// "?" for a category whose class is missing, or is a Swift class that has not been made yet.
static const char *name_class(rm_request *request, const rm_method_owner *owner) {
    if (owner->class_name) {
        const char *name = read_string(request, owner->class_name);
        return name ? rm_demangle_swift_name(request->arena, name) : NULL;
    }
    uint64_t address;
    rm_class cls;
    bool is_read = rm_read_word(request, owner->class_slot, "a category", &address) &&
                   rm_read_class(request, rm_strip(request, address), &cls);
    return is_read ? cls.name : "?";
}

static const char *name_method(rm_request *request, const rm_compiled_methods *index,
                               const rm_compiled_method *method) {
    const rm_method_owner *owner = &index->owners.items[method->owner];
    char sign = method->is_class_method ? '+' : '-';
    const char *cls = name_class(request, owner);
    const char *selector = read_string(request, method->selector);
    if (!cls || !selector)
        return NULL;
    // Apple's linker merges an image's categories on one class, under the name of the first.
    if (!owner->category_name || request->target->is_darwin)
        return rm_format(request->arena, "%c[%s %s]", sign, cls, selector);
    const char *category = read_string(request, owner->category_name);
    return category ? rm_format(request->arena, "%c[%s(%s) %s]", sign, cls, category, selector)
                    : NULL;
}

static const char *name_methods(rm_request *request, const rm_compiled_methods *index,
                                const rm_compiled_method *methods, size_t count) {
    const char *first = name_method(request, index, &methods[0]);
    if (!first || count == 1)
        return first;
    if (count > 2)
        return rm_format(request->arena, "%s or %zu other methods", first, count - 1);
    const char *second = name_method(request, index, &methods[1]);
    return second ? rm_format(request->arena, "%s or %s", first, second) : NULL;
}

const char *rm_name_location(rm_request *request, uint64_t address) {
    rm_place place;
    if (!rm_locate(request, address, &place) || !place.image.header)
        return rm_format(request->arena, RM_ADDRESS, address);
    uint64_t offset = address - place.image.header;
    return rm_format(request->arena, "%s+" RM_ADDRESS, place.image.name, offset);
}

// `start` is where the debugger takes the function to start, or 0.
static rm_code_name name_stripped_code(rm_request *request, const rm_place *place, uint64_t start,
                                       uint64_t address) {
    rm_error error = request->error;
    const rm_compiled_methods *index = rm_compiled_methods_of(request, place);
    const rm_compiled_method *methods;
    size_t count = rm_methods_at(index, address, &methods);
    if (count)
        start = address;
    else if (start && index->lists_functions)
        count = rm_methods_at(index, start, &methods);
    const char *name = count ? name_methods(request, index, methods, count) : NULL;
    request->error = error;
    if (name)
        return (rm_code_name){name, RM_NAMED_BY_METHOD, start, count};
    name = rm_name_location(request, start ? start : address);
    return (rm_code_name){name, RM_NAMED_BY_OFFSET, start, 0};
}

static rm_code_name name_code(rm_request *request, uint64_t pointer, bool is_start) {
    uint64_t address = rm_strip_code(request, pointer);
    rm_place place;
    if (!rm_locate(request, address, &place))
        return (rm_code_name){.name = rm_format(request->arena, RM_ADDRESS, address)};
    bool has_symbol = place.symbol && !(is_start && place.offset);
    uint64_t start = has_symbol ? address - place.offset : 0;
    if (!has_symbol || place.is_made_up)
        return name_stripped_code(request, &place, start, address);
    const char *in_swift = rm_name_swift_symbol(request, rm_mangled_symbol(&place));
    return (rm_code_name){in_swift ? in_swift : place.symbol, RM_NAMED_BY_SYMBOL, start, 0};
}

rm_code_name rm_name_code(rm_request *request, uint64_t address) {
    return name_code(request, address, false);
}

rm_code_name rm_name_function(rm_request *request, uint64_t address) {
    return name_code(request, address, true);
}

const char *rm_name_frame(rm_request *request, const char *function, uint64_t address) {
    static const char made_up[] = "___lldb_unnamed";
    if (!function || strncmp(function, made_up, strlen(made_up)) == 0)
        return address ? rm_name_code(request, address).name : NULL;
    const char *in_swift = rm_name_swift_symbol(request, function);
    return in_swift ? in_swift : function;
}

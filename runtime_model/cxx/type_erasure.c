// Control blocks and std::function, whose own types do not say what they hold.
#include "runtime_model/cxx/contents.h"
#include "runtime_model/cxx/demangler.h"
#include "runtime_model/cxx/names.h"
#include "runtime_model/cxx/rtti.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

enum { MOST_KEPT_CLASSES = 4096 };

static bool split(rm_request *request, const char *name, rm_cxx_template *parts) {
    return name && rm_split_cxx_template(request->arena,
                                         rm_without_inline_namespaces(request->arena, name), parts);
}

static bool is_template(const rm_cxx_template *parts, const char *name, size_t arguments) {
    return strcmp(parts->name, name) == 0 && parts->count == arguments;
}

static const rm_type *argument_type(rm_request *request, const char *name, rm_cxx_library library) {
    return rm_cxx_type_named(request, name, rm_cxx_dialect_of(request, library));
}

// "T *" gives "T". Null for any other name.
static const char *pointee_name(rm_arena *arena, const char *name) {
    size_t length = strlen(name);
    bool is_pointer = length > 2 && strcmp(name + length - 2, " *") == 0;
    return is_pointer ? rm_copy_string(arena, name, length - 2) : NULL;
}

// Whether the class is that of a control block which deletes a pointer in the usual way.
static bool deletes_pointer(const rm_cxx_template *parts) {
    if (is_template(parts, "std::_Sp_counted_ptr", 2))
        return true;
    if (!is_template(parts, "std::__shared_ptr_pointer", 3) &&
        !is_template(parts, "std::_Sp_counted_deleter", 4))
        return false;
    const char *deleter = parts->arguments[1];
    bool is_default = rm_starts_with(deleter, "std::default_delete<") ||
                      strstr(deleter, ">::__shared_ptr_default_delete<");
    return is_default && !strchr(deleter, '[') &&
           rm_starts_with(parts->arguments[2], "std::allocator<");
}

// What the class of a control block says of the value that it owns.
typedef struct control_class {
    const rm_type *owned; // null if that is not known
    bool is_inline;
} control_class;

static control_class read_control_class(rm_request *request, uint64_t address,
                                        rm_cxx_library library) {
    rm_cxx_template parts;
    if (!split(request, rm_cxx_class_at(request, address), &parts))
        return (control_class){0};
    bool is_made_shared = is_template(&parts, "std::__shared_ptr_emplace", 2) ||
                          is_template(&parts, "std::_Sp_counted_ptr_inplace", 3);
    if (is_made_shared && rm_starts_with(parts.arguments[1], "std::allocator<"))
        return (control_class){argument_type(request, parts.arguments[0], library), true};
    const char *name =
        deletes_pointer(&parts) ? pointee_name(request->arena, parts.arguments[0]) : NULL;
    return (control_class){name ? argument_type(request, name, library) : NULL, false};
}

static control_class find_control_class(rm_request *request, uint64_t address, uint64_t vtable,
                                        rm_cxx_library library, rm_control_classes *known) {
    uint64_t key = vtable << 1 | (library == RM_LIBCXX);
    control_class *found = known ? rm_map_get(&known->by_vtable, key) : NULL;
    if (found)
        return *found;
    if (!known || known->by_vtable.count >= MOST_KEPT_CLASSES)
        return read_control_class(request, address, library);
    found = rm_alloc(known->arena, 1, sizeof *found);
    rm_arena *previous = rm_switch_arena(request, known->arena);
    *found = read_control_class(request, address, library);
    rm_switch_arena(request, previous);
    rm_map_put(known->arena, &known->by_vtable, key, found);
    return *found;
}

static bool find_owned(rm_request *request, uint64_t address, control_class cls,
                       rm_control_block *control) {
    if (!cls.owned)
        return true;
    control->is_inline = cls.is_inline;
    if (cls.is_inline) {
        uint64_t offset = rm_round_up(control->header_size, rm_max(cls.owned->alignment, 1));
        control->owned = (rm_cxx_value){cls.owned, address + offset};
        return true;
    }
    uint64_t pointer;
    if (!rm_read_word(request, address + control->header_size, "a shared_ptr's control block",
                      &pointer))
        return false;
    control->owned = (rm_cxx_value){cls.owned, rm_strip_memory_tag(request, pointer)};
    return true;
}

bool rm_read_control_block(rm_request *request, uint64_t address, rm_cxx_library library,
                           rm_control_classes *known, rm_control_block *control) {
    uint8_t bytes[RM_LIBCXX_CONTROL_SIZE];
    uint64_t size = library == RM_LIBCXX ? RM_LIBCXX_CONTROL_SIZE : RM_LIBSTDCXX_CONTROL_SIZE;
    if (!rm_read(request, address, size, "a shared_ptr's control block", bytes))
        return false;
    const uint8_t *counts = bytes + RM_CONTROL_COUNTS;
    uint64_t uses = library == RM_LIBCXX ? rm_u64(counts) + 1 : rm_u32(counts);
    uint64_t weak = library == RM_LIBCXX ? rm_u64(counts + 8) + 1 : rm_u32(counts + 4);
    rm_region segment;
    uint64_t vtable = rm_strip(request, rm_u64(bytes));
    bool has_vtable = rm_segment_at(request, vtable, &segment);
    if (!has_vtable || uses > INT32_MAX || weak > INT32_MAX || weak == 0)
        return rm_fail(request, RM_INVALID, address, RM_ADDRESS " is no shared_ptr's control block",
                       address);
    *control = (rm_control_block){
        .vtable = vtable, .header_size = size, .use_count = uses, .weak_count = weak - (uses > 0)};
    if (uses == 0)
        return true;
    control_class cls = find_control_class(request, address, vtable, library, known);
    return find_owned(request, address, cls, control);
}

static bool read_libcxx_function(rm_request *request, rm_cxx_value value, const uint8_t *bytes,
                                 rm_cxx_function *function) {
    uint64_t offset = rm_round_up(RM_LIBCXX_FUNCTION_BUFFER, value.type->alignment);
    uint64_t object = rm_strip_memory_tag(request, rm_u64(bytes + offset));
    function->is_empty = object == 0;
    if (function->is_empty)
        return true;
    function->slot = value.address + offset;
    function->storage = object == value.address ? 0 : object;
    const char *name = rm_cxx_class_at(request, object);
    rm_cxx_template parts;
    if (!split(request, name, &parts))
        return true;
    if (!rm_starts_with(parts.name, "std::__function::__func"))
        return rm_fail_cxx_value(request, value, "it points to an object of another class");
    const rm_type *type = argument_type(request, parts.arguments[0], RM_LIBCXX);
    uint64_t target = rm_round_up(RM_LIBCXX_FUNCTION_TARGET, rm_max(type->alignment, 1));
    function->target = (rm_cxx_value){type, object + target};
    return true;
}

// A target lies in the buffer only if it is trivially copyable, as no strong reference is. Of a
// lambda that is not known.
static void read_libstdcxx_function(rm_request *request, rm_cxx_value value, const uint8_t *bytes,
                                    rm_cxx_function *function) {
    uint64_t manager = rm_strip_code(request, rm_u64(bytes + RM_LIBSTDCXX_FUNCTION_MANAGER));
    rm_place place;
    rm_cxx_template parts;
    function->is_empty = manager == 0;
    if (function->is_empty || !rm_locate(request, manager, &place) || place.offset != 0)
        return;
    const char *name = rm_demangle_class_of(request->arena, place.mangled_symbol, "10_M_manager");
    if (!split(request, name, &parts))
        return;
    const rm_type *type = argument_type(request, parts.arguments[parts.count - 1], RM_LIBSTDCXX);
    function->target.type = type;
    if (type->kind == RM_TYPE_BLOCK && type->ownership == RM_STRONG) {
        function->slot = value.address;
        function->storage = rm_strip_memory_tag(request, rm_u64(bytes));
        function->target.address = function->storage;
    }
}

bool rm_read_cxx_function(rm_request *request, rm_cxx_value value, rm_cxx_function *function) {
    uint8_t bytes[RM_LARGEST_CXX_VALUE];
    *function = (rm_cxx_function){0};
    if (!rm_read_cxx_bytes(request, value, bytes))
        return false;
    if (value.type->cxx->dialect.library == RM_LIBCXX)
        return read_libcxx_function(request, value, bytes, function);
    read_libstdcxx_function(request, value, bytes, function);
    return true;
}

#include "runtime_model/foundation/run_loop.h"

#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/run_loop_layouts.h"
#include "runtime_model/swift/decoder.h"

// An object of one of the run loop's types.
typedef struct item {
    rm_request *request;
    const rm_object *object;
    rm_cf_header header;
    const rm_run_loop_layout *layout; // null for another type
    uint64_t lock, fields, size;      // from the object's start
    uint8_t bytes[RM_LARGEST_RUN_LOOP_FIELDS];
} item;

static uint64_t mutex_size(const rm_target *target) {
    if (target->is_darwin)
        return RM_DARWIN_MUTEX_SIZE;
    return target->cpu == RM_CPU_ARM64 ? RM_GLIBC_ARM64_MUTEX_SIZE : RM_GLIBC_X86_64_MUTEX_SIZE;
}

static uint64_t word_of(const item *it, const rm_run_loop_field *field) {
    return rm_u64(it->bytes + field->offset);
}

static bool is_code(rm_request *request, uint64_t pointer) {
    rm_region segment;
    return rm_segment_at(request, rm_strip_code(request, pointer), &segment) &&
           !segment.is_writable;
}

static bool find_object(rm_request *request, uint64_t pointer, rm_object *object) {
    uint64_t isa;
    *object = (rm_object){.address = rm_strip_memory_tag(request, pointer)};
    if (!rm_read_word(request, object->address, "an isa", &isa))
        return false;
    object->cls = rm_class_of_isa(request, isa);
    return object->cls != NULL;
}

static bool has_cf_type(rm_request *request, uint64_t pointer, unsigned type_id) {
    rm_object object;
    rm_cf_header header;
    return find_object(request, pointer, &object) && rm_read_cf_header(request, &object, &header) &&
           header.type_id == type_id;
}

// A pointer back to the run loop may dangle, and so proves nothing.
static bool fits(const item *it, const rm_run_loop_field *field) {
    uint64_t word = word_of(it, field);
    if (!word)
        return true;
    if (field->role == RM_RUN_LOOP_CODE)
        return is_code(it->request, word);
    if (field->role == RM_RUN_LOOP_VERSION)
        return word == 1;
    return field->role != RM_RUN_LOOP_OWNED || field->type_id == RM_CF_ANY_TYPE ||
           has_cf_type(it->request, word, field->type_id);
}

static bool fail_to_fit(const item *it, const char *part) {
    return rm_fail(it->request, RM_INVALID, it->object->address,
                   "the %s at " RM_ADDRESS " does not have the known layout, going by its %s",
                   it->layout->name, it->object->address, part);
}

static bool check_fields(const item *it) {
    uint32_t signature = RM_DARWIN_MUTEX_SIGNATURE;
    if (it->request->target->is_darwin &&
        !rm_read_u32(it->request, it->object->address + it->lock, "a lock", &signature))
        return false;
    if ((signature & ~(uint32_t)RM_DARWIN_MUTEX_IS_FAST) != RM_DARWIN_MUTEX_SIGNATURE)
        return fail_to_fit(it, "lock");
    for (const rm_run_loop_field *field = it->layout->fields; field->name; field++)
        if (!fits(it, field))
            return fail_to_fit(it, field->name);
    return true;
}

// An object of another type is no failure.
static bool open_item(rm_request *request, const rm_object *object, item *it) {
    *it = (item){.request = request, .object = object};
    if (!rm_read_cf_header(request, object, &it->header))
        return true;
    it->layout = rm_run_loop_layout_of(it->header.type_id);
    if (!it->layout)
        return true;
    it->lock = it->header.body - object->address + it->layout->lock;
    it->fields = it->lock + mutex_size(request->target);
    for (const rm_run_loop_field *field = it->layout->fields; field->name; field++)
        it->size = it->fields + field->offset + sizeof(uint64_t);
    return rm_read(request, object->address + it->fields, it->size - it->fields, it->layout->name,
                   it->bytes) &&
           check_fields(it);
}

static bool is_in_system_image(rm_request *request, uint64_t code) {
    rm_place place;
    return rm_locate(request, rm_strip_code(request, code), &place) &&
           rm_is_system_image(&place.image);
}

// The system's callbacks, such as CFRetain and _Block_copy, do retain. The program's own may do
// anything, and without callbacks it often retains by hand.
static rm_strength strength_of_info(const item *it, const rm_run_loop_field *info) {
    bool retains = is_in_system_image(it->request, word_of(it, info + 1)) &&
                   is_in_system_image(it->request, word_of(it, info + 2));
    return retains ? RM_STRONG : RM_STRENGTH_UNKNOWN;
}

static bool is_reference(const rm_run_loop_field *field) {
    return field->role == RM_RUN_LOOP_INFO || field->role == RM_RUN_LOOP_OWNED ||
           field->role == RM_RUN_LOOP_UNRETAINED;
}

static rm_strength strength_of(const item *it, const rm_run_loop_field *field) {
    if (field->role == RM_RUN_LOOP_INFO)
        return strength_of_info(it, field);
    return field->role == RM_RUN_LOOP_OWNED ? RM_STRONG : RM_UNRETAINED;
}

static bool list_held(rm_request *request, const rm_object *object, rm_held_list *list) {
    item it;
    if (!open_item(request, object, &it) || !rm_check_room(request, object->address, list, it.size))
        return false;
    if (!it.layout)
        return true;
    bool is_valid = it.header.bits & RM_RUN_LOOP_IS_VALID;
    list->holder_name = list->kind = it.layout->name;
    if (it.layout->teardown != RM_NO_TEARDOWN)
        list->state = is_valid ? "valid" : "invalidated";
    for (const rm_run_loop_field *field = it.layout->fields; field->name; field++) {
        if (!is_reference(field))
            continue;
        bool can_let_go = is_valid && field->role == RM_RUN_LOOP_INFO;
        rm_add_held(request, list,
                    (rm_held){.name = field->name,
                              .slot = object->address + it.fields + field->offset,
                              .pointer = word_of(&it, field),
                              .strength = strength_of(&it, field),
                              .teardown = can_let_go ? it.layout->teardown : RM_NO_TEARDOWN});
    }
    return true;
}

static void add_field(const item *it, const rm_run_loop_field *field, rm_instance_layout *layout) {
    rm_object info;
    bool is_object = field->role == RM_RUN_LOOP_INFO && word_of(it, field) &&
                     find_object(it->request, word_of(it, field), &info);
    rm_fixed_field fixed = {field->name, is_object ? "@" : field->encoding,
                            it->fields + field->offset, sizeof(uint64_t)};
    rm_ivar *ivar = rm_add_field(it->request->arena, layout, it->object->cls, fixed);
    if (is_reference(field))
        ivar->strength = strength_of(it, field);
}

// Replaces the fields of the class, where the object is one of the run loop's.
static void use_own_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    item it;
    if (!object->address || !open_item(request, object, &it) || !it.layout)
        return;
    uint64_t body = it.header.body - object->address;
    const rm_fixed_field start[] = {
        {"cfinfo", "Q", body - sizeof(uint64_t), sizeof(uint64_t)},
        {"bits", "", body, it.lock - body},
        {"lock", "", it.lock, it.fields - it.lock},
    };
    rm_instance_layout *layout = rm_layout_of_fields(request->arena, object->cls, NULL, 0);
    layout->used = start[0].offset;
    for (size_t i = 0; i < RM_COUNT_OF(start); i++)
        if (start[i].size)
            rm_add_field(request->arena, layout, object->cls, start[i]);
    for (const rm_run_loop_field *field = it.layout->fields; field->name; field++)
        add_field(&it, field, layout);
    *fields = (rm_fields){.layout = layout, .cls = object->cls, .size = it.size};
}

static bool claims_darwin(rm_request *request, const rm_class *cls) {
    return (strcmp(cls->name, "__NSCFType") == 0 || strcmp(cls->name, "__NSCFTimer") == 0) &&
           rm_cf_decoder.claims(request, cls);
}

static bool read_darwin_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    if (!rm_cf_decoder.read_fields(request, object, fields))
        return false;
    use_own_fields(request, object, fields);
    return true;
}

const rm_decoder rm_darwin_type_decoder = {.trait = "cf",
                                           .has_hidden_fields = true,
                                           .has_tail = true,
                                           .claims = claims_darwin,
                                           .count = rm_count_cf_object,
                                           .read_fields = read_darwin_fields,
                                           .looks_alive = rm_instance_looks_alive,
                                           .decode_count_word = rm_decode_cf_count_word,
                                           .list_held = list_held};

static bool claims_corelibs(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->uses_swift_counts && strcmp(cls->name, "Foundation.__NSCFType") == 0;
}

static bool read_corelibs_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    if (!rm_read_swift_fields(request, object, fields))
        return false;
    use_own_fields(request, object, fields);
    return true;
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    return rm_shape_of_class(instance, RM_TAIL_UNKNOWN, shape);
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_corelibs_type_decoder = {.trait = "swift",
                                             .has_own_allocator = true,
                                             .has_tail = true,
                                             .claims = claims_corelibs,
                                             .count = rm_count_swift_object,
                                             .read_fields = read_corelibs_fields,
                                             .looks_alive = rm_swift_object_looks_alive,
                                             .decode_count_word = rm_decode_swift_count_word,
                                             .list_held = list_held,
                                             .swift = &contents};

// Reading a class from its records. Each record gives the address of the next, so many classes are
// read in stages, with one batch for each stage.
#include "runtime_model/objc/classes/c_classes.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/objc/classes/swift_metadata.h"
#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/runtime_name.h"

bool rm_read_class_header(rm_request *request, uint64_t address, rm_class_header *header) {
    uint8_t bytes[RM_CLASS_SIZE];
    if (address % 8)
        return rm_fail(request, RM_INVALID, address, "the class at " RM_ADDRESS " is misaligned",
                       address);
    if (!rm_read(request, address, sizeof bytes, "the class", bytes))
        return false;
    uint64_t bits = rm_u64(bytes + RM_CLASS_BITS);
    *header = (rm_class_header){
        .first_word = rm_u64(bytes),
        .metaclass = rm_u64(bytes) & request->abi->class_mask,
        .superclass = rm_strip(request, rm_u64(bytes + RM_CLASS_SUPERCLASS)),
        .cache = {rm_u64(bytes + RM_CLASS_CACHE), rm_u64(bytes + RM_CLASS_CACHE + 8)},
        .bits = bits,
        .data = rm_round_down(rm_strip(request, bits), 8),
    };
    // Of the metadata that Swift alone uses, only a class's has a superclass.
    if (header->first_word != RM_SWIFT_KIND_CLASS && rm_is_swift_only_header(request, header))
        header->superclass = 0;
    return true;
}

static bool read_swift_part(rm_request *request, uint64_t bits, rm_class *cls) {
    bool has_stable_bit = !request->abi->is_before_750 && (bits & RM_BITS_SWIFT_STABLE);
    cls->is_swift = has_stable_bit || (bits & RM_BITS_SWIFT_LEGACY);
    if (!cls->is_swift)
        return true;
    const rm_swift_class_form *form = rm_swift_class_form_of(cls->address);
    uint32_t flags;
    if (!rm_read_u32(request, cls->address + form->flags, "the Swift class flags", &flags))
        return false;
    // A class built for systems older than Swift 5 carries the legacy bit until it is realized.
    cls->is_stable_swift = has_stable_bit || !(flags & RM_CLASS_IS_PRE_STABLE);
    cls->uses_swift_counts = flags & RM_CLASS_USES_SWIFT_COUNTS;
    uint64_t descriptor = 0;
    if (cls->is_stable_swift &&
        !rm_read_word(request, cls->address + form->descriptor, "the Swift class", &descriptor))
        return false;
    cls->swift_record = rm_strip_code(request, descriptor);
    return true;
}

// Each stage reads the record at `*next`, and sets that to the address of the following one.

static bool read_header(rm_request *request, rm_class *cls, uint64_t *next) {
    if (rm_may_be_c_class(request, *next)) {
        *next = 0;
        return rm_read_c_class(request, cls);
    }
    rm_class_header header;
    if (!rm_read_class_header(request, *next, &header))
        return false;
    if (rm_is_swift_only_header(request, &header)) {
        bool is_read = rm_read_swift_only_class(request, cls);
        *next = cls->swift_kind == RM_SWIFT_INSTANCE ? cls->swift_record : 0;
        return is_read;
    }
    cls->metaclass_address = header.metaclass;
    cls->superclass_address = header.superclass;
    memcpy(cls->memos.cache, header.cache, sizeof header.cache);
    *next = header.data;
    return read_swift_part(request, header.bits, cls);
}

static bool read_rw(rm_request *request, rm_class *cls, uint64_t *next) {
    uint8_t rw[RM_RW_RO_OR_EXT + 8];
    if (!rm_read(request, *next, sizeof rw, "the class data", rw))
        return false;
    uint32_t flags = rm_u32(rw);
    if (!(flags & (RM_RW_REALIZED | RM_RW_FUTURE))) // this is class_ro_t already
        return true;
    cls->rw = *next;
    cls->is_realized = flags & RM_RW_REALIZED;
    cls->has_copied_ro = flags & RM_RW_COPIED_RO;
    *next = rm_strip(request, rm_u64(rw + RM_RW_RO_OR_EXT));
    return true;
}

static bool read_rw_ext(rm_request *request, rm_class *cls, uint64_t *next) {
    (void)cls;
    if (!(*next & RM_RW_POINTS_TO_EXT))
        return true;
    if (!rm_read_word(request, *next - RM_RW_POINTS_TO_EXT + RM_RW_EXT_RO, "class_rw_ext_t", next))
        return false;
    *next = rm_strip(request, *next);
    return true;
}

static bool read_ro(rm_request *request, rm_class *cls, uint64_t *next) {
    uint8_t ro[RM_RO_SIZE];
    cls->ro = *next;
    if (!rm_read(request, cls->ro, sizeof ro, "class_ro_t", ro))
        return false;
    cls->ro_flags = rm_u32(ro);
    cls->is_metaclass = cls->ro_flags & RM_RO_META;
    cls->instance_start = rm_u32(ro + RM_RO_INSTANCE_START);
    cls->unaligned_size = rm_u32(ro + RM_RO_INSTANCE_SIZE);
    if (cls->instance_start > cls->unaligned_size || cls->unaligned_size > RM_MAX_INSTANCE_SIZE)
        return rm_fail(request, RM_INVALID, cls->ro,
                       "class_ro_t at " RM_ADDRESS " gives an impossible instance size", cls->ro);
    cls->ivar_layout = rm_strip(request, rm_u64(ro + RM_RO_IVAR_LAYOUT));
    cls->weak_ivar_layout = rm_strip(request, rm_u64(ro + RM_RO_WEAK_IVAR_LAYOUT));
    cls->base_methods = rm_strip(request, rm_u64(ro + RM_RO_METHODS));
    cls->base_protocols = rm_strip(request, rm_u64(ro + RM_RO_PROTOCOLS));
    cls->base_properties = rm_strip(request, rm_u64(ro + RM_RO_PROPERTIES));
    cls->ivars = rm_strip(request, rm_u64(ro + RM_RO_IVARS));
    *next = rm_strip(request, rm_u64(ro + RM_RO_NAME));
    return true;
}

static const char *read_stored_name(rm_request *request, uint64_t address) {
    static const char what[] = "the class name";
    rm_text start;
    if (!rm_read_text(request, address, RM_USUAL_CLASS_NAME, what, &start))
        return NULL;
    if (!start.is_cut)
        return start.bytes;
    rm_release(request->arena, (char *)start.bytes);
    if (request->long_class_name_bytes > RM_MAX_LONG_CLASS_NAMES) {
        rm_fail(request, RM_OVER_LIMIT, address, "long class names take more than %d bytes in all",
                RM_MAX_LONG_CLASS_NAMES);
        return NULL;
    }
    const char *name = rm_read_name(request, address, what);
    request->long_class_name_bytes += name ? strlen(name) : RM_MAX_NAME_LENGTH;
    return name;
}

static bool read_name(rm_request *request, rm_class *cls, uint64_t *next) {
    if (cls->is_swift_only)
        return rm_is_c_class(cls) || rm_name_swift_only_class(request, cls);
    uint64_t address = *next;
    if (!address && (cls->is_swift || cls->is_metaclass)) {
        cls->name = rm_name_from_swift_metadata(request, cls);
        cls->is_nameless = !cls->name;
        if (cls->is_nameless)
            cls->name =
                rm_format(request->arena, "<lazily named class " RM_ADDRESS ">", cls->address);
        return true;
    }
    cls->runtime_name = read_stored_name(request, address);
    if (!cls->runtime_name)
        return false;
    if (!cls->runtime_name[0])
        return rm_fail(request, RM_INVALID, address, "the class name at " RM_ADDRESS " is empty",
                       address);
    cls->name = rm_demangle_swift_name(request->arena, cls->runtime_name);
    // Generic classes, and those in functions and extensions, have manglings of other forms.
    bool is_still_mangled = strncmp(cls->name, "_Tt", strlen("_Tt")) == 0;
    const char *name = is_still_mangled ? rm_name_from_swift_metadata(request, cls) : NULL;
    if (name)
        cls->name = name;
    return true;
}

static const struct {
    bool (*read)(rm_request *request, rm_class *cls, uint64_t *next);
    size_t size; // 0 for a string
    bool is_objc_only;
} stages[] = {
    {read_header, RM_CLASS_SIZE, false},
    {read_rw, RM_RW_RO_OR_EXT + 8, true},
    {read_rw_ext, RM_RO_SIZE, true},
    {read_ro, RM_RO_SIZE, true},
    {read_name, 0, false},
};

static bool run_stage(rm_request *request, size_t stage, rm_class *cls, uint64_t *next) {
    if (cls->is_swift_only && stages[stage].is_objc_only)
        return true;
    return stages[stage].read(request, cls, next);
}

bool rm_read_class(rm_request *request, uint64_t address, rm_class *cls) {
    *cls = (rm_class){.address = address, .memos.arena = request->arena};
    uint64_t next = address;
    for (size_t stage = 0; stage < RM_COUNT_OF(stages); stage++)
        if (!run_stage(request, stage, cls, &next))
            return false;
    return true;
}

// For the names of Swift's types. It leaves out the last stage, which may ask for those.
static const char *name_objc_class(rm_request *request, uint64_t address) {
    rm_class cls = {.address = address};
    uint64_t next = address;
    for (size_t stage = 0; stages[stage].read != read_name; stage++)
        if (!run_stage(request, stage, &cls, &next))
            return NULL;
    return cls.is_swift_only ? NULL : read_stored_name(request, next);
}

bool rm_open_runtime(rm_request *request, rm_overrides overrides) {
    if (!rm_open_abi(request, overrides))
        return false;
    request->name_objc_class = request->abi->has_objc ? name_objc_class : NULL;
    return true;
}

typedef struct cursor {
    uint64_t next;
    bool has_failed;
} cursor;

static void fetch_stage(rm_request *request, size_t size, const cursor *cursors, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        if (cursors[i].has_failed)
            continue;
        if (size)
            rm_want(request, &batch, cursors[i].next, size);
        else
            rm_want_name(request, &batch, cursors[i].next);
    }
    rm_fetch_metadata(request, &batch);
}

void rm_read_classes(rm_request *request, rm_class *classes, size_t count) {
    cursor *cursors = rm_alloc(request->arena, count, sizeof *cursors);
    for (size_t i = 0; i < count; i++) {
        classes[i] = (rm_class){.address = classes[i].address, .memos.arena = request->arena};
        cursors[i].next = classes[i].address;
    }
    for (size_t stage = 0; stage < RM_COUNT_OF(stages); stage++) {
        fetch_stage(request, stages[stage].size, cursors, count);
        for (size_t i = 0; i < count; i++)
            if (!cursors[i].has_failed)
                cursors[i].has_failed = !run_stage(request, stage, &classes[i], &cursors[i].next);
    }
    rm_release(request->arena, cursors);
}

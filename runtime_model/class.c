#include "runtime_model/class.h"

#include "runtime_model/layouts/raw_isa.h"
#include "runtime_model/memory.h"
#include "runtime_model/swift_name.h"

static bool find_ro(rm_runtime *runtime, rm_class *cls) {
    uint64_t data = rm_strip(runtime, cls->bits) & ~UINT64_C(7);
    uint8_t rw[RM_RW_RO_OR_EXT + 8];
    if (!rm_read(runtime, data, sizeof rw, "the class data", rw))
        return false;
    cls->ro = data;
    if (!(rm_u32(rw) & (RM_RW_REALIZED | RM_RW_FUTURE)))
        return true;
    cls->rw = data;
    cls->rw_flags = rm_u32(rw);
    cls->is_realized = cls->rw_flags & RM_RW_REALIZED;
    cls->ro = rm_strip(runtime, rm_u64(rw + RM_RW_RO_OR_EXT));
    if (!(cls->ro & 1))
        return true;
    cls->rw_ext = cls->ro - 1;
    if (!rm_read_word(runtime, cls->rw_ext + RM_RW_EXT_RO, "class_rw_ext_t", &cls->ro))
        return false;
    cls->ro = rm_strip(runtime, cls->ro);
    return true;
}

static const char *read_stored_name(rm_runtime *runtime, uint64_t address) {
    static const char what[] = "the class name";
    rm_text start;
    if (!rm_read_text(runtime, address, RM_USUAL_CLASS_NAME, what, &start))
        return NULL;
    if (!start.is_cut)
        return start.bytes;
    rm_release(runtime->arena, (char *)start.bytes);
    if (runtime->long_class_name_bytes > RM_MAX_LONG_CLASS_NAMES) {
        rm_fail(runtime, RM_OVER_LIMIT, address, "long class names take more than %d bytes in all",
                RM_MAX_LONG_CLASS_NAMES);
        return NULL;
    }
    const char *name = rm_read_name(runtime, address, what);
    runtime->long_class_name_bytes += name ? strlen(name) : RM_MAX_NAME_LENGTH;
    return name;
}

static bool read_name(rm_runtime *runtime, uint64_t address, rm_class *cls) {
    if (!address && (cls->is_swift || cls->is_metaclass)) {
        cls->name = rm_format(runtime->arena, "<lazily named class " RM_ADDRESS ">", cls->address);
        return true;
    }
    cls->runtime_name = read_stored_name(runtime, address);
    if (!cls->runtime_name)
        return false;
    if (!cls->runtime_name[0])
        return rm_fail(runtime, RM_INVALID, address, "the class name at " RM_ADDRESS " is empty",
                       address);
    cls->name = rm_demangle_swift_name(runtime->arena, cls->runtime_name);
    return true;
}

static bool read_ro(rm_runtime *runtime, rm_class *cls) {
    uint8_t ro[RM_RO_SIZE];
    if (!rm_read(runtime, cls->ro, sizeof ro, "class_ro_t", ro))
        return false;
    cls->ro_flags = rm_u32(ro);
    cls->is_metaclass = cls->ro_flags & RM_RO_META;
    cls->instance_start = rm_u32(ro + RM_RO_INSTANCE_START);
    cls->unaligned_size = rm_u32(ro + RM_RO_INSTANCE_SIZE);
    if (cls->instance_start > cls->unaligned_size || cls->unaligned_size > RM_MAX_INSTANCE_SIZE)
        return rm_fail(runtime, RM_INVALID, cls->ro,
                       "class_ro_t at " RM_ADDRESS " gives an impossible instance size", cls->ro);
    cls->ivar_layout = rm_strip(runtime, rm_u64(ro + RM_RO_IVAR_LAYOUT));
    cls->weak_ivar_layout = rm_strip(runtime, rm_u64(ro + RM_RO_WEAK_IVAR_LAYOUT));
    cls->base_methods = rm_strip(runtime, rm_u64(ro + RM_RO_METHODS));
    cls->base_protocols = rm_strip(runtime, rm_u64(ro + RM_RO_PROTOCOLS));
    cls->base_properties = rm_strip(runtime, rm_u64(ro + RM_RO_PROPERTIES));
    cls->ivars = rm_strip(runtime, rm_u64(ro + RM_RO_IVARS));
    return read_name(runtime, rm_strip(runtime, rm_u64(ro + RM_RO_NAME)), cls);
}

bool rm_read_class(rm_runtime *runtime, uint64_t address, rm_class *cls) {
    uint8_t bytes[RM_CLASS_SIZE];
    if (address % 8)
        return rm_fail(runtime, RM_INVALID, address, "the class at " RM_ADDRESS " is misaligned",
                       address);
    if (!rm_read(runtime, address, sizeof bytes, "the class", bytes))
        return false;
    uint64_t bits = rm_u64(bytes + RM_CLASS_BITS);
    uint64_t swift = RM_BITS_SWIFT_LEGACY | (runtime->is_before_750 ? 0 : RM_BITS_SWIFT_STABLE);
    *cls = (rm_class){
        .address = address,
        .metaclass_address = rm_u64(bytes) & runtime->class_mask,
        .superclass_address = rm_strip(runtime, rm_u64(bytes + RM_CLASS_SUPERCLASS)),
        .cache = {rm_u64(bytes + RM_CLASS_CACHE), rm_u64(bytes + RM_CLASS_CACHE + 8)},
        .bits = bits,
        .is_swift = bits & swift,
    };
    return find_ro(runtime, cls) && read_ro(runtime, cls);
}

// Where the root class is the missing one, so is the root metaclass.
static bool is_under_missing_root(rm_runtime *runtime, const rm_class *cls) {
    rm_class metaclass = *cls;
    if (!cls->is_metaclass && !rm_read_class(runtime, cls->metaclass_address, &metaclass))
        return false;
    return !cls->rw && !metaclass.rw && metaclass.is_metaclass && !metaclass.metaclass_address;
}

// Class, metaclass, root metaclass: the last is its own class.
static bool check_isa_chain(rm_runtime *runtime, const rm_class *cls) {
    uint64_t current = cls->metaclass_address;
    if (!current && is_under_missing_root(runtime, cls))
        return true;
    for (int steps = cls->is_metaclass ? 1 : 2; steps > 0; steps--) {
        uint64_t next;
        if (!rm_read_word(runtime, current, "the metaclass", &next))
            return false;
        next &= runtime->class_mask;
        if (!next && is_under_missing_root(runtime, cls))
            return true;
        if (next == current && (cls->is_metaclass || current != cls->address))
            return true;
        current = next;
    }
    return rm_fail(runtime, RM_INVALID, cls->address,
                   "the isa chain of the class at " RM_ADDRESS " does not end at a root metaclass",
                   cls->address);
}

static bool fail_too_deep(rm_runtime *runtime, uint64_t address) {
    return rm_fail(runtime, RM_OVER_LIMIT, address,
                   "the class at " RM_ADDRESS " has more than %d superclasses", address,
                   RM_MAX_CLASS_DEPTH - 1);
}

static bool fail_in_chain(rm_runtime *runtime, size_t index, uint64_t address) {
    return index > 0 &&
           rm_fail(runtime, runtime->error.kind, runtime->error.address,
                   "bad superclass " RM_ADDRESS ": %s", address, runtime->error.message);
}

void rm_assume_root(rm_runtime *runtime) {
    uint64_t address = rm_symbol(runtime, "OBJC_CLASS_$_NSObject");
    if (!address)
        return;
    rm_class *root = rm_alloc(runtime->arena, 1, sizeof *root);
    *root = (rm_class){.address = address,
                       .name = "NSObject",
                       .ro_flags = RM_RO_ROOT,
                       .unaligned_size = sizeof(uint64_t),
                       .is_realized = true,
                       .depth = 1};
    root->runtime_name = root->name;
    runtime->assumed_root = root;
}

static bool is_assumed_root(const rm_runtime *runtime, uint64_t address) {
    return runtime->assumed_root && runtime->assumed_root->address == address;
}

typedef RM_ARRAY(rm_class) class_chain;

// Reads upward until a root, or a class that is already known, which goes in `known`.
static bool read_chain(rm_runtime *runtime, uint64_t address, class_chain *chain,
                       const rm_class **known) {
    uint64_t next = address;
    do {
        for (size_t i = 0; i < chain->count; i++)
            if (chain->items[i].address == next)
                return rm_fail(runtime, RM_INVALID, next,
                               "the class at " RM_ADDRESS " is its own superclass", next);
        if (chain->count == RM_MAX_CLASS_DEPTH)
            return fail_too_deep(runtime, address);
        rm_class cls;
        if (!rm_read_class(runtime, next, &cls))
            return fail_in_chain(runtime, chain->count, next);
        RM_PUSH(runtime->arena, *chain, cls);
        next = cls.superclass_address;
        *known = is_assumed_root(runtime, next) ? runtime->assumed_root
                                                : rm_map_get(&runtime->classes, next);
    } while (next && !*known);
    // Leading up to the real NSObject, or to a class that is proven, is proof enough.
    for (size_t i = 0; i < chain->count && !(*known && runtime->assumed_root); i++)
        if (!check_isa_chain(runtime, &chain->items[i]))
            return fail_in_chain(runtime, i, chain->items[i].address);
    return !*known || (*known)->depth + chain->count <= RM_MAX_CLASS_DEPTH ||
           fail_too_deep(runtime, address);
}

const rm_class *rm_class_at(rm_runtime *runtime, uint64_t address) {
    const rm_class *newest = rm_map_get(&runtime->classes, address);
    if (newest)
        return newest;
    if (runtime->wants_only_names && is_assumed_root(runtime, address))
        return runtime->assumed_root;
    class_chain chain = {0};
    bool is_valid = read_chain(runtime, address, &chain, &newest);
    for (size_t i = chain.count; is_valid && i-- > 0;) {
        rm_class *cls = rm_alloc(runtime->arena, 1, sizeof *cls);
        *cls = chain.items[i];
        cls->superclass = newest;
        cls->depth = newest ? newest->depth + 1 : 1;
        rm_map_put(runtime->arena, &runtime->classes, cls->address, cls);
        newest = cls;
    }
    rm_release(runtime->arena, chain.items);
    return is_valid ? newest : NULL;
}

bool rm_read_class_in_passing(rm_runtime *runtime, uint64_t address, rm_class *cls) {
    if (!rm_read_class(runtime, address, cls))
        return false;
    if (cls->superclass_address &&
        !(cls->superclass = rm_class_at(runtime, cls->superclass_address)))
        return false;
    cls->depth = cls->superclass ? cls->superclass->depth + 1 : 1;
    return true;
}

bool rm_inherits_from(const rm_class *cls, const char *name) {
    while (cls && strcmp(cls->name, name) != 0)
        cls = cls->superclass;
    return cls != NULL;
}

// The runtime also clears the superclass of each subclass, once it has read their image.
bool rm_is_disowned(const rm_class *cls) {
    while (!cls->rw && cls->superclass)
        cls = cls->superclass;
    return !cls->rw && !cls->superclass_address && !(cls->ro_flags & RM_RO_ROOT);
}

bool rm_has_default_rr(const rm_runtime *runtime, const rm_class *cls) {
    return cls->bits &
           (runtime->is_before_750 ? RM_BITS_DEFAULT_RR_BEFORE_750 : RM_BITS_DEFAULT_RR);
}

uint16_t rm_cache_flags(const rm_runtime *runtime, const rm_class *cls) {
    return (uint16_t)(cls->cache[1] >> (runtime->is_before_866 ? 32 : 48));
}

uint16_t rm_cache_occupied(const rm_runtime *runtime, const rm_class *cls) {
    return (uint16_t)(cls->cache[1] >> (runtime->is_before_866 ? 48 : 32));
}

bool rm_needs_raw_isa(const rm_runtime *runtime, const rm_class *cls) {
    if (runtime->is_raw_only)
        return true;
    return runtime->is_before_781
               ? cls->rw_flags & RM_RW_REQUIRES_RAW_ISA
               : cls->is_realized && rm_cache_flags(runtime, cls) & RM_CACHE_RAW_ISA;
}

static const char *after_prefix(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] ? text + length : NULL;
}

const char *rm_zombie_of(const rm_class *cls) {
    return cls->superclass_address ? NULL : after_prefix(cls->name, "_NSZombie_");
}

const char *rm_observed_class(const rm_class *cls) {
    // Foundation puts dots before the prefix when the observed class is a Swift one.
    const char *name = cls->name + strspn(cls->name, ".");
    return cls->superclass && after_prefix(name, "NSKVONotifying_") ? cls->superclass->name : NULL;
}

bool rm_is_system_class(const rm_runtime *runtime, const rm_class *cls) {
    rm_place place;
    return rm_locate(runtime, cls->address, &place) && rm_is_system_image(&place.image);
}

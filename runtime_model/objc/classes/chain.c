// A class with its superclasses: checking the chain, and keeping it for as long as it holds.
#include "runtime_model/objc/abi/isa.h"
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/classes/swift_metadata.h"

// Hostile memory could make a prefetch go through any number of superclasses.
enum { MOST_PREFETCHED_LEVELS = 32 };

typedef RM_ARRAY(rm_class) class_array;

// A class that has been read in full, at this stop or at an earlier one.
static const rm_class *known_class(const rm_request *request, uint64_t address) {
    const rm_class *cls = rm_cache_get(&request->process->snapshot.classes, address);
    return cls ? cls : rm_cache_get(&request->process->classes, address);
}

static void add_unknown(rm_request *request, uint64_t address, rm_map *seen, class_array *unknown) {
    if (!address || known_class(request, address) || rm_map_get(seen, address))
        return;
    rm_map_put(request->arena, seen, address, seen);
    RM_PUSH(request->arena, *unknown, (rm_class){.address = address});
}

// Adds the superclasses one level at a time, since only a class's header tells its superclass.
static void add_superclasses(rm_request *request, rm_map *seen, class_array *unknown) {
    size_t first = 0;
    for (int level = 0; level < MOST_PREFETCHED_LEVELS && first < unknown->count; level++) {
        size_t end = unknown->count;
        rm_batch batch = {0};
        for (size_t i = first; i < end; i++)
            rm_want(request, &batch, unknown->items[i].address, RM_CLASS_SIZE);
        rm_fetch_metadata(request, &batch);
        for (; first < end; first++) {
            rm_class_header header;
            if (rm_read_class_header(request, unknown->items[first].address, &header))
                add_unknown(request, header.superclass, seen, unknown);
            else
                unknown->items[first].address = 0;
        }
    }
}

// What is read again of a kept class at a later stop.
static void want_check(rm_request *request, const rm_class *cls, rm_batch *batch) {
    rm_want(request, batch, cls->address, RM_CLASS_SIZE);
    if (!cls->runtime_name)
        rm_want(request, batch, cls->ro + RM_RO_NAME, sizeof(uint64_t));
}

void rm_prefetch_classes(rm_request *request, const uint64_t *addresses, size_t count) {
    rm_arena *arena = request->arena;
    const struct rm_allocation *mark = arena->newest;
    rm_batch headers = {0};
    rm_map seen = {0};
    class_array unknown = {0};
    for (size_t i = 0; i < count; i++) {
        if (rm_cache_get(&request->process->snapshot.classes, addresses[i]))
            continue;
        const rm_class *kept = known_class(request, addresses[i]);
        if (!kept)
            add_unknown(request, addresses[i], &seen, &unknown);
        else if (!kept->is_swift_only)
            want_check(request, kept, &headers);
    }
    rm_fetch(request, &headers);
    add_superclasses(request, &seen, &unknown);
    // The names will be read again, and must not count twice.
    size_t long_name_bytes = request->long_class_name_bytes;
    rm_read_classes(request, unknown.items, unknown.count);
    request->long_class_name_bytes = long_name_bytes;
    rm_release_after(arena, mark);
}

// Where the root class is the missing one, so is the root metaclass.
static bool is_under_missing_root(rm_request *request, const rm_class *cls) {
    rm_class metaclass = *cls;
    if (!cls->is_metaclass && !rm_read_class(request, cls->metaclass_address, &metaclass))
        return false;
    return !cls->rw && !metaclass.rw && metaclass.is_metaclass && !metaclass.metaclass_address;
}

// Class, metaclass, root metaclass: the last is its own class.
static bool check_isa_chain(rm_request *request, const rm_class *cls) {
    if (cls->is_swift_only)
        return true;
    uint64_t current = cls->metaclass_address;
    if (!current && is_under_missing_root(request, cls))
        return true;
    for (int steps = cls->is_metaclass ? 1 : 2; steps > 0; steps--) {
        uint64_t next;
        if (!rm_read_word(request, current, "the metaclass", &next))
            return false;
        next &= request->abi->class_mask;
        if (!next && is_under_missing_root(request, cls))
            return true;
        if (next == current && (cls->is_metaclass || current != cls->address))
            return true;
        current = next;
    }
    return rm_fail(request, RM_INVALID, cls->address,
                   "the isa chain of the class at " RM_ADDRESS " does not end at a root metaclass",
                   cls->address);
}

static bool fail_too_deep(rm_request *request, uint64_t address) {
    return rm_fail(request, RM_OVER_LIMIT, address,
                   "the class at " RM_ADDRESS " has more than %d superclasses", address,
                   RM_MAX_CLASS_DEPTH - 1);
}

// The error is about the class at `index` in a chain, which starts with the one asked for.
static bool fail_in_chain(rm_request *request, size_t index, uint64_t address) {
    if (index > 0)
        rm_fail(request, request->error.kind, request->error.address,
                "bad superclass " RM_ADDRESS ": %s", address, request->error.message);
    return false;
}

// Reads upward until a root, or a class that is already known, which goes in `known`.
static bool read_chain(rm_request *request, uint64_t address, class_array *chain,
                       const rm_class **known) {
    uint64_t next = address;
    do {
        for (size_t i = 0; i < chain->count; i++)
            if (chain->items[i].address == next)
                return rm_fail(request, RM_INVALID, next,
                               "the class at " RM_ADDRESS " is its own superclass", next);
        if (chain->count == RM_MAX_CLASS_DEPTH)
            return fail_too_deep(request, address);
        rm_class cls;
        if (!rm_read_class(request, next, &cls))
            return fail_in_chain(request, chain->count, next);
        RM_PUSH(request->arena, *chain, cls);
        next = cls.superclass_address;
        *known = known_class(request, next);
    } while (next && !*known);
    for (size_t i = 0; i < chain->count; i++) {
        const rm_class *cls = &chain->items[i];
        const rm_class *superclass = i + 1 < chain->count ? cls + 1 : *known;
        if (!check_isa_chain(request, cls) || !rm_check_swift_superclass(request, cls, superclass))
            return fail_in_chain(request, i, cls->address);
    }
    if (*known && (*known)->depth + chain->count > RM_MAX_CLASS_DEPTH)
        return fail_too_deep(request, address);
    return true;
}

static void set_superclass(rm_class *cls, const rm_class *superclass) {
    cls->superclass = superclass;
    cls->depth = superclass ? superclass->depth + 1 : 1;
    if (cls->is_swift_only && cls->is_realized && superclass)
        cls->instance_start = superclass->unaligned_size;
}

// Realizing moves ivars, and a class that Objective-C made at run time can be disposed of. Swift
// never frees its metadata.
static bool outlives_stop(rm_request *request, const rm_class *cls) {
    rm_region segment;
    bool is_permanent =
        cls->is_swift_only || cls->swift_record || rm_segment_at(request, cls->address, &segment);
    if (!cls->is_realized || cls->is_nameless || !is_permanent)
        return false;
    const rm_class *superclass = cls->superclass;
    if (!superclass)
        return true;
    // A stopped thread may have marked the class as realized, and have yet to move its ivars.
    bool has_final_ivars = cls->is_metaclass || cls->instance_start >= superclass->unaligned_size;
    return has_final_ivars && superclass->memos.arena == &request->process->classes.arena;
}

static const rm_class *keep_class(rm_request *request, const rm_class *read) {
    rm_process *process = request->process;
    rm_cache *home = outlives_stop(request, read) ? &process->classes : &process->snapshot.classes;
    rm_class *cls = rm_alloc(&home->arena, 1, sizeof *cls);
    *cls = *read;
    cls->memos.arena = &home->arena;
    rm_copy_class_names(&home->arena, &cls->name, &cls->runtime_name);
    rm_cache_put(home, cls->address, cls);
    rm_cache_put(&process->snapshot.classes, cls->address, cls);
    return cls;
}

static const rm_class *read_new_class(rm_request *request, uint64_t address) {
    rm_prefetch_classes(request, &address, 1);
    const struct rm_allocation *mark = request->arena->newest;
    class_array chain = {0};
    const rm_class *cls = NULL;
    bool is_valid = read_chain(request, address, &chain, &cls);
    for (size_t i = chain.count; is_valid && i-- > 0;) {
        set_superclass(&chain.items[i], cls);
        cls = keep_class(request, &chain.items[i]);
    }
    rm_release_after(request->arena, mark);
    return is_valid ? cls : NULL;
}

// Subclasses point to a class that has changed, so no kept class can be trusted. They stay in
// memory until the request ends, since its caller may hold some.
static void distrust_classes(rm_process *process) {
    process->classes.entries = (rm_map){0};
    process->snapshot.classes.entries = (rm_map){0};
    process->is_stale = true;
}

static bool has_same_header(const rm_class *cls, const rm_class_header *header) {
    return header->metaclass == cls->metaclass_address &&
           header->superclass == cls->superclass_address && header->data == cls->rw;
}

// A superclass that cannot be read counts as changed, so that reading it anew says why. The root is
// left out: class_setSuperclass needs a class that already has a superclass.
static bool has_same_superclasses(rm_request *request, const rm_class *cls) {
    rm_batch batch = {0};
    for (const rm_class *above = cls->superclass; above && above->superclass;
         above = above->superclass)
        rm_want(request, &batch, above->address, RM_CLASS_SIZE);
    rm_fetch(request, &batch);
    for (const rm_class *above = cls->superclass; above && above->superclass;
         above = above->superclass) {
        rm_class_header header;
        if (!rm_read_class_header(request, above->address, &header) ||
            !has_same_header(above, &header))
            return false;
    }
    return true;
}

// A lazily named class gets its name when the program first asks for it.
static bool has_same_name(rm_request *request, const rm_class *cls) {
    uint64_t name;
    return cls->runtime_name ||
           (rm_read_word(request, cls->ro + RM_RO_NAME, "class_ro_t", &name) && !name);
}

// class_setSuperclass on any class of the chain flushes the method caches of all below it.
static bool is_unchanged(rm_request *request, const rm_class *cls, const rm_class_header *header) {
    if (!has_same_header(cls, header) || !has_same_name(request, cls))
        return false;
    return !rm_may_be_flushed(request, cls->memos.cache, header) ||
           has_same_superclasses(request, cls);
}

const rm_class *rm_class_at(rm_request *request, uint64_t address) {
    rm_process *process = request->process;
    const rm_class *cls = rm_cache_get(&process->snapshot.classes, address);
    if (cls)
        return cls;
    cls = rm_cache_get(&process->classes, address);
    if (!cls)
        return read_new_class(request, address);
    if (cls->is_swift_only) // complete metadata never changes
        return cls;
    rm_class_header header;
    if (!rm_read_class_header(request, address, &header))
        return NULL;
    if (!is_unchanged(request, cls, &header)) {
        distrust_classes(process);
        return read_new_class(request, address);
    }
    memcpy(rm_memos_of(cls)->cache, header.cache, sizeof header.cache);
    rm_cache_put(&process->snapshot.classes, address, cls);
    return cls;
}

const rm_class *rm_swift_metadata_at(rm_request *request, uint64_t address) {
    if (!request->abi->has_swift)
        return NULL;
    rm_error earlier = request->error;
    const rm_class *cls = rm_class_at(request, address);
    request->error = earlier;
    return cls && cls->is_swift_only && cls->is_swift ? cls : NULL;
}

bool rm_link_superclass(rm_request *request, rm_class *cls) {
    const rm_class *superclass = NULL;
    if (cls->superclass_address && !(superclass = rm_class_at(request, cls->superclass_address)))
        return false;
    if (!rm_check_swift_superclass(request, cls, superclass))
        return false;
    set_superclass(cls, superclass);
    return true;
}

const rm_class *rm_class_of_isa(rm_request *request, uint64_t word) {
    const rm_abi *abi = request->abi;
    if (rm_has_isa_form(abi, word))
        return rm_class_at(request, word & abi->class_mask);
    bool is_packed = (word & 1) && !abi->is_raw_only;
    rm_fail(request, RM_INVALID, 0, "%s",
            is_packed ? "its magic bits are wrong" : "it is not a class pointer");
    return NULL;
}

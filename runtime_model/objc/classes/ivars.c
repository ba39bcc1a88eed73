#include "runtime_model/objc/classes/ivars.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/objc/classes/swift_ivars.h"
#include "runtime_model/types/swift_name.h"

#include <stdlib.h>

bool rm_is_bitfield(const rm_ivar *ivar) {
    return ivar->type && ivar->type->kind == RM_TYPE_BITFIELD;
}

uint64_t rm_ivar_end(const rm_ivar *ivar) {
    if (rm_is_bitfield(ivar))
        return ivar->offset + (ivar->bit_offset + ivar->type->count + 7) / 8;
    return ivar->offset + ivar->size;
}

static void parse_encoding(rm_request *request, rm_ivar *ivar) {
    const char *cursor = ivar->encoding;
    if (strpbrk(cursor, "{([^j") && cursor[0] != '@') {
        request->nested_encoding_bytes += strlen(cursor);
        if (request->nested_encoding_bytes > RM_MAX_NESTED_ENCODINGS) {
            request->process->is_stale = true; // another request may have room for this type
            return;
        }
    }
    rm_type *type = rm_parse_type(request->arena, &cursor);
    if (!type || *cursor || !ivar->encoding[0])
        return;
    const rm_target *target = request->target;
    uint64_t long_double_size = target->is_darwin && target->cpu == RM_CPU_ARM64 ? 8 : 16;
    rm_demangle_object_type(request->arena, type);
    ivar->type = type;
    ivar->type_name = rm_declare(request->arena, type, "");
    ivar->is_laid_out = rm_lay_out_type(type, ivar->size, ivar->alignment, long_double_size);
}

// The list gives a bitfield's first byte but not its bit, and leaves unnamed bitfields out. It
// follows the one before, or starts a new unit; at any other byte its bit is unknown.
static void place_bitfield(const rm_ivar *previous, rm_ivar *ivar) {
    if (ivar->type->count > 64)
        return;
    bool follows_bitfield = previous && rm_is_bitfield(previous);
    if (follows_bitfield && !previous->is_laid_out && ivar->offset <= rm_ivar_end(previous))
        return;
    uint64_t next_bit = follows_bitfield
                            ? 8 * previous->offset + previous->bit_offset + previous->type->count
                        : previous ? 8 * rm_ivar_end(previous)
                                   : 8 * (uint64_t)ivar->owner->instance_start;
    if (next_bit / 8 == ivar->offset)
        ivar->bit_offset = next_bit % 8;
    ivar->is_laid_out = next_bit / 8 == ivar->offset ||
                        (8 * ivar->offset > next_bit && ivar->offset % ivar->alignment == 0);
}

uint64_t rm_ivar_alignment(const uint8_t *entry) {
    uint32_t log_alignment = rm_u32(entry + RM_IVAR_ALIGNMENT);
    return log_alignment < 32 ? UINT64_C(1) << log_alignment : 8;
}

static bool read_ivar(rm_request *request, const uint8_t *entry, rm_ivar *ivar) {
    uint32_t offset;
    uint64_t name = rm_strip(request, rm_u64(entry + RM_IVAR_NAME));
    uint64_t encoding = rm_strip(request, rm_u64(entry + RM_IVAR_TYPE));
    // The variable is 64 bits wide on x86_64, but the runtime updates only the low 32.
    if (!rm_read_u32(request, rm_strip(request, rm_u64(entry + RM_IVAR_OFFSET)), "an ivar offset",
                     &offset) ||
        !(ivar->name = name ? rm_read_name(request, name, "an ivar name") : "") ||
        !(ivar->encoding = encoding ? rm_read_name(request, encoding, "an ivar type") : ""))
        return false;
    ivar->offset = offset;
    ivar->size = rm_u32(entry + RM_IVAR_BYTES);
    ivar->alignment = rm_ivar_alignment(entry);
    parse_encoding(request, ivar);
    return true;
}

bool rm_read_ivar_list(rm_request *request, const rm_class *cls, rm_entries *entries) {
    static const rm_list_form form = {"the ivar list", RM_IVAR_SIZE, RM_MAX_IVARS, 0};
    *entries = (rm_entries){0};
    return !cls->ivars || cls->is_metaclass || rm_read_entries(request, cls->ivars, &form, entries);
}

static bool check_limits(rm_request *request, const rm_class *cls, size_t count, size_t text_size) {
    if (count > RM_MAX_IVARS)
        return rm_fail(request, RM_OVER_LIMIT, cls->ivars,
                       "the ivar list at " RM_ADDRESS " takes its class past the limit of %d ivars",
                       cls->ivars, RM_MAX_IVARS);
    return text_size <= RM_MAX_IVAR_TEXT ||
           rm_fail(request, RM_OVER_LIMIT, cls->ivars,
                   "the ivar list at " RM_ADDRESS " has more than %d bytes of names and types",
                   cls->ivars, RM_MAX_IVAR_TEXT);
}

static void prefetch_ivars(rm_request *request, const rm_class *cls, const rm_entries *entries) {
    rm_batch batch = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const uint8_t *entry = rm_entry(entries, i);
        rm_want(request, &batch, rm_strip(request, rm_u64(entry + RM_IVAR_OFFSET)), 4);
        rm_want_name(request, &batch, rm_strip(request, rm_u64(entry + RM_IVAR_NAME)));
        rm_want_name(request, &batch, rm_strip(request, rm_u64(entry + RM_IVAR_TYPE)));
    }
    rm_want_name(request, &batch, cls->ivar_layout);
    rm_want_name(request, &batch, cls->weak_ivar_layout);
    rm_fetch_metadata(request, &batch);
}

static bool add_own_ivars(rm_request *request, const rm_class *cls, rm_instance_layout *layout) {
    rm_entries entries;
    if (!rm_read_ivar_list(request, cls, &entries))
        return false;
    prefetch_ivars(request, cls, &entries);

    rm_swift_fields fields = rm_find_swift_fields(request, cls, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        rm_ivar ivar = {.owner = cls, .declared_index = i};
        if (!rm_u64(entry + RM_IVAR_OFFSET)) // an unnamed bitfield, from older compilers
            continue;
        if (!read_ivar(request, entry, &ivar))
            return false;
        layout->text_size += strlen(ivar.name) + strlen(ivar.encoding);
        if (!check_limits(request, cls, entries.count, layout->text_size))
            return false;
        if (cls->is_swift)
            rm_apply_swift_field(request, &fields, &ivar, layout);
        if (rm_is_bitfield(&ivar))
            place_bitfield(
                layout->ivars.count ? &layout->ivars.items[layout->ivars.count - 1] : NULL, &ivar);
        if (rm_ivar_end(&ivar) > rm_round_up(cls->unaligned_size, 8))
            return rm_fail(request, RM_INVALID, cls->ivars,
                           "the ivar list at " RM_ADDRESS " puts %.80s outside the instance",
                           cls->ivars, ivar.name);
        // The root class's isa is the first word, however it is declared.
        if (ivar.offset >= 8)
            RM_PUSH(request->arena, layout->ivars, ivar);
        else if (cls->is_swift && strcmp(ivar.name, "isa") != 0)
            RM_PUSH(request->arena, layout->unplaced, ivar);
    }
    rm_release(request->arena, entries.bytes);
    return true;
}

// Each byte of a layout string skips some words, then marks some.
static bool add_owned_runs(rm_request *request, const rm_class *cls, uint64_t address,
                           rm_strength strength, rm_instance_layout *layout) {
    const char *runs = address ? rm_read_name(request, address, "the ivar layout") : "";
    uint64_t offset = rm_round_up(cls->instance_start, 8);
    for (const char *run = runs; run && *run && offset < cls->unaligned_size; run++) {
        uint64_t start = offset + UINT64_C(8) * ((uint8_t)*run >> 4);
        offset = start + UINT64_C(8) * ((uint8_t)*run & 0xf);
        if (offset > start)
            RM_PUSH(request->arena, layout->owned, (rm_owned_run){start, offset, strength, cls});
    }
    return runs != NULL;
}

static const rm_instance_layout *read_own_ivars(rm_request *request, const rm_class *cls) {
    rm_instance_layout *own = rm_alloc(request->arena, 1, sizeof *own);
    size_t failures = request->reads.failures;
    if (!add_own_ivars(request, cls, own))
        return NULL;
    if (cls->ro_flags & (RM_RO_IS_ARC | RM_RO_HAS_WEAK_WITHOUT_ARC) &&
        (!add_owned_runs(request, cls, cls->ivar_layout, RM_STRONG, own) ||
         !add_owned_runs(request, cls, cls->weak_ivar_layout, RM_WEAK, own)))
        return NULL;
    // A Swift type that could not be read is merely unknown, and must not stay so for good.
    if (request->reads.failures != failures) {
        rm_fail_read(request, cls->ivars, "the types of the ivar list");
        return NULL;
    }
    return own;
}

// Read once, however many subclasses inherit them.
static const rm_instance_layout *own_ivars_of(rm_request *request, const rm_class *cls) {
    static const rm_instance_layout none = {0};
    // NSObject has only its isa, which is not worth the reads.
    bool is_bare_root = !cls->superclass && !cls->is_swift && cls->unaligned_size <= 8;
    if (!cls->ivars || cls->is_metaclass || is_bare_root)
        return &none;
    rm_class_memos *memos = rm_memos_of(cls);
    if (memos->own_ivars)
        return memos->own_ivars;
    const struct rm_allocation *mark = memos->arena->newest;
    rm_arena *results = rm_switch_arena(request, memos->arena);
    memos->own_ivars = read_own_ivars(request, cls);
    rm_switch_arena(request, results);
    if (!memos->own_ivars)
        rm_release_after(memos->arena, mark);
    return memos->own_ivars;
}

// Reads the ivars of the class and its superclasses, and sets the sizes of the layout's arrays.
static bool measure_chain(rm_request *request, const rm_class *cls, rm_instance_layout *layout) {
    for (const rm_class *owner = cls; owner; owner = owner->superclass) {
        const rm_instance_layout *own = own_ivars_of(request, owner);
        if (!own)
            return false;
        layout->ivars.capacity += own->ivars.count;
        layout->unplaced.capacity += own->unplaced.count;
        layout->owned.capacity += own->owned.count;
        layout->text_size += own->text_size;
        size_t count = layout->ivars.capacity + layout->unplaced.capacity;
        if (!check_limits(request, owner, count, layout->text_size))
            return false;
    }
    return true;
}

static void add_all(rm_arena *arena, const rm_instance_layout *own, rm_instance_layout *layout) {
    for (size_t i = 0; i < own->ivars.count; i++)
        RM_PUSH(arena, layout->ivars, own->ivars.items[i]);
    for (size_t i = 0; i < own->unplaced.count; i++)
        RM_PUSH(arena, layout->unplaced, own->unplaced.items[i]);
    for (size_t i = 0; i < own->owned.count; i++)
        RM_PUSH(arena, layout->owned, own->owned.items[i]);
}

static int by_position(const void *left, const void *right) {
    const rm_ivar *a = left, *b = right;
    return a->offset != b->offset ? RM_ORDER(a->offset, b->offset)
           : a->owner != b->owner ? RM_ORDER(a->owner->depth, b->owner->depth)
                                  : RM_ORDER(a->declared_index, b->declared_index);
}

static int by_start(const void *left, const void *right) {
    const rm_owned_run *a = left, *b = right;
    return a->owner != b->owner ? RM_ORDER(a->owner->depth, b->owner->depth)
                                : RM_ORDER(a->start, b->start);
}

static int against_run(const void *key, const void *item) {
    const rm_owned_run *word = key, *run = item;
    return word->owner != run->owner || word->start < run->start ? by_start(word, run)
                                                                 : word->start >= run->end;
}

rm_strength rm_strength_at(const rm_instance_layout *layout, const rm_ivar *ivar, uint64_t offset) {
    rm_owned_run word = {.start = offset, .owner = ivar->owner};
    const rm_owned_run *run = layout->owned.count
                                  ? bsearch(&word, layout->owned.items, layout->owned.count,
                                            sizeof(rm_owned_run), against_run)
                                  : NULL;
    if (run)
        return run->strength;
    // Swift sets the ARC flag and records no layout.
    bool records_strength = (ivar->owner->ro_flags & RM_RO_IS_ARC) && !ivar->owner->is_swift;
    return records_strength ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN;
}

static void assign_strengths(rm_instance_layout *layout) {
    if (layout->owned.count)
        qsort(layout->owned.items, layout->owned.count, sizeof(rm_owned_run), by_start);
    for (size_t i = 0; i < layout->ivars.count; i++) {
        rm_ivar *ivar = &layout->ivars.items[i];
        if (ivar->type && rm_is_reference(ivar->type))
            ivar->strength = rm_strength_at(layout, ivar, ivar->offset);
    }
}

static void sort_and_measure(rm_instance_layout *layout) {
    if (layout->ivars.count)
        qsort(layout->ivars.items, layout->ivars.count, sizeof(rm_ivar), by_position);
    uint64_t covered = layout->used = 8;
    for (size_t i = 0; i < layout->ivars.count; i++) {
        const rm_ivar *ivar = &layout->ivars.items[i];
        uint64_t end = rm_ivar_end(ivar);
        if (end > covered) {
            layout->used += end - (ivar->offset > covered ? ivar->offset : covered);
            covered = end;
        }
    }
}

const rm_instance_layout *rm_layout_of(rm_request *request, const rm_class *cls) {
    rm_class_memos *memos = rm_memos_of(cls);
    if (memos->layout)
        return memos->layout;
    rm_instance_layout sized = {0};
    if (!measure_chain(request, cls, &sized))
        return NULL;
    rm_arena *arena = memos->arena;
    rm_instance_layout *layout = rm_alloc(arena, 1, sizeof *layout);
    *layout = sized;
    layout->ivars.items = rm_alloc(arena, sized.ivars.capacity, sizeof(rm_ivar));
    layout->unplaced.items = rm_alloc(arena, sized.unplaced.capacity, sizeof(rm_ivar));
    layout->owned.items = rm_alloc(arena, sized.owned.capacity, sizeof(rm_owned_run));
    for (const rm_class *owner = cls; owner; owner = owner->superclass)
        add_all(arena, own_ivars_of(request, owner), layout);
    assign_strengths(layout);
    sort_and_measure(layout);
    return memos->layout = layout;
}

const rm_instance_layout *rm_final_layout_of(rm_request *request, const rm_class *cls) {
    const rm_instance_layout *now = rm_layout_of(request, cls);
    if (!now || cls->is_realized)
        return now;
    rm_instance_layout *layout = rm_alloc(request->arena, 1, sizeof *layout);
    layout->unplaced = now->unplaced;
    for (size_t i = 0; i < now->ivars.count; i++) {
        rm_ivar ivar = now->ivars.items[i];
        const rm_final_size *final = rm_final_size_of(request, ivar.owner);
        if (!final)
            return NULL;
        ivar.offset += final->slide;
        RM_PUSH(request->arena, layout->ivars, ivar);
    }
    sort_and_measure(layout);
    return layout;
}

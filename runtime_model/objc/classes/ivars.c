#include "runtime_model/objc/classes/ivars.h"

#include "runtime_model/cxx/cxx.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/cxx_ivars.h"
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/objc/classes/swift_ivars.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/types/types.h"

#include <stdlib.h>

enum { ISA_SIZE = 8, WORD_SIZE = 8 };

bool rm_is_bitfield(const rm_ivar *ivar) {
    return ivar->type && ivar->type->kind == RM_TYPE_BITFIELD;
}

uint64_t rm_ivar_end(const rm_ivar *ivar) {
    if (rm_is_bitfield(ivar))
        return ivar->offset + (ivar->bit_offset + ivar->type->count + 7) / 8;
    return ivar->offset + ivar->size;
}

// False once the request has parsed as many bytes of nested encodings as it may.
static bool may_parse(rm_request *request, const char *encoding) {
    bool is_nested = encoding[0] != '@' && strpbrk(encoding, "{([^j");
    if (!is_nested)
        return true;
    request->nested_encoding_bytes += strlen(encoding);
    if (request->nested_encoding_bytes <= RM_MAX_NESTED_ENCODINGS)
        return true;
    request->process->is_stale = true; // another request may have room for this type
    return false;
}

static void parse_encoding(rm_request *request, rm_ivar *ivar) {
    // "?" is how Swift encodes a type that Objective-C does not have.
    bool is_swift_only = ivar->owner->is_swift && strcmp(ivar->encoding, "?") == 0;
    if (!ivar->encoding[0] || is_swift_only || !may_parse(request, ivar->encoding))
        return;
    rm_arena *arena = request->arena;
    const struct rm_allocation *mark = arena->newest;
    const char *rest = ivar->encoding;
    rm_type *type = rm_parse_type(arena, &rest);
    if (!type || *rest) {
        rm_release_after(arena, mark);
        return;
    }
    rm_demangle_object_type(arena, type);
    rm_adopt_cxx_types(request, type, ivar->owner->ro_flags & RM_RO_IS_ARC, ivar->owner->address);
    ivar->type = type;
    ivar->type_name = rm_declare(arena, type, "");
    uint64_t long_double_size = rm_long_double_size(request->target);
    ivar->is_laid_out =
        rm_lay_out_type(type, ivar->size, ivar->alignment, long_double_size) != NULL;
}

// Swift's own type is preferred. An encoding serves where that has no layout, and for a struct of
// C's, whose members Swift does not record. It would have a weak or unowned reference read as a
// plain pointer.
static void find_type(rm_request *request, const rm_swift_field *field, rm_ivar *ivar,
                      rm_instance_layout *layout) {
    if (!field) {
        parse_encoding(request, ivar);
        return;
    }
    rm_describe_swift_ivar(request, field, ivar, layout);
    bool is_c_struct = ivar->encoding[0] == '{';
    if ((ivar->is_laid_out && !is_c_struct) || ivar->strength == RM_WEAK ||
        ivar->strength == RM_UNOWNED)
        return;
    rm_ivar encoded = *ivar;
    encoded.is_laid_out = false;
    parse_encoding(request, &encoded);
    if (encoded.is_laid_out)
        *ivar = encoded;
}

// The first bit after `previous`, which is null for the first of the owner's ivars.
static uint64_t bit_after(const rm_ivar *previous, const rm_class *owner) {
    if (!previous)
        return 8 * (uint64_t)owner->instance_start;
    if (rm_is_bitfield(previous))
        return 8 * previous->offset + previous->bit_offset + previous->type->count;
    return 8 * rm_ivar_end(previous);
}

// The list gives a bitfield's first byte but not its bit, and leaves unnamed bitfields out. It
// follows the one before, or starts a new unit; at any other byte its bit is unknown.
static void place_bitfield(const rm_instance_layout *layout, rm_ivar *ivar) {
    if (ivar->type->count > 64)
        return;
    size_t count = layout->ivars.count;
    const rm_ivar *previous = count > 0 ? &layout->ivars.items[count - 1] : NULL;
    bool follows_unplaced_bitfield = previous && rm_is_bitfield(previous) && !previous->is_laid_out;
    if (follows_unplaced_bitfield && ivar->offset <= rm_ivar_end(previous))
        return;
    uint64_t next_bit = bit_after(previous, ivar->owner);
    bool follows_previous = next_bit / 8 == ivar->offset;
    bool starts_unit = 8 * ivar->offset > next_bit && ivar->offset % ivar->alignment == 0;
    if (follows_previous)
        ivar->bit_offset = next_bit % 8;
    ivar->is_laid_out = follows_previous || starts_unit;
}

uint64_t rm_ivar_alignment(const uint8_t *entry) {
    // All ones stands for the alignment of a word.
    uint32_t log_alignment = rm_u32(entry + RM_IVAR_ALIGNMENT);
    return log_alignment < 32 ? UINT64_C(1) << log_alignment : WORD_SIZE;
}

static uint64_t pointer_in(rm_request *request, const uint8_t *entry, size_t offset) {
    return rm_strip(request, rm_u64(entry + offset));
}

// "" for a null pointer; null when the text cannot be read.
static const char *read_optional_name(rm_request *request, uint64_t address, const char *what) {
    return address ? rm_read_name(request, address, what) : "";
}

static bool read_ivar(rm_request *request, const uint8_t *entry, rm_ivar *ivar) {
    // The variable is 64 bits wide on x86_64, but the runtime updates only the low 32.
    uint32_t offset;
    if (!rm_read_u32(request, pointer_in(request, entry, RM_IVAR_OFFSET), "an ivar offset",
                     &offset))
        return false;
    ivar->offset = offset;
    ivar->size = rm_u32(entry + RM_IVAR_BYTES);
    ivar->alignment = rm_ivar_alignment(entry);
    ivar->name =
        read_optional_name(request, pointer_in(request, entry, RM_IVAR_NAME), "an ivar name");
    if (!ivar->name)
        return false;
    ivar->encoding =
        read_optional_name(request, pointer_in(request, entry, RM_IVAR_TYPE), "an ivar type");
    return ivar->encoding != NULL;
}

bool rm_read_ivar_list(rm_request *request, const rm_class *cls, rm_entries *entries) {
    static const rm_list_form form = {"the ivar list", RM_IVAR_SIZE, RM_MAX_IVARS, 0};
    *entries = (rm_entries){0};
    if (!cls->ivars || cls->is_metaclass)
        return true;
    return rm_read_entries(request, cls->ivars, &form, entries);
}

static bool check_limits(rm_request *request, const rm_class *cls, size_t count, size_t text_size) {
    if (count > RM_MAX_IVARS)
        return rm_fail(request, RM_OVER_LIMIT, cls->ivars,
                       "the ivar list at " RM_ADDRESS " takes its class past the limit of %d ivars",
                       cls->ivars, RM_MAX_IVARS);
    if (text_size > RM_MAX_IVAR_TEXT)
        return rm_fail(request, RM_OVER_LIMIT, cls->ivars,
                       "the ivar list at " RM_ADDRESS " has more than %d bytes of names and types",
                       cls->ivars, RM_MAX_IVAR_TEXT);
    return true;
}

static void prefetch_ivars(rm_request *request, const rm_class *cls, const rm_entries *entries) {
    rm_batch batch = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const uint8_t *entry = rm_entry(entries, i);
        rm_want(request, &batch, pointer_in(request, entry, RM_IVAR_OFFSET), sizeof(uint32_t));
        rm_want_name(request, &batch, pointer_in(request, entry, RM_IVAR_NAME));
        rm_want_name(request, &batch, pointer_in(request, entry, RM_IVAR_TYPE));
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

    const rm_swift_field_list *fields = rm_swift_fields_of_ivars(request, cls, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        rm_ivar ivar = {.owner = cls, .declared_index = i, .is_in_ivar_list = true};
        if (!rm_u64(entry + RM_IVAR_OFFSET)) // an unnamed bitfield, from older compilers
            continue;
        if (!read_ivar(request, entry, &ivar))
            return false;
        layout->text_size += strlen(ivar.name) + strlen(ivar.encoding);
        if (!check_limits(request, cls, entries.count, layout->text_size))
            return false;
        find_type(request, rm_swift_field_of_ivar(fields, &ivar), &ivar, layout);
        if (rm_is_bitfield(&ivar))
            place_bitfield(layout, &ivar);
        if (rm_ivar_end(&ivar) > rm_instance_size(cls))
            return rm_fail(request, RM_INVALID, cls->ivars,
                           "the ivar list at " RM_ADDRESS " puts %.80s outside the instance",
                           cls->ivars, ivar.name);
        // The root class's isa is the first word, however it is declared.
        if (ivar.offset >= ISA_SIZE)
            RM_PUSH(request->arena, layout->ivars, ivar);
        else if (cls->is_swift && strcmp(ivar.name, "isa") != 0)
            RM_PUSH(request->arena, layout->unplaced, ivar);
    }
    rm_release(request->arena, entries.bytes);
    return true;
}

// Each byte of a layout string skips as many words as its high nibble says, then marks as many as
// its low nibble says.
static bool add_owned_runs(rm_request *request, const rm_class *cls, uint64_t address,
                           rm_strength strength, rm_instance_layout *layout) {
    if (!address)
        return true;
    char *runs = (char *)rm_read_name(request, address, "the ivar layout");
    if (!runs)
        return false;
    uint64_t end = rm_round_up(cls->instance_start, WORD_SIZE);
    for (const char *run = runs; *run && end < cls->unaligned_size; run++) {
        uint64_t skipped_words = rm_field((uint8_t)*run, 4, 4);
        uint64_t marked_words = rm_field((uint8_t)*run, 0, 4);
        uint64_t start = end + WORD_SIZE * skipped_words;
        end = start + WORD_SIZE * marked_words;
        if (marked_words > 0)
            RM_PUSH(request->arena, layout->owned, (rm_owned_run){start, end, strength, cls});
    }
    rm_release(request->arena, runs);
    return true;
}

static const rm_instance_layout *read_own_ivars(rm_request *request, const rm_class *cls) {
    rm_instance_layout *own = rm_alloc(request->arena, 1, sizeof *own);
    size_t failures = request->reads.failures;
    bool is_read = cls->is_swift_only ? rm_add_native_ivars(request, cls, own)
                                      : add_own_ivars(request, cls, own);
    if (!is_read)
        return NULL;
    bool has_layout_strings = cls->ro_flags & (RM_RO_IS_ARC | RM_RO_HAS_WEAK_WITHOUT_ARC);
    if (has_layout_strings && (!add_owned_runs(request, cls, cls->ivar_layout, RM_STRONG, own) ||
                               !add_owned_runs(request, cls, cls->weak_ivar_layout, RM_WEAK, own)))
        return NULL;
    rm_add_inherited_members(request, cls, own);
    // A failed read leaves a Swift type unknown and is no error there. This result is cached, so
    // fail here, and let the next request try again.
    if (request->reads.failures != failures) {
        rm_fail_read(request, cls->ivars, "the types of the ivar list");
        return NULL;
    }
    return own;
}

// Read once, however many subclasses inherit them.
const rm_instance_layout *rm_own_ivars_of(rm_request *request, const rm_class *cls) {
    static const rm_instance_layout none = {0};
    // NSObject has only its isa, which is not worth the reads.
    bool has_only_isa = !cls->superclass && !cls->is_swift && cls->unaligned_size <= ISA_SIZE;
    bool has_records = cls->is_swift_only ? cls->is_swift && cls->swift_kind == RM_SWIFT_INSTANCE
                                          : cls->ivars != 0;
    if (!has_records || cls->is_metaclass || has_only_isa)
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
        const rm_instance_layout *own = rm_own_ivars_of(request, owner);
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
    if (a->offset != b->offset)
        return RM_ORDER(a->offset, b->offset);
    if (a->owner != b->owner)
        return RM_ORDER(a->owner->depth, b->owner->depth);
    return RM_ORDER(a->declared_index, b->declared_index);
}

static int by_owner_and_start(const void *left, const void *right) {
    const rm_owned_run *a = left, *b = right;
    if (a->owner != b->owner)
        return RM_ORDER(a->owner->depth, b->owner->depth);
    return RM_ORDER(a->start, b->start);
}

// For bsearch: a word is equal to the run that holds it.
static int compare_word_to_run(const void *key, const void *item) {
    const rm_owned_run *word = key, *run = item;
    if (word->owner != run->owner || word->start < run->start)
        return by_owner_and_start(word, run);
    return word->start < run->end ? 0 : 1;
}

static const rm_owned_run *run_at(const rm_instance_layout *layout, const rm_class *owner,
                                  uint64_t offset) {
    if (layout->owned.count == 0)
        return NULL;
    rm_owned_run word = {.start = offset, .owner = owner};
    return bsearch(&word, layout->owned.items, layout->owned.count, sizeof word,
                   compare_word_to_run);
}

rm_strength rm_strength_at(const rm_instance_layout *layout, const rm_ivar *ivar, uint64_t offset) {
    const rm_owned_run *run = run_at(layout, ivar->owner, offset);
    if (run)
        return run->strength;
    // Swift sets the ARC flag and records no layout.
    bool records_strength = (ivar->owner->ro_flags & RM_RO_IS_ARC) && !ivar->owner->is_swift;
    return records_strength && !ivar->may_hide_references ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN;
}

static void assign_strengths(rm_instance_layout *layout) {
    if (layout->owned.count)
        qsort(layout->owned.items, layout->owned.count, sizeof(rm_owned_run), by_owner_and_start);
    for (size_t i = 0; i < layout->ivars.count; i++) {
        rm_ivar *ivar = &layout->ivars.items[i];
        if (ivar->type && rm_is_reference(ivar->type))
            ivar->strength = rm_strength_at(layout, ivar, ivar->offset);
    }
}

static void sort_and_measure(const rm_class *cls, rm_instance_layout *layout) {
    if (layout->ivars.count)
        qsort(layout->ivars.items, layout->ivars.count, sizeof(rm_ivar), by_position);
    if (layout->unplaced.count)
        qsort(layout->unplaced.items, layout->unplaced.count, sizeof(rm_ivar), by_position);
    layout->used = cls->is_swift_only ? RM_HEAP_OBJECT_SIZE : ISA_SIZE;
    uint64_t covered = layout->used; // bitfields share bytes, and each byte counts once
    for (size_t i = 0; i < layout->ivars.count; i++) {
        const rm_ivar *ivar = &layout->ivars.items[i];
        uint64_t end = rm_ivar_end(ivar);
        if (end > covered) {
            layout->used += end - rm_max(ivar->offset, covered);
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
        add_all(arena, rm_own_ivars_of(request, owner), layout);
    assign_strengths(layout);
    sort_and_measure(cls, layout);
    memos->layout = layout;
    return layout;
}

const rm_instance_layout *rm_final_layout_of(rm_request *request, const rm_class *cls) {
    const rm_instance_layout *current = rm_layout_of(request, cls);
    if (!current || cls->is_realized)
        return current;
    rm_instance_layout *layout = rm_alloc(request->arena, 1, sizeof *layout);
    layout->unplaced = current->unplaced;
    for (size_t i = 0; i < current->ivars.count; i++) {
        rm_ivar ivar = current->ivars.items[i];
        const rm_final_size *final = rm_final_size_of(request, ivar.owner);
        if (!final)
            return NULL;
        ivar.offset += final->slide;
        RM_PUSH(request->arena, layout->ivars, ivar);
    }
    sort_and_measure(cls, layout);
    return layout;
}

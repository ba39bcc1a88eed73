#include "runtime_model/objc/abi/abi.h"

#define ADDRESS_BITS_47 UINT64_C(0x00007fffffffffff)
#define ADDRESS_BITS_48 UINT64_C(0x0000ffffffffffff) // Linux on arm64 uses them all
#define SMALLEST_MAC_CLASS_MASK (UINT64_C(1) << 46)

uint64_t rm_symbol(rm_request *request, const char *name) {
    if (!request->abi->has_symbols)
        return 0;
    rm_cache *symbols = &request->process->symbols;
    uint64_t *address = rm_cache_get(symbols, (uintptr_t)name);
    if (!address) {
        address = rm_alloc(&symbols->arena, 1, sizeof *address);
        *address = rm_image_symbol(request, request->abi->image_index, name);
        rm_cache_put(symbols, (uintptr_t)name, address);
    }
    return *address;
}

bool rm_read_variable(rm_request *request, const char *name, uint64_t *value) {
    uint64_t address = rm_symbol(request, name);
    if (!address)
        return rm_fail(request, RM_ABSENT, 0, "libobjc has no symbol %s", name);
    return rm_read_word(request, address, name, value);
}

static size_t find_image_with_masks(rm_request *request, bool is_named_libobjc) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (rm_is_named_libobjc(&image) == is_named_libobjc &&
            rm_image_symbol(request, i, "objc_debug_isa_class_mask"))
            return i;
    return RM_NO_IMAGE;
}

// Every release's class mask keeps bits 3 to 31, and some above them.
static bool is_plausible_class_mask(uint64_t mask) {
    return (uint32_t)mask == 0xfffffff8 && mask > UINT32_MAX;
}

static bool read_exported_masks(rm_request *request, rm_abi *abi) {
    // As a batch, so that nothing around them is read ahead.
    static const char *const names[] = {"objc_debug_isa_class_mask", "objc_debug_isa_magic_mask",
                                        "objc_debug_isa_magic_value"};
    rm_batch batch = {0};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        rm_want(request, &batch, rm_symbol(request, names[i]), sizeof(uint64_t));
    rm_fetch(request, &batch);
    if (!rm_read_variable(request, names[0], &abi->class_mask) ||
        !rm_read_variable(request, names[1], &abi->magic_mask) ||
        !rm_read_variable(request, names[2], &abi->magic_value))
        return false;
    if (!is_plausible_class_mask(abi->class_mask))
        return rm_fail(request, RM_INVALID, 0,
                       "libobjc's objc_debug_isa_class_mask is " RM_WORD ", which masks no address",
                       abi->class_mask);
    abi->is_raw_only = abi->magic_value == 0;
    // The class mask cannot tell the layouts apart: arm64e exports the same one as the other two.
    for (size_t i = 0; i < RM_ISA_LAYOUT_COUNT && !abi->is_raw_only; i++)
        if (rm_isa_layouts[i].magic_mask == abi->magic_mask)
            abi->layout = &rm_isa_layouts[i];
    return true;
}

static bool refuse_layout(rm_request *request, const rm_abi *abi) {
    const char *actual = abi->is_raw_only ? "raw" : "older or unknown";
    rm_fail(request, RM_INVALID, 0, "this process's libobjc has the %s isa layout, not %s",
            abi->layout ? abi->layout->name : actual, abi->overrides.layout->name);
    return rm_suggest(request, RM_DROP_LAYOUT);
}

static bool choose_layout(rm_request *request, rm_abi *abi) {
    const rm_isa_layout *wanted = abi->overrides.layout;
    abi->has_masks = abi->has_symbols && read_exported_masks(request, abi);
    if (abi->has_masks)
        return !wanted || wanted == abi->layout || refuse_layout(request, abi);
    if (!abi->has_symbols)
        rm_fail(request, RM_ABSENT, 0,
                "no Objective-C runtime in this process (no libobjc symbols)");
    if (!wanted)
        return rm_suggest(request, RM_GIVE_LAYOUT);
    abi->layout = wanted;
    abi->class_mask = wanted->class_mask;
    abi->magic_mask = wanted->magic_mask;
    abi->magic_value = wanted->magic_value;
    return true;
}

// A runtime with indexed isas exports the packed masks as if it had only raw ones.
static bool has_indexed_isas(rm_request *request, const rm_abi *abi) {
    uint64_t mask;
    return abi->is_raw_only &&
           rm_read_variable(request, "objc_debug_indexed_isa_magic_mask", &mask) && mask;
}

static void set_count_rule(rm_abi *abi, rm_count_rule rule, const char *evidence) {
    abi->count_rule = rule;
    abi->count_rule_evidence = evidence;
}

// No symbol states the rule, but objc_debug_constant_cfstring_tag_bits came in the release that
// changed it, objc4-818.2.
static void choose_count_rule(rm_request *request, rm_abi *abi) {
    if (abi->overrides.count_rule != RM_RULE_UNKNOWN)
        set_count_rule(abi, abi->overrides.count_rule, NULL);
    else if (rm_symbol(request, "objc_debug_constant_cfstring_tag_bits"))
        set_count_rule(abi, RM_RULE_COUNT, "libobjc exports objc_debug_constant_cfstring_tag_bits");
    else if (abi->layout && abi->layout->is_signed)
        set_count_rule(abi, RM_RULE_COUNT, "the arm64e layout has no other rule");
    else if (abi->has_symbols)
        set_count_rule(abi, RM_RULE_COUNT_LESS_ONE,
                       "libobjc lacks objc_debug_constant_cfstring_tag_bits");
    else
        set_count_rule(abi, RM_RULE_UNKNOWN, "libobjc has no symbols to tell it");
}

// libobjc cuts the class mask down to the address space, which is smaller on devices.
static void derive_masks(rm_abi *abi, bool is_signed) {
    const uint64_t low_bits = 7; // a class is aligned to 8 bytes
    abi->masks.data = is_signed ? abi->class_mask | low_bits : ADDRESS_BITS_47;
    abi->masks.code = abi->masks.data & (abi->class_mask | low_bits);
    // Only a signature may sit beside the class in a raw isa.
    abi->raw_isa_bits = (is_signed ? UINT64_MAX : abi->masks.data) & ~low_bits;
    abi->is_device = abi->class_mask < SMALLEST_MAC_CLASS_MASK;
}

// Each release is told by a symbol that it added.
static void find_release(rm_request *request, rm_abi *abi, bool is_signed) {
    abi->is_before_866 = !rm_symbol(request, "objc_debug_future_named_class_map");
    abi->is_before_781 = abi->has_symbols && !is_signed &&
                         !rm_symbol(request, "objc_debug_constant_cfstring_tag_bits") &&
                         !rm_symbol(request, "objc_class_abi_version");
    abi->is_before_750 =
        abi->is_before_781 && !rm_symbol(request, "objc_debug_taggedpointer_obfuscator");
}

// Where the runtime is linked statically, any image with Swift's types may have it. A system that
// has libobjc links its own libraries to libswiftCore, and has hundreds of them.
static size_t find_swift_image(rm_request *request, bool has_libobjc) {
    size_t first_with_types = RM_NO_IMAGE;
    rm_image image;
    rm_range section;
    for (size_t i = 0; rm_image_at(request, i, &image); i++) {
        if (strncmp(image.name, "libswiftCore.", strlen("libswiftCore.")) == 0)
            return i;
        bool may_have_runtime = i == 0 || !has_libobjc || !rm_is_system_image(&image);
        if (first_with_types == RM_NO_IMAGE && may_have_runtime &&
            rm_image_section(request, i, RM_SWIFT_TYPES_SECTION, &section))
            first_with_types = i;
    }
    return first_with_types;
}

// A libobjc that has lost its symbols is still there, and so are its tables.
static bool may_have_objc(rm_request *request, const rm_abi *abi) {
    if (abi->has_symbols || abi->overrides.layout || request->target->is_darwin)
        return true;
    rm_image image;
    rm_range section;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (rm_is_named_libobjc(&image) ||
            rm_image_section(request, i, RM_CLASS_LIST_SECTION, &section))
            return true;
    return false;
}

static void describe_swift_alone(rm_abi *abi) {
    abi->has_masks = abi->is_raw_only = true;
    abi->masks = (rm_pointer_masks){ADDRESS_BITS_48, ADDRESS_BITS_48};
    abi->class_mask = abi->raw_isa_bits = rm_round_down(ADDRESS_BITS_48, 8);
    set_count_rule(abi, RM_RULE_UNKNOWN, "there is no libobjc");
}

static bool probe(rm_request *request, rm_abi *abi) {
    // libobjc is usually called that. When it is linked into something else, any image may have it.
    abi->image_index = find_image_with_masks(request, true);
    if (abi->image_index == RM_NO_IMAGE)
        abi->image_index = find_image_with_masks(request, false);
    abi->has_symbols = abi->image_index != RM_NO_IMAGE;
    abi->swift_image_index = find_swift_image(request, abi->has_symbols);
    abi->has_swift = abi->swift_image_index != RM_NO_IMAGE;
    abi->has_objc = !abi->has_swift || may_have_objc(request, abi);
    if (!abi->has_objc) {
        describe_swift_alone(abi);
        return true;
    }
    if (!choose_layout(request, abi))
        return false;
    if (has_indexed_isas(request, abi))
        return rm_fail(request, RM_UNSUPPORTED, 0, RM_32_BIT_REFUSAL);
    bool is_signed = abi->layout && abi->layout->is_signed;
    choose_count_rule(request, abi);
    derive_masks(abi, is_signed);
    find_release(request, abi, is_signed);
    return true;
}

static bool renew_abi(rm_request *request, rm_overrides overrides) {
    rm_process *process = request->process;
    rm_abi probed = {.overrides = overrides};
    request->abi = &probed;
    bool is_probed = probe(request, &probed);
    request->abi = NULL;
    if (!is_probed)
        return false;
    // Classes that were read under another layout mean nothing under this one.
    if (process->abi && process->abi->layout != probed.layout) {
        rm_forget(process, RM_EVERYTHING_CHANGED);
        request->reads.recent = NULL;
    }
    if (!process->abi)
        process->abi = rm_alloc(&process->symbols.arena, 1, sizeof probed);
    *process->abi = probed;
    // A read that may work next time must not settle the layout for the rest of the process.
    process->is_stale |= request->reads.failures > 0;
    return true;
}

bool rm_open_abi(rm_request *request, rm_overrides overrides) {
    if (request->target->pointer_size != 8)
        return rm_fail(request, RM_UNSUPPORTED, 0, RM_32_BIT_REFUSAL);
    const rm_abi *kept = request->process->abi;
    bool is_kept = kept && kept->overrides.layout == overrides.layout &&
                   kept->overrides.count_rule == overrides.count_rule;
    if (!is_kept && !renew_abi(request, overrides))
        return false;
    request->abi = request->process->abi;
    request->masks = request->abi->masks;
    request->has_libobjc = request->abi->has_objc;
    return true;
}

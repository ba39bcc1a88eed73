#include "runtime_model/trace/flow/callees.h"

#include "runtime_model/code/compiled_methods.h"
#include "runtime_model/machine/variants.h"
#include "runtime_model/memory/image_file.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"
#include "runtime_model/trace/origin.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

// The first match counts.
static const struct {
    const char *pattern;
    unsigned effects;
} known_functions[] = {
    {"objc_retainAutoreleasedReturnValue", RM_RETAINS | RM_CLAIMS},
    {"objc_claimAutoreleasedReturnValue", RM_RETAINS | RM_CLAIMS},
    {"objc_unsafeClaimAutoreleasedReturnValue", RM_RELEASES | RM_CLAIMS},
    {"objc_retainAutoreleaseReturnValue", RM_RETAINS | RM_AUTORELEASES | RM_HANDS_BACK},
    {"objc_retainAutorelease", RM_RETAINS | RM_AUTORELEASES},
    {"objc_autoreleaseReturnValue", RM_AUTORELEASES | RM_HANDS_BACK},
    {"objc_autorelease", RM_AUTORELEASES},
    {"CFAutorelease", RM_AUTORELEASES},
    {"objc_retainBlock", RM_COPIES_BLOCK},
    {"_Block_copy", RM_COPIES_BLOCK},
    {"objc_retain*", RM_RETAINS},
    {"objc_release*", RM_RELEASES},
    {"_Block_release", RM_RELEASES},
    {"CFRetain", RM_RETAINS},
    {"CFRelease", RM_RELEASES},
    {"dispatch_retain", RM_RETAINS},
    {"dispatch_release", RM_RELEASES},
    {"objc_storeStrong", RM_STORES_STRONG},
    {"objc_loadWeakRetained", RM_RETAINS | RM_ON_RESULT},
    {"objc_loadWeak", RM_RETAINS | RM_AUTORELEASES | RM_ON_RESULT},
    {"objc_getProperty", RM_RETAINS | RM_AUTORELEASES | RM_HANDS_BACK | RM_ON_RESULT},
    {"objc_getAssociatedObject", RM_RETAINS | RM_AUTORELEASES | RM_ON_RESULT},
    {"objc_setProperty_*", RM_KEEPS | RM_SETS_PROPERTY},
    {"objc_setProperty", RM_KEEPS},
    {"objc_setAssociatedObject", RM_KEEPS},
    {"objc_alloc*", RM_CREATES},
    {"objc_opt_new", RM_CREATES},
    {"objc_msgSend*", RM_SENDS},
    {"objc_*Weak", RM_KEEPS_NOTHING},
    {"free", RM_FREES},
    {"swift_*LoadStrong", RM_RETAINS | RM_ON_RESULT},
    {"swift_*RetainStrong", RM_RETAINS},
    {"swift_*unowned*", RM_KEEPS_NOTHING},
    {"swift_*[rR]etain", RM_RETAINS},
    {"swift_*[rR]etain_n", RM_RETAINS},
    {"swift_*[rR]elease", RM_RELEASES},
    {"swift_*[rR]elease_n", RM_RELEASES},
    {"swift_*Access", RM_KEEPS_NOTHING},
    {"swift_weak*", RM_KEEPS_NOTHING},
};

static unsigned effects_of(const char *name) {
    for (size_t i = 0; name && i < RM_COUNT_OF(known_functions); i++)
        if (fnmatch(known_functions[i].pattern, name, 0) == 0)
            return known_functions[i].effects;
    return 0;
}

static bool is_in_section(rm_request *request, uint64_t address, const char *const *names) {
    rm_place place;
    rm_range range;
    if (!rm_locate(request, address, &place))
        return false;
    for (; *names; names++)
        if (rm_image_section(request, place.image_index, *names, &range) &&
            rm_range_has(range, address))
            return true;
    return false;
}

bool rm_is_import_slot(rm_request *request, uint64_t address) {
    static const char *const names[] = {".got",       ".got.plt",        "__got",
                                        "__auth_got", "__la_symbol_ptr", NULL};
    return is_in_section(request, address, names);
}

bool rm_is_stub(rm_request *request, uint64_t address) {
    static const char *const names[] = {".plt",         ".plt.sec",     ".plt.got", "__stubs",
                                        "__auth_stubs", "__objc_stubs", NULL};
    return is_in_section(request, address, names);
}

const rm_callee *rm_callee_at(rm_code_reader *reader, uint64_t address) {
    rm_request *request = reader->request;
    rm_callee *callee = rm_map_get(&reader->callees, address);
    if (callee)
        return callee;
    callee = rm_alloc(request->arena, 1, sizeof *callee);
    *callee = (rm_callee){.code = address, .subject = RM_ZERO_REGISTER};
    rm_map_put(request->arena, &reader->callees, address, callee);
    rm_place place;
    if (!rm_locate(request, address, &place))
        return callee;
    const char *name = place.offset ? NULL : place.symbol;
    if (!rm_is_stub(request, address)) {
        callee->is_in_program = rm_origin_of_code(request, &place, name) == RM_IN_PROGRAM;
    } else if (reader->stub_depth == 0) {
        // A stub is a function that is one tail call.
        reader->stub_depth++;
        const rm_function_flow *stub = rm_flow_of(reader, address);
        reader->stub_depth--;
        const rm_call *jump = stub->calls.count == 1 ? stub->calls.items[0] : NULL;
        if (jump && jump->code) {
            *callee = *rm_callee_at(reader, jump->code);
            callee->selector_ref = jump->selector_ref;
        }
    }
    // Functions with the same code can share an address, so a stub's own name is the better one.
    if (effects_of(name)) {
        callee->effects = effects_of(name);
        callee->subject = rm_register_of_variant(name);
        callee->is_in_program = false;
    }
    return callee;
}

// Where the selector's name is in the image's file, which is how its methods refer to it. The
// runtime may have pointed the reference at another image's copy since.
static uint64_t compiled_selector(rm_code_reader *reader, const rm_place *place, uint64_t ref) {
    rm_request *request = reader->request;
    rm_image_file *file = rm_map_get(&reader->files, place->image.header);
    if (!file) {
        file = rm_alloc(request->arena, 1, sizeof *file);
        if (!rm_open_image_file(request, place->image_index, file))
            file->request = NULL;
        rm_map_put(request->arena, &reader->files, place->image.header, file);
    }
    uint64_t selector;
    return file->request && rm_read_compiled_pointer(file, ref, &selector) ? selector : 0;
}

static rm_code_list methods_with(rm_code_reader *reader, uint64_t selector_ref) {
    rm_code_list found = {0};
    rm_place place;
    if (!rm_locate(reader->request, selector_ref, &place))
        return found;
    uint64_t selector = compiled_selector(reader, &place, selector_ref);
    const rm_compiled_methods *index = rm_compiled_methods_of(reader->request, &place);
    for (size_t i = 0; selector && i < index->methods.count; i++)
        if (index->methods.items[i].selector == selector)
            RM_PUSH(reader->request->arena, found, index->methods.items[i].imp);
    return found.count <= RM_MAX_METHODS_OF_SELECTOR ? found : (rm_code_list){0};
}

rm_code_list rm_targets_of(rm_code_reader *reader, const rm_call *call) {
    rm_arena *arena = reader->request->arena;
    uint64_t key = call->is_to_program ? call->code : call->selector_ref;
    if (!key)
        return (rm_code_list){0};
    rm_code_list *targets = rm_map_get(&reader->methods, key);
    if (targets)
        return *targets;
    targets = rm_alloc(arena, 1, sizeof *targets);
    if (call->is_to_program)
        RM_PUSH(arena, *targets, call->code);
    else
        *targets = methods_with(reader, call->selector_ref);
    rm_map_put(arena, &reader->methods, key, targets);
    return *targets;
}

const char *rm_selector_of(rm_code_reader *reader, const rm_call *call) {
    uint64_t selector;
    if (!call->selector_ref ||
        !rm_read_word(reader->request, call->selector_ref, "a selector", &selector))
        return NULL;
    return rm_read_name(reader->request, selector, "a selector");
}

static bool starts_with_word(const char *name, const char *word) {
    name += strspn(name, "_");
    return strncmp(name, word, strlen(word)) == 0 && !islower((unsigned char)name[strlen(word)]);
}

// Null for any other name than "-[Class selector]" and "+[Class selector]".
static const char *selector_in(const char *name) {
    const char *space = name[0] && name[1] == '[' ? strchr(name, ' ') : NULL;
    return space ? space + 1 : NULL;
}

bool rm_is_method_of_family(const char *name, const char *word) {
    return selector_in(name) && starts_with_word(selector_in(name), word);
}

bool rm_is_named_as_owning(const char *name) {
    static const char *const words[] = {"alloc", "copy", "mutableCopy", "new", "init", "create"};
    const char *selector = selector_in(name);
    for (size_t i = 0; i < RM_COUNT_OF(words); i++)
        if (starts_with_word(selector ? selector : name, words[i]))
            return true;
    return !selector && (strstr(name, "Create") || strstr(name, "Copy") ||
                         strstr(name, "_create") || strstr(name, "_copy"));
}

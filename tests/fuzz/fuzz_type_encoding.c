// A type encoding: parsed, spelled, laid out, read as a method's types, and dumped as an ivar. The
// input is a size (2 bytes), an alignment and the size of long double (1 byte), and the encoding.
#include "runtime_model/objc/interface/methods.h"
#include "runtime_model/types/types.h"
#include "tests/fuzz/debugger.h"

#include <string.h>

// A dump reads each placed part where the layout says, with no further check.
static void require_parts_inside(const rm_type *type) {
    if (type->kind == RM_TYPE_ARRAY || type->kind == RM_TYPE_COMPLEX) {
        REQUIRE(type->count * type->element->size == type->size);
        require_parts_inside(type->element);
    }
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (!member->is_placed)
            continue;
        bool is_bitfield = member->type->kind == RM_TYPE_BITFIELD;
        uint64_t bits = is_bitfield ? member->type->count : 8 * member->type->size;
        REQUIRE(member->bit_offset + bits <= 8 * type->size);
        REQUIRE(is_bitfield || member->bit_offset % 8 == 0);
        require_parts_inside(member->type);
    }
}

static bool lay_out(rm_type *type, uint64_t size, uint64_t form) {
    if (!rm_lay_out_type(type, size, UINT64_C(1) << form % 32, form & 32 ? 8 : 16))
        return false;
    REQUIRE(type->size == size);
    require_parts_inside(type);
    return true;
}

static void dump(input encoding, uint64_t size, uint64_t form) {
    const world *world = &worlds[form & 32 ? 1 : 0];
    bridge lldb;
    start_debugging(&lldb, world, form & 64 ? QUIRK_JSON : 0);
    store_text(&lldb, encoding);
    store(&lldb, world->typed.instance_size, 4, 8 + size);
    store(&lldb, world->typed.ivar_alignment_and_size, 8, size << 32 | form % 32);
    run_commands(&lldb, rm_format(lldb.arena, "dump %" PRIu64 "%s", world->typed.object,
                                  form & 128 ? " --all" : ""));
    stop_debugging(&lldb);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    rm_arena *arena = fresh_arena();
    uint64_t ivar_size = take(&in, 2), form = take(&in, 1);
    const char *encoding = take_text(&(input){in.bytes, in.size}, arena), *cursor = encoding;
    bool is_laid_out = false;

    rm_type *type = rm_parse_type(arena, &cursor);
    REQUIRE(cursor >= encoding && cursor <= encoding + strlen(encoding));
    if (type) {
        rm_demangle_object_type(arena, type);
        REQUIRE(rm_declare(arena, type, "")[0]);
        REQUIRE(strstr(rm_declare(arena, type, "name"), "name"));
        is_laid_out = lay_out(type, ivar_size, form);
        // A size that one of the rules gives is more telling than one picked at random.
        if (!is_laid_out) {
            rm_layout_rule rule = {.long_double_size = form & 32 ? 8 : 16,
                                   .max_alignment =
                                       rm_min(UINT64_C(1) << form % 32, RM_NATURAL_ALIGNMENT),
                                   .bitfield_size = 8};
            ivar_size = rm_measure_type(type, &rule).size;
            is_laid_out = lay_out(type, ivar_size, form);
        }
    }
    const char *selector = form & 64 ? encoding : &"set:at:"[form % 8];
    REQUIRE(rm_declare_method(arena, '-', &(rm_method){selector, encoding})[0] == '-');
    if (is_laid_out && !*cursor)
        dump(in, ivar_size, form);
    return 0;
}

// A block as an object: its count, its name and its fields.
#include "runtime_model/blocks/blocks.h"
#include "runtime_model/blocks/helpers.h"
#include "runtime_model/blocks/swift_closure.h"
#include "runtime_model/code/address_takers.h"
#include "runtime_model/swift/contents.h"

// The byte of the flags that changes least, for rm_count_word: the top one, which has no count.
enum { STEADY_BYTE = 3 };

static bool claims(rm_request *request, const rm_class *cls) {
    static const char *const names[] = {"__NSMallocBlock__", "__NSStackBlock__",
                                        "__NSGlobalBlock__"};
    (void)request;
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        if (strcmp(cls->name, names[i]) == 0)
            return true;
    return false;
}

static bool is_pinned(uint32_t flags) {
    return (flags & RM_BLOCK_COUNT_MASK) == RM_BLOCK_COUNT_MASK;
}

rm_count_state rm_decode_block_flags(uint32_t flags) {
    return (rm_count_state){.is_valid = (flags & RM_BLOCK_ON_HEAP) && !is_pinned(flags),
                            .count = rm_block_count(flags),
                            .is_deallocating = flags & RM_BLOCK_DEALLOCATING};
}

static rm_count_state decode_count_word(rm_request *request, uint64_t value) {
    (void)request;
    return rm_decode_block_flags((uint32_t)value);
}

static rm_retain_count count_retains(rm_request *request, const rm_object *object) {
    rm_count_word word = {object->address + RM_BLOCK_FLAGS, sizeof(uint32_t), STEADY_BYTE};
    uint32_t flags;
    if (!rm_read_u32(request, word.address, "the block's flags", &flags))
        return rm_unknown_count(RM_COUNTED_IN_BLOCK, rm_keep_error(request));
    if (!(flags & RM_BLOCK_ON_HEAP))
        return rm_no_count("a stack or global block has no retain count");
    rm_count_state state = rm_decode_block_flags(flags);
    rm_retain_count count = {.home = RM_COUNTED_IN_BLOCK,
                             .certainty = RM_EXACT,
                             .total = state.count,
                             .is_deallocating = state.is_deallocating,
                             .word = word};
    if (is_pinned(flags))
        rm_pin_count(&count, "the block's count overflowed and is pinned: it is never freed");
    return count;
}

static bool looks_alive(rm_request *request, const rm_object *object) {
    rm_block block;
    if (!rm_read_block(request, object->address, &block))
        return false;
    return (block.flags & RM_BLOCK_ON_HEAP) && !(block.flags & RM_BLOCK_DEALLOCATING);
}

// clang names the code "__main_block_invoke_2" or "__15-[Client start]_block_invoke".
static const char *enclosing_function(rm_arena *arena, const char *symbol) {
    static const char in_cxx[] = "invocation function for block in "; // as LLDB demangles it
    if (strncmp(symbol, in_cxx, strlen(in_cxx)) == 0)
        return symbol + strlen(in_cxx);
    if (strncmp(symbol, "__", 2) != 0)
        return symbol;
    const char *start = symbol + 2;
    const char *end = strstr(symbol, "_block_invoke");
    if (!end || end <= start)
        return symbol;
    start += strspn(start, "0123456789"); // the length of a method's name
    return rm_copy_string(arena, start, (size_t)(end - start));
}

// The code of a global block is pointed to by data, so no instruction tells who wrote it.
static void name_stripped_block(rm_request *request, const rm_block *block, const char *location,
                                rm_summary *summary) {
    rm_code_name maker;
    summary->symbol = summary->function = location;
    bool is_global = (block->flags & RM_BLOCK_IS_GLOBAL) && !(block->flags & RM_BLOCK_NO_ESCAPE);
    if (is_global || !rm_find_address_taker(request, block->invoke, &maker))
        return;
    summary->function = enclosing_function(request->arena, maker.name);
    summary->symbol = rm_format(request->arena, "%s, made in %s", location, summary->function);
}

static bool summarize(rm_request *request, const rm_object *object, rm_summary *summary) {
    rm_block block;
    if (!rm_read_block(request, object->address, &block))
        return false;
    summary->code = block.invoke;
    uint64_t code, context;
    if (rm_unwrap_swift_closure(request, object->address, &block, &code, &context)) {
        rm_swift_closure closure = rm_read_swift_closure(request, code, context);
        summary->wraps_swift_closure = true;
        summary->symbol = closure.function;
        if (closure.function)
            summary->source = closure.source;
        summary->function = "Swift code";
        return true;
    }
    rm_code_name invoke = rm_name_function(request, block.invoke);
    if (invoke.source == RM_NAMED_BY_SYMBOL) {
        summary->symbol = invoke.name;
        summary->function = enclosing_function(request->arena, invoke.name);
        summary->source = rm_source_at(request, block.invoke);
    } else if (invoke.source != RM_NAMED_BY_ADDRESS) {
        // Not `invoke.name`: the linker may have merged the code with a method's.
        name_stripped_block(request, &block, rm_name_location(request, block.invoke), summary);
    }
    return true;
}

typedef struct field_builder {
    rm_request *request;
    const rm_object *block;
    rm_instance_layout *layout;
    size_t references;
    bool has_unknown_words; // since the last field
    rm_captures in_cell;
    rm_cxx_captures cxx; // those that have no field yet
} field_builder;

static rm_ivar *add_field(field_builder *b, rm_fixed_field field) {
    rm_ivar *ivar = rm_add_field(b->request->arena, b->layout, b->block->cls, field);
    ivar->label = "captured";
    return ivar;
}

// The bytes between references, where the layout does not say how many captures they are.
static void add_bytes_up_to(field_builder *b, uint64_t end) {
    uint64_t start = b->layout->used;
    const char *name = b->has_unknown_words ? "captures" : "data";
    if (start < end)
        add_field(b, (rm_fixed_field){name, "", start, end - start});
    b->has_unknown_words = false;
}

// The type to show for the __block variable that the word at `slot` points to.
static const char *describe_cell(field_builder *b, uint64_t slot) {
    uint64_t pointer;
    rm_byref cell;
    if (!rm_read_word(b->request, slot, "a capture", &pointer) ||
        !rm_read_byref(b->request, pointer, &cell, &b->in_cell))
        return "__block (unreadable)";
    if (cell.cxx.type)
        return rm_format(b->request->arena, "__block %s", cell.cxx.type->name);
    if (b->in_cell.count == 0)
        return "__block data";
    const char *strength = rm_strength_name(b->in_cell.items[0].strength);
    if (!strength)
        return "__block ?";
    if (cell.size != cell.variable_offset + 8)
        return "__block struct";
    return rm_format(b->request->arena, "__block %s id", strength);
}

static const char *name_next_capture(field_builder *b) {
    return rm_format(b->request->arena, "capture%zu", b->references++);
}

static void add_cxx_captures_up_to(field_builder *b, uint64_t offset) {
    for (; b->cxx.count && b->cxx.items->offset <= offset; b->cxx.items++, b->cxx.count--) {
        rm_cxx_capture capture = *b->cxx.items;
        if (capture.offset < b->layout->used)
            continue;
        add_bytes_up_to(b, capture.offset);
        rm_ivar *ivar = add_field(
            b, (rm_fixed_field){name_next_capture(b), "", capture.offset, capture.type->size});
        ivar->type = capture.type;
        ivar->type_name = capture.type->name;
        ivar->is_laid_out = true;
    }
}

static void add_capture(field_builder *b, rm_capture capture) {
    add_cxx_captures_up_to(b, capture.offset);
    if (capture.offset < b->layout->used)
        return;
    if (capture.kind == RM_CAPTURED_WORD) {
        b->has_unknown_words = true;
        return;
    }
    rm_arena *arena = b->request->arena;
    add_bytes_up_to(b, capture.offset);
    const char *name = name_next_capture(b);
    if (capture.kind == RM_CAPTURED_OBJECT) {
        rm_ivar *ivar = add_field(b, (rm_fixed_field){name, "@", capture.offset, 8});
        ivar->strength = capture.strength;
        return;
    }
    const char *type_name = describe_cell(b, b->block->address + capture.offset);
    rm_ivar *ivar = add_field(b, (rm_fixed_field){name, "^v", capture.offset, 8});
    ivar->type_name = type_name;
    ivar->label = "__block variable";
    ivar->is_byref = true;
    RM_PUSH(arena, b->layout->owned,
            (rm_owned_run){capture.offset, capture.offset + 8, capture.strength, b->block->cls});
}

static void add_swift_closure(field_builder *b, const rm_block *block) {
    add_field(b, (rm_fixed_field){"code", "^?", RM_WRAPPED_CODE, 8});
    rm_ivar *context = add_field(b, (rm_fixed_field){"context", "@", RM_WRAPPED_CONTEXT, 8});
    if (block->flags & RM_BLOCK_ON_HEAP)
        context->strength = RM_STRONG;
}

static bool read_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    static const rm_fixed_field header[] = {
        {"flags", "I", RM_BLOCK_FLAGS, 4},
        {"reserved", "i", RM_BLOCK_RESERVED, 4},
        {"invoke", "^?", RM_BLOCK_INVOKE, 8},
        {"descriptor", "^v", RM_BLOCK_DESCRIPTOR, 8},
    };
    rm_block block;
    rm_captures captures = {0};
    if (!rm_read_block(request, object->address, &block) ||
        !rm_read_captures(request, &block, &captures))
        return false;
    field_builder b = {
        .request = request,
        .block = object,
        .cxx = rm_find_cxx_captures(request, &block),
        .layout = rm_layout_of_fields(request->arena, object->cls, header, RM_COUNT_OF(header))};
    uint64_t code, context;
    if (rm_unwrap_swift_closure(request, object->address, &block, &code, &context)) {
        add_swift_closure(&b, &block);
        captures.count = 0;
    }
    for (size_t i = 0; i < captures.count; i++) {
        if (b.layout->ivars.count >= RM_MAX_IVARS)
            return rm_fail(request, RM_OVER_LIMIT, object->address,
                           "the block at " RM_ADDRESS " has more than %d fields", object->address,
                           RM_MAX_IVARS);
        add_capture(&b, captures.items[i]);
    }
    add_cxx_captures_up_to(&b, block.size);
    add_bytes_up_to(&b, block.size);
    rm_release(request->arena, captures.items);
    *fields = (rm_fields){.layout = b.layout,
                          .cls = object->cls,
                          .size = rm_round_up(block.size, 8),
                          .is_allocation_size = block.flags & RM_BLOCK_ON_HEAP};
    return true;
}

const rm_decoder rm_block_decoder = {
    .trait = "block",
    .is_closure = true,
    .has_own_allocator = true,
    .has_hidden_fields = true,
    .claims = claims,
    .count = count_retains,
    .read_fields = read_fields,
    .summarize = summarize,
    .looks_alive = looks_alive,
    .decode_count_word = decode_count_word,
};

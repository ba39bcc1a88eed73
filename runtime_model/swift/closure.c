// From a closure value to the closure that was written.
//
// Its code is seldom that closure's. A partial-apply forwarder unpacks the context and calls it,
// and a thunk wraps a closure that is kept where generic code may call it, as in an array.
#include "runtime_model/swift/decoder.h"
#include "runtime_model/swift/symbols.h"
#include "runtime_model/target/images.h"

// Each trip of a closure through generic code can add two.
enum { MOST_THUNKS = 64 };

static bool locate_function(rm_request *request, uint64_t code, rm_place *place) {
    return rm_locate(request, code, place) && place->symbol && !place->offset && !place->is_made_up;
}

// An async closure points to a record that begins with the offset of its code.
static uint64_t find_code(rm_request *request, uint64_t pointer) {
    rm_place place;
    uint8_t offset[sizeof(uint32_t)];
    bool is_async = locate_function(request, pointer, &place) &&
                    rm_length_without_suffix(rm_mangled_symbol(&place), "Tu") &&
                    rm_read(request, pointer, sizeof offset, "an async function", offset);
    return is_async ? rm_relative(pointer, offset) : pointer;
}

// The two words of the one closure that a thunk's context has.
static bool unwrap(rm_request *request, uint64_t context, uint64_t words[2]) {
    uint64_t isa;
    if (!context || !rm_read_word(request, context, "a closure's context", &isa))
        return false;
    rm_swift_instance instance = {
        .request = request, .cls = rm_class_of_isa(request, isa), .address = context};
    rm_swift_shape shape;
    if (!instance.cls || instance.cls->swift_kind != RM_SWIFT_CONTEXT ||
        !rm_swift_context_decoder.swift->find_shape(&instance, &shape))
        return false;
    size_t closures = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < shape.layout->ivars.count; i++) {
        const rm_ivar *capture = &shape.layout->ivars.items[i];
        if (capture->type && capture->type->kind == RM_TYPE_SWIFT_CLOSURE) {
            offset = capture->offset;
            closures++;
        }
    }
    return closures == 1 && rm_read_in_instance(&instance, offset, 2 * sizeof *words, words);
}

static bool is_x86_prologue(const uint8_t *code) {
    enum { PUSH = 0x50, PUSH_MASK = 0xf8, UPPER_REGISTER = 0x41 };
    uint8_t opcode = code[0] == UPPER_REGISTER ? code[1] : code[0];
    static const uint8_t mark_async_frame[] = {0x48, 0x0f, 0xba, 0xed}; // bts $60, %rbp
    return (opcode & PUSH_MASK) == PUSH || !memcmp(code, mark_async_frame, sizeof mark_async_frame);
}

static bool is_arm64_prologue(const uint8_t *code) {
    static const struct {
        uint32_t mask, bits;
    } instructions[] = {
        {0xff8003ff, 0xd10003ff}, // sub sp, sp, #n
        {0xffc003e0, 0xa98003e0}, // stp x, x, [sp, #-n]!
        {0xffc003e0, 0x6d8003e0}, // stp d, d, [sp, #-n]!
        {0xfbf00fe0, 0xf8100fe0}, // str x, [sp, #-n]!, or d
        {0xffffffff, 0xd503237f}, // pacibsp
        {0xffffffff, 0xb24403bd}, // orr x29, x29, #1 << 60, which marks an async frame
        // An async function may need no stack: it saves its arguments in its frame, at x22.
        {0xffc003f8, 0xf90002c0}, // str x0...x7, [x22, #n]
        {0xffc003f8, 0xa90002c0}, // stp x0...x7, x, [x22, #n]
        {0xffc003ff, 0xf90002d4}, // str x20, [x22, #n]
    };
    for (size_t i = 0; i < RM_COUNT_OF(instructions); i++)
        if ((rm_u32(code) & instructions[i].mask) == instructions[i].bits)
            return true;
    return false;
}

// Only a prologue has the function's own line. Any other instruction may have been inlined.
static rm_source_line first_line(rm_request *request, uint64_t code) {
    rm_source_line source = rm_source_at(request, code);
    uint8_t bytes[sizeof(uint32_t)];
    if (!source.line || !rm_read(request, code, sizeof bytes, "a closure's code", bytes))
        return (rm_source_line){0};
    bool is_prologue =
        request->target->cpu == RM_CPU_ARM64 ? is_arm64_prologue(bytes) : is_x86_prologue(bytes);
    return is_prologue ? source : (rm_source_line){0};
}

// `symbol` is of the function that was written. The optimizer may have inlined that into the code
// that the closure has, and then its line is not known.
static void describe(rm_request *request, const rm_place *place, const char *symbol,
                     rm_swift_closure *closure) {
    uint64_t code = symbol == rm_mangled_symbol(place)
                        ? closure->code
                        : rm_image_symbol(request, place->image_index, symbol);
    rm_swift_function function = rm_parse_swift_symbol(request, symbol);
    closure->function = function.name;
    closure->is_implicit = function.is_implicit;
    if (code) {
        closure->code = code;
        closure->source = first_line(request, code);
    }
    // The debugger may be able to name it.
    if (!closure->function)
        closure->function = code ? rm_symbol_at(request, code) : symbol;
}

rm_swift_closure rm_read_swift_closure(rm_request *request, uint64_t code, uint64_t context) {
    uint64_t words[2] = {code, context};
    rm_swift_closure closure = {0};
    for (unsigned i = 0; i < MOST_THUNKS; i++) {
        closure.code = find_code(request, rm_strip_code(request, words[0]));
        closure.context = rm_strip_memory_tag(request, words[1]);
        rm_place place;
        if (!locate_function(request, closure.code, &place))
            break;
        const char *symbol = rm_mangled_symbol(&place);
        rm_swift_function function = rm_parse_swift_symbol(request, symbol);
        if (function.is_thunk && !function.built_in) {
            if (unwrap(request, closure.context, words))
                continue;
            break;
        }
        size_t forwarded = rm_length_without_suffix(symbol, "TA");
        if (function.built_in)
            symbol = function.built_in;
        else if (forwarded)
            symbol = rm_copy_string(request->arena, symbol, forwarded);
        describe(request, &place, symbol, &closure);
        break;
    }
    return closure;
}

#include "runtime_model/types/swift/demangler/accessor.h"

#include "runtime_model/machine/instruction.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/type_table.h"

enum { CODE_SIZE = 96 };

// What the function calls just before it returns, having called nothing else; or 0. It may first
// test whether the runtime can handle the type.
static uint64_t find_sole_callee(rm_request *request, uint64_t function) {
    uint8_t code[CODE_SIZE + RM_DECODED_BYTES] = {0};
    if (!rm_read_swift_bytes(request, function, CODE_SIZE, code))
        return 0;
    const rm_processor *processor = rm_processor_of(request->target);
    uint64_t callee = 0;
    for (size_t at = 0; at < CODE_SIZE;) {
        rm_instruction next = processor->decode(function + at, code + at);
        at += next.size;
        if (callee && rm_has_register(rm_written_registers(&next), processor->result))
            return 0;
        if (next.control == RM_GOES_ON)
            continue;
        if (next.control == RM_RETURNS)
            return callee;
        if (callee || !rm_has_fixed_target(&next))
            return 0;
        if (next.control == RM_JUMPS)
            return next.target.number;
        if (next.control == RM_CALLS)
            callee = next.target.number;
    }
    return 0;
}

// "$sSaySiGMa" gives "$sSaySiG", in the request's arena. Null for any other symbol.
static const char *mangling_in_symbol(rm_request *request, uint64_t address) {
    static const char suffix[] = "Ma";
    rm_place place;
    if (!rm_locate(request, address, &place) || !place.symbol || place.offset)
        return NULL;
    const char *symbol = place.mangled_symbol ? place.mangled_symbol : place.symbol;
    symbol += *symbol == '_';
    if (strncmp(symbol, "$s", 2) != 0)
        return NULL;
    size_t length = strlen(symbol) - strlen(suffix);
    return strcmp(symbol + length, suffix) == 0 ? rm_copy_string(request->arena, symbol, length)
                                                : NULL;
}

// "get_type_metadata 3App4FileV.1" gives "3App4FileV". For a field that cannot be copied, this is
// all that names its type: the function returns Void, so that no mirror copies it.
static const char *mangling_in_label(rm_request *request, uint64_t address) {
    static const char prefix[] = "get_type_metadata ";
    const char *symbol = rm_symbol_at(request, address);
    const char *start = symbol ? strstr(symbol, prefix) : NULL;
    if (!start)
        return NULL;
    start += strlen(prefix);
    // The signature of a generic type with one parameter and no requirements.
    start += *start == 'l';
    return rm_copy_string(request->arena, start, strcspn(start, ". "));
}

const rm_type *rm_swift_type_of_accessor(rm_request *request, uint64_t address, uint64_t function) {
    const char *mangling = mangling_in_symbol(request, find_sole_callee(request, function));
    if (!mangling)
        mangling = mangling_in_label(request, address);
    const rm_type *type = mangling ? rm_swift_type_from_text(request, mangling) : NULL;
    if (!type)
        return rm_unknown_swift_type(request);
    // The accessor of a generic type is given its arguments, which the symbol does not tell.
    const rm_swift_declaration *declaration = type->swift->declaration;
    bool may_lack_arguments = declaration && !declaration->is_imported && !type->members.count &&
                              (declaration->parameter_count || !declaration->descriptor);
    return may_lack_arguments ? rm_unknown_swift_type(request) : type;
}

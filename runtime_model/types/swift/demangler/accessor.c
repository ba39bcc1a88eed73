#include "runtime_model/types/swift/demangler/accessor.h"

#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/type_table.h"

enum { CODE_SIZE = 96, LONGEST_INSTRUCTION = 8 };

typedef enum instruction_kind { OTHER, PLAIN, TEST, CALL, JUMP, RETURN } instruction_kind;

typedef struct instruction {
    instruction_kind kind;
    size_t size;
    uint64_t target; // of a call or a jump
} instruction;

static instruction decode_arm64(uint64_t address, const uint8_t *code) {
    uint32_t bits = rm_u32(code);
    uint64_t target = address + (uint64_t)rm_sign_extend(bits, 26) * 4;
    if (rm_field(bits, 26, 5) == 0x05) // b, bl
        return (instruction){bits >> 31 ? CALL : JUMP, 4, target};
    if (rm_field(bits, 25, 6) == 0x1a) // cbz, cbnz
        return (instruction){TEST, 4, 0};
    if ((bits & 0xfffff000) == 0xd65f0000) // ret, retab
        return (instruction){RETURN, 4, 0};
    bool is_hint = (bits & 0xfffff01f) == 0xd503201f; // nop, pacibsp
    bool is_branch = rm_field(bits, 26, 3) == 5 && !is_hint;
    return (instruction){is_branch ? OTHER : PLAIN, 4, 0};
}

static instruction decode_x86_64(uint64_t address, const uint8_t *code) {
    static const struct {
        const char *start;
        size_t size;
        instruction_kind kind;
    } known[] = {
        {"\x50", 1, PLAIN},         // push rax
        {"\x55", 1, PLAIN},         // push rbp
        {"\x59", 1, PLAIN},         // pop rcx
        {"\x5d", 1, PLAIN},         // pop rbp
        {"\x48\x89\xe5", 3, PLAIN}, // mov rbp, rsp
        {"\x31\xc0", 2, PLAIN},     // xor eax, eax
        {"\x31\xff", 2, PLAIN},     // xor edi, edi
        {"\x89\xc7", 2, PLAIN},     // mov edi, eax
        {"\x48\x8b\x05", 7, PLAIN}, // mov rax, [rip + offset]
        {"\x48\x83\x3d", 8, PLAIN}, // cmp [rip + offset], number
        {"\x48\x83\xf8", 4, PLAIN}, // cmp rax, number
        {"\x48\x85\xc0", 3, PLAIN}, // test rax, rax
        {"\x74", 2, TEST},          // je
        {"\xe8", 5, CALL},          {"\xe9", 5, JUMP}, {"\xc3", 1, RETURN},
    };
    for (size_t i = 0; i < RM_COUNT_OF(known); i++)
        if (memcmp(code, known[i].start, strlen(known[i].start)) == 0)
            return (instruction){known[i].kind, known[i].size, rm_relative(address + 5, code + 1)};
    return (instruction){OTHER, 1, 0};
}

// What the function calls just before it returns, having called nothing else; or 0. It may first
// test whether the runtime can handle the type.
static uint64_t find_sole_callee(rm_request *request, uint64_t function) {
    uint8_t code[CODE_SIZE] = {0};
    if (!rm_read_swift_bytes(request, function, sizeof code, code))
        return 0;
    bool is_arm64 = request->target->cpu == RM_CPU_ARM64;
    uint64_t callee = 0;
    for (size_t at = 0; at + LONGEST_INSTRUCTION <= sizeof code;) {
        instruction next = is_arm64 ? decode_arm64(function + at, code + at)
                                    : decode_x86_64(function + at, code + at);
        if (next.kind == RETURN)
            return callee;
        if (next.kind == OTHER || (callee && next.kind != PLAIN))
            return 0;
        if (next.kind == JUMP)
            return next.target;
        if (next.kind == CALL)
            callee = next.target;
        at += next.size;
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

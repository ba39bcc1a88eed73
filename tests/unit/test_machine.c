// The encodings are llvm-mc's.
#include "runtime_model/machine/addresses.h"
#include "tests/unit/check.h"

#include <string.h>

enum { PC = 0x10000 };

typedef struct example {
    const char *assembly;
    uint64_t code; // arm64's word, or x86_64's bytes as they are read out
    const char *description;
} example;

static const char *name_of(const rm_processor *processor, unsigned reg) {
    static const char *const others[] = {"0", "?", "t"};
    return reg < RM_GENERAL_REGISTERS ? processor->register_names[reg]
                                      : others[reg - RM_GENERAL_REGISTERS];
}

static const char *text_of(const rm_processor *processor, rm_sum sum) {
    if (sum.base == RM_ZERO_REGISTER && sum.index == RM_ZERO_REGISTER)
        return rm_format(test_arena, "%#llx", (unsigned long long)sum.number);
    const char *text = name_of(processor, sum.base);
    if (sum.index != RM_ZERO_REGISTER)
        text = rm_format(test_arena, "%s+%s", text, name_of(processor, sum.index));
    return sum.number ? rm_format(test_arena, "%s%+lld", text, (long long)sum.number) : text;
}

static const char *describe(const rm_processor *processor, const rm_instruction *instruction) {
    static const char *const kinds[] = {"set", "mask", "load", "store", "clobber"};
    static const char *const controls[] = {"",       "call", "jump",  "branch",
                                           "return", "trap", "unread"};
    const char *text = "";
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        rm_operation operation = instruction->operations[i];
        text = rm_format(test_arena, "%s%s%u %s %s; ", text, kinds[operation.kind], operation.size,
                         name_of(processor, operation.reg), text_of(processor, operation.sum));
    }
    for (unsigned i = 0; i < RM_GENERAL_REGISTERS; i++)
        if (rm_has_register(instruction->overwritten, i))
            text = rm_format(test_arena, "%s!%s ", text, name_of(processor, i));
    text = rm_format(test_arena, "%s%s", text, controls[instruction->control]);
    if (instruction->target.base != RM_UNKNOWN_REGISTER)
        text = rm_format(test_arena, "%s %s", text, text_of(processor, instruction->target));
    return rm_format(test_arena, "%s%s", text, instruction->is_exact ? "" : "~");
}

static void check_example(const rm_processor *processor, example e) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    unsigned size = RM_ARM64_INSTRUCTION_SIZE;
    memcpy(bytes, &e.code, size);
    if (processor == &rm_x86_64) {
        size = 8 - (unsigned)__builtin_clzll(e.code) / 8;
        for (unsigned i = 0; i < size; i++)
            bytes[i] = (uint8_t)(e.code >> 8 * (size - 1 - i));
    }
    rm_instruction instruction = processor->decode(PC, bytes);
    CHECK_STRING(rm_format(test_arena, "%s: %s", e.assembly, describe(processor, &instruction)),
                 rm_format(test_arena, "%s: %s", e.assembly, e.description));
    CHECK(instruction.control == RM_IS_UNREAD || instruction.size == size);
}

// "t" is the scratch register, "!" marks an overwritten one, and "~" an inexact instruction.
TEST(x86_64_instructions_are_described) {
    static const example examples[] = {
        {"mov rbx, rdi", 0x4889fb, "set8 rbx rdi; "},
        {"mov ebx, edi", 0x89fb, "set4 rbx rdi; "},
        {"mov bh, al", 0x88c7, "!rbx ~"},
        {"mov dil, al", 0x4088c7, "!rdi ~"},
        {"mov bx, di", 0x6689fb, "!rbx ~"},
        {"mov rax, [rip + 16]", 0x488b0510000000, "load8 rax 0x10017; "},
        {"mov rax, fs:[rbx]", 0x64488b03, "load8 rax rbx+?; ~"},
        {"mov [rbp - 8], r12", 0x4c8965f8, "store8 r12 rbp-8; "},
        {"mov rax, [rdi + rcx]", 0x488b040f, "load8 rax rdi+rcx; "},
        {"mov rax, [rdi + 8*rcx]", 0x488b04cf, "load8 rax rdi+rcx; ~"},
        {"lea rdi, [rsp + 24]", 0x488d7c2418, "set8 rdi rsp+24; "},
        {"add dword ptr [rdi], 1", 0x830701, "load4 t rdi; set4 t t+1; store4 t rdi; "},
        {"add byte ptr [rdi], 1", 0x800701, "clobber1 ? rdi; ~"},
        {"sub rsp, 40", 0x4883ec28, "set8 rsp rsp-40; "},
        {"and rax, -8", 0x4883e0f8, "mask8 rax rax; ~"},
        {"xor esi, esi", 0x31f6, "set4 rsi 0; "},
        {"xchg rdi, rax", 0x4897, "set8 t rax; set8 rax rdi; set8 rdi t; "},
        {"cmp rdi, rsi", 0x4839f7, ""},
        {"cmove rdi, rsi", 0x480f44fe, "!rdi ~"},
        {"div rcx", 0x48f7f1, "!rax !rdx ~"},
        {"push rbp", 0x55, "store8 rbp rsp-8; set8 rsp rsp-8; "},
        {"leave", 0xc9, "set8 rsp rbp; load8 rbp rsp; set8 rsp rsp+8; "},
        {"movups [rsp], xmm0", 0x0f110424, "store16 ? rsp; ~"},
        {"movsd qword ptr [rbp - 16], xmm0", 0xf20f1145f0, "store8 ? rbp-16; ~"},
        {"vmovdqu [rsp], ymm3", 0xc5fe7f1c24, "store32 ? rsp; ~"},
        {"movq rdi, xmm3", 0x66480f7edf, "!rdi ~"},
        {"movq xmm3, xmm7", 0xf30f7edf, "~"},
        {"pshufb xmm3, xmm7", 0x660f3800df, "~"},
        {"pextrq rdi, xmm3, 1", 0x66480f3a16df01, "!rdi ~"},
        {"mulx rdi, rsi, rbx", 0xc4e2cbf6fb, "!rsi !rdi ~"},
        {"lock cmpxchg [rdi], rcx", 0xf0480fb10f, "clobber8 ? rdi; !rax ~"},
        {"endbr64", 0xf30f1efa, ""},
        {"call qword ptr [rax + 16]", 0xff5010, "load8 t rax+16; call t"},
        {"jne .-14", 0x75f0, "branch 0xfff2"},
        {"call .+21", 0xe810000000, "call 0x10015"},
        {"ret", 0xc3, "return"},
        {"ud2", 0x0f0b, "trap"},
        {"kmovd eax, k1", 0xc5fb93c1, "unread"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(examples); i++)
        check_example(&rm_x86_64, examples[i]);
}

static rm_instruction decode_x86(const char *code, size_t size) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    memcpy(bytes, code, size);
    return rm_x86_64.decode(PC, bytes);
}

TEST(an_x86_instruction_has_its_length) {
#define CASE(code)                                                                                 \
    { code, sizeof(code) - 1 }
    static const struct {
        const char *code;
        size_t size;
    } cases[] = {
        CASE("\x48\xb8\x88\x77\x66\x55\x44\x33\x22\x11"), // movabsq $0x1122334455667788, %rax
        CASE("\xf7\x44\x8f\x08\x00\x01\x00\x00"),         // testl $256, 8(%rdi,%rcx,4)
        CASE("\xf6\x00\x01"),                             // testb $1, (%rax)
        CASE("\x66\xc7\x45\xfe\x07\x00"),                 // movw $7, -2(%rbp)
        CASE("\x2e\x66\x0f\x1f\x04\x00"),                 // nopw %cs:0(%rax,%rax)
        CASE("\xf0\x48\x0f\xb1\x17"),                     // lock cmpxchgq %rdx, (%rdi)
        CASE("\xc5\xfc\x11\x44\x24\x20"),                 // vmovups %ymm0, 32(%rsp)
        CASE("\x66\x0f\x70\xc1\x1b"),                     // pshufd $27, %xmm1, %xmm0
        CASE("\x66\x48\x0f\x3a\x22\xc0\x01"),             // pinsrq $1, %rax, %xmm0
        CASE("\x48\x69\xd6\xe8\x03\x00\x00"),             // imulq $1000, %rsi, %rdx
        CASE("\x41\xff\x54\x24\x10"),                     // callq *16(%r12)
        CASE("\xf3\x0f\x1e\xfa"),                         // endbr64
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_EQUAL(decode_x86(cases[i].code, cases[i].size).size, cases[i].size);
}

TEST(a_global_is_relative_to_the_end_of_an_x86_instruction) {
    rm_instruction clear = decode_x86("\x48\xc7\x05\x10\0\0\0\0\0\0\0", 11); // movq $0, 16(%rip)
    rm_operation store = clear.operations[clear.operation_count - 1];
    CHECK(store.kind == RM_DO_STORE);
    CHECK_EQUAL(store.sum.number, PC + 11 + 16);
}

TEST(arm64_instructions_are_described) {
    static const example examples[] = {
        {"mov x19, x0", 0xaa0003f3, "set8 x19 x0; "},
        {"mov w19, w0", 0x2a0003f3, "set4 x19 x0; "},
        {"mov x29, sp", 0x910003fd, "set8 fp sp; "},
        {"add x0, x19, x8", 0x8b080260, "set8 x0 x19+x8; "},
        {"add x0, x19, x8, lsl #3", 0x8b080e60, "set8 x0 x19+x8; ~"},
        {"and sp, x9, #-32", 0x927be93f, "mask8 sp x9; ~"},
        {"cmp x0, #1", 0xf100041f, ""},
        {"csel x0, x1, x2, eq", 0x9a820020, "!x0 ~"},
        {"adrp x8, #4096", 0xb0000008, "set8 x8 0x11000; "},
        {"stp x29, x30, [sp, #-16]!", 0xa9bf7bfd,
         "store8 fp sp-16; store8 lr sp-8; set8 sp sp-16; "},
        {"ldp x29, x30, [sp], #16", 0xa8c17bfd, "load8 fp sp; load8 lr sp+8; set8 sp sp+16; "},
        {"ldp x0, x1, [x0]", 0xa9400400, "load8 x1 x0+8; load8 x0 x0; "},
        {"str xzr, [x0, #8]", 0xf900041f, "store8 0 x0+8; "},
        {"str q0, [sp]", 0x3d8003e0, "store16 ? sp; ~"},
        {"ldr q0, [x0]", 0x3dc00000, "~"},
        {"ldrsw x8, [x8]", 0xb9800108, "load4 x8 x8; "},
        {"ldrsb x8, [x8]", 0x39800108, "load1 x8 x8; ~"},
        {"prfm pldl1keep, [x0]", 0xf9800000, ""},
        {"ldxp x8, x9, [x0]", 0xc87f2408, "!x8 !x9 ~"},
        {"stlxr w10, x9, [x0]", 0xc80afc09, "clobber8 ? x0; !x10 ~"},
        {"casp x2, x3, x4, x5, [x0]", 0x48227c04, "clobber16 ? x0; !x2 !x3 ~"},
        {"ldadd x1, x2, [x0]", 0xf8210002, "clobber8 ? x0; !x2 ~"},
        {"fmov x0, d1", 0x9e660020, "!x0 ~"},
        {"fmov d0, x1", 0x9e670020, "~"},
        {"umov w3, v0.b[1]", 0x0e033c03, "!x3 ~"},
        {"pacibsp", 0xd503237f, "mask8 lr lr; "},
        {"bl #-8", 0x97fffffe, "call 0xfff8"},
        {"tbz w0, #3, #16", 0x36180080, "branch 0x10010"},
        {"blraa x8, x17", 0xd73f0911, "call x8"},
        {"retab", 0xd65f0fff, "return"},
        {"brk #1", 0xd4200020, "trap"},
        {"ptrue p0.b", 0x2518e3e0, "unread"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(examples); i++)
        check_example(&rm_arm64, examples[i]);
}

static bool is_register_of(const rm_processor *processor, unsigned reg) {
    return reg < RM_GENERAL_REGISTERS ? processor->register_names[reg] != NULL : reg < RM_REGISTERS;
}

static void check_promises(const rm_processor *processor, const rm_instruction *instruction) {
    CHECK(instruction->size >= 1 && instruction->size <= RM_DECODED_BYTES);
    CHECK(instruction->operation_count <= RM_COUNT_OF(instruction->operations));
    CHECK(!instruction->is_exact || !instruction->overwritten);
    for (unsigned i = 0; i < RM_GENERAL_REGISTERS; i++)
        CHECK(!rm_has_register(instruction->overwritten, i) || is_register_of(processor, i));
    bool has_scratch = false;
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        rm_operation operation = instruction->operations[i];
        CHECK(is_register_of(processor, operation.reg));
        CHECK(is_register_of(processor, operation.sum.base));
        CHECK(is_register_of(processor, operation.sum.index));
        bool stores = operation.kind == RM_DO_STORE || operation.kind == RM_DO_CLOBBER;
        CHECK(stores ||
              (operation.reg != RM_ZERO_REGISTER && operation.reg != RM_UNKNOWN_REGISTER));
        CHECK(operation.kind != RM_DO_CLOBBER || !instruction->is_exact);
        CHECK(has_scratch || (operation.sum.base != RM_SCRATCH_REGISTER &&
                              operation.sum.index != RM_SCRATCH_REGISTER &&
                              !(stores && operation.reg == RM_SCRATCH_REGISTER)));
        has_scratch |= operation.reg == RM_SCRATCH_REGISTER;
    }
}

TEST(any_bytes_keep_the_promises_of_the_header) {
    static const uint16_t starts[] = {0x0f48, 0x0f66, 0x380f, 0x3a0f, 0x4866, 0xe1c4};
    uint64_t state = 1;
    for (unsigned round = 0; round < 200000; round++) {
        uint64_t words[RM_DECODED_BYTES / 8] = {next_random(&state), next_random(&state)};
        rm_instruction instruction = rm_arm64.decode(PC, (const uint8_t *)words);
        check_promises(&rm_arm64, &instruction);
        if (round % 2)
            memcpy(words, &starts[round / 2 % RM_COUNT_OF(starts)], sizeof starts[0]);
        instruction = rm_x86_64.decode(PC, (const uint8_t *)words);
        check_promises(&rm_x86_64, &instruction);
    }
}

TEST(a_search_for_addresses_goes_on_in_the_next_piece) {
    // adrp x8, 0x11000; add x0, x9, #16; add x0, x8, #32; add x1, x0, #8
    static const uint32_t arm64[] = {0xb0000008, 0x91004120, 0x91008100, 0x91002001};
    rm_address_search search = {RM_CPU_ARM64, PC, (const uint8_t *)arm64, .size = 6};
    rm_formed_address found;
    CHECK(!rm_next_formed_address(&search, &found));
    search.size = PC + sizeof arm64 - search.pc;
    CHECK(rm_next_formed_address(&search, &found));
    CHECK_EQUAL(found.pc, PC + 8);
    CHECK_EQUAL(found.address, 0x11020);
    CHECK(!rm_next_formed_address(&search, &found));

    static const uint8_t x86_64[] = {0x90, 0x90, 0x4c, 0x8d, 0x05, 0x10, 0, 0, 0}; // lea r8
    search = (rm_address_search){RM_CPU_X86_64, PC, x86_64, .size = sizeof x86_64 - 1};
    CHECK(!rm_next_formed_address(&search, &found));
    search.size = PC + sizeof x86_64 - search.pc;
    CHECK(rm_next_formed_address(&search, &found));
    CHECK_EQUAL(found.pc, PC + 2);
    CHECK_EQUAL(found.address, PC + sizeof x86_64 + 0x10);
}

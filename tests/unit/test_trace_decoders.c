// The bytes are what llvm-mc assembles the comments to.
#include "runtime_model/trace/flow/operation.h"
#include "tests/unit/fake_target.h"

#define CODE UINT64_C(0x100004000)

static rm_decoded decode_x86(const char *code, size_t size) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    memcpy(bytes, code, size);
    return rm_x86_64_decoder.decode(CODE, bytes);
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
    rm_decoded clear = decode_x86("\x48\xc7\x05\x10\0\0\0\0\0\0\0", 11); // movq $0, 16(%rip)
    CHECK(clear.count == 2 && clear.operations[1].kind == RM_DO_STORE);
    CHECK_EQUAL(clear.operations[1].number, CODE + 11 + 16);
}

TEST(any_bytes_decode_to_known_registers_within_bounds) {
    uint64_t seed = 1;
    for (unsigned round = 0; round < 200000; round++) {
        uint8_t bytes[RM_DECODED_BYTES];
        for (size_t i = 0; i < sizeof bytes; i++) {
            seed = seed * UINT64_C(6364136223846793005) + 1;
            bytes[i] = (uint8_t)(seed >> 56);
        }
        rm_decoded decoded = (round % 2 ? rm_arm64_decoder : rm_x86_64_decoder).decode(CODE, bytes);
        CHECK(decoded.size > 0 && decoded.size <= sizeof bytes);
        CHECK(decoded.count <= RM_COUNT_OF(decoded.operations));
        for (size_t i = 0; i < decoded.count; i++) {
            rm_operation made = decoded.operations[i];
            CHECK(rm_max(made.reg, rm_max(made.base, made.index)) < RM_FLOW_REGISTERS);
        }
    }
}

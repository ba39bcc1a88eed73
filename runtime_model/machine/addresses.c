// A search may cover an image's whole code, so only the opcodes that matter are decoded.
#include "runtime_model/machine/addresses.h"

#include "runtime_model/base/bytes.h"

#include <string.h>

enum { LEA = 0x8d, LEA_SIZE = 7 };

// Each of those opcodes is one RM_DO_SET, unless it discards its result.
static bool decode(const rm_processor *processor, const rm_address_search *search,
                   rm_operation *set) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    memcpy(bytes, search->bytes, rm_min(search->size, sizeof bytes));
    rm_instruction instruction = processor->decode(search->pc, bytes);
    *set = instruction.operations[0];
    return instruction.operation_count == 1;
}

// lea REGISTER, [rip + DISTANCE]
static uint64_t address_in_x86_64(const rm_address_search *search) {
    const uint8_t *code = search->bytes;
    bool is_lea = code[1] == LEA && (code[0] & 0xf8) == 0x48 && (code[2] & 0xc7) == 0x05;
    rm_operation set;
    return is_lea && decode(&rm_x86_64, search, &set) ? set.sum.number : 0;
}

// adrp and a later add, or the adr that the linker makes of those.
static uint64_t address_in_arm64(rm_address_search *search) {
    uint32_t word = rm_u32(search->bytes);
    bool is_adr = (word & 0x9f000000) == 0x10000000, is_adrp = (word & 0x9f000000) == 0x90000000;
    bool is_add = (word & 0xffc00000) == 0x91000000;
    rm_operation set;
    if (!(is_adr || is_adrp || is_add) || !decode(&rm_arm64, search, &set))
        return 0;
    uint64_t page = is_add ? search->pages[set.sum.base] : 0;
    search->pages[set.reg] = is_adrp ? set.sum.number : 0;
    return is_adr || page ? page + set.sum.number : 0;
}

// The prefix of a lea is the byte before its opcode.
static size_t distance_to_next_lea(const rm_address_search *search) {
    size_t places_left = search->size - LEA_SIZE;
    const uint8_t *opcode = memchr(search->bytes + 2, LEA, places_left);
    return opcode ? (size_t)(opcode - search->bytes) - 1 : places_left + 1;
}

bool rm_next_formed_address(rm_address_search *search, rm_formed_address *found) {
    bool is_arm64 = search->cpu == RM_CPU_ARM64;
    while (search->size >= (is_arm64 ? RM_ARM64_INSTRUCTION_SIZE : LEA_SIZE)) {
        uint64_t address = is_arm64 ? address_in_arm64(search) : address_in_x86_64(search);
        size_t step = is_arm64 ? RM_ARM64_INSTRUCTION_SIZE : distance_to_next_lea(search);
        search->pc += step;
        search->bytes += step;
        search->size -= step;
        if (address) {
            *found = (rm_formed_address){search->pc - step, address};
            return true;
        }
    }
    return false;
}

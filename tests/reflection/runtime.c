#include "tests/reflection/runtime.h"

// With so few arguments, Swift's calling convention is C's.
typedef struct name_and_length {
    const char *bytes;
    size_t length;
} name_and_length;

name_and_length swift_getTypeName(uint64_t metadata, bool is_qualified);
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*): it is the runtime's name
uint64_t _swift_instantiateCheckedGenericMetadata(uint64_t descriptor, const uint64_t *arguments,
                                                  size_t count);
uint64_t swift_getTypeByMangledNameInContext(uint64_t mangling, size_t length, uint64_t descriptor,
                                             uint64_t arguments);
size_t swift_reflectionMirror_recursiveCount(uint64_t metadata);
uint64_t swift_reflectionMirror_recursiveChildMetadata(uint64_t metadata, size_t index, void *info);
uint64_t swift_reflectionMirror_recursiveChildOffset(uint64_t metadata, size_t index);

enum { IS_GENERIC = 0x80, CLASS = 16, ENUM_METADATA = 0x201, MAX_ARGUMENTS = 16 };

uint64_t relative_target(uint64_t address) {
    int32_t offset = (int32_t)u32_at(address);
    return offset ? address + (uint64_t)offset : 0;
}

uint64_t runtime_instantiate(uint64_t descriptor, uint64_t argument) {
    uint32_t flags = u32_at(descriptor);
    uint64_t (*accessor)(uint64_t) = at_address(relative_target(descriptor + 12));
    if (!accessor)
        return 0;
    if (!(flags & IS_GENERIC))
        return accessor(0);
    const uint16_t *header = at_address(descriptor + ((flags & 0x1f) == CLASS ? 52 : 36));
    const uint8_t *parameters = (const uint8_t *)(header + 4);
    uint64_t arguments[MAX_ARGUMENTS];
    if (header[0] > MAX_ARGUMENTS)
        return 0;
    for (size_t i = 0; i < header[0]; i++) {
        if (parameters[i] != 0x80) // a pack, or fixed by a requirement
            return 0;
        arguments[i] = argument;
    }
    return _swift_instantiateCheckedGenericMetadata(descriptor, arguments, header[0]);
}

const char *runtime_name(rm_arena *arena, uint64_t metadata) {
    name_and_length name = swift_getTypeName(metadata, true);
    return rm_copy_string(arena, name.bytes, name.length);
}

static uint64_t payload_of(uint64_t metadata, size_t index) {
    uint64_t descriptor = word_at(metadata + 8);
    uint64_t mangling = relative_target(relative_target(descriptor + 16) + 16 + 12 * index + 4);
    if (!mangling)
        return 0;
    const uint8_t *bytes = at_address(mangling);
    size_t length = 0;
    while (bytes[length])
        length += bytes[length] <= 0x17 ? 5 : 1;
    return swift_getTypeByMangledNameInContext(mangling, length, descriptor, metadata + 16);
}

runtime_field runtime_field_of(uint64_t metadata, size_t index, size_t count) {
    if (word_at(metadata) == ENUM_METADATA)
        return (runtime_field){payload_of(metadata, index), 0};
    // A mirror has a class's inherited properties first.
    index += swift_reflectionMirror_recursiveCount(metadata) - count;
    uint64_t info[4] = {0};
    return (runtime_field){swift_reflectionMirror_recursiveChildMetadata(metadata, index, info),
                           swift_reflectionMirror_recursiveChildOffset(metadata, index)};
}

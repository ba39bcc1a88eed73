// The strings that a program makes while it runs. The closed classes' ivars are those in NSString.h
// and in published dumps of iOS 13 and later.
#include "runtime_model/foundation/value_layouts.h"
#include "runtime_model/foundation/value_readers.h"
#include "runtime_model/swift/contents.h"

static bool has_bits(const rm_value_source *source, unsigned bits) {
    return source->cf.bits & bits;
}

static bool has_length_field(const rm_value_source *source) {
    return has_bits(source, RM_CF_STRING_IS_MUTABLE) ||
           !has_bits(source, RM_CF_STRING_HAS_LENGTH_BYTE);
}

// Where the contents start, with any length byte, and the length if a field has it.
static bool find_contents(const rm_value_source *source, rm_characters *characters) {
    bool has_length = has_length_field(source);
    if (!has_bits(source, RM_CF_STRING_IS_EXTERNAL)) {
        characters->address = source->cf.body + (has_length ? sizeof characters->length : 0);
        return !has_length || rm_read_cf_word(source, 0, &characters->length);
    }
    uint64_t buffer;
    if (!rm_read_cf_word(source, RM_CF_STRING_BUFFER, &buffer))
        return false;
    characters->address = rm_strip(source->request, buffer);
    return !has_length || rm_read_cf_word(source, RM_CF_STRING_LENGTH, &characters->length);
}

bool rm_find_cf_characters(const rm_value_source *source, rm_characters *characters) {
    *characters = (rm_characters){
        .form = has_bits(source, RM_CF_STRING_IS_UTF16) ? RM_UTF16 : RM_ASCII,
        .ends_with_nul = has_bits(source, RM_CF_STRING_HAS_NUL),
    };
    if (characters->form == RM_UTF16 &&
        has_bits(source, RM_CF_STRING_HAS_LENGTH_BYTE | RM_CF_STRING_HAS_NUL))
        return rm_fail_value(source, "it is UTF-16, with the flags of an 8-bit string");
    if (has_bits(source, RM_CF_STRING_IS_MUTABLE) && !has_bits(source, RM_CF_STRING_IS_EXTERNAL))
        return rm_fail_value(source, "it is mutable, and has no buffer");
    return find_contents(source, characters);
}

static bool pass_length_byte(const rm_value_source *source, rm_characters *characters) {
    if (!has_bits(source, RM_CF_STRING_HAS_LENGTH_BYTE))
        return true;
    uint64_t address = characters->address++;
    return has_length_field(source) ||
           rm_read(source->request, address, 1, "a string's length", &characters->length);
}

static bool check_room(const rm_value_source *source, rm_characters characters) {
    uint64_t size = rm_size_of_characters(characters);
    if (!has_bits(source, RM_CF_STRING_IS_EXTERNAL))
        return rm_check_inline(source, characters.address, size);
    if (!has_bits(source, RM_CF_STRING_IS_MUTABLE) || !characters.length)
        return true;
    uint64_t capacity;
    return rm_read_cf_word(source, RM_CF_STRING_CAPACITY, &capacity) &&
           (size <= capacity || rm_fail_value(source, "its length is above its capacity"));
}

bool rm_read_cf_string(const rm_value_source *source, rm_summary *summary) {
    rm_characters characters;
    return rm_find_cf_characters(source, &characters) && pass_length_byte(source, &characters) &&
           check_room(source, characters) &&
           rm_read_characters(source->request, characters, &summary->text);
}

bool rm_read_path_store(const rm_value_source *source, rm_summary *summary) {
    rm_characters characters = {.form = RM_UTF16};
    uint64_t bits;
    if (!rm_read_value_ivar(source, "_lengthAndRefCount", 4, &bits) ||
        !rm_find_value_ivar(source, "_characters", 0, &characters.address))
        return false;
    characters.length = bits >> RM_PATH_STORE_LENGTH_SHIFT;
    return rm_check_inline(source, characters.address, rm_size_of_characters(characters)) &&
           rm_read_characters(source->request, characters, &summary->text);
}

bool rm_read_simple_string(const rm_value_source *source, rm_summary *summary) {
    rm_characters characters = {.form = RM_ASCII};
    if (!rm_read_value_ivar(source, "bytes", 8, &characters.address) ||
        !rm_read_value_ivar(source, "numBytes", 4, &characters.length))
        return false;
    characters.address = rm_strip(source->request, characters.address);
    return rm_read_characters(source->request, characters, &summary->text);
}

bool rm_read_localized_string(const rm_value_source *source, rm_summary *summary) {
    return rm_read_value_ivar(source, "original", 8, &summary->text_object);
}

bool rm_read_attributed_string(const rm_value_source *source, rm_summary *summary) {
    return rm_read_value_ivar(source, "string", 8, &summary->text_object);
}

bool rm_read_mutable_attributed_string(const rm_value_source *source, rm_summary *summary) {
    return rm_read_value_ivar(source, "mutableString", 8, &summary->text_object);
}

bool rm_read_corelibs_string(const rm_value_source *source, rm_summary *summary) {
    rm_request *request = source->request;
    const rm_instance_layout *layout = rm_layout_of(request, source->object->cls);
    if (!layout)
        return false;
    const rm_ivar *storage = rm_ivar_named(layout, "_storage");
    if (!storage || !storage->is_laid_out || !rm_is_swift_string(storage->type))
        return rm_fail_value(source, "it has no String named _storage");
    uint64_t address = source->object->address + storage->offset;
    rm_swift_value string;
    uint64_t bridged;
    return rm_read_swift_value(request, storage->type, address, &string) &&
           rm_read_swift_string(request, string, &summary->text, &bridged);
}

// Strings: the text of a value, and the storage that a long one has on the heap.
#include "runtime_model/swift/decoder.h"

typedef enum string_form { SMALL, IN_TAIL, SHARED, BRIDGED } string_form;

typedef struct string {
    string_form form;
    const uint8_t *bytes; // of the String
    uint64_t object;      // for a literal, where the storage of its text would be
    uint64_t start, end;  // the part of the text that is meant
} string;

bool rm_is_swift_string(const rm_type *type) {
    return rm_is_standard_struct(type, "String") || rm_is_standard_struct(type, "Character") ||
           rm_is_standard_struct(type, "Substring");
}

static string parse_string(const uint8_t *bytes) {
    uint64_t count = rm_u64(bytes);
    uint64_t object = rm_u64(bytes + RM_SWIFT_STRING_OBJECT);
    string s = {.bytes = bytes};
    if (rm_field(object, RM_SWIFT_STRING_SMALL_BIT, 1)) {
        s.end = rm_field(object, RM_SWIFT_SMALL_COUNT_SHIFT, RM_SWIFT_SMALL_COUNT_BITS);
        return s;
    }
    s.object = rm_field(object, 0, RM_SWIFT_STRING_ADDRESS_BITS);
    s.end = rm_field(count, 0, RM_SWIFT_STRING_COUNT_BITS);
    if (rm_field(object, RM_SWIFT_STRING_BRIDGED_BIT, 1) ||
        rm_field(object, RM_SWIFT_STRING_FOREIGN_BIT, 1))
        s.form = BRIDGED;
    else
        s.form = rm_field(count, RM_SWIFT_STRING_TAIL_BIT, 1) ? IN_TAIL : SHARED;
    return s;
}

static bool parse_value(rm_request *request, rm_swift_value value, string *s) {
    bool is_part = rm_is_standard_struct(value.type, "Substring");
    size_t base = is_part ? RM_SWIFT_SUBSTRING_BASE : 0;
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (!layout || layout->size.size != base + RM_SWIFT_STRING_SIZE)
        return rm_fail(request, RM_UNSUPPORTED, value.address, "the string's layout is unknown");
    *s = parse_string(value.bytes + base);
    if (s->form != SMALL && !s->object)
        return rm_fail(request, RM_INVALID, value.address, "the string is not initialized");
    if (!is_part)
        return true;
    if (s->form == BRIDGED)
        return rm_fail(request, RM_UNSUPPORTED, value.address, "it is a part of an NSString");
    uint64_t start = rm_u64(value.bytes) >> RM_SWIFT_INDEX_OFFSET_SHIFT;
    uint64_t end = rm_u64(value.bytes + RM_SWIFT_SUBSTRING_END) >> RM_SWIFT_INDEX_OFFSET_SHIFT;
    if (start > end || end > s->end)
        return rm_fail(request, RM_INVALID, value.address, "the substring is outside its string");
    s->start = start;
    s->end = end;
    return true;
}

static bool read_text(rm_request *request, uint64_t address, uint64_t length, rm_text *text) {
    size_t size = rm_min(length, RM_MAX_TEXT_LENGTH);
    char *bytes = rm_alloc(request->arena, size + 1, 1);
    if (size && !rm_read(request, address, size, "the string's text", bytes))
        return false;
    *text = (rm_text){bytes, size, size < length};
    return true;
}

bool rm_read_swift_string(rm_request *request, rm_swift_value value, rm_text *text,
                          uint64_t *bridged) {
    string s;
    if (!parse_value(request, value, &s))
        return false;
    *text = (rm_text){0};
    *bridged = s.form == BRIDGED ? s.object : 0;
    if (s.form == BRIDGED)
        return true;
    uint64_t length = s.end - s.start;
    if (s.form == SMALL) {
        text->bytes = rm_copy_string(request->arena, (const char *)s.bytes + s.start, length);
        text->length = length;
        return true;
    }
    uint64_t address = s.object + RM_SWIFT_STRING_STORAGE_TEXT;
    if (s.form == SHARED && !rm_read_word(request, s.object + RM_SWIFT_SHARED_STRING_START,
                                          "a shared string", &address))
        return false;
    return read_text(request, address + s.start, length, text);
}

uint64_t rm_want_swift_string(rm_request *request, rm_batch *batch, rm_swift_value value) {
    string s;
    if (!parse_value(request, value, &s))
        return 0;
    if (s.form == IN_TAIL && s.end > s.start)
        rm_want(request, batch, s.object + RM_SWIFT_STRING_STORAGE_TEXT + s.start,
                rm_min(s.end - s.start, RM_MAX_TEXT_LENGTH));
    return s.form == BRIDGED ? s.object : 0;
}

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_is_standard_class(cls, "__StringStorage");
}

static bool summarize(rm_request *request, const rm_object *object, rm_summary *summary) {
    uint64_t count;
    return rm_read_word(request, object->address + RM_SWIFT_STRING_STORAGE_COUNT,
                        "a string's count", &count) &&
           read_text(request, object->address + RM_SWIFT_STRING_STORAGE_TEXT,
                     rm_field(count, 0, RM_SWIFT_STRING_COUNT_BITS), &summary->text);
}

static bool find_shape(const rm_swift_instance *storage, rm_swift_shape *shape) {
    return rm_shape_of_class(storage, RM_TAIL_DECODED, shape);
}

// A long string may end with its breadcrumbs: an index that makes its UTF-16 view fast.
static bool visit_tail(const rm_swift_instance *storage, rm_swift_visitor visitor) {
    uint64_t word;
    if (!rm_word_in_instance(storage, RM_SWIFT_STRING_STORAGE_CAPACITY, &word))
        return false;
    if (!rm_field(word, RM_SWIFT_STRING_BREADCRUMBS_BIT, 1))
        return true;
    uint64_t capacity = rm_field(word, 0, RM_SWIFT_STRING_COUNT_BITS);
    uint64_t offset = rm_round_up(RM_SWIFT_STRING_STORAGE_TEXT + capacity, 8);
    if (!rm_check_extent(storage, offset, 1, sizeof word))
        return false;
    rm_visit_strong_word(storage, offset, visitor);
    return true;
}

static const char *name_in_tail(const rm_swift_instance *storage, uint64_t offset) {
    (void)storage;
    (void)offset;
    return "breadcrumbs";
}

static const rm_swift_contents contents = {.is_storage = true,
                                           .find_shape = find_shape,
                                           .visit_tail = visit_tail,
                                           .name_in_tail = name_in_tail};

const rm_decoder rm_swift_string_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                            .summarize = summarize, .swift = &contents};

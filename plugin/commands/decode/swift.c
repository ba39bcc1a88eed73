// A Swift object's header: its metadata and its counts.
#include "plugin/commands/decode/decode.h"

#include "plugin/views/count.h"
#include "plugin/views/isa.h"

static bool is_hex(const rm_swift_word_field *field) {
    return field->field == RM_SIDE_ENTRY_ADDRESS || field->field == RM_IMMORTAL_MARK;
}

static const char *remark_on(const rm_swift_word_field *field, const rm_retain_count *count) {
    switch (field->field) {
    case RM_PURE_SWIFT_DEALLOC:
        return field->value ? "Objective-C has no part in freeing it" : NULL;
    case RM_UNOWNED_COUNT:
        return count->is_deallocating ? NULL : "1 stands for the strong references";
    case RM_IS_DEINITING:
        return field->value ? "deinit has begun" : NULL;
    case RM_STRONG_EXTRA_COUNT:
        return count->is_deallocating || count->is_pinned ? NULL : "the strong count less one";
    case RM_IMMORTAL_MARK:
        return "retain and release do nothing";
    case RM_SIDE_ENTRY_ADDRESS:
        return "the side entry's address >> 3";
    case RM_SIDE_ENTRY_MARK:
        return "has, or once had, a weak reference";
    case RM_USE_SLOW_COUNT:
        return field->value ? "this word holds no counts" : NULL;
    }
    return NULL;
}

static void print_word(invocation *call, const char *label, const rm_swift_word *word,
                       const rm_retain_count *count) {
    output *out = &call->out;
    if (!word->fields.count)
        return;
    text(out, "%s  ", label);
    text_styled(out, STYLE_ADDRESS, FORMAT(call, RM_WORD, word->value));
    text_line(out, "  at " RM_ADDRESS, word->address);
    table rows = begin_field_table(call);
    for (size_t i = 0; i < word->fields.count; i++) {
        const rm_swift_word_field *field = &word->fields.items[i];
        TABLE_ROW(&rows, describe_bits(call, field->bits), field->name,
                  FORMAT(call, is_hex(field) ? RM_ADDRESS : "%" PRIu64, field->value),
                  remark_on(field, count));
    }
    table_print(&rows);
    text_end_line(out);
}

void print_metadata_word(invocation *call, const rm_class *cls) {
    text(&call->out, "metadata  ");
    text_styled(&call->out, STYLE_ADDRESS, FORMAT(call, RM_WORD, cls->address));
    text_line(&call->out, "  a plain pointer, where Objective-C has an isa");
}

void print_swift_header(invocation *call, const rm_swift_header *header,
                        const rm_retain_count *count) {
    print_word(call, "counts", &header->in_object, count);
    print_word(call, "side entry's counts", &header->in_side_entry, count);
}

static void json_swift_word(output *out, const char *key, const rm_swift_word *word) {
    if (!word->fields.count) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_word(out, "word", word->value);
    json_open_object(out, "fields");
    for (size_t i = 0; i < word->fields.count; i++) {
        const rm_swift_word_field *field = &word->fields.items[i];
        if (is_hex(field))
            json_address(out, field->name, field->value);
        else
            json_count(out, field->name, field->value);
    }
    json_close_object(out);
    json_close_object(out);
}

void json_swift_header(output *out, const rm_swift_header *header, const rm_retain_count *count) {
    json_swift_counts(out, count);
    json_swift_word(out, "counts", &header->in_object);
    json_swift_word(out, "side_entry_counts", &header->in_side_entry);
}

#include "plugin/views/isa.h"

#include "plugin/arguments.h"

enum { DIAGRAM_INDENT = 2 };

// The layout's fields from bit 0 upward. Returns how many there are.
static size_t fields_in_order(const rm_isa *isa, rm_isa_field fields[RM_ISA_FIELD_COUNT]) {
    size_t count = 0;
    for (unsigned bit = 0; bit < 64;) {
        rm_isa_field field = RM_NONPOINTER;
        while (isa->layout->fields[field].shift != bit)
            field++;
        fields[count++] = field;
        bit += isa->layout->fields[field].width;
    }
    return count;
}

static void print_diagram(output *out, const rm_isa *isa, const rm_isa_field *fields,
                          size_t count) {
    size_t starts[RM_ISA_FIELD_COUNT];
    for (size_t i = count; i-- > 0;) {
        rm_bits bits = isa->layout->fields[fields[i]];
        char digits[65] = "";
        unsigned highest = bits.shift + bits.width - 1;
        for (unsigned digit = 0; digit < bits.width; digit++)
            digits[digit] = rm_field(isa->word, highest - digit, 1) ? '1' : '0';
        starts[i] = out->column ? out->column + 1 : DIAGRAM_INDENT;
        text_pad_to(out, starts[i]);
        text_styled(out, fields[i] == RM_SHIFTCLS ? STYLE_ADDRESS : STYLE_PLAIN, digits);
    }
    text_end_line(out);
    for (size_t i = count; i-- > 0;)
        if (isa->layout->fields[fields[i]].width > 1) {
            text_pad_to(out, starts[i]);
            text_styled(out, STYLE_QUIET, rm_isa_field_name(isa, fields[i]));
        }
    text_end_line(out);
}

static const char *remark_on(invocation *call, const rm_isa *isa, rm_isa_field field) {
    static const char *const when_set[RM_ISA_FIELD_COUNT] = {
        [RM_HAS_ASSOC] = "has, or once had, an associated object",
        [RM_HAS_CXX_DTOR] = ".cxx_destruct runs at dealloc",
        [RM_WEAKLY_REFERENCED] = "has, or once had, a weak reference",
        [RM_HAS_SIDETABLE_RC] = "the side table holds more of the count",
    };
    const rm_isa_layout *layout = isa->layout;
    if (field == RM_MAGIC)
        return rm_has_magic(layout, isa->word)
                   ? "as expected"
                   : FORMAT(call, "wrong: expected 0x%" PRIx64,
                            layout->magic_value >> layout->fields[field].shift);
    if (field == RM_EXTRA_RC && isa->count_rule != RM_RULE_UNKNOWN)
        return isa->count_rule == RM_RULE_COUNT ? "the count itself (objc4-818 and later)"
                                                : "the count less one (up to objc4-787)";
    if (field == RM_DEALLOCATING && isa->count_rule == RM_RULE_UNKNOWN)
        return "unused from objc4-818";
    if (field == RM_SHIFTCLS && layout->is_signed &&
        rm_isa_value(isa, field) << 3 != isa->class_address)
        return "the mask drops its signature";
    return rm_isa_value(isa, field) ? when_set[field] : NULL;
}

table begin_field_table(invocation *call) {
    table rows = {.out = &call->out, .indent = 2, .styles[3] = STYLE_QUIET};
    table_add(&rows, (table_row){{"bits", "field", "value"}, STYLE_QUIET, false});
    return rows;
}

const char *describe_bits(invocation *call, rm_bits bits) {
    if (bits.width == 1)
        return FORMAT(call, "%u", bits.shift);
    return FORMAT(call, "%u-%u", bits.shift, bits.shift + bits.width - 1);
}

static void print_fields(invocation *call, const rm_isa *isa, const rm_isa_field *fields,
                         size_t count) {
    table rows = begin_field_table(call);
    for (size_t i = 0; i < count; i++) {
        rm_bits bits = isa->layout->fields[fields[i]];
        uint64_t value = rm_isa_value(isa, fields[i]);
        bool is_hex = fields[i] == RM_SHIFTCLS || fields[i] == RM_MAGIC;
        TABLE_ROW(&rows, describe_bits(call, bits), rm_isa_field_name(isa, fields[i]),
                  FORMAT(call, is_hex ? RM_ADDRESS : "%" PRIu64, value),
                  remark_on(call, isa, fields[i]));
    }
    table_print(&rows);
}

void print_isa(invocation *call, const rm_isa *isa) {
    output *out = &call->out;
    text(out, "isa  ");
    text_styled(out, STYLE_ADDRESS, FORMAT(call, RM_WORD, isa->word));
    if (isa->has_fields) {
        rm_isa_field fields[RM_ISA_FIELD_COUNT];
        size_t count = fields_in_order(isa, fields);
        text_line(out, "  nonpointer, %s layout", isa->layout->name);
        text_end_line(out);
        // The 64 bits make sense only on one line, and the table has the same values.
        size_t gaps = count - 1;
        if (text_fits(out, DIAGRAM_INDENT + 64 + gaps)) {
            print_diagram(out, isa, fields, count);
            text_end_line(out);
        }
        print_fields(call, isa, fields, count);
    } else {
        text_line(out, "  %s",
                  isa->is_raw ? "raw pointer: bit 0 is clear, so it has no fields"
                              : "nonpointer, in a layout that isa does not know");
    }
    text_end_line(out);
}

const char *describe_class_arithmetic(invocation *call, const rm_isa *isa, uint64_t class_mask) {
    int high = __builtin_clzll(class_mask), low = __builtin_ctzll(class_mask);
    return FORMAT(call, "isa & " RM_WORD " = isa >> %d << %d >> %d = " RM_ADDRESS, class_mask, low,
                  low + high, high, isa->word & class_mask);
}

void json_isa(output *out, const rm_isa *isa) {
    json_string(out, "layout", isa->layout ? isa->layout->name : NULL);
    json_word(out, "isa", isa->word);
    json_open_object(out, "fields");
    for (rm_isa_field field = RM_NONPOINTER; field < RM_ISA_FIELD_COUNT; field++) {
        if (field != RM_NONPOINTER && !rm_isa_has(isa, field))
            continue;
        uint64_t value = rm_isa_value(isa, field);
        if (field == RM_SHIFTCLS)
            json_address(out, rm_isa_field_name(isa, field), value);
        else
            json_count(out, rm_isa_field_name(isa, field), value);
        if (field == RM_DEALLOCATING && isa->count_rule == RM_RULE_UNKNOWN)
            json_count(out, "unused", value);
    }
    json_close_object(out);
    json_word(out, "class_mask", isa->class_mask);
    json_string(out, "count_rule", count_rule_name(isa->count_rule));
}

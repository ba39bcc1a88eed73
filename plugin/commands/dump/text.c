#include "plugin/commands/dump/dump.h"

#include "plugin/arguments.h"
#include "plugin/views/ivar.h"
#include "plugin/views/object.h"
#include "plugin/views/object_value.h"

// Without --all.
enum { SHOWN_WORDS_OF_ONE_ROW = 16, SHOWN_OF_A_STRING = 200 };

enum {
    GAP = 2,
    WIDTH_OF_A_FILE = 100, // to which Swift's values are fitted, where lines have no limit
    ROOM_WORTH_A_SHIFT = 40,
};

enum { OFFSET, WORD, NAME, TYPE, VALUE, REMARK, OWNER };

typedef struct nested_dump {
    const rm_dump *dump;
    const char *path;
} nested_dump;

typedef struct printer {
    invocation *call;
    bool shows_all;
    RM_ARRAY(nested_dump) queue;

    nested_dump current;
    table rows;
    size_t line_room;   // the columns after an offset and a word
    size_t value_room;  // and after the ivars' names and types too
    uint64_t explained; // every byte before this has had a row
    uint64_t next_word; // the offset of the first word not yet shown
} printer;

bool shows_all(invocation *call) {
    return has_option(call, "--all") || has_option(call, "--words");
}

static uint64_t shown_end(const printer *p) {
    return 8 * (uint64_t)p->current.dump->word_count;
}

static void fill_word(printer *p, table_row *row, uint64_t offset) {
    row->cells[OFFSET] = FORMAT(p->call, "+0x%02" PRIx64, offset);
    row->cells[WORD] = FORMAT(p->call, RM_WORD, rm_u64(p->current.dump->bytes + offset));
    p->next_word = offset + 8;
}

// Adds a row for some bytes, then bare rows for the further words that lie wholly inside them.
static void add_span(printer *p, uint64_t offset, uint64_t size, size_t word_limit, table_row row) {
    if (offset >= shown_end(p))
        return;
    if (offset >= p->next_word)
        fill_word(p, &row, offset / 8 * 8);
    table_add(&p->rows, row);
    uint64_t end = rm_min(offset + size, shown_end(p));
    for (size_t words = 1; p->next_word + 8 <= end; words++) {
        table_row more = {0};
        if (words < word_limit) {
            fill_word(p, &more, p->next_word);
        } else {
            more.cells[WORD] = "...";
            p->next_word = end / 8 * 8;
        }
        table_add(&p->rows, more);
    }
    if (offset + size > p->explained)
        p->explained = offset + size;
}

// Which bytes of its word a span takes, unless it is whole words.
static const char *describe_span(printer *p, uint64_t offset, uint64_t size) {
    uint64_t first = offset % 8, last = first + size - 1;
    if (size == 0 || (first == 0 && size % 8 == 0))
        return NULL;
    return size == 1 ? FORMAT(p->call, "byte %" PRIu64, first)
                     : FORMAT(p->call, "bytes %" PRIu64 "-%" PRIu64, first, last);
}

static size_t word_limit(const printer *p) {
    return p->shows_all ? SIZE_MAX : SHOWN_WORDS_OF_ONE_ROW;
}

// Gives every byte before `end` that has no row yet to `label`.
static void fill_to(printer *p, uint64_t end, const char *label, size_t words) {
    while (p->explained < end && p->explained < shown_end(p)) {
        // A row is a part of one word, or else whole words.
        uint64_t offset = p->explained, size = end - offset;
        if (offset % 8 != 0)
            size = rm_min(size, 8 - offset % 8);
        else if (size > 8)
            size = rm_round_down(size, 8);
        const char *bytes = describe_span(p, offset, size);
        add_span(p, offset, size, words,
                 (table_row){.cells = {[NAME] = label, [REMARK] = bytes}, .spans = !bytes});
    }
}

static const char *remark_on(printer *p, const rm_value *value) {
    if (value->bit_width) {
        unsigned first = (unsigned)(value->offset % 8 * 8) + value->bit_offset;
        return value->bit_width == 1
                   ? FORMAT(p->call, "bit %u", first)
                   : FORMAT(p->call, "bits %u-%u", first, first + value->bit_width - 1);
    }
    const rm_referent *referent = rm_referent_of(value);
    if (!referent) {
        // The padding after it tells where a long value ends.
        bool is_plain = is_swift_value(value) && value->offset % 8 == 0 && value->size > 8;
        return is_plain ? NULL : describe_span(p, value->offset, value->size);
    }
    const char *strength =
        describe_known_strength(p->call, referent->strength, referent->is_strength_from_property);
    if (!referent->is_seen)
        return strength;
    return strength ? FORMAT(p->call, "%s, already shown", strength) : "already shown";
}

// Queues the dumps of the objects that the value, or any part of it, leads to.
static void queue_dumps(printer *p, const rm_value *value, const char *path) {
    const rm_referent *referent = rm_referent_of(value);
    if (referent && referent->dump)
        RM_PUSH(p->call->arena, p->queue, (nested_dump){referent->dump, path});
    size_t count = rm_has_parts(value) ? value->part_count : 0;
    if (value->kind == RM_VALUE_LIST && !p->shows_all)
        count = rm_min(count, SHOWN_ELEMENTS);
    for (size_t i = 0; i < count; i++)
        if (rm_has_parts(&value->parts[i]) || rm_referent_of(&value->parts[i]))
            queue_dumps(p, &value->parts[i], path_of_part(p->call, path, value, i));
}

static void add_value(printer *p, const rm_value *value, const char *name, const char *type_name);

static void add_parts(printer *p, const rm_value *value, const char *name, bool is_top) {
    for (size_t i = 0; i < value->part_count; i++) {
        const rm_value *part = &value->parts[i];
        if (value->kind == RM_VALUE_LIST && i == SHOWN_ELEMENTS && !p->shows_all) {
            const char *rest = FORMAT(p->call, "%zu more elements (--all)", value->part_count - i);
            fill_to(p, part->offset, "padding", word_limit(p));
            add_span(p, part->offset, value->offset + value->size - part->offset, 1,
                     (table_row){.cells[NAME] = rest, .spans = true});
            return;
        }
        add_value(p, part, path_of_part(p->call, is_top ? "  " : name, value, i), NULL);
    }
}

static size_t less(size_t room, const char *cell) {
    size_t width = cell ? text_width(cell) + GAP : 0;
    return room > width ? room - width : 0;
}

// The columns that a row has for its value. Where few are left, the row gives up its alignment.
static size_t room_for_value(const printer *p, const table_row *row) {
    size_t packed = less(less(p->line_room, row->cells[NAME]), row->cells[TYPE]);
    size_t room = rm_min(packed, rm_max(p->value_room, ROOM_WORTH_A_SHIFT));
    return less(room, row->cells[REMARK]);
}

static void add_lines(printer *p, const outline *shown) {
    for (size_t i = 0; i < shown->lines.count; i++)
        table_add(&p->rows, (table_row){.cells[NAME] = shown->lines.items[i], .spans = true});
}

static void add_swift_value(printer *p, const rm_value *value, table_row row) {
    if (value->offset >= shown_end(p))
        return;
    outline shown =
        outline_value(p->call, p->current.dump, value, room_for_value(p, &row), p->line_room);
    row.cells[VALUE] = shown.heading;
    row.spans = !row.cells[REMARK];
    add_span(p, value->offset, value->size, word_limit(p), row);
    add_lines(p, &shown);
}

// A lock or the like keeps its state in such an array. The words show its bytes.
static bool is_opaque_member(const printer *p, const rm_value *value, const char *type_name) {
    return !type_name && !p->shows_all && value->kind == RM_VALUE_LIST && value->part_count > 8 &&
           value->part_count == value->size && value->parts[0].kind != RM_VALUE_BOOL &&
           !rm_has_parts(value->parts);
}

// An ivar comes with its `type_name`. A C struct or array is a heading over its innermost parts.
static void add_value(printer *p, const rm_value *value, const char *name, const char *type_name) {
    const rm_dump *dump = p->current.dump;
    if (value->kind != RM_VALUE_UNPLACED)
        fill_to(p, value->offset, "padding", word_limit(p));
    table_row row = {.cells = {[NAME] = name, [TYPE] = type_name}};
    if (is_swift_value(value)) {
        if (!type_name && value->type)
            row.cells[TYPE] = rm_declare(p->call->arena, value->type, "");
        row.cells[REMARK] = remark_on(p, value);
        add_swift_value(p, value, row);
        return;
    }
    if (rm_has_parts(value) && !text_in_array(dump, value).bytes) {
        row.spans = true;
        if (is_opaque_member(p, value, type_name)) {
            row.cells[TYPE] = rm_declare(p->call->arena, value->type, "");
            row.cells[VALUE] = FORMAT(p->call, "%zu bytes (--all)", value->part_count);
            add_span(p, value->offset, value->size, word_limit(p), row);
            return;
        }
        if (type_name)
            add_span(p, value->offset, 0, 1, row);
        add_parts(p, value, name, type_name != NULL);
        for (size_t i = 0; i < value->part_count; i++)
            if (value->parts[i].kind == RM_VALUE_UNPLACED)
                fill_to(p, value->offset + value->size, "bytes of unknown members", word_limit(p));
        return;
    }
    row.cells[TYPE] = type_name ? type_name : rm_declare(p->call->arena, value->type, "");
    row.cells[VALUE] = describe_value(p->call, dump, value, 0);
    row.cells[REMARK] = remark_on(p, value);
    if (value->kind == RM_VALUE_UNPLACED)
        add_span(p, p->next_word - 1, 0, 1, row);
    else
        add_span(p, value->offset, value->size, word_limit(p), row);
}

static bool is_counts_word(const rm_dump *dump, const rm_ivar *ivar) {
    return dump->count.home == RM_COUNTED_BY_SWIFT && ivar->offset == 8 && rm_ivar_end(ivar) == 16;
}

static void add_ivars(printer *p, const rm_ivar_group *group) {
    const rm_dump *dump = p->current.dump;
    const rm_ivar *ivars = dump->layout->ivars.items;
    const rm_class *owner = group->owner;
    size_t first = group->first, end = group->end;
    // Swift's root class declares its counts as a plain number, and add_header has shown them.
    if (is_counts_word(dump, &ivars[first]) && ++first == end)
        return;
    if (folds_to_one_line(p->call, group)) {
        const char *summary = FORMAT(p->call, "%zu ivar%s of %s (--all)", end - first,
                                     end - first == 1 ? "" : "s", owner->name);
        fill_to(p, ivars[first].offset, "padding", word_limit(p));
        add_span(p, ivars[first].offset, rm_ivar_end(&ivars[end - 1]) - ivars[first].offset, 1,
                 (table_row){.cells[NAME] = summary, .spans = true});
        return;
    }
    for (size_t i = first; i < end; i++) {
        size_t row = p->rows.rows.count;
        add_value(p, &dump->values[i], ivars[i].name,
                  ivars[i].type_name ? ivars[i].type_name : "?");
        const char *path = p->current.path;
        queue_dumps(p, &dump->values[i],
                    FORMAT(p->call, "%s%s%s", path, path[0] ? "." : "", ivars[i].name));
        while (row < p->rows.rows.count && p->rows.rows.items[row].cells[NAME] != ivars[i].name)
            row++;
        if (i == first && owner != dump->shape && row < p->rows.rows.count)
            p->rows.rows.items[row].cells[OWNER] = FORMAT(p->call, "from %s", owner->name);
    }
}

static void print_heading(printer *p) {
    invocation *call = p->call;
    const rm_dump *dump = p->current.dump;
    if (p->current.path[0]) {
        text_end_line(&call->out);
        text_paragraph(&call->out, 2, FORMAT(call, "%s:", p->current.path));
    }
    print_object_heading(call, &dump->object);
    size_t characters = p->shows_all ? SIZE_MAX : SHOWN_OF_A_STRING;
    const char *value = describe_summary(call, dump->text, &dump->value, characters);
    if (!value)
        value = describe_tagged_value(call, &dump->object.tagged.value);
    if (dump->text.bytes && dump->object.cls->uses_swift_counts && !dump->object.decoder->has_value)
        value += strlen("@");
    const char *sizes = "";
    if (dump->layout)
        sizes = FORMAT(call, "  uses %" PRIu64 " bytes, instance size %" PRIu64, dump->layout->used,
                       dump->instance_size);
    if (dump->malloc_size)
        sizes = FORMAT(call, "%s, malloc size %" PRIu64 " (%s)", sizes, dump->malloc_size,
                       dump->why_predicted ? "predicted" : dump->block.allocator);
    text_paragraph(&call->out, 2,
                   FORMAT(call, "%s%s%s", value ? "  " : "", value ? value : "", sizes));
}

static void measure_columns(printer *p) {
    const rm_dump *dump = p->current.dump;
    size_t width = p->call->out.width ? p->call->out.width : WIDTH_OF_A_FILE;
    const char *last_offset = FORMAT(p->call, "+0x%02" PRIx64, shown_end(p) - 8);
    p->line_room = less(less(width, last_offset), FORMAT(p->call, RM_WORD, UINT64_C(0)));
    size_t name_width = strlen("metadata"), type_width = 0;
    for (size_t i = 0; i < dump->layout->ivars.count; i++) {
        const rm_ivar *ivar = &dump->layout->ivars.items[i];
        name_width = table_widen(name_width, ivar->name);
        type_width = table_widen(type_width, ivar->type_name);
    }
    size_t columns = name_width + GAP + type_width + GAP;
    p->value_room = p->line_room > columns ? p->line_room - columns : 0;
}

static void add_header(printer *p) {
    const rm_dump *dump = p->current.dump;
    const rm_class *cls = dump->object.cls;
    const char *isa = dump->object.as_class ? FORMAT(p->call, "metaclass %s", cls->name)
                                            : FORMAT(p->call, "%s, retain count %s", cls->name,
                                                     describe_count(p->call, &dump->count));
    const char *name = cls->is_swift_only && cls->is_swift ? "metadata" : "isa";
    add_span(p, 0, 8, 1, (table_row){.cells = {[NAME] = name, [VALUE] = isa}, .spans = true});
    const rm_ivar *second = rm_ivar_at(dump->layout, 8);
    if (dump->count.home != RM_COUNTED_BY_SWIFT || (second && !is_counts_word(dump, second)))
        return;
    uint64_t entry = dump->count.swift_side_entry;
    const char *place = entry ? FORMAT(p->call, "in the side entry at " RM_ADDRESS, entry) : NULL;
    add_span(p, 8, 8, 1, (table_row){.cells = {[NAME] = "counts", [VALUE] = place}, .spans = true});
}

// The elements of a collection's storage take the rest of its block.
static void add_contents(printer *p) {
    const rm_dump *dump = p->current.dump;
    outline shown = outline_value(p->call, dump, dump->contents, p->value_room, p->line_room);
    table_row row = {.cells = {[NAME] = "elements", [VALUE] = shown.heading}, .spans = true};
    uint64_t start = rm_round_up(p->explained, 8), end = rm_max(dump->malloc_size, start);
    fill_to(p, start, "padding", 1);
    if (start < rm_min(end, shown_end(p)))
        add_span(p, start, end - start, p->shows_all ? SIZE_MAX : 1, row);
    else
        table_add(&p->rows, row);
    add_lines(p, &shown);
    queue_dumps(p, dump->contents, p->current.path);
}

// A value's bytes may follow its ivars at once.
static bool may_have_contents(const rm_dump *dump) {
    return dump->object.decoder->has_value && !dump->contents;
}

static const char *name_rest_of_block(const rm_dump *dump) {
    if (may_have_contents(dump))
        return "contents or malloc slack";
    if (dump->object.decoder->has_tail)
        return dump->text.bytes ? "text, then spare room" : "tail or malloc slack";
    return dump->may_have_extra_bytes ? "extra bytes or malloc slack" : "malloc slack";
}

static void print_words(printer *p) {
    const rm_dump *dump = p->current.dump;
    p->explained = p->next_word = 0;
    measure_columns(p);
    add_header(p);
    for (size_t i = 0; i < dump->groups.count; i++)
        add_ivars(p, &dump->groups.items[i]);
    if (dump->contents)
        add_contents(p);
    fill_to(p, dump->instance_size, may_have_contents(dump) ? "contents or padding" : "padding",
            word_limit(p));
    fill_to(p, dump->malloc_size, name_rest_of_block(dump), word_limit(p));
    fill_to(p, shown_end(p), "beyond the object", SIZE_MAX);
    table_print(&p->rows);
}

// What the object holds outside its own words.
static void print_held(printer *p) {
    invocation *call = p->call;
    const rm_dump *dump = p->current.dump;
    const rm_held_values *held = &dump->held;
    const char *path = p->current.path;
    table rows = {.out = &call->out, .styles = {[2] = STYLE_QUIET}};
    if (held->kind)
        TABLE_ROW(&rows, "kind", held->kind);
    if (held->state)
        TABLE_ROW(&rows, "state", held->state);
    for (size_t i = 0; i < held->references.count; i++) {
        const rm_value *value = &held->references.items[i];
        TABLE_ROW(&rows, value->name, describe_value(call, dump, value, 0), remark_on(p, value));
        queue_dumps(p, value, FORMAT(call, "%s%s%s", path, path[0] ? "." : "", value->name));
    }
    if (held->is_cut)
        TABLE_ROW(&rows, "...", p->shows_all ? "and more" : "and more (--all)");
    if (held->problem)
        TABLE_ROW(&rows, "holds", FORMAT(call, "unknown: %s", held->problem));
    table_print(&rows);
}

void print_dump_text(invocation *call, const rm_dump *dump) {
    printer p = {.call = call,
                 .shows_all = shows_all(call),
                 .rows = {.out = &call->out,
                          .styles = {[OFFSET] = STYLE_QUIET,
                                     [WORD] = STYLE_ADDRESS,
                                     [REMARK] = STYLE_QUIET,
                                     [OWNER] = STYLE_QUIET}}};
    RM_PUSH(call->arena, p.queue, (nested_dump){dump, ""});
    for (size_t i = 0; i < p.queue.count; i++) {
        p.current = p.queue.items[i];
        print_heading(&p);
        if (p.current.dump->layout)
            print_words(&p);
        print_held(&p);
    }
}

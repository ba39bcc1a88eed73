#include "plugin/commands/dump/dump.h"

#include "plugin/arguments.h"
#include "plugin/views/ivar.h"
#include "plugin/views/object.h"

// Without --all.
enum { SHOWN_ELEMENTS = 32, SHOWN_WORDS_OF_ONE_ROW = 16 };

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
    uint64_t explained; // every byte before this has had a row
    uint64_t next_word; // the offset of the first word not yet shown
} printer;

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
static const char *describe_bytes(printer *p, uint64_t offset, uint64_t size) {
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
        const char *bytes = describe_bytes(p, offset, size);
        add_span(p, offset, size, words,
                 (table_row){.cells = {[NAME] = label, [REMARK] = bytes}, .spans = !bytes});
    }
}

static const char *remark_on(printer *p, const rm_value *value, const char *name) {
    if (value->bit_width) {
        unsigned first = (unsigned)(value->offset % 8 * 8) + value->bit_offset;
        return value->bit_width == 1
                   ? FORMAT(p->call, "bit %u", first)
                   : FORMAT(p->call, "bits %u-%u", first, first + value->bit_width - 1);
    }
    const rm_referent *referent = value->kind == RM_VALUE_POINTER ? value->referent : NULL;
    if (!referent)
        return describe_bytes(p, value->offset, value->size);
    if (referent->dump)
        RM_PUSH(p->call->arena, p->queue,
                (nested_dump){referent->dump, FORMAT(p->call, "%s%s%s", p->current.path,
                                                     p->current.path[0] ? "." : "", name)});
    const char *strength = rm_strength_name(referent->strength);
    if (!referent->is_seen)
        return strength;
    return strength ? FORMAT(p->call, "%s, already shown", strength) : "already shown";
}

static void add_value(printer *p, const rm_value *value, const char *name, const char *type_name);

static const char *name_of_part(printer *p, const rm_value *whole, size_t index,
                                const char *prefix) {
    const char *member = whole->parts[index].name;
    if (whole->kind == RM_VALUE_LIST)
        return FORMAT(p->call, "%s[%zu]", prefix, index);
    return member ? FORMAT(p->call, "%s.%s", prefix, member)
                  : FORMAT(p->call, "%s.%zu", prefix, index);
}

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
        add_value(p, part, name_of_part(p, value, i, is_top ? "  " : name), NULL);
    }
}

// An ivar comes with its `type_name`. A struct or an array is a heading over its innermost parts.
static void add_value(printer *p, const rm_value *value, const char *name, const char *type_name) {
    const rm_dump *dump = p->current.dump;
    bool has_parts = (value->kind == RM_VALUE_LIST && !text_in_array(dump, value).bytes) ||
                     value->kind == RM_VALUE_RECORD;
    if (value->kind != RM_VALUE_UNPLACED)
        fill_to(p, value->offset, "padding", word_limit(p));
    table_row row = {.cells = {[NAME] = name, [TYPE] = type_name}};
    if (has_parts) {
        row.spans = true;
        if (type_name)
            add_span(p, value->offset, 0, 1, row);
        add_parts(p, value, name, type_name != NULL);
        for (size_t i = 0; i < value->part_count; i++)
            if (value->parts[i].kind == RM_VALUE_UNPLACED)
                fill_to(p, value->offset + value->size, "bytes of unknown members", word_limit(p));
        return;
    }
    row.cells[TYPE] = type_name ? type_name : rm_declare(p->call->arena, value->type, "");
    row.cells[VALUE] = describe_value(p->call, dump, value);
    row.cells[REMARK] = remark_on(p, value, name + strspn(name, " "));
    if (value->kind == RM_VALUE_UNPLACED)
        add_span(p, p->next_word - 1, 0, 1, row);
    else
        add_span(p, value->offset, value->size, word_limit(p), row);
}

static void add_ivars(printer *p, const rm_ivar_group *group) {
    const rm_dump *dump = p->current.dump;
    const rm_ivar *ivars = dump->layout->ivars.items;
    const rm_class *owner = group->owner;
    size_t first = group->first, end = group->end;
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
    const char *value = dump->text.bytes ? describe_string(call, dump->text)
                                         : describe_tagged_value(call, &dump->object.tagged.value);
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

static void print_words(printer *p) {
    const rm_dump *dump = p->current.dump;
    const char *isa = dump->object.cls->name;
    if (dump->object.as_class)
        isa = FORMAT(p->call, "metaclass %s", isa);
    else
        isa = FORMAT(p->call, "%s, retain count %s", isa, describe_count(p->call, &dump->count));
    p->explained = p->next_word = 0;
    add_span(p, 0, 8, 1, (table_row){.cells = {[NAME] = "isa", [VALUE] = isa}, .spans = true});
    for (size_t i = 0; i < dump->groups.count; i++)
        add_ivars(p, &dump->groups.items[i]);
    fill_to(p, dump->instance_size, "padding", word_limit(p));
    fill_to(p, dump->malloc_size,
            dump->may_have_extra_bytes ? "extra bytes or malloc slack" : "malloc slack",
            word_limit(p));
    fill_to(p, shown_end(p), "beyond the object", SIZE_MAX);
    table_print(&p->rows);
}

void print_dump_text(invocation *call, const rm_dump *dump) {
    printer p = {.call = call,
                 .shows_all = has_option(call, "--all") || has_option(call, "--words"),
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
    }
}

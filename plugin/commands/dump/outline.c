// A Swift value on one line where it fits, and otherwise as a heading over a line for each part.
#include "plugin/commands/dump/dump.h"
#include "plugin/views/amount.h"

enum {
    // Without --all.
    SHOWN_LINES = 64,
    SHOWN_LEVELS = 8,

    INDENT = 2,
    LEAST_ROOM = 24,     // for a value, however little of its line is left
    WIDEST_PACKED = 20,  // elements up to this wide share lines
    QUOTES_AND_DOTS = 5, // around a text that is cut
};

typedef struct speller {
    invocation *call;
    const rm_dump *dump;
    output line;
    size_t room; // that is left
} speller;

static bool put(speller *s, const char *piece) {
    size_t width = text_width(piece);
    if (width > s->room)
        return false;
    s->room -= width;
    output_append_string(&s->line, piece);
    return true;
}

static bool is_tuple(const rm_value *value) {
    return value->kind == RM_VALUE_RECORD && !value->label && !value->dynamic_type;
}

static bool is_whole(const rm_value *value) {
    return value->kind != RM_VALUE_COLLECTION || rm_entries_read(value) == value->collection->count;
}

// The dynamic type, where the value as it is written does not tell it; else null.
static const char *type_to_add(const rm_value *value, bool is_top) {
    static const char *const literals[] = {"Int", "Double", "String", "Bool"};
    if (!value->dynamic_type || value->kind == RM_VALUE_CASE || value->kind == RM_VALUE_TYPE ||
        (value->kind == RM_VALUE_RECORD && value->label))
        return NULL;
    if (value->kind == RM_VALUE_POINTER && value->referent && value->referent->is_object)
        return NULL;
    for (size_t i = 0; i < RM_COUNT_OF(literals) && !is_top; i++)
        if (strcmp(value->dynamic_type, literals[i]) == 0)
            return NULL;
    return value->dynamic_type;
}

// Only an ivar's own row has a column for the strength.
static const char *strength_to_add(const rm_value *value, bool is_top) {
    const rm_referent *referent = rm_referent_of(value);
    return !is_top && referent && referent->strength != RM_STRONG
               ? rm_strength_name(referent->strength)
               : NULL;
}

static bool spell(speller *s, const rm_value *value, bool is_top);

static bool spell_parts(speller *s, const char *open, const rm_value *whole, const char *close) {
    bool has_names = whole->kind == RM_VALUE_RECORD;
    bool fits = put(s, open);
    for (size_t i = 0; fits && i < whole->part_count; i++) {
        const rm_value *part = &whole->parts[i];
        if (i > 0)
            fits = put(s, rm_is_dictionary(whole) && i % 2 ? ": " : ", ");
        if (has_names && part->name)
            fits = fits && put(s, part->name) && put(s, ": ");
        fits = fits && spell(s, part, false);
    }
    return fits && put(s, close);
}

// What has the parts of a case: they are those of a tuple, if that is its payload.
static const rm_value *holder_of_parts(const rm_value *value) {
    return value->kind == RM_VALUE_CASE && value->part_count && is_tuple(value->parts)
               ? value->parts
               : value;
}

static bool spell_alone(speller *s, const rm_value *value) {
    if (value->kind == RM_VALUE_COLLECTION) {
        bool is_empty_dictionary = rm_is_dictionary(value) && !value->part_count;
        return is_whole(value) && spell_parts(s, "[", value, is_empty_dictionary ? ":]" : "]");
    }
    if (value->kind == RM_VALUE_BYTES && value->perhaps)
        return put(s, "perhaps ") && spell(s, value->perhaps, false);
    const char *summary = summarize_struct(s->call, s->dump, value);
    if (summary)
        return put(s, summary);
    if (!put(s, describe_value(s->call, s->dump, value, s->room)))
        return false;
    if (value->kind == RM_VALUE_RECORD || (value->kind == RM_VALUE_CASE && value->part_count))
        return spell_parts(s, "(", holder_of_parts(value), ")");
    if (value->kind == RM_VALUE_CLOSURE && value->part_count)
        return spell_parts(s, " [", value, "]");
    return true;
}

static bool spell(speller *s, const rm_value *value, bool is_top) {
    const char *strength = strength_to_add(value, is_top), *type = type_to_add(value, is_top);
    if (strength && !(put(s, strength) && put(s, " ")))
        return false;
    return spell_alone(s, value) && (!type || (put(s, " as ") && put(s, type)));
}

static const char *spell_within(invocation *call, const rm_dump *dump, const rm_value *value,
                                size_t room, bool is_top) {
    const struct rm_allocation *mark = call->arena->newest;
    speller s = {call, dump, {.arena = call->arena}, room};
    if (spell(&s, value, is_top))
        return rm_release_since(call->arena, mark, output_string(&s.line));
    rm_release_after(call->arena, mark);
    return NULL;
}

const char *spell_value(invocation *call, const rm_dump *dump, const rm_value *value, size_t room) {
    return spell_within(call, dump, value, room, true);
}

typedef struct outliner {
    invocation *call;
    const rm_dump *dump;
    size_t line_room;
    bool shows_all, is_cut;
    outline result;
} outliner;

static const char *entry_noun(const rm_value *collection) {
    return rm_is_dictionary(collection) ? "pair" : "element";
}

// For a value that does not fit on its line.
static const char *heading_of(outliner *o, const rm_value *value, size_t room, bool is_top) {
    invocation *call = o->call;
    const char *strength = strength_to_add(value, is_top), *type = type_to_add(value, is_top);
    if (value->kind == RM_VALUE_COLLECTION) {
        const char *count = describe_amount(call, value->collection->count, entry_noun(value));
        return type ? FORMAT(call, "%s with %s", type, count) : count;
    }
    const char *summary = summarize_struct(call, o->dump, value);
    if (summary)
        return summary;
    size_t characters = o->shows_all ? SIZE_MAX : rm_max(room, LEAST_ROOM) - QUOTES_AND_DOTS;
    const char *heading = describe_value(call, o->dump, value, characters);
    if (!heading[0])
        return type ? type : "tuple";
    if (strength)
        heading = FORMAT(call, "%s %s", strength, heading);
    return type ? FORMAT(call, "%s as %s", heading, type) : heading;
}

static size_t indent_of(const outliner *o, unsigned level) {
    return rm_min((size_t)INDENT * level, o->line_room / 2);
}

static size_t room_after(const outliner *o, unsigned level, const char *start) {
    size_t used = indent_of(o, level) + text_width(start);
    return used < o->line_room ? o->line_room - used : 0;
}

static void add_line(outliner *o, unsigned level, const char *start, const char *rest) {
    if (o->is_cut)
        return;
    o->is_cut = !o->shows_all && o->result.lines.count == SHOWN_LINES;
    const char *line = o->is_cut
                           ? FORMAT(o->call, "%*sthe rest is left out (--all)", INDENT, "")
                           : FORMAT(o->call, "%*s%s%s", (int)indent_of(o, level), "", start, rest);
    RM_PUSH(o->call->arena, o->result.lines, line);
}

static void add_parts(outliner *o, unsigned level, const rm_value *value);

static void add_value(outliner *o, unsigned level, const char *start, const rm_value *value) {
    size_t room = room_after(o, level, start);
    const char *line = spell_within(o->call, o->dump, value, rm_max(room, LEAST_ROOM), false);
    add_line(o, level, start, line ? line : heading_of(o, value, room, false));
    if (!line)
        add_parts(o, level + 1, value);
}

static const char *start_of_element(outliner *o, const rm_value *collection, size_t index) {
    return collection->collection->kind == RM_KIND_ARRAY ? FORMAT(o->call, "[%zu] ", index) : "";
}

// Adds a line with as many short elements from `first` on as fit. Returns how many that was.
static size_t add_packed(outliner *o, unsigned level, const rm_value *collection, size_t first) {
    const char *start = start_of_element(o, collection, first);
    speller s = {o->call, o->dump, {.arena = o->call->arena}, room_after(o, level, start)};
    size_t next = first;
    for (; next < collection->part_count; next++) {
        const rm_value *element = &collection->parts[next];
        const char *spelled = spell_within(o->call, o->dump, element, WIDEST_PACKED, false);
        if (!spelled || text_width(spelled) + strlen(", ") > s.room)
            break;
        put(&s, next > first ? ", " : "");
        put(&s, spelled);
    }
    if (next > first)
        add_line(o, level, start, output_string(&s.line));
    return next - first;
}

static void add_pair(outliner *o, unsigned level, const rm_value *pair) {
    const char *key = spell_within(o->call, o->dump, &pair[0], o->line_room * 2 / 3, false);
    if (!key)
        add_value(o, level, "key: ", &pair[0]);
    add_value(o, key ? level : level + 1, key ? FORMAT(o->call, "%s: ", key) : "value: ", &pair[1]);
}

static void add_entries(outliner *o, unsigned level, const rm_value *value) {
    size_t read = rm_entries_read(value);
    for (size_t i = 0, added; i < read && !o->is_cut; i += rm_max(added, 1)) {
        added = rm_is_dictionary(value) ? 0 : add_packed(o, level, value, i);
        if (rm_is_dictionary(value))
            add_pair(o, level, &value->parts[2 * i]);
        else if (!added)
            add_value(o, level, start_of_element(o, value, i), &value->parts[i]);
    }
    if (is_whole(value))
        return;
    const char *noun = FORMAT(o->call, "more %s", entry_noun(value));
    add_line(o, level, describe_amount(o->call, value->collection->count - read, noun),
             o->shows_all ? "" : " (--all)");
}

static void add_parts(outliner *o, unsigned level, const rm_value *value) {
    if (!rm_has_parts(value) || summarize_struct(o->call, o->dump, value))
        return;
    if (level > SHOWN_LEVELS && !o->shows_all) {
        add_line(o, level, "", "deeper values are left out (--all)");
        return;
    }
    if (value->kind == RM_VALUE_COLLECTION) {
        add_entries(o, level, value);
        return;
    }
    const rm_value *whole = holder_of_parts(value);
    for (size_t i = 0; i < whole->part_count && !o->is_cut; i++) {
        const rm_value *part = &whole->parts[i];
        add_value(o, level, part->name ? FORMAT(o->call, "%s: ", part->name) : "", part);
    }
}

outline outline_value(invocation *call, const rm_dump *dump, const rm_value *value, size_t room,
                      size_t line_room) {
    outliner o = {.call = call, .dump = dump, .line_room = line_room, .shows_all = shows_all(call)};
    o.result.heading = spell_value(call, dump, value, rm_max(room, LEAST_ROOM));
    if (o.result.heading)
        return o.result;
    o.result.heading = heading_of(&o, value, room, true);
    bool is_closure = value->kind == RM_VALUE_CLOSURE;
    if (is_closure && value->closure->function && text_width(o.result.heading) > room) {
        add_line(&o, 1, "", o.result.heading);
        o.result.heading = "closure";
    }
    add_parts(&o, 1, value);
    return o.result;
}

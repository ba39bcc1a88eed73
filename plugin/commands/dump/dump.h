// The two views of a dump.
#pragma once

#include "plugin/command.h"

// Of each array or collection in the text, without --all.
enum { SHOWN_ELEMENTS = 32 };

// Whether the text leaves nothing out.
bool shows_all(invocation *call);

void print_dump_text(invocation *call, const rm_dump *dump);
void print_dump_json(invocation *call, const rm_dump *dump);

// value.c

// A value on one line, without its parts. A string is cut after `most_characters`.
const char *describe_value(invocation *call, const rm_dump *dump, const rm_value *value,
                           size_t most_characters);
// The text in an array of char, when it holds nothing else; otherwise no text.
rm_text text_in_array(const rm_dump *dump, const rm_value *value);
// "users[2]", "frame.origin" or "ages[\"Lee\"]", where `path` names the whole.
char *path_of_part(invocation *call, const char *path, const rm_value *whole, size_t index);

static inline bool is_swift_value(const rm_value *value) {
    return value->is_outside || value->dynamic_type ||
           (value->type && (rm_is_swift_type(value->type) || value->type->kind == RM_TYPE_CXX));
}

// outline.c: Swift's values, written as in its source.

// A value and all its parts on one line; null if that takes more than `room` columns.
const char *spell_value(invocation *call, const rm_dump *dump, const rm_value *value, size_t room);

typedef struct outline {
    const char *heading;          // goes in the ivar's own row
    RM_ARRAY(const char *) lines; // go below it, and are indented
} outline;

// For a value of any size. `room` is for the heading, and `line_room` for each of the lines.
outline outline_value(invocation *call, const rm_dump *dump, const rm_value *value, size_t room,
                      size_t line_room);

// summaries.c

// "1..<5", a date, a UUID or the size of Data; null for any other value.
const char *summarize_struct(invocation *call, const rm_dump *dump, const rm_value *value);

// json_value.c

// "value", and the keys that say more about it, in an object that the caller opens.
void json_value_members(invocation *call, const rm_dump *dump, const rm_value *value);

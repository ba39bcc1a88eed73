// A file that a command writes. The bytes go to a temporary file in the same folder, which is
// renamed over the real one at the end. So a failed command leaves an existing file as it was, and
// no reader ever sees half an answer.
//
// Functions that return a string return null for success, and otherwise what went wrong.
#pragma once

#include "runtime_model/runtime_model.h"

#include <stdio.h>

// How to recognize a file that an earlier command wrote. Any one of the signatures is enough.
typedef struct file_kind {
    const char *name;       // "a graph from `isa cycles`"
    const char *opening;    // the bytes that it starts with; may be null
    const char *endings[2]; // the bytes that it ends with; either may be null
} file_kind;

typedef struct output_file {
    // Set these three, and leave the rest zero.
    rm_arena *arena;
    const file_kind *kind;
    bool is_forced; // a regular file may be replaced, whatever it holds

    const char *path;           // as typed, with `~` expanded
    const char *real_path;      // absolute, with symbolic links followed
    const char *temporary_path; // null once it is renamed or removed
    FILE *stream;
    int write_error; // the errno of the first write that failed
} output_file;

// Checks that the path may be written, and creates the temporary file. Whatever the result, call
// file_discard in the end.
const char *file_open(output_file *file, const char *typed_path);
// A failure is reported by file_close.
void file_write(output_file *file, const char *bytes, size_t length);
// Ends the writing, and checks the path again: a file may have appeared there since file_open.
const char *file_close(output_file *file);
// After file_close: puts the file in place.
const char *file_commit(output_file *file);
// Removes the temporary file, if it is still there. It allocates nothing.
void file_discard(output_file *file);

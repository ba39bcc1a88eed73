#include "plugin/answer.h"

#include "plugin/arguments.h"

enum { JSON_BATCH_BYTES = 1 << 18, CAVEAT_INDENT = 2 };

// The endings by which a later --output knows that a file is an answer, and may be replaced. JSON
// has no comments, so its signature is white space, which leaves the value as it is.
#define TEXT_SIGNATURE "# written by isa\n"
#define JSON_SIGNATURE " \t \t\n"

static const file_kind answer_kind = {
    .name = "an answer from `isa --output`",
    .endings = {"\n" TEXT_SIGNATURE, "]}" JSON_SIGNATURE},
};

static bool fail_to_write(invocation *call, const output_file *file, const char *problem) {
    return fail(call, "cannot write %s: %s", file->path, problem);
}

static bool open_unique_file(invocation *call, output_file *file, const char *path) {
    const char *problem = file_open(file, path);
    if (problem)
        return fail_to_write(call, file, problem);
    for (size_t i = 0; i + 1 < call->files.count; i++)
        if (strcmp(call->files.items[i]->real_path, file->real_path) == 0)
            return fail_to_write(call, file, "the command names this file twice");
    return true;
}

output_file *open_file(invocation *call, const char *path, const file_kind *kind) {
    output_file *file = rm_alloc(call->arena, 1, sizeof *file);
    *file =
        (output_file){.arena = call->arena, .kind = kind, .is_forced = has_option(call, "--force")};
    // Listed first, so that it is discarded even if memory runs out while it is being opened.
    RM_PUSH(call->arena, call->files, file);
    return open_unique_file(call, file, path) ? file : NULL;
}

bool open_file_option(invocation *call, const char *flag, const file_kind *kind,
                      output_file **file) {
    const char *path = option_value(call, flag);
    *file = path ? open_file(call, path, kind) : NULL;
    return !path || *file;
}

// All are closed before any is renamed, so that a full disk replaces none of them.
static bool commit_files(invocation *call) {
    for (size_t i = 0; i < call->files.count; i++) {
        const char *problem = file_close(call->files.items[i]);
        if (problem)
            return fail_to_write(call, call->files.items[i], problem);
    }
    for (size_t i = 0; i < call->files.count; i++) {
        const char *problem = file_commit(call->files.items[i]);
        if (problem)
            return fail_to_write(call, call->files.items[i], problem);
    }
    return true;
}

void discard_files(invocation *call) {
    for (size_t i = 0; i < call->files.count; i++)
        file_discard(call->files.items[i]);
}

// Empties `out` into the file or, if that is null, the console.
static void deliver(invocation *call, output *out, output_file *file) {
    size_t length = out->bytes.count;
    if (length == 0)
        return;
    if (file)
        file_write(file, out->bytes.items, length);
    else
        bridge_print(call->lldb, output_string(out), length);
    out->bytes.count = 0;
}

void flush_long_json(invocation *call) {
    if (call->json && call->out.bytes.count > JSON_BATCH_BYTES)
        deliver(call, &call->out, call->answer_file);
}

static output new_output(invocation *call, bool is_for_console) {
    if (call->json)
        return (output){.arena = call->arena};
    return (output){.arena = call->arena,
                    .width = text_usable_width(bridge_terminal_width(call->lldb)),
                    .use_color = is_for_console && bridge_uses_color(call->lldb)};
}

bool begin_answer(invocation *call) {
    if (!open_file_option(call, "--output", &answer_kind, &call->answer_file))
        return false;
    call->out = new_output(call, !call->answer_file);
    if (call->json)
        json_open_object(&call->out, NULL);
    return true;
}

static void print_caveats(invocation *call, output *out) {
    for (size_t i = 0; i < call->caveats.count; i++) {
        text_wrapped_styled(out, CAVEAT_INDENT, STYLE_WARNING, call->caveats.items[i].line);
        text_end_line(out);
    }
}

static void print_notes(invocation *call, output *out) {
    for (size_t i = 0; i < call->notes.count; i++) {
        text_styled(out, STYLE_WARNING, "note: ");
        text_paragraph(out, out->column, call->notes.items[i]);
    }
}

// Adds the members that every answer has, and closes the object.
static void end_json(invocation *call, output *out) {
    if (call->is_partial)
        json_bool(out, "partial", true);
    if (call->is_guess)
        json_bool(out, "guessed", true);
    json_open_array(out, "notes");
    for (size_t i = 0; i < call->caveats.count; i++)
        json_string(out, NULL, call->caveats.items[i].line);
    for (size_t i = 0; i < call->notes.count; i++)
        json_string(out, NULL, call->notes.items[i]);
    json_close_array(out);
    json_close_object(out);
}

// The whole answer, to the console or the --output file.
static void deliver_answer(invocation *call) {
    output *out = &call->out;
    output_file *file = call->answer_file;
    if (call->json) {
        end_json(call, out);
        output_append_string(out, file ? JSON_SIGNATURE : "\n");
    } else {
        output caveats = {.arena = call->arena, .width = out->width, .use_color = out->use_color};
        print_caveats(call, &caveats);
        deliver(call, &caveats, file);
        print_notes(call, out);
        if (file)
            output_append_string(out, out->bytes.count ? TEXT_SIGNATURE : "\n" TEXT_SIGNATURE);
    }
    deliver(call, out, file);
}

// What the console says of the files. It repeats the caveats of an answer that went to a file.
static output describe_files(invocation *call) {
    output out = new_output(call, true);
    if (call->json) {
        if (call->answer_file) {
            json_open_object(&out, NULL);
            json_string(&out, "output", call->answer_file->real_path);
            end_json(call, &out);
            text_end_line(&out);
        }
        return out;
    }
    if (call->answer_file)
        print_caveats(call, &out);
    for (size_t i = 0; i < call->files.count; i++)
        text_line(&out, "wrote %s", call->files.items[i]->real_path);
    return out;
}

bool finish_answer(invocation *call) {
    deliver_answer(call);
    if (call->files.count == 0)
        return true;
    output receipt = describe_files(call);
    if (!commit_files(call))
        return false;
    deliver(call, &receipt, NULL);
    return true;
}

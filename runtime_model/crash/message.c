#include "runtime_model/crash/message.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// crashreporter_annotations_t, as LLDB's PlatformDarwin and Swift's CrashReporter.h declare it.
#define ANNOTATIONS_SECTION "__crash_info"
enum { ANNOTATIONS_MESSAGE = 8 };

// In each form the address comes right after these words, and any "-[Class selector]" right before.
static const struct {
    const char *words;
    rm_action action;
} forms[] = {
    {"]: unrecognized selector sent to instance 0x", RM_NOT_RECOGNIZING},
    {"]: unrecognized selector sent to class 0x", RM_NOT_RECOGNIZING},
    {"]: message sent to deallocated instance 0x", RM_SENDING},
    {"Cannot form weak reference to instance (0x", RM_STORING_WEAK},
};

static const char *word_before(rm_arena *arena, const char *line, const char *end) {
    const char *start = end;
    while (start > line && start[-1] != ' ')
        start--;
    return start < end ? rm_copy_string(arena, start, (size_t)(end - start)) : NULL;
}

rm_crash_message rm_parse_crash_message(rm_arena *arena, const char *line) {
    rm_crash_message message = {.line = line,
                                .is_exception = strstr(line, "uncaught exception") != NULL};
    for (size_t i = 0; i < RM_COUNT_OF(forms) && !message.action; i++) {
        const char *found = strstr(line, forms[i].words);
        const char *digits = found ? found + strlen(forms[i].words) : "";
        size_t length = strspn(digits, "0123456789abcdef");
        if (length == 0 || length > 16)
            continue;
        message.action = forms[i].action;
        message.receiver = strtoull(digits, NULL, 16);
        if (forms[i].words[0] == ']')
            message.selector = word_before(arena, line, found);
    }
    return message;
}

static const char *last_line(rm_arena *arena, const char *text) {
    size_t end = strlen(text);
    while (end && text[end - 1] == '\n')
        end--;
    size_t start = end;
    while (start && text[start - 1] != '\n')
        start--;
    return rm_copy_string(arena, text + start, end - start);
}

bool rm_read_crash_message(rm_request *request, size_t image_index, bool appends,
                           rm_crash_message *message) {
    const char *what = "the crash message";
    rm_range section;
    uint64_t address;
    rm_text text;
    if (!rm_image_section(request, image_index, ANNOTATIONS_SECTION, &section) ||
        section.size < ANNOTATIONS_MESSAGE + 8 ||
        !rm_read_word(request, section.start + ANNOTATIONS_MESSAGE, what, &address) || !address ||
        !rm_read_text(request, rm_strip(request, address), RM_MAX_CRASH_MESSAGE, what, &text) ||
        text.is_cut)
        return false;
    const char *line = appends
                           ? last_line(request->arena, text.bytes)
                           : rm_copy_string(request->arena, text.bytes, strcspn(text.bytes, "\n"));
    *message = rm_parse_crash_message(request->arena, line);
    return line[0] != '\0';
}

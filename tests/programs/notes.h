// The JSON lines in which a test program, in any language, writes its answers down.
#ifndef ISA_TESTS_NOTES_H
#define ISA_TESTS_NOTES_H

#include <stdint.h>
#include <stdio.h>

// stdio points to the end of its buffer. Under libmalloc, which has no headers, the end of a block
// is the start of the next, and so stdio would seem to own that one.
static inline void keep_stdout_out_of_the_heap(void) {
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

static inline void begin_note(const char *label, const char *key) {
    printf("{\"label\": \"%s\", \"key\": \"%s\", \"value\": ", label, key);
}

static inline void print_json_string(const char *text) {
    putchar('"');
    for (; text && *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            printf("\\u%04x", *text);
        else
            putchar(*text);
    }
    putchar('"');
}

static inline void note_number(const char *label, const char *key, long long value) {
    begin_note(label, key);
    printf("%lld}\n", value);
}

static inline void note_text(const char *label, const char *key, const char *text) {
    begin_note(label, key);
    print_json_string(text);
    puts("}");
}

// Addresses and raw words are spelled as the plugin's JSON spells them.
static inline void note_pointer(const char *label, const char *key, const void *pointer) {
    begin_note(label, key);
    printf("\"0x%lx\"}\n", (unsigned long)pointer);
}

static inline void note_word(const char *label, const char *key, uintptr_t word) {
    begin_note(label, key);
    printf("\"0x%016lx\"}\n", (unsigned long)word);
}

#endif

// One character for each byte, in groups of a word.
#include "plugin/commands/layout/layout.h"

enum { LONGEST_ROW = 64, WORD_BYTES = 8, OFFSET_WIDTH = 8 };

// The bytes in a row: a power of two, so that the offsets stay round.
static uint64_t choose_row_bytes(const output *out) {
    uint64_t words = LONGEST_ROW / WORD_BYTES;
    while (words > 1 && !text_fits(out, OFFSET_WIDTH + words * (1 + WORD_BYTES)))
        words /= 2;
    return words * WORD_BYTES;
}

static void print_row(invocation *call, const map_span *span, uint64_t start, uint64_t end) {
    output *out = &call->out;
    text_styled(out, STYLE_QUIET, FORMAT(call, "%*" PRIu64 " ", OFFSET_WIDTH - 1, start));
    for (uint64_t word = start; word < end; word += WORD_BYTES) {
        char marks[1 + WORD_BYTES + 1] = " ";
        for (uint64_t at = word; at < word + WORD_BYTES && at < end; at++) {
            while (span->end <= at)
                span++;
            marks[1 + at - word] = span->mark;
        }
        text_styled(out, STYLE_PLAIN, marks);
    }
    text_end_line(out);
}

void print_byte_map(invocation *call, const map_span *spans, size_t count) {
    const map_span *span = spans;
    uint64_t row_bytes = choose_row_bytes(&call->out);
    for (uint64_t start = 0, total = spans[count - 1].end; start < total; start += row_bytes) {
        while (span->end <= start)
            span++;
        print_row(call, span, start, rm_min(start + row_bytes, total));
        uint64_t alike = (span->end - start) / row_bytes;
        if (alike > 2) {
            text_styled(&call->out, STYLE_QUIET,
                        FORMAT(call, "         and %" PRIu64 " more rows like it", alike - 1));
            text_end_line(&call->out);
            start += (alike - 1) * row_bytes;
        }
    }
}

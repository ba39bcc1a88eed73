#include "plugin/views/limit.h"

#include "plugin/arguments.h"
#include "plugin/views/amount.h"

bool read_list_limit(invocation *call, uint64_t text_default, uint64_t *limit) {
    uint64_t given = call->json ? 0 : text_default;
    if (!number_option(call, "--limit", 0, UINT32_MAX, &given))
        return false;
    *limit = given ? given : NO_LIMIT;
    return true;
}

void note_cut_list(invocation *call, const char *key, uint64_t limit, uint64_t total) {
    if (total > limit)
        note(call, "--limit cut `%s` to %s of %s", key, describe_number(call, limit),
             describe_number(call, total));
}

void print_cut_list(invocation *call, size_t indent, const char *noun, uint64_t limit,
                    uint64_t total) {
    if (total <= limit)
        return;
    text_pad_to(&call->out, indent);
    text_line(&call->out, "... and %s; --limit 0 lists all",
              describe_amount(call, total - limit, FORMAT(call, "more %s", noun)));
}

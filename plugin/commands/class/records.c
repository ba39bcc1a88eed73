#include "plugin/commands/class/class.h"

enum { INDENT = 2, WIDEST_NAME = 28 };

static const char *address_of(invocation *call, uint64_t address) {
    return FORMAT(call, RM_ADDRESS, address);
}

// Classes on the left and their metaclasses on the right. Each arrow shows the pointer that was
// read, even where a healthy runtime would have another.
typedef struct diagram {
    invocation *call;
    const rm_class *root;
    size_t address_column, arrow_column, metaclass_column;
    bool is_stacked; // too narrow for two columns: each metaclass goes under its class
} diagram;

static void print_name(const diagram *d, const char *name) {
    output *out = &d->call->out;
    text_pad_to(out, INDENT);
    text_wrapped_styled(out, INDENT, STYLE_NAME, name);
    if (out->column >= d->address_column)
        text_end_line(out);
}

static void print_isa_of_metaclass(const diagram *d, const rm_class *metaclass) {
    output *out = &d->call->out;
    const char *target = address_of(d->call, metaclass->metaclass_address);
    if (metaclass->metaclass_address == metaclass->address)
        target = "itself";
    else if (metaclass->metaclass_address == d->root->metaclass_address)
        target = "root metaclass";
    const char *arrow = " -isa-> ";
    if (!text_fits(out, out->column + strlen(arrow) + strlen(target))) {
        text_end_line(out);
        text_pad_to(out, d->metaclass_column + 1);
    }
    text_styled(out, STYLE_QUIET, arrow);
    text_wrapped(out, d->metaclass_column, target);
}

static void print_level(const diagram *d, const rm_class *cls, const rm_class *metaclass) {
    invocation *call = d->call;
    output *out = &call->out;
    uint64_t root_metaclass = d->root->metaclass_address;
    print_name(d, cls->is_metaclass ? FORMAT(call, "metaclass %s", cls->name) : cls->name);
    text_pad_to(out, d->address_column);
    text_styled(out, STYLE_ADDRESS, address_of(call, cls->address));
    if (d->is_stacked)
        text_end_line(out);
    text_pad_to(out, d->arrow_column);
    text_styled(out, STYLE_QUIET, "-isa-> ");
    text(out, "%s ", cls->metaclass_address == root_metaclass ? "root metaclass" : "metaclass");
    text_styled(out, STYLE_ADDRESS, address_of(call, cls->metaclass_address));
    if (metaclass)
        print_isa_of_metaclass(d, metaclass);
    text_end_line(out);
}

static void print_step_up(const diagram *d, const rm_class *cls, const rm_class *metaclass) {
    output *out = &d->call->out;
    uint64_t expected = cls->superclass ? cls->superclass->metaclass_address : cls->address;
    text_pad_to(out, INDENT + 2);
    text_styled(out, STYLE_QUIET, "| superclass");
    if (metaclass && !cls->is_metaclass) {
        bool is_unusual = metaclass->superclass_address != expected;
        if (!d->is_stacked) {
            text_pad_to(out, d->metaclass_column + 2);
            text_styled(out, STYLE_QUIET, "| superclass");
        } else if (is_unusual) {
            text_styled(out, STYLE_QUIET, "; that of the metaclass");
        }
        if (is_unusual)
            text_styled(out, STYLE_WARNING,
                        FORMAT(d->call, " is " RM_ADDRESS, metaclass->superclass_address));
    }
    text_end_line(out);
}

static void print_chains(invocation *call, const rm_class_report *report) {
    const rm_class *subject = report->cls;
    output *out = &call->out;
    diagram d = {.call = call, .root = subject};
    const char *start = subject->is_metaclass ? "class" : "instance";
    size_t name_width = 0, address_width = 0;
    for (const rm_class *cls = subject; cls; cls = cls->superclass) {
        size_t width = text_width(cls->name) + (cls->is_metaclass ? strlen("metaclass ") : 0);
        size_t digits = strlen(address_of(call, cls->address));
        if (width <= WIDEST_NAME)
            name_width = rm_max(name_width, width);
        address_width = rm_max(address_width, digits);
        d.root = cls;
    }
    d.address_column = INDENT + name_width + 2;
    d.arrow_column = d.address_column + address_width + 1;
    size_t right_width = strlen("-isa-> root metaclass ") + address_width;
    d.is_stacked = !text_fits(out, d.arrow_column + right_width);
    if (d.is_stacked)
        d.arrow_column = INDENT + 4;
    d.metaclass_column = d.arrow_column + strlen("-isa-> ");

    text_line(out, "  %s", start);
    text_styled(out, STYLE_QUIET, "    | isa");
    text_end_line(out);
    for (size_t i = 0; i < report->chain.count; i++) {
        rm_chain_level level = report->chain.items[i];
        print_level(&d, level.cls, level.metaclass);
        print_step_up(&d, level.cls, level.metaclass);
    }
    text(out, "  nil");
    if (!d.is_stacked) {
        text_pad_to(out, d.metaclass_column);
        text_wrapped(out, d.metaclass_column, d.root->name);
    }
    text_end_line(out);
}

static const char *join_flags(invocation *call, const rm_flags *flags) {
    const char *names = "";
    for (size_t i = 0; i < flags->names.count; i++)
        names = FORMAT(call, "%s%s%s", names, i ? " " : "", flags->names.items[i]);
    return names;
}

static const char *describe_flags(invocation *call, const rm_flags *flags) {
    return FORMAT(call, "flags " RM_ADDRESS "%s%s", flags->word, flags->names.count ? ": " : "",
                  join_flags(call, flags));
}

// The detail wraps within its own column, where a table would move all of it to the next line.
static void print_record(invocation *call, const char *name, const char *value,
                         const char *detail) {
    enum { VALUE_COLUMN = 18, DETAIL_COLUMN = 38, NARROWEST_DETAIL = 24 };
    output *out = &call->out;
    text(out, "%s", name);
    if (*value)
        text_pad_to(out, VALUE_COLUMN);
    text_styled(out, STYLE_ADDRESS, value);
    bool is_beside = text_fits(out, DETAIL_COLUMN + NARROWEST_DETAIL);
    size_t column = is_beside ? DETAIL_COLUMN : INDENT + 2;
    if (*detail) {
        if (!is_beside && *value)
            text_end_line(out);
        text_pad_to(out, column);
    }
    text_paragraph(out, column, detail);
}

static void print_cache(invocation *call, const rm_class_report *report) {
    const rm_method_cache *cache = &report->state.cache;
    const char *first = "";
    if (cache->is_known && cache->is_prebuilt)
        first = FORMAT(call, "the shared cache's prebuilt table at " RM_ADDRESS, cache->buckets);
    else if (cache->is_known)
        first = FORMAT(call, "buckets " RM_ADDRESS ", capacity %" PRIu64 ", occupied %" PRIu32,
                       cache->buckets, cache->capacity, cache->occupied);
    const char *second = cache->has_flags ? describe_flags(call, &cache->flags) : "";
    if (cache->fast_size)
        second = FORMAT(call, "%s, fast alloc size %" PRIu32, second, cache->fast_size);
    print_record(call, "cache_t", FORMAT(call, RM_WORD, report->state.header.cache[0]), first);
    print_record(call, "", FORMAT(call, RM_WORD, report->state.header.cache[1]), second);
}

void print_class_records(invocation *call, const rm_class_report *report) {
    const rm_class *cls = report->cls;
    text_end_line(&call->out);
    if (report->chain.count > 0)
        print_chains(call, report);
    text_end_line(&call->out);
    print_cache(call, report);
    print_record(call, "bits", FORMAT(call, RM_WORD, report->state.header.bits),
                 join_flags(call, &report->state.bits));
    if (cls->rw)
        print_record(call, "> class_rw_t", address_of(call, cls->rw),
                     describe_flags(call, &report->state.rw));
    if (report->state.rw_ext)
        print_record(call, "> class_rw_ext_t", address_of(call, report->state.rw_ext),
                     "holds the lists, now that they can change");
    print_record(call, "> class_ro_t", address_of(call, cls->ro),
                 describe_flags(call, &report->state.ro));
    print_record(call, "", "",
                 FORMAT(call, "instanceStart %" PRIu32 ", instanceSize %" PRIu32,
                        cls->instance_start, cls->unaligned_size));
}

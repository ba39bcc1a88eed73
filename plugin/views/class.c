#include "plugin/views/class.h"

#include "plugin/arguments.h"
#include "plugin/naming/class_name.h"
#include "plugin/views/object.h"

void print_class_heading(invocation *call, const rm_class *cls, const char *module) {
    output *out = &call->out;
    text_styled(out, STYLE_ADDRESS, FORMAT(call, RM_ADDRESS, cls->address));
    text(out, "  %s%s", rm_is_disowned(cls) ? "disowned " : "",
         cls->is_metaclass ? "metaclass " : "");
    text_wrapped_styled(out, 2, STYLE_NAME, cls->name);
    text_paragraph(out, 2,
                   FORMAT(call, "%s%s  %s%s", cls->superclass ? " : " : "",
                          cls->superclass ? cls->superclass->name : "",
                          module ? "in " : "made at run time", module ? module : ""));
}

void note_class(invocation *call, const rm_class *cls, const rm_final_size *size) {
    if (note_disowned(call, cls))
        return;
    if (cls->is_nameless)
        note(call, "this Swift class is named lazily: it has no name until the program asks for "
                   "it, as class_getName does");
    note_observing(call, cls);
    if (size && size->is_provisional)
        note(call,
             "%s is unrealized, and Swift lays it out only on first use: its size and offsets "
             "may change",
             cls->name);
    else if (size && size->slide)
        note(call,
             "%s is unrealized, and its superclass is larger than the compiler saw: on first use "
             "the runtime will move its ivars up by %" PRIu64 " bytes, to the final offsets shown",
             cls->name, size->slide);
    else if (!cls->is_realized)
        note(call, "%s is unrealized: the runtime has not used it yet", cls->name);
}

bool show_each_class(invocation *call, bool (*show)(invocation *call, const rm_class *cls)) {
    rm_class_set found;
    if (!resolve_classes(call, joined_operands(call, 0), &found))
        return false;
    if (found.count > 1)
        note(call, "%zu classes are named %s; give an address to see one alone", found.count,
             found.items[0]->name);
    if (found.count > MAX_NAMESAKES) {
        mark_partial(
            call, FORMAT(call, "only the first %d classes of this name are shown", MAX_NAMESAKES));
        found.count = MAX_NAMESAKES;
    }
    output *out = &call->out;
    if (!show(call, found.items[0]))
        return false;
    if (call->json)
        json_open_array(out, "duplicates");
    for (size_t i = 1; i < found.count; i++) {
        if (call->json)
            json_open_object(out, NULL);
        else
            text_end_line(out);
        if (!show(call, found.items[i]))
            return false;
        if (call->json)
            json_close_object(out);
    }
    if (call->json)
        json_close_array(out);
    return true;
}

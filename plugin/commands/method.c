#include "plugin/commands/method/method.h"

#include "plugin/commands/method/message.h"
#include "plugin/naming/class_name.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

#include <ctype.h>

// A selector is the address of its name, as at a breakpoint in objc_msgSend.
static bool names_a_value(const char *selector) {
    bool is_register = selector[0] == '$' && isalpha((unsigned char)selector[1]);
    return (is_register && !strchr(selector, ':')) || strncmp(selector, "0x", 2) == 0 ||
           strcmp(selector, "_cmd") == 0;
}

static bool read_selector(invocation *call, typed_message *message) {
    uint64_t address;
    if (!names_a_value(message->selector))
        return true;
    if (!resolve_pointer(call, message->selector, &address))
        return false;
    rm_text name;
    if (!rm_read_text(call->request, address, RM_MAX_TEXT_LENGTH, "the selector", &name))
        return fail_with_model(call);
    if (name.is_cut || name.length == 0)
        return fail(call, "there is no selector at " RM_ADDRESS, address);
    message->selector = name.bytes;
    return true;
}

static bool find_method(invocation *call, const rm_class *cls, const typed_message *message,
                        rm_method_report *report) {
    // The selector may really have the characters that were made plain.
    if (message->exact_selector &&
        rm_report_method(call->request, cls, message->is_to_class, message->exact_selector,
                         report) &&
        found_method(report))
        return true;
    return rm_report_method(call->request, cls, message->is_to_class, message->selector, report) ||
           fail_with_model(call);
}

// A selector that only lacks its colon comes first: it is a common mistake in programs too.
static near_names find_near_selectors(invocation *call, const rm_method_report *report) {
    near_names near = {.typed = report->selector};
    const char *with_colon = FORMAT(call, "%s:", report->selector);
    for (size_t i = 0; i < report->selectors.count; i++)
        if (strcmp(report->selectors.items[i], with_colon) == 0)
            consider_name(&near, with_colon);
    for (size_t i = 0; i < report->selectors.count; i++)
        consider_name(&near, report->selectors.items[i]);
    return near;
}

static void note_receiver(invocation *call, const rm_class_set *classes) {
    const rm_class *cls = classes->items[0];
    if (classes->count > 1)
        note(call, "%zu classes are named %s, and this is the one at " RM_ADDRESS, classes->count,
             cls->name, cls->address);
    if (rm_zombie_of(cls))
        note(call, "this is a zombie that was a %s, so any message stops the program",
             rm_zombie_of(cls));
    note_observing(call, cls);
    if (!cls->is_realized)
        note(call,
             "%s is unrealized: its first message will run +initialize, which may change its "
             "methods",
             cls->name);
}

static void note_report(invocation *call, const rm_method_report *report) {
    const rm_definition *found = found_method(report);
    if (report->problem)
        mark_partial(call, report->problem);
    if (report->fallback_problem)
        mark_partial(call, report->fallback_problem);
    if (report->cache_problem)
        note(call, "%s", report->cache_problem);
    if (report->may_miss_categories)
        mark_limited(call, "a class of the system's is unrealized, and the system's libraries were "
                           "not searched for its categories");
    if (report->may_miss_swizzle)
        mark_guess(call, "this is the IMP that the method was compiled with: the runtime's table "
                         "of swizzled methods is out of reach without libobjc's local symbols");
    if (report->is_order_assumed)
        mark_guess(call, "categories in several images have this method, and the one that was "
                         "loaded last will win");
    if (found && found->method.imp != report->imp)
        note(call,
             "the cache has another IMP than the method's " RM_ADDRESS
             ", and a message runs the cache's",
             found->method.imp);
    if (!found && report->start->is_swift)
        note(call, "only Swift methods that are @objc have selectors");
}

static bool run(invocation *call) {
    typed_message message;
    rm_class_set classes;
    rm_method_report report;
    if (!parse_message(call, &message) || !resolve_classes(call, message.receiver, &classes) ||
        !read_selector(call, &message) || !find_method(call, classes.items[0], &message, &report))
        return false;
    note_receiver(call, &classes);
    note_report(call, &report);
    near_names near = find_near_selectors(call, &report);
    if (call->json)
        print_method_json(call, &report, &near);
    else
        print_method_text(call, &report, &near);
    return true;
}

const command method_command = {
    .name = "method",
    .summary = "Show which code a message would run, and whether it is overridden or swizzled.",
    .syntax = "isa method <object or class> <selector>",
    .details = "It searches the class, its categories and its superclasses as objc_msgSend would. "
               "+name asks for the class method, and -[Class name] can be pasted whole. For an "
               "unrecognized selector it shows whether the class resolves or forwards messages.",
    .example = "isa method self viewDidLoad",
    .takes_selector = true,
    .run = run,
};

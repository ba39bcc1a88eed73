// The runtime's own answers about methods.
#ifndef ISA_TESTS_METHOD_ORACLE_H
#define ISA_TESTS_METHOD_ORACLE_H

#include "checkpoint.h"

#include <dlfcn.h>

static SEL gSelectors[4096];
static unsigned gSelectorCount;

static void collect_selectors(Class cls) {
    unsigned count = 0;
    Method *methods = class_copyMethodList(cls, &count);
    for (unsigned i = 0; i < count; i++) {
        unsigned at = 0;
        while (at < gSelectorCount && gSelectors[at] != method_getName(methods[i]))
            at++;
        if (at == sizeof gSelectors / sizeof *gSelectors)
            abort();
        gSelectors[at] = method_getName(methods[i]);
        gSelectorCount += at == gSelectorCount;
    }
    free(methods);
}

// Notes {selector: IMP, or null for one that is forwarded} under "imps" and the class's address.
static void note_imps_of(Class cls) {
    IMP forward = class_getMethodImplementation(cls, sel_registerName("noClassHasThis"));
    char address[32];
    snprintf(address, sizeof address, "%p", POINTER(cls));
    begin_note("imps", address);
    for (unsigned i = 0; i < gSelectorCount; i++) {
        IMP imp = class_getMethodImplementation(cls, gSelectors[i]);
        putchar(i ? ',' : '{');
        print_json_string(sel_getName(gSelectors[i]));
        if (imp == forward)
            printf(": null");
        else
            printf(": \"%p\"", (void *)imp);
    }
    puts("}}");
}

// The same for each class whose name passes the filter and its metaclass, with the selectors that
// any of them has.
static void note_every_imp(int (*is_wanted)(const char *name)) {
    unsigned count = 0;
    Class *classes = objc_copyClassList(&count);
    for (int pass = 0; pass < 2; pass++) {
        void (*visit)(Class) = pass == 0 ? collect_selectors : note_imps_of;
        for (unsigned i = 0; i < count; i++) {
            if (!is_wanted(class_getName(classes[i])))
                continue;
            visit(classes[i]);
            // Without a receiver, objc4 finds a metaclass's class by its name, or else aborts.
            if (objc_lookUpClass(class_getName(classes[i])) == classes[i])
                visit(object_getClass(classes[i]));
        }
    }
    free(classes);
    fflush(stdout);
}

// Notes the class's cache as {selector: IMP}, where the runtime can list it.
static inline void note_cache(const char *label, Class cls) {
    struct entry {
        SEL selector;
        void *imp;
    } * (*copy_cache)(Class, int *) = dlsym(RTLD_DEFAULT, "class_copyImpCache");
    if (!copy_cache)
        return;
    int count = 0;
    struct entry *entries = copy_cache(cls, &count);
    begin_note("caches", label);
    putchar('{');
    for (int i = 0; i < count; i++) {
        printf("%s", i ? "," : "");
        print_json_string(sel_getName(entries[i].selector));
        printf(": \"%p\"", entries[i].imp);
    }
    puts("}}");
    free(entries);
}

#endif

// What happens before main: registering every image's metadata, then sending +load.
#include "abi.h"
#include "classes.h"
#include "images.h"
#include "objects.h"
#include "selectors.h"

static void unique_selector_reference(void **entry) {
    *entry = register_constant_selector(*entry);
}

// A weak-linked superclass is missing, so the runtime disowns the class.
static bool lacks_superclass(Class cls) {
    while (cls->superclass)
        cls = cls->superclass;
    return !(ro_of(cls)->flags & RO_ROOT);
}

static void register_class(void **entry) {
    Class cls = *entry;
    if (lacks_superclass(cls))
        cls->superclass = Nil;
    else
        add_named_class(cls);
}

// A reference to a stub has bit 0 set, and is left to objc_loadClassref.
static void clear_disowned_reference(void **entry) {
    if (*entry && !((uintptr_t)*entry & 1) && lacks_superclass(*entry))
        *entry = NULL;
}

static void register_protocol(void **entry) {
    unique_protocol(*entry);
}

static void unique_protocol_reference(void **entry) {
    *entry = unique_protocol(*entry);
}

static void register_category(void **entry) {
    struct category *category = *entry;
    if (category->cls && (is_stub(category->cls) || !lacks_superclass(category->cls)))
        add_category(category);
}

static void realize_eager_class(void **entry) {
    if (!lacks_superclass(*entry))
        realize_class(*entry);
}

// +load is called directly, so it is not inherited and does not set off +initialize.
static void call_load(Class cls, struct entry_list *class_methods) {
    Method load = find_in_method_list(class_methods, selectors.load);
    if (load)
        ((void (*)(Class, SEL))method_getImplementation(load))(cls, selectors.load);
}

static void load_superclasses_first(Class cls) {
    if (!cls || (rw_of(cls)->flags & RW_LOADED))
        return;
    load_superclasses_first(cls->superclass);
    rw_of(cls)->flags |= RW_LOADED;
    call_load(cls, ro_of(cls->isa)->methods);
}

static void load_class(void **entry) {
    if (!lacks_superclass(*entry))
        load_superclasses_first(*entry);
}

static void load_category(void **entry) {
    const struct category *category = *entry;
    if (!category->cls || lacks_superclass(category->cls))
        return;
    realize_class(category->cls);
    call_load(category->cls, category->class_methods);
}

// The loader has relocated every image by now, and has run no constructor that depends on us.
__attribute__((constructor)) static void start_runtime(void) {
    choose_tag_obfuscator();
    prepare_autorelease_pools();
    register_known_selectors();
    find_sections();

    lock_runtime();
    visit_section_entries(SECTION_SELECTOR_REFERENCES, unique_selector_reference);
    visit_section_entries(SECTION_CLASSES, register_class);
    visit_section_entries(SECTION_CLASS_REFERENCES, clear_disowned_reference);
    visit_section_entries(SECTION_PROTOCOLS, register_protocol);
    visit_section_entries(SECTION_PROTOCOL_REFERENCES, unique_protocol_reference);
    visit_section_entries(SECTION_CATEGORIES, register_category);
    visit_section_entries(SECTION_STUB_CATEGORIES, register_category);
    visit_section_entries(SECTION_EAGER_CLASSES, realize_eager_class);
    unlock_runtime();

    void *pool = objc_autoreleasePoolPush();
    visit_section_entries(SECTION_EAGER_CLASSES, load_class);
    visit_section_entries(SECTION_EAGER_CATEGORIES, load_category);
    objc_autoreleasePoolPop(pool);
}

// A class as the shared cache leaves it, written in ELF assembly for Apple's objc4 to read: a list
// of three small method lists, of which the second belongs to an image that is not loaded.
#include "checkpoint.h"

#ifdef __APPLE__
int main(void) {
    checkpoint("unsupported");
    return 0;
}
#else
void own(void) {
}
void absent(void) {
}
void loaded(void) {
}
void replacement(void) {
}

__asm__(".macro small_list name\n"
        ".pushsection .rodata\n"
        "1: .asciz \"\\name\"\n"
        "2: .asciz \"v16@0:8\"\n"
        ".section objc_selrefs, \"aw\"\n"
        ".p2align 3\n"
        "3: .quad 1b\n"
        ".popsection\n"
        ".p2align 3\n"
        "list_\\name: .long 0x8000000c, 1, 3b - ., 2b - ., \\name - .\n"
        ".endm\n"
        ".pushsection .data\n"
        "small_list own\n"
        "small_list absent\n"
        "small_list loaded\n"
        "class_name: .asciz \"Cached\"\n"
        ".p2align 3\n"
        "lists: .long 8, 3\n"
        ".quad (list_loaded - .) << 16 | 2\n"
        ".quad (list_absent - .) << 16 | 1\n"
        ".quad (list_own - .) << 16\n"
        "meta_ro: .long 0x81, 40, 40, 0\n"
        ".quad 0, class_name, 0, 0, 0, 0, 0\n"
        "class_ro: .long 0x80, 8, 8, 0\n"
        ".quad 0, class_name, lists + 1, 0, 0, 0, 0\n"
        "meta: .quad \"OBJC_METACLASS_$_NSObject\", \"OBJC_METACLASS_$_NSObject\"\n"
        ".quad _objc_empty_cache, 0, meta_ro\n"
        "cached: .quad meta, \"OBJC_CLASS_$_NSObject\", _objc_empty_cache, 0, class_ro\n"
        ".section objc_classlist, \"aw\"\n"
        ".p2align 3\n"
        ".quad cached\n"
        ".popsection");

// It makes the compiler emit the image info that the runtime requires.
@interface Ordinary : NSObject
@end
@implementation Ordinary
@end

extern void *objc_debug_headerInfoRWs __attribute__((weak));

static void note_imps(const char *label, Class cls) {
    unsigned count = 0;
    Method *methods = class_copyMethodList(cls, &count);
    for (unsigned i = 0; i < count; i++)
        note_pointer(label, sel_getName(method_getName(methods[i])),
                     (void *)method_getImplementation(methods[i]));
    free(methods);
    checkpoint(label);
}

int main(void) {
    static uint64_t images[] = {3 | UINT64_C(8) << 32, 1, 0, 1};
    if (!&objc_debug_headerInfoRWs) { // before objc4-906
        checkpoint("unsupported");
        return 0;
    }
    objc_debug_headerInfoRWs = images;
    Class cls = objc_getClass("Cached");
    note_imps("realized", cls);
    method_setImplementation(class_copyMethodList(cls, NULL)[1], replacement);
    class_addMethod(cls, sel_registerName("added"), absent, "v16@0:8");
    note_imps("changed", cls);
    return 0;
}
#endif

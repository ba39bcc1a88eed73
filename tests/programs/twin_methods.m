// Lists that have a selector several times, as a linker leaves them when it merges categories into
// their class. They are in ELF assembly: the runtime sorts the first, and cannot sort the second,
// whose entries are larger than it expects.
#include "checkpoint.h"

#ifdef __ELF__
__asm__(".macro method name, padding\n"
        ".pushsection .text\n"
        ".p2align 2\n"
        "1: ret\n"
        ".section .rodata\n"
        "2: .asciz \"\\name\"\n"
        "3: .asciz \"v16@0:8\"\n"
        ".popsection\n"
        ".quad 2b, 3b, 1b\n"
        ".zero \\padding\n"
        ".endm\n"
        ".macro class name, padding\n"
        "name_\\name: .asciz \"\\name\"\n"
        ".p2align 3\n"
        "list_\\name: .long 24 + \\padding, 12\n"
        ".irp selector, c, twin, twin, b, twin, pair, twin, a, twin, pair, twin, twin\n"
        "method \\selector, \\padding\n"
        ".endr\n"
        "meta_ro_\\name: .long 0x81, 40, 40, 0\n"
        ".quad 0, name_\\name, 0, 0, 0, 0, 0\n"
        "ro_\\name: .long 0x80, 8, 8, 0\n"
        ".quad 0, name_\\name, list_\\name, 0, 0, 0, 0\n"
        "meta_\\name: .quad \"OBJC_METACLASS_$_NSObject\", \"OBJC_METACLASS_$_NSObject\"\n"
        ".quad _objc_empty_cache, 0, meta_ro_\\name\n"
        "class_\\name: .quad meta_\\name, \"OBJC_CLASS_$_NSObject\"\n"
        ".quad _objc_empty_cache, 0, ro_\\name\n"
        ".pushsection objc_classlist, \"aw\"\n"
        ".p2align 3\n"
        ".quad class_\\name\n"
        ".popsection\n"
        ".endm\n"
        ".pushsection .data\n"
        "class Sorted, 0\n"
        "class Unsorted, 8\n"
        ".popsection");
#endif

// It makes the compiler emit the image info that the runtime requires.
@interface Ordinary : NSObject
@end
@implementation Ordinary
@end

int main(void) {
    checkpoint("ready");
    return 0;
}

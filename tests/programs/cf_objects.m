// objc-cc: -fno-objc-arc
// Strings and an array in Darwin's layouts, for a machine without Foundation. A string is counted
// as CF counts it. The program stops at a checkpoint over and over, unless it has an argument.
#include "checkpoint.h"

enum { STRINGS = 20, ELEMENTS = 100 };
enum { INLINE_STRING = 0x78c, DEALLOCATING = 1 << 22, DEALLOCATED = 1 << 21 };
static const uint64_t ONE_RETAIN = UINT64_C(1) << 32;

@interface __NSCFString : NSObject {
  @public
    uint64_t info;
}
@end
@implementation __NSCFString
- (id)retain {
    __atomic_fetch_add(&info, ONE_RETAIN, __ATOMIC_SEQ_CST);
    return self;
}
- (oneway void)release {
    if (info / ONE_RETAIN > 1) {
        __atomic_fetch_sub(&info, ONE_RETAIN, __ATOMIC_SEQ_CST);
        return;
    }
    info |= DEALLOCATING;
    info = (info | DEALLOCATED) - ONE_RETAIN;
    object_dispose(self);
}
@end

@interface __NSArrayI : NSObject {
  @public
    uint64_t used;
}
@end
@implementation __NSArrayI
@end

@interface Form : NSObject {
  @public
    id s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15, s16, s17, s18, s19;
    id items;
}
@end
@implementation Form
@end

static id make_string(const char *kind, int number) {
    __NSCFString *string = class_createInstance([__NSCFString class], 48);
    char *contents = (char *)(&string->info + 1);
    string->info = INLINE_STRING | ONE_RETAIN;
    contents[0] = (char)snprintf(contents + 1, 40, "the text of %s %d", kind, number);
    return string;
}

static Form *make_form(void) {
    Form *form = [Form new];
    for (int i = 0; i < STRINGS; i++)
        (&form->s0)[i] = make_string("field", i);
    __NSArrayI *array = class_createInstance([__NSArrayI class], ELEMENTS * sizeof(id));
    id *slots = (id *)(&array->used + 1);
    for (; array->used < ELEMENTS; array->used++)
        slots[array->used] = make_string("element", (int)array->used);
    form->items = array;
    return form;
}

__attribute__((noinline)) static void hold(id string) {
    [string retain];
    [string retain];
}

__attribute__((noinline)) static void drop(id string) {
    for (int i = 0; i < 3; i++)
        [string release];
}

int main(int argc, char **argv) {
    Form *form = make_form();
    note_memory("form", form);
    while (argc == 1)
        checkpoint("again");
    checkpoint("ready");
    hold(form->s0);
    checkpoint("held");
    drop(form->s0);
    checkpoint("done");
    return 0;
}

// Objects held in every kind of place that a user can name.
#include "tagged.h"

@interface Delegate : NSObject
@property(nonatomic, strong) NSObject *helper;
@end
@implementation Delegate
@end

struct Box {
    int number;
    __unsafe_unretained id content;
};

static Delegate *globalObject;
static int getterCalls;

@interface LSPerson : NSObject {
    NSObject *storage;
}
@property(nonatomic, strong) Delegate *delegate;
@property(nonatomic, strong) NSObject *renamed;
@property(nonatomic, readonly) NSObject *computed;
@end

@implementation LSPerson
@synthesize renamed = storage;

- (NSObject *)computed {
    getterCalls++;
    return storage;
}

- (void)inspect:(Delegate *)argument {
    LSPerson *person = self;
    id untyped = self;
    NSObject *items[3] = {[NSObject new], [NSObject new], [NSObject new]};
    struct Box box = {1, argument}, *boxPointer = &box;
    void *plainPointer = POINTER(self);
    uintptr_t integer = (uintptr_t)plainPointer;
    uintptr_t allBits = 0x8000000000001513;
    __unsafe_unretained id taggedNumber = OBJECT(tagged_number(-42, NUMBER_LONG));
    __unsafe_unretained LSPerson *wild = OBJECT(0x10);
    LSPerson *nothing = nil;
    double real = 1.5;
    LSPerson *__strong *indirect = &person;

    NOTE(person), NOTE(argument), NOTE(globalObject), NOTE(storage), NOTE(items[2]);
    note_object("delegate", POINTER(_delegate));
    note_pointer("helper", "address", POINTER(_delegate.helper));
    note_tagged("taggedNumber", POINTER(taggedNumber));
    checkpoint("in_method");
}
@end

// Tests stop at its first instruction, where the arguments are still in their registers.
__attribute__((noinline)) void take_arguments(void *object, void *tagged, uintptr_t allBits) {
    checkpoint("done");
}

// Names that really have the characters which editors put in place of plain ones.
static void add_oddly_named_classes(void) {
    const char *names[] = {"Dash\u2013Class", "Dash-Class", "\uff37ide", "No\u00a0Break",
                           "Bob\u2019s"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        objc_registerClassPair(objc_allocateClassPair([NSObject class], names[i], 0));
}

int main(void) {
    add_oddly_named_classes();
    globalObject = [Delegate new];
    LSPerson *outer = [LSPerson new];
    outer.delegate = [Delegate new];
    outer.delegate.helper = [NSObject new];
    outer.renamed = [NSObject new];
    [outer inspect:[Delegate new]];
    take_arguments(POINTER(outer), tagged_number(-42, NUMBER_LONG), 0x8000000000001513);
    return 0;
}

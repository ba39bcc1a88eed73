// Without ARC: each way to declare a property, and cycles through properties and through plain
// ivars.
// objc-cc: -fno-objc-arc -fobjc-weak
#include "checkpoint.h"
#include "scrub.h"

@protocol Named
@property(retain) id promised;
@end

@interface Forms : NSObject <Named> {
    id _plain, _handwritten, _elsewhere, _dynamic, storage;
}
@property(retain) id retained;
@property(copy) void (^copied)(void);
@property(assign) id assigned;
@property(weak) id zeroing;
@property(readonly) id readOnly;
@property(readonly, retain) id readOnlyRetained;
@property(readonly) id widened, widenedToAssign;
@property(retain) id renamed, handwritten, dynamic;
@property(assign) long number;
@end

@interface Forms ()
@property(readwrite, retain) id widened;
@property(readwrite, assign) id widenedToAssign;
@property(retain) id hidden;
@end

@interface Forms (Extras)
@property(retain) id elsewhere;
@end

@implementation Forms
@synthesize promised = _promised, renamed = storage;
@dynamic dynamic;
- (id)handwritten {
    return _handwritten;
}
- (void)setHandwritten:(id)value {
    _handwritten = value;
}
@end

@implementation Forms (Extras)
@dynamic elsewhere;
@end

// Its redeclaration has no ivar, and so says nothing of the superclass's.
@interface Subforms : Forms
@property(retain) id readOnly;
@property(retain) id own;
@end
@implementation Subforms
@dynamic readOnly;
@end

@interface View : NSObject
@property(assign) id controller;
@end
@implementation View
@end

@interface Watcher : NSObject
@property(nonatomic, assign) id watched;
@end
@implementation Watcher
- (void)setWatched:(id)object {
    objc_storeWeak(&_watched, object);
}
@end

@interface Screen : NSObject
@property(retain) View *view;
@end
@implementation Screen
@end

@interface Twin : NSObject
@property(retain) Twin *twin;
@end
@implementation Twin
@end

@interface Plain : NSObject {
  @public
    id _first, _second;
    void **_buffer;
}
@end
@implementation Plain
@end

// The counts of these point to their cycles...
@interface Matched : Plain
@end
@implementation Matched
@end
@interface Boxed : Plain
@end
@implementation Boxed
@end
// ...and of these do not: one has a retain too many, and the other a pointer.
@interface Overheld : Plain
@end
@implementation Overheld
@end
@interface Overpointed : Plain
@end
@implementation Overpointed
@end

Subforms *gForms;
Screen *gScreen;
Watcher *gWatcher;
Plain *gShared;
__weak id gWeak;

static void make_screen(void) {
    View *view = [View new];
    gScreen = [Screen new];
    gScreen.view = view;
    view.controller = gScreen;
    [view release];
    note_memory("screen", gScreen);
    note_memory("view", view);
}

static void leak_twins(void) {
    Twin *first = [Twin new], *second = [Twin new];
    first.twin = second;
    second.twin = first;
    [first release];
    [second release];
    note_memory("twin", first);
}

static Plain *leak_pair(Class cls) {
    Plain *first = [cls new], *second = [cls new];
    first->_first = second;
    second->_first = first;
    note_memory(class_getName(cls), first);
    return first;
}

static void leak_through_ivars(void) {
    Plain *matched = leak_pair([Matched class]), *other = matched->_first;
    gWeak = matched;
    other->_buffer = calloc(1, 1000);
    note_memory("other", other);

    [leak_pair([Overheld class]) retain];

    Plain *overpointed = leak_pair([Overpointed class]);
    ((Plain *)overpointed->_first)->_second = overpointed;

    Boxed *boxed = [Boxed new];
    boxed->_buffer = calloc(4, sizeof(void *));
    boxed->_buffer[2] = boxed;
}

__attribute__((noinline)) static void build(void) {
    gForms = [Subforms new];
    gShared = [Plain new];
    gForms.retained = gShared;
    gWatcher = [Watcher new];
    gWatcher.watched = gShared;
    make_screen();
    leak_twins();
    leak_through_ivars();
}

int main(void) {
    build();
    scrub();
    checkpoint("built");
    return 0;
}

// One way to crash for each argument. Each notes the object that is to blame as "victim".
// objc-cc: -fno-objc-arc
#include "heap_range.h"

#include <objc/message.h>
#include <pthread.h>

void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *pool);
id objc_retain(id object);
void objc_release(id object);
void objc_storeStrong(id *variable, id object);
id objc_storeWeak(id *variable, id object);
// Only Apple's runtime has these.
__attribute__((weak)) BOOL objc_opt_isKindOfClass(id object, Class cls);
__attribute__((weak)) BOOL objc_opt_respondsToSelector(id object, SEL selector);

typedef struct {
    long words[8];
} Extent;

@interface Model : NSObject {
    long _rows[3];
}
@end

@implementation Model
- (void)refresh {
}
- (Extent)extent {
    return (Extent){0};
}
@end

@interface Receipt : NSObject {
    long _cents[3];
}
@end

@implementation Receipt
@end

@interface Screen : NSObject {
  @public
    char *_title;
}
@property(nonatomic, retain) Model *model;
@property(nonatomic, assign) Model *delegate;
@end

@implementation Screen
- (void)reload {
    [_model refresh];
}
- (void)notify {
    [_delegate refresh];
}
- (void)dealloc {
    [_model release];
    [_model refresh];
    [super dealloc];
}
@end

@interface Feed : Model
@end

@implementation Feed
- (void)refresh {
    [super refresh];
}
- (void)dealloc {
    static id observer;
    objc_storeWeak(&observer, self);
    [super dealloc];
}
@end

static Screen *gScreen;

static void blame(const void *victim) {
    note_pointer("victim", "address", victim);
    note_heap_range();
    checkpoint("doomed");
}

static Model *freed_model(void) {
    Model *model = [Model new];
    blame(model);
    [model release];
    return model;
}

static void over_release(void) {
    Model *model = [[Model new] autorelease];
    gScreen.model = gScreen.delegate = model;
    blame(model);
    [model release];
    [model release];
    [gScreen reload];
}

static void dangling(void) {
    gScreen.delegate = freed_model();
    [gScreen notify];
}

static void in_dealloc(void) {
    gScreen.model = [Model new];
    [gScreen.model release];
    blame(gScreen.model);
    [gScreen release];
}

static void *notify(void *unused) {
    [gScreen notify];
    return unused;
}

static void other_thread(void) {
    pthread_t thread;
    gScreen.delegate = freed_model();
    pthread_create(&thread, NULL, notify, NULL);
    pthread_join(thread, NULL);
}

static void structure(void) {
    [freed_model() extent];
}

static void retain(void) {
    objc_retain(freed_model());
}

static void release(void) {
    objc_release(freed_model());
}

static void store_new(void) {
    id variable = nil;
    objc_storeStrong(&variable, freed_model());
}

static void store_old(void) {
    id variable = freed_model();
    objc_storeStrong(&variable, gScreen);
}

static void store_nowhere(void) {
    blame(NULL);
    objc_storeStrong((id *)16, gScreen);
}

static void drain(void) {
    void *pool = objc_autoreleasePoolPush();
    Model *model = [[Model new] autorelease];
    blame(model);
    [model release];
    objc_autoreleasePoolPop(pool);
}

static void association(void) {
    Model *model = [Model new];
    Receipt *owner = [Receipt new];
    objc_setAssociatedObject(owner, &gScreen, model, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    note_pointer("owner", "address", owner);
    blame(model);
    [model release];
    [model release];
    [owner release];
}

static void kind_of_class(void) {
    objc_opt_isKindOfClass(freed_model(), objc_getClass("Model"));
}

static void responds(void) {
    objc_opt_respondsToSelector(freed_model(), @selector(refresh));
}

#if defined __aarch64__ && defined __ELF__
// x0 holds another object until the runtime copies x19 there.
static void release_x19(void) {
    Model *model = freed_model();
    __asm__ volatile(".weak objc_release_x19\n mov x19, %0\n mov x0, %1\n bl objc_release_x19"
                     :
                     : "r"(model), "r"(gScreen)
                     : "x0", "x19", "lr", "memory");
}
#endif

static void unrecognized(void) {
    Receipt *receipt = [Receipt new];
    blame(receipt);
    [(Model *)receipt refresh];
}

static void unrecognized_by_class(void) {
    blame([Receipt class]);
    [(Model *)[Receipt class] refresh];
}

// glibc keeps the first few freed blocks in a cache that calloc does not look in.
static void reused(void) {
    Model *models[9];
    // First the method caches, which would otherwise grow into the freed blocks.
    for (int i = 0; i < 8; i++) {
        [Receipt new];
        [[Model new] release];
    }
    for (int i = 0; i < 9; i++)
        models[i] = [Model new];
    gScreen.delegate = models[8];
    for (int i = 0; i < 9; i++)
        [models[i] release];
    for (int i = 0; i < 100000 && (void *)[Receipt new] != (void *)models[8]; i++)
        continue;
    blame(models[8]);
    [gScreen notify];
}

static void do_nothing(void) {
}

// What Foundation's dealloc does under NSZombieEnabled.
static void zombie(void) {
    Class dead = objc_allocateClassPair(Nil, "_NSZombie_Model", 0);
    class_addMethod(object_getClass(dead), @selector(initialize), (IMP)do_nothing, "v@:");
    objc_registerClassPair(dead);
    gScreen.model = [Model new];
    object_setClass(gScreen.model, dead);
    blame(gScreen.model);
    [gScreen reload];
}

static void weak_in_dealloc(void) {
    Feed *feed = [Feed new];
    blame(feed);
    [feed release];
}

static void weak_to_freed(void) {
    static id variable;
    objc_storeWeak(&variable, freed_model());
}

enum { TITLE_SIZE = 32 };

// Returns how far the model is from the start of the title, which is the block before it.
static size_t put_model_after_title(void) {
    size_t distance;
    do {
        gScreen->_title = calloc(1, TITLE_SIZE);
        gScreen.model = [Model new];
        distance = (uintptr_t)gScreen.model - (uintptr_t)gScreen->_title;
    } while (distance > TITLE_SIZE + 16);
    note_pointer("title", "address", gScreen->_title);
    blame(gScreen.model);
    return distance;
}

static void overflow_with(char letter) {
    size_t distance = put_model_after_title();
    memset(gScreen->_title, letter, distance + 8);
    [gScreen reload];
}

// The low bit of a letter decides whether glibc takes the title to be in use.
static void overflow(void) {
    overflow_with('A');
}

static void even_overflow(void) {
    overflow_with('x');
}

static void stray_write(void) {
    put_model_after_title();
    *(uintptr_t *)(void *)gScreen.model = 0x1230;
    [gScreen reload];
}

// The isa leads to zeros with an empty cache, so the lookup misses and goes on from there.
static void cache_miss(void) {
    static uintptr_t no_class[8], no_buckets[2];
    no_class[2] = (uintptr_t)no_buckets;
    put_model_after_title();
    *(uintptr_t **)(void *)gScreen.model = no_class;
    [gScreen reload];
}

static void wild(void) {
    blame((void *)0x1230);
    [(Model *)0x1230 refresh];
}

static void mid_store(void) {
    blame((void *)0x400000000000bad0);
    objc_release((id)0x400000000000bad0);
}

static void null_pointer(void) {
    blame(NULL);
    *(volatile char *)gScreen->_title = 1;
}

static void own_abort(void) {
    blame(NULL);
    abort();
}

// No crash: glibc merges the block into the free one before it, and leaves its isa. So the runtime
// goes through all its steps with a freed object.
static void undead(void) {
    Class cls = [Feed class];
    void *before = malloc(1 << 16);
    Feed *feed = class_createInstance(cls, 1 << 13);
    gScreen->_title = malloc(1 << 13);
    objc_release(objc_retain(feed));
    free(before);
    free(feed);
    blame(feed);
    [feed refresh];
    [feed refresh];
    objc_release(objc_retain(feed));
    do_nothing();
}

int main(int count, char **arguments) {
    const char *wanted = count > 1 ? arguments[1] : "over_release";
    note_number("runtime", "has_shortcuts", objc_opt_isKindOfClass != NULL);
    objc_autoreleasePoolPush();
    gScreen = [Screen new];
    note_pointer("screen", "address", gScreen);
#define CASE(name)                                                                                 \
    if (strcmp(wanted, #name) == 0)                                                                \
    name()
    CASE(over_release);
    CASE(dangling);
    CASE(in_dealloc);
    CASE(other_thread);
    CASE(structure);
    CASE(retain);
    CASE(release);
    CASE(store_new);
    CASE(store_old);
    CASE(store_nowhere);
    CASE(drain);
    CASE(association);
    CASE(kind_of_class);
    CASE(responds);
#if defined __aarch64__ && defined __ELF__
    CASE(release_x19);
#endif
    CASE(unrecognized);
    CASE(unrecognized_by_class);
    CASE(reused);
    CASE(zombie);
    CASE(weak_in_dealloc);
    CASE(weak_to_freed);
    CASE(overflow);
    CASE(even_overflow);
    CASE(stray_write);
    CASE(cache_miss);
    CASE(wild);
    CASE(mid_store);
    CASE(null_pointer);
    CASE(own_abort);
    CASE(undead);
    return 0;
}

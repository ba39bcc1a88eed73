// Counting bugs without ARC, and programs that only look like one. The argument chooses what
// happens to `picture` between "ready" and "done".
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

#define NOINLINE __attribute__((noinline))

@interface Picture : NSObject {
    int _draws;
}
@end
@implementation Picture
- (void)draw {
    _draws++;
}
@end

@interface Frame : NSObject
@property(retain) Picture *picture;
@end
@implementation Frame
- (void)discard:(Picture *)picture {
    [picture release];
}
- (void)dealloc {
    [_picture release];
    [super dealloc];
}
@end

@interface Album : NSObject
@property(nonatomic, retain) Picture *cover;
@end
@implementation Album
- (void)dealloc {
    [super dealloc];
}
@end

Picture *picture, *favorite;
Frame *frame, *other_frame;
Picture **shelf;

static inline Picture *from_cache(void) {
    return [[picture retain] autorelease];
}

static inline void print_picture(void) {
    [from_cache() release];
    [frame self];
}

NOINLINE void last_jump(Picture *borrowed) {
    [borrowed release];
}

NOINLINE void first_jump(Picture *borrowed) {
    [borrowed draw];
    last_jump(borrowed);
}

NOINLINE void also_releases(Picture *borrowed) {
    [borrowed draw];
    [borrowed release];
}

NOINLINE void defer(Picture *borrowed) {
    [borrowed autorelease];
}

NOINLINE void pin(Picture *borrowed) {
    [borrowed retain];
}

NOINLINE void unpin(Picture *pinned) {
    [pinned draw];
    [pinned draw];
    [pinned release];
}

NOINLINE void pin_favorite(Picture *chosen) {
    pin(chosen);
    favorite = chosen;
}

NOINLINE void make_favorite(Picture *chosen) {
    favorite = [chosen retain];
}

NOINLINE void clear_favorite(void) {
    [favorite release];
    favorite = nil;
}

NOINLINE void shelve(Picture *chosen) {
    shelf = calloc(2, sizeof *shelf);
    shelf[1] = [chosen retain];
}

NOINLINE Picture *copy_picture(void) {
    return [frame.picture retain];
}

NOINLINE void preview(void) {
    [copy_picture() draw];
    [frame self];
}

// Leaves `frame` as the only owner, and no global that may be one.
NOINLINE Picture *hand_over(void) {
    Picture *only = picture;
    frame.picture = only;
    picture = nil;
    [only release];
    return only;
}

NOINLINE void play(const char *scenario) {
#define IS(name) (strcmp(scenario, name) == 0)
    if (IS("borrowed")) {
        frame.picture = picture;
        print_picture();
        return;
    }
    Picture *only = hand_over();
    if (IS("jumps") || IS("reused"))
        first_jump(only);
    if (IS("reused"))
        note_pointer("next", "address", shelf = malloc(class_getInstanceSize([Picture class])));
    if (IS("method"))
        [frame discard:only];
    if (IS("autorelease") || IS("pending"))
        defer(only);
    if (IS("pending"))
        checkpoint("done");
    if (IS("owner") || IS("both")) {
        other_frame.picture = only;
        make_favorite(only);
        if (IS("both"))
            also_releases(only);
        else
            clear_favorite();
        last_jump(only);
    }
    if (IS("pin") || IS("missing_unpin"))
        pin(only);
    if (IS("missing_unpin")) {
        unpin(only);
        pin(only);
    }
    if (IS("unknown"))
        pin_favorite(only);
    if (IS("stored")) {
        shelve(only);
        make_favorite(only);
    }
    if (IS("result"))
        preview();
    if (IS("dealloc")) {
        Album *album = [Album new];
        album.cover = only;
        [album release];
    }
    if (IS("earlier")) {
        make_favorite(only);
        clear_favorite();
    }
    if (IS("death"))
        frame.picture = nil;
}

int main(int argc, char **argv) {
    frame = [Frame new];
    other_frame = [Frame new];
    picture = [Picture new];
    if (strcmp(argv[argc - 1], "earlier") == 0)
        pin(picture);
    note_pointer("picture", "address", picture);
    checkpoint("ready");
    @autoreleasepool {
        play(argv[argc - 1]);
    }
    checkpoint("done");
    return 0;
}

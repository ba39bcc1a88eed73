// An app whose memory grows in two ways: the program of docs/finding-memory-growth.md.
#include "checkpoint.h"

#pragma clang diagnostic ignored "-Warc-retain-cycles"

@interface Photo : NSObject
@end

@implementation Photo {
    void *_pixels;
}
- (instancetype)initWithBytes:(size_t)bytes {
    self = [super init];
    _pixels = calloc(1, bytes);
    return self;
}
- (void)dealloc {
    free(_pixels);
}
@end

@interface Visit : NSObject
@property Photo *thumbnail;
@property Visit *earlier;
@end

@implementation Visit
@end

@interface Toolbar : NSObject
@property(copy) void (^onShare)(void);
@end

@implementation Toolbar
@end

@interface Viewer : NSObject
@property Photo *photo;
@property Toolbar *toolbar;
@property int shares;
@end

static Visit *gHistory;

@implementation Viewer
- (void)show {
    _photo = [[Photo alloc] initWithBytes:1 << 20];
    _toolbar = [Toolbar new];
    _toolbar.onShare = ^{
        self.shares++;
    };

    Visit *visit = [Visit new];
    visit.thumbnail = [[Photo alloc] initWithBytes:16 << 10];
    visit.earlier = gHistory;
    gHistory = visit;
}
@end

static void view_photos(int count) {
    for (int i = 0; i < count; i++) {
        @autoreleasepool {
            [[Viewer new] show];
        }
    }
}

int main(void) {
    keep_stdout_out_of_the_heap();
    view_photos(1);
    checkpoint("launched");
    view_photos(12);
    checkpoint("browsed");
    return 0;
}

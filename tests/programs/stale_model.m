// A screen's model is released by a function that does not own it. The crash comes later.
// objc-cc: -fno-objc-arc
#include "checkpoint.h"

@interface Model : NSObject
@end

@implementation Model
- (void)refresh {
}
@end

@interface Screen : NSObject
@property(nonatomic, retain) Model *model;
@property(nonatomic, assign) id delegate;
@end

@implementation Screen
- (void)reload {
    [_model refresh];
}
@end

static Screen *open_screen(void) {
    Screen *screen = [Screen new];
    Model *model = [Model new];
    screen.delegate = screen.model = model;
    [model release];
    return screen;
}

static void export_rows(Model *model) {
    [model refresh];
    [model release];
}

int main(void) {
    Screen *screen = open_screen();
    checkpoint("opened");
    export_rows(screen.model);
    [screen reload];
    return 0;
}

// Ivars that hold something else than an instance of exactly the class that they declare.
#include "checkpoint.h"

@protocol Refreshing
@end

@interface Model : NSObject
@end
@implementation Model
@end

@interface NSKVONotifying_Model : Model
@end
@implementation NSKVONotifying_Model
@end

@interface Receipt : NSObject
@end
@implementation Receipt
@end

@interface __NSCFType : NSObject
@end
@implementation __NSCFType
@end

@interface Forwarder : NSObject
@end
@implementation Forwarder
- (id)forwardingTargetForSelector:(SEL)selector {
    return nil;
}
@end

@interface Mock : Forwarder
@end
@implementation Mock
@end

__attribute__((objc_root_class))
@interface Proxy {
    Class isa;
}
@end
@implementation Proxy
+ (void)initialize {
}
@end

@interface Screen : NSObject {
  @public
    Model *observed, *forwarder, *unbridged, *wrong;
    Model<Refreshing> *qualified, *wrong_qualified;
    __unsafe_unretained Model *proxy;
    id anything;
    id<Refreshing> adopter;
    struct {
        long signature;
        char opaque[56];
    } lock;
}
@end
@implementation Screen
@end

int main(void) {
    Screen *screen = [Screen new];
    screen->observed = screen->qualified = (id)[NSKVONotifying_Model new];
    screen->forwarder = (id)[Mock new];
    screen->unbridged = (id)[__NSCFType new];
    screen->wrong = screen->wrong_qualified = screen->anything = screen->adopter =
        (id)[Receipt new];
    static void *proxy[2];
    proxy[0] = POINTER(objc_getClass("Proxy"));
    screen->proxy = OBJECT(proxy);
    screen->lock.opaque[9] = 1;
    checkpoint("ready");
    return 0;
}

#include <objc/NSObject.h>

@interface Presenter : NSObject
@property(strong) id subject;
@property(weak) id observer;
@property(copy) void (^completion)(void);
@end

long objc_retain_count(long address);

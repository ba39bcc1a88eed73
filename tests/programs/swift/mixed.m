#include "mixed.h"

extern unsigned long _objc_rootRetainCount(id object);

@implementation Presenter
@end

long objc_retain_count(long address) {
    return (long)_objc_rootRetainCount((__bridge id)(void *)address);
}

// The ivars that the compiler of class_changes.m must not see.
#include <objc/NSObject.h>

@interface Grown : NSObject {
    long hidden[3];
}
@end
@implementation Grown
@end

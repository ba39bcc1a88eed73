// What the test programs import from C and Objective-C.
#pragma once

typedef enum __attribute__((enum_extensibility(open))) Color { red = 2, green = 5 } Color;

#ifdef __OBJC__
__attribute__((objc_root_class))
@interface Imported
@end
#endif

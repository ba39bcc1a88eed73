// Linked as Mach-O and never run, so it needs no headers.
extern void keep(id);

__attribute__((objc_root_class))
@interface NSObject {
    Class isa;
}
@end

@interface Feed : NSObject
@property int page;
@end

@implementation Feed
+ (id)shared {
    return self;
}
- (void)reload {
    keep(^{
        keep(self);
    });
    keep(^{
        keep(0);
    });
}
- (int)same {
    return 41;
}
- (int)alike {
    return 41;
}
@end

@implementation Feed (Paging)
- (void)next {
    self.page += 7;
}
@end

@implementation NSObject (Logging)
- (void)log {
    keep(^{
        keep(self);
        keep(self);
    });
}
+ (int)level {
    return 3;
}
@end

int main(void) {
    return 0;
}

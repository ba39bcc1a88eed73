// The Objective-C side of reader.swift.
#include <objc/NSObject.h>

#pragma clang assume_nonnull begin

@interface Thumbnail : NSObject
@end

@interface Article : NSObject
@property(readonly) long identifier;
@property(readonly) Thumbnail *thumbnail;
@property(strong, nullable) id viewModel;
@end

@interface ModelCache : NSObject
@property(class, readonly) ModelCache *shared;
- (Article *)articleWithIdentifier:(long)identifier;
@end

@interface View : NSObject
@property(weak, nullable) View *superview;
@property(strong, nullable) id content;
@property(copy, nullable) void (^onTap)(void);
- (instancetype)init;
- (void)addSubview:(View *)view;
@end

@interface ViewController : NSObject
@property(readonly) View *view;
- (instancetype)init;
- (void)viewDidAppear;
@end

// The run loop holds a ticker until it is invalidated.
@interface Ticker : NSObject
+ (Ticker *)scheduledWithBlock:(void (^)(void))block;
- (void)invalidate;
@end

@interface Session : NSObject
- (void)refresh;
@end

@interface Account : NSObject
@property(strong, nullable) Session *session;
- (instancetype)init;
- (void)signIn;
- (void)synchronize;
- (void)reload;
@end

@interface Receipt : NSObject
@end

@interface Store : NSObject
- (instancetype)init;
- (Receipt *)beginPurchase;
- (void)finishPurchase:(Receipt *)receipt;
@end

OBJC_EXPORT void run_loop_turn(__attribute__((noescape)) void (^event)(void));
OBJC_EXPORT void start_workers(long count);
OBJC_EXPORT void install_analytics(void);

#pragma clang assume_nonnull end

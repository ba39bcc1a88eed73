// The frameworks and the older code of reader.swift, in Objective-C++.
#include "reader.h"

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <objc/runtime.h>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct TextLayout {
    std::vector<float> line_heights;
};

@implementation Thumbnail {
    std::vector<unsigned char> _pixels;
}

- (instancetype)init {
    if ((self = [super init]))
        _pixels.resize(96);
    return self;
}
@end

@implementation Article {
    std::string _title;
    std::shared_ptr<TextLayout> _layout;
}

- (instancetype)initWithIdentifier:(long)identifier {
    if ((self = [super init])) {
        _identifier = identifier;
        _title = "What happened on day " + std::to_string(identifier);
        _layout = std::make_shared<TextLayout>();
        _thumbnail = [Thumbnail new];
    }
    return self;
}
@end

@implementation ModelCache {
    std::mutex _lock;
    std::unordered_map<long, Article *> _articles;
}

+ (ModelCache *)shared {
    static ModelCache *cache = [ModelCache new];
    return cache;
}

- (Article *)articleWithIdentifier:(long)identifier {
    std::lock_guard<std::mutex> guard(_lock);
    if (!_articles[identifier])
        _articles[identifier] = [[Article alloc] initWithIdentifier:identifier];
    return _articles[identifier];
}
@end

@implementation View {
    std::vector<View *> _subviews;
}

- (void)addSubview:(View *)view {
    _subviews.push_back(view);
    view.superview = self;
}
@end

@implementation ViewController
- (instancetype)init {
    if ((self = [super init]))
        _view = [View new];
    return self;
}

- (void)viewDidAppear {
}
@end

static long screens_seen;

@implementation ViewController (Analytics)
- (void)analytics_viewDidAppear {
    screens_seen++;
    [self analytics_viewDidAppear];
}
@end

void install_analytics(void) {
    Class cls = [ViewController class];
    method_exchangeImplementations(
        class_getInstanceMethod(cls, @selector(viewDidAppear)),
        class_getInstanceMethod(cls, @selector(analytics_viewDidAppear)));
}

@interface RunLoop : NSObject {
  @public
    std::vector<Ticker *> _tickers;
}
@end

@implementation RunLoop
@end

static RunLoop *main_run_loop;

@implementation Ticker {
  @public
    std::function<void()> _fire;
}

+ (Ticker *)scheduledWithBlock:(void (^)(void))block {
    if (!main_run_loop)
        main_run_loop = [RunLoop new];
    Ticker *ticker = [Ticker new];
    ticker->_fire = block;
    main_run_loop->_tickers.push_back(ticker);
    return ticker;
}

- (void)invalidate {
    auto &tickers = main_run_loop->_tickers;
    tickers.erase(std::find(tickers.begin(), tickers.end(), self));
}
@end

void run_loop_turn(__attribute__((noescape)) void (^event)(void)) {
    @autoreleasepool {
        event();
        for (size_t i = 0; main_run_loop && i < main_run_loop->_tickers.size(); i++)
            main_run_loop->_tickers[i]->_fire();
    }
}

@implementation Session {
    long _refreshes;
}

- (void)refresh {
    _refreshes++;
}
@end

// The over-release: nothing retained the context for this callback.
static void request_finished(void *context) {
    Session *session = (__bridge_transfer Session *)context;
    [session refresh];
}

@implementation Account
- (void)signIn {
    self.session = [Session new];
}

- (void)synchronize {
    Session *session = self.session;
    std::thread(request_finished, (__bridge void *)session).join();
}

- (void)reload {
    [_session refresh];
}
@end

@implementation Receipt
@end

static void log_event(void *context) {
    screens_seen += context != nullptr;
}

@implementation Store {
    Receipt *_pending;
}

- (Receipt *)beginPurchase {
    _pending = [Receipt new];
    return _pending;
}

// The unbalanced retain: log_event does not release its context.
- (void)reportPurchase:(Receipt *)receipt {
    log_event((__bridge_retained void *)receipt);
}

- (void)finishPurchase:(Receipt *)receipt {
    [self reportPurchase:receipt];
    _pending = nil;
}
@end

static std::mutex worker_lock;
static std::condition_variable worker_ready, more_work;
static long ready_workers;

// Waits for good in the middle of a job, with its pool not drained.
static void prefetch(long first) {
    @autoreleasepool {
        for (long identifier = first; identifier < first + 200; identifier++) {
            __autoreleasing Article *article = [ModelCache.shared articleWithIdentifier:identifier];
            (void)article;
        }
        std::unique_lock<std::mutex> lock(worker_lock);
        ready_workers++;
        worker_ready.notify_one();
        more_work.wait(lock, [] { return false; });
    }
}

void start_workers(long count) {
    std::unique_lock<std::mutex> lock(worker_lock);
    for (long i = 0; i < count; i++)
        std::thread(prefetch, i * 200).detach();
    worker_ready.wait(lock, [=] { return ready_workers == count; });
}

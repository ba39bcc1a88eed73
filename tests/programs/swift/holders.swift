// Screens that timers, run loop items, dispatch objects and a notification centre hold, each with a
// look-alike that lets go. A screen notes its own death.
import CoreFoundation
import Foundation

final class Screen: @unchecked Sendable {
    let name: String?
    var kept: AnyObject?
    var runs = 0
    init(_ name: String?) {
        self.name = name
        guard let name else { return }
        note(name, self)
        note(name, "alive", 1)
    }
    deinit { if let name { note(name, "alive", 0) } }
}

typealias Pointer = UnsafeMutableRawPointer
@_silgen_name("dispatch_retain") func dispatchRetain(_ object: Pointer)
@_silgen_name("dispatch_release") func dispatchRelease(_ object: Pointer)

// The C object is its wrapper's only field.
func wrapped(_ wrapper: AnyObject) -> Pointer {
    Unmanaged.passUnretained(wrapper).toOpaque().load(fromByteOffset: 16, as: Pointer.self)
}

func function<Function>(_ name: String) -> Function {
    unsafeBitCast(dlsym(dlopen(nil, RTLD_NOW), name)!, to: Function.self)
}

nonisolated(unsafe) var kept: [AnyObject] = []
let queue = DispatchQueue(label: "app.holders.work")
let later = CFAbsoluteTimeGetCurrent() + 3600

func context(retaining screen: Screen) -> CFRunLoopTimerContext {
    CFRunLoopTimerContext(
        version: 0, info: Unmanaged.passUnretained(screen).toOpaque(),
        retain: function("swift_retain"), release: function("swift_release"), copyDescription: nil)
}

@inline(never) func makeTimer(_ name: String, schedules: Bool = true) -> (Screen, CFRunLoopTimer) {
    let screen = Screen(name)
    var context = context(retaining: screen)
    let timer = CFRunLoopTimerCreate(nil, later, 2.5, 0, 7, { _, _ in }, &context)!
    if schedules { CFRunLoopAddTimer(CFRunLoopGetMain(), timer, kCFRunLoopDefaultMode) }
    note(name, "holder", pointer: Unmanaged.passUnretained(timer).toOpaque())
    note(name, "interval", String(CFRunLoopTimerGetInterval(timer)))
    note(name, "order", CFRunLoopTimerGetOrder(timer))
    return (screen, timer)
}

@inline(never) func useRunLoop() {
    let loop = CFRunLoopGetMain()!
    note("run loop", loop)
    _ = makeTimer("timer")
    let (screen, invalidated) = makeTimer("invalidated timer")
    screen.kept = invalidated
    CFRunLoopTimerInvalidate(invalidated)
    kept.append(invalidated)

    let captured = Screen("block timer"), weakly = Screen("weak timer")
    let handlers: [(CFRunLoopTimer?) -> Void] = [
        { _ in captured.runs += 1 }, { [weak weakly] _ in weakly?.runs += 1 },
    ]
    for handler in handlers {
        let timer = CFRunLoopTimerCreateWithHandler(nil, later, 1, 0, 0, handler)
        CFRunLoopAddTimer(loop, timer, kCFRunLoopDefaultMode)
    }

    let lent = Screen("lent to timer")
    var bare = CFRunLoopTimerContext()
    bare.info = Unmanaged.passUnretained(lent).toOpaque()
    CFRunLoopAddTimer(
        loop, CFRunLoopTimerCreate(nil, later, 1, 0, 0, { _, _ in }, &bare), kCFRunLoopDefaultMode)
    kept.append(lent)

    let ticking = Screen("foundation timer")
    _ = Timer.scheduledTimer(withTimeInterval: 3600, repeats: true) { _ in ticking.runs += 1 }

    let observing = Screen("run loop observer")
    let observer = CFRunLoopObserverCreateWithHandler(nil, 32, true, 0) { _, _ in observing.runs += 1 }
    CFRunLoopAddObserver(loop, observer, kCFRunLoopDefaultMode)

    let signalled = Screen("run loop source")
    var context = CFRunLoopSourceContext()
    context.info = Unmanaged.passUnretained(signalled).toOpaque()
    context.retain = function("swift_retain")
    context.release = function("swift_release")
    withExtendedLifetime(signalled) {
        CFRunLoopAddSource(loop, CFRunLoopSourceCreate(nil, 0, &context), kCFRunLoopDefaultMode)
    }
}

// The screen has the source, whose handler has the screen.
@inline(never) func tie<Source: DispatchSourceProtocol>(_ name: String, _ source: Source) -> Source {
    let screen = Screen(name)
    source.setEventHandler { screen.runs += 1 }
    screen.kept = source as AnyObject
    note(name, "holder", pointer: wrapped(source as AnyObject))
    return source
}

func timerSource() -> DispatchSource {
    let source = DispatchSource.makeTimerSource(queue: queue)
    source.schedule(deadline: .now() + 3600, repeating: 1)
    return source as! DispatchSource
}

func dataSource() -> DispatchSource { DispatchSource.makeUserDataAddSource(queue: queue) as! DispatchSource }

@inline(never) func useDispatch() {
    note("queue", "address", pointer: wrapped(queue))
    note("queue", "label", queue.label)
    tie("active source", timerSource()).resume()

    let cancelled = tie("cancelled source", timerSource()), done = DispatchSemaphore(value: 0)
    cancelled.setCancelHandler { done.signal() }
    cancelled.resume()
    cancelled.cancel()
    done.wait()
    kept.append(cancelled)

    let weakly = Screen("weak source"), source = timerSource()
    source.setEventHandler { [weak weakly] in weakly?.runs += 1 }
    source.resume()
    weakly.kept = source

    let inactive = dataSource(), onCancel = Screen("cancel handler"), onStart = Screen("registration handler")
    inactive.setCancelHandler { onCancel.runs += 1 }
    inactive.setRegistrationHandler { onStart.runs += 1 }
    note("cancel handler", "holder", pointer: wrapped(inactive))
    kept.append(inactive)

    let delayed = Screen("delayed block")
    queue.asyncAfter(deadline: .now() + 3600) { delayed.runs += 1 }

    let suspended = DispatchQueue(label: "suspended", attributes: .concurrent)
    suspended.suspend()
    for name in ["first pending", "second pending"] {
        let screen = Screen(name)
        suspended.async { screen.runs += 1 }
        note(name, "holder", pointer: wrapped(suspended))
    }
    kept.append(suspended)

    // Nothing of the program's leads to this queue, but its work will run.
    let busy = DispatchQueue(label: "busy"), waiting = Screen("behind other work")
    busy.async { done.signal(); sleep(3600) }
    done.wait()
    busy.async { waiting.runs += 1 }
    waiting.kept = busy

    let group = DispatchGroup()
    kept.append(group)
    for _ in 0..<4 { dispatchRetain(wrapped(group)) }
    note("group", "address", pointer: wrapped(group))
    note("group", "retain_count", 5)
    note("main queue", "address", pointer: wrapped(DispatchQueue.main))
}

@inline(never) func observe(_ name: String) -> (Screen, NSObjectProtocol) {
    let screen = Screen(name)
    let token = NotificationCenter.default.addObserver(forName: nil, object: nil, queue: nil) { _ in
        screen.runs += 1
    }
    return (screen, token)
}

@inline(never) func useNotifications() {
    _ = observe("observer")
    NotificationCenter.default.removeObserver(observe("removed observer").1)
}

@inline(never) func useCollections() {
    let cache = NSCache<NSString, Screen>()
    cache.setObject(Screen("cached"), forKey: "key")
    kept += [cache, NSMutableOrderedSet(array: [Screen("in ordered set")])]
}

@inline(never) func leak() {
    tie("idle source", dataSource()).resume()
    _ = tie("inactive source", timerSource())
    let suspended = tie("suspended source", dataSource())
    suspended.resume()
    settle()
    suspended.suspend()

    let (screen, timer) = makeTimer("unscheduled timer", schedules: false)
    screen.kept = timer

    let (observing, token) = observe("kept token")
    observing.kept = token as AnyObject
    NotificationCenter.default.removeObserver(token)

    let waiting = Screen("never resumed"), stopped = DispatchQueue(label: "stopped")
    stopped.suspend()
    stopped.async { waiting.runs += 1 }
    waiting.kept = stopped
}

@inline(never) func forget(_ object: Pointer) { dispatchRetain(object) }
@inline(never) func borrow(_ object: Pointer) {
    dispatchRetain(object)
    dispatchRelease(object)
}

// Lets the other threads come to rest.
func settle() { usleep(200_000) }

if let count = CommandLine.arguments.dropFirst().first.flatMap(Int.init) {
    for _ in 0..<count {
        let screen = Screen(nil), source = dataSource()
        source.setEventHandler { screen.runs += 1 }
        screen.kept = source
    }
    checkpoint("many")
}
useRunLoop()
useDispatch()
useNotifications()
useCollections()
settle()
checkpoint("held")
leak()
var last: DispatchGroup? = DispatchGroup()
note("last", "address", pointer: wrapped(last!))
settle()
checkpoint("leaked")
borrow(wrapped(queue))
forget(wrapped(queue))
last = nil
checkpoint("traced")

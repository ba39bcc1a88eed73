// Cycles that pass through Objective-C, native Swift and Swift subclasses of NSObject, each beside
// a sound look-alike. The class that leads each is named for what it shows.
protocol Delegate: AnyObject {}
enum Link { case none, presenter(Presenter), object(AnyObject), count(Int) }
struct Pair { var number = 7; var presenter: Presenter? }

final class ByField { var presenter: Presenter? }
final class ByBlock { var presenter: Presenter?; var runs = 0 }
final class ByEnum { var link = Link.none }
final class Child { var delegate: Delegate? }
final class ByDelegate: NSObject, Delegate { var child: Child? }
final class ByClosure: NSObject { var action: (() -> Void)?; var runs = 0 }
final class ByStruct: NSObject { var pair = Pair() }

final class WeakChild { weak var delegate: Delegate? }
final class Sound: NSObject, Delegate {
    var child: WeakChild?
    var presenter: Presenter?
    var action: (() -> Void)?
    var title = "a title that is too long to be inline"
    var runs = 0
}
final class Native: Delegate { var child: WeakChild?; weak var presenter: Presenter? }

@inline(never) func leak() {
    let field = ByField(), fieldPresenter: Presenter = Presenter()
    field.presenter = fieldPresenter
    fieldPresenter.subject = field
    watch("field", field)

    let block = ByBlock(), blockPresenter: Presenter = Presenter(), step = CommandLine.argc
    block.presenter = blockPresenter
    blockPresenter.completion = { block.runs += Int(step) } // in a block
    watch("block", block)

    let linked = ByEnum(), linkedPresenter: Presenter = Presenter()
    linked.link = .object(linkedPresenter)
    linkedPresenter.subject = linked

    let delegate: ByDelegate = ByDelegate(), child = Child()
    delegate.child = child
    child.delegate = delegate

    let closure: ByClosure = ByClosure()
    closure.action = { closure.runs += 1 } // in a field
    note("closure", closure)

    let paired: ByStruct = ByStruct(), pairedPresenter: Presenter = Presenter()
    paired.pair.presenter = pairedPresenter
    pairedPresenter.subject = paired
}

nonisolated(unsafe) var sound: Sound?
nonisolated(unsafe) var native: Native?

@inline(never) func keep() -> Int {
    let kept: Sound = Sound(), presenter: Presenter = Presenter()
    kept.child = WeakChild()
    kept.child!.delegate = kept
    kept.presenter = presenter
    presenter.observer = kept
    kept.action = { [weak kept] in kept?.runs += 1 }
    sound = kept
    note("sound", kept)
    note("presenter", presenter)

    let other = Native()
    other.child = WeakChild()
    other.child!.delegate = other
    other.presenter = presenter
    native = other
    watch("native", other)
    return Int(bitPattern: Unmanaged.passUnretained(kept).toOpaque())
}

leak()
note("sound", "retain_count", objc_retain_count(keep()))
checkpoint("ready")
print(sound!.title, native!.child!.delegate === native)

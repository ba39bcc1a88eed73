// Unmanaged, used wrongly and rightly among ordinary owners. The argument chooses how.
final class Upload { var uses = 0 }
final class Queue {
    var current: Upload?
    var waiting: [Upload] = []
    var onFinish: (() -> Void)?
    var context: UnsafeMutableRawPointer?
}

nonisolated(unsafe) let queue = Queue()
nonisolated(unsafe) let other = Queue()
nonisolated(unsafe) var context: UnsafeMutableRawPointer?

@inline(never) func enqueue(_ upload: Upload) {
    other.current = upload
    other.waiting.append(upload)
    other.onFinish = { upload.uses += 1 }
}

@inline(never) func finish() {
    other.onFinish?()
    other.onFinish = nil
    other.waiting.removeAll()
}

@inline(never) func register(_ upload: Upload) {
    context = Unmanaged.passRetained(upload).toOpaque()
}

@inline(never) func registerInProperty(_ upload: Upload) {
    queue.context = Unmanaged.passRetained(upload).toOpaque()
}

@inline(never) func forget(_ upload: Upload) {
    _ = Unmanaged.passRetained(upload)
}

@inline(never) func lend(_ upload: Upload) {
    context = Unmanaged.passUnretained(upload).toOpaque()
}

@inline(never) func callBack() {
    Unmanaged<Upload>.fromOpaque(context!).takeRetainedValue().uses += 1
}

@inline(never) func play(_ scenario: String) {
    enqueue(queue.current!)
    switch scenario {
    case "global": register(queue.current!)
    case "property": registerInProperty(queue.current!)
    case "dropped": forget(queue.current!)
    case "taken", "killed":
        lend(queue.current!)
        callBack()
    default:
        register(queue.current!)
        callBack()
    }
    finish()
    if scenario == "killed" { other.current = nil }
}

@inline(never) func prepare() {
    queue.current = Upload()
    watch("upload", queue.current!)
}

prepare()
checkpoint("ready")
play(CommandLine.arguments[1])
checkpoint("done")

// Fields that cannot be copied, whose types the compiler leaves out of its reflection data.
import Synchronization

final class Kept {}
struct Handle: ~Copyable { var owner: AnyObject? }

final class ByHandle { var handle = Handle() }
final class ByMutex { let listeners = Mutex<[AnyObject]>([]) }
final class ByGeneric<Value> { let state = Mutex<Value?>(nil) }
final class Sound { let kept = Mutex(Kept()) }

@inline(never) func leak() {
    let byHandle = ByHandle(), byMutex = ByMutex(), byGeneric = ByGeneric<AnyObject>()
    byHandle.handle.owner = byHandle
    byMutex.listeners.withLock { $0.append(byMutex) }
    byGeneric.state.withLock { $0 = byGeneric }
}

let sound = Sound()
leak()
checkpoint("leaked")

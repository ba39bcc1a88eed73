// Lives of one object. The argument chooses what happens to it between "ready" and "done".
final class Session {
    var uses = 0
    deinit { ended = true }
}
final class Holder { var session: Session? }
final class Guest {
    unowned let session: Session
    init(_ session: Session) { self.session = session }
}

nonisolated(unsafe) var session: Session? = Session()
nonisolated(unsafe) var ended = false
nonisolated(unsafe) var holders: [Holder] = []
nonisolated(unsafe) var sessions: [Session] = []
nonisolated(unsafe) var guest: Guest?
nonisolated(unsafe) var actions: [() -> Void] = []

@inline(never) func forget(_ session: Session) {
    _ = Unmanaged.passRetained(session)
    session.uses += 1
}

@inline(never) func glance(_ session: Session) {
    weak var seen = session
    touch(&seen)
    seen = nil
}

@inline(never) func touch(_ session: inout Session?) { session?.uses += 1 }

@inline(never) func hold(_ session: Session) {
    let holder = Holder()
    holder.session = session
    holders.append(holder)
}

@inline(never) func collect(_ session: Session) {
    sessions.append(session)
    sessions += [session, session]
}

@inline(never) func subscribe(_ session: Session) {
    let step = Int(CommandLine.argc)
    actions.append { session.uses += step }
}

@inline(never) func drop(_ session: Session) {
    Unmanaged.passUnretained(session).release()
    ended = false
}

@inline(never) func tidy() {
    holders = []
    sessions = []
}

@inline(never) func live(_ scenario: String) {
    switch scenario {
    case "leak":
        forget(session!)
        glance(session!)
        forget(session!)
    case "leak_among_owners":
        hold(session!)
        collect(session!)
        forget(session!)
        glance(session!)
        tidy()
    case "closure":
        hold(session!)
        subscribe(session!)
        glance(session!)
        tidy()
    case "over_release":
        hold(session!)
        glance(session!)
        drop(session!)
    default:
        guest = Guest(session!)
        hold(session!)
        if scenario == "weak_death" { glance(session!) }
        tidy()
        session = nil
    }
}

watch("session", session!)
checkpoint("ready")
live(CommandLine.arguments[1])
checkpoint("done")

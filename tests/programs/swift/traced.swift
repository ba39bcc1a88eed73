// Lives of one object. The argument chooses what happens to it between "ready" and "done".
final class Session { var uses = 0 }
final class Holder { var session: Session? }
final class Guest {
    unowned let session: Session
    init(_ session: Session) { self.session = session }
}

nonisolated(unsafe) var session: Session? = Session()
nonisolated(unsafe) var holders: [Holder] = []
nonisolated(unsafe) var sessions: [Session] = []
nonisolated(unsafe) var guest: Guest?

@inline(never) func forget(_ session: Session) {
    _ = Unmanaged.passRetained(session) // optimized, it is a jump to swift_retain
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
        session!.uses += 1
    case "owners":
        hold(session!)
        collect(session!)
        tidy()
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

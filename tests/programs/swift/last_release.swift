// Leaks nothing. After the checkpoint it releases an object whose counts are in a side entry.

final class Part {}

final class Whole {
    let part = Part()
}

nonisolated(unsafe) var kept: Whole?
nonisolated(unsafe) weak var watcher: Whole?

@inline(never) func make() {
    kept = Whole()
    watcher = kept
}

@inline(never) func drop() { kept = nil }

// Once before, so that the loader has bound every call.
make()
drop()
make()
checkpoint("kept")
drop()
checkpoint("dropped")

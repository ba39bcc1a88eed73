// The README's leak: a closure that captures self. FixedFeed is the same with the advice taken.
final class Downloader {
    var onProgress: ((Double) -> Void)?
}

final class Feed {
    let downloader = Downloader()
    var pixels = [UInt8](repeating: 0, count: 1_000_000)
    var progress = 0.0

    func start() {
        downloader.onProgress = { self.progress = $0 }
    }
}

final class FixedFeed {
    let downloader = Downloader()
    var pixels = [UInt8](repeating: 0, count: 1_000_000)
    var progress = 0.0

    func start() {
        downloader.onProgress = { [weak self] in self?.progress = $0 }
    }
}

func visit(_ feed: FixedFeed) { feed.start() }
func visit(_ feed: Feed) { feed.start() }

for _ in 0..<3 { visit(FixedFeed()) }
checkpoint("fixed")
for _ in 0..<3 { visit(Feed()) }
checkpoint("leaked")

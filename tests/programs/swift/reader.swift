// A news reader in Swift, Objective-C and C++, with four bugs:
//
// - each ArticleScreen is in a retain cycle, through the block of its share button;
// - each LiveScreen is kept by a ticker that nobody invalidates;
// - each Receipt is retained once too often;
// - the Session is released once too often, and the program ends in a crash.
//
// The argument is the number of articles. Each makes three objects and five other blocks.
// Objects are kept in C++'s containers, since on Linux Swift's cannot hold these (see interop.m).
protocol LoaderDelegate: AnyObject { func loaded(_ count: Int) }

final class Loader {
    weak var delegate: LoaderDelegate?
    var onProgress: ((Int) -> Void)?
}

final class Author {
    let name: String
    init(name: String) { self.name = name }
}

enum ReadingState { case unread, reading(progress: Double), shared(with: Author) }

final class ArticleViewModel {
    let author: Author
    var state = ReadingState.unread
    var tags: [String] = []
    init(author: Author) { self.author = author }
}

final class FeedScreen: ViewController, LoaderDelegate {
    let loader = Loader()
    var rows = 0

    func load(articles: Int) {
        loader.delegate = self
        loader.onProgress = { [weak self] in self?.rows = $0 }
        var author = Author(name: "The editors")
        for identifier in 0..<articles {
            if identifier % 50 == 1 { author = Author(name: "Correspondent number \(identifier)") }
            let article = ModelCache.shared.article(withIdentifier: identifier)
            let model = ArticleViewModel(author: author)
            model.tags = ["news"]
            article.viewModel = model
            if identifier < 20 {
                let cell = View()
                cell.content = article
                view.addSubview(cell)
            }
        }
        loader.delegate?.loaded(articles)
    }

    func loaded(_ count: Int) { loader.onProgress?(count) }
}

final class ArticleScreen: ViewController {
    var article: Article?
    var shares = 0

    func show(_ article: Article) {
        self.article = article
        let button = View()
        button.onTap = { self.shares += 1 }
        view.addSubview(button)
    }
}

final class LiveScreen: ViewController {
    var ticker: Ticker?
    var seconds = 0

    func startTicking() {
        ticker = Ticker.scheduled { self.seconds += 1 }
    }
}

final class Navigator {
    var root: ViewController?
    var presented: ViewController?

    func present(_ screen: ViewController) {
        presented = screen
        screen.viewDidAppear()
    }

    func dismiss() { presented = nil }
}

final class Application {
    let navigator = Navigator()
    let account = Account()
    let store = Store()

    func launch(articles: Int) {
        install_analytics()
        start_workers(4)
        let feed = FeedScreen()
        feed.load(articles: articles)
        navigator.root = feed
        account.signIn()
        note("feed", feed)
        note("loader", feed.loader)
        note("cache", ModelCache.shared)
        note("article", ModelCache.shared.article(withIdentifier: 7))
        note("session", account.session!)
    }

    func read(_ identifier: Int) {
        let screen = ArticleScreen()
        screen.show(ModelCache.shared.article(withIdentifier: identifier))
        navigator.present(screen)
        navigator.dismiss()
        note("article screen", screen)
    }

    func watchLive() {
        let screen = LiveScreen()
        screen.startTicking()
        navigator.present(screen)
        navigator.dismiss()
        note("live screen", screen)
    }

    func subscribe() {
        let receipt = store.beginPurchase()
        note("receipt", receipt)
        checkpoint("buying")
        store.finishPurchase(receipt)
    }
}

nonisolated(unsafe) let application = Application()
let articles = CommandLine.arguments.dropFirst().first.flatMap { Int($0) } ?? 1000

run_loop_turn { application.launch(articles: articles) }
checkpoint("launched")
for identifier in 0..<12 { run_loop_turn { application.read(identifier) } }
for _ in 0..<3 { run_loop_turn { application.watchLive() } }
for _ in 0..<2 { run_loop_turn { application.subscribe() } }
run_loop_turn { checkpoint("browsed") }
run_loop_turn { application.account.synchronize() }
checkpoint("synchronized")
run_loop_turn { application.account.reload() }

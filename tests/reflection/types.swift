// The kinds of type that the toolchain's libraries lack, and the names that they should get.
import Dispatch
import Foundation
import FoundationNetworking
import FoundationXML
import RegexBuilder
import Synchronization

@_silgen_name("check_images") func checkImages(_ arguments: UnsafePointer<Any.Type>, _ count: Int)
@_silgen_name("check_sample") func checkSample(_ type: Any.Type, _ name: UnsafePointer<CChar>)
@_silgen_name("check_mangling") func checkMangling(_ text: UnsafePointer<CChar>, hasFields: Bool)
@_silgen_name("check_huge") func checkHuge(_ type: Any.Type)
@_silgen_name("report") func report() -> Int32

protocol Named {}
protocol Delegate: AnyObject {}
protocol Source<Item> {
    associatedtype Item
    var item: Item { get }
}
class User: Source, Delegate { var item = 1.5 }
final class Admin: User { var level: Int8 = 0 }
final class Observed<Value>: User { var value: Value? }
private struct Hidden { var user: User }
struct Größe { var maß: (höhe: Int, 幅: Int) }

struct Outer<A> {
    enum Plain {
        struct Inner<B, C> { var a: A, b: B, c: [C] }
    }
}
extension Outer where A == Int {
    struct OfInt<B> { var a: A, b: B }
}
extension Dictionary where Key == Value {
    struct Mirrored { var key: Key, value: Value }
}
extension Optional {
    struct Pair<B> { var a: Wrapped, b: B }
}
extension Outer.Plain.Inner {
    struct Deep<D> { var all: (A, B, C, D) }
}

struct Reader<S: Source> { var item: S.Item, items: [S.Item?] }
struct Nested<S: Sequence> where S.Element: Collection {
    var index: S.Element.Index, iterator: S.Iterator
}
struct Concealed: Source { var item: some Collection { [Hidden(user: User())] } }
struct Wrapping<T>: Source { var item: some Any { [T?]() } }
struct Many<First, each T> { var first: First, values: (repeat [each T]), call: (repeat each T) -> Void }
struct Zipped<each T> { var many: Many<Int, repeat each T, Bool> }

extension timespec: @retroactive Hashable {
    public static func == (a: Self, b: Self) -> Bool { true }
    public func hash(into hasher: inout Hasher) {}
}

struct Handle: ~Copyable { var user = User() }
final class Tally { let count = Atomic(0) }

struct Failure: Error {}
actor Counter { var count = 0 }

final class Everything {
    weak var delegate: Delegate?
    unowned var owner: User
    unowned(unsafe) var raw: User?
    lazy var late = [String: User]()
    fileprivate var hidden: Hidden?
    var existentials: (Any, AnyObject, Named & Delegate, User & Named, Error, Named & AnyObject)?
    var markers: (Sendable, Error & Sendable, Named & Sendable)?
    var constrained: (any Source<Int>, any Collection<String>, any Source<User>.Type)?
    var metatypes: (Int.Type, User.Type, Named.Type, (any Named).Type, Any.Type)?
    var functions: (@Sendable (inout Int, String...) async throws -> Bool, @MainActor () -> Void)?
    var more: (@convention(c) (Int32) -> Int32, ((Int, Int)) -> Void, (() -> Void) -> Void)?
    var ownership: ((borrowing User, consuming User) -> Void)?
    var tasks: (Task<Void, Never>, AsyncStream<Int>.Continuation, CheckedContinuation<Int, Error>)?
    var imported: (timespec, Set<timespec>, pthread_mutex_t, UnsafeMutablePointer<stat>)?
    var vectors: (SIMD4<Float>, Float16)?
    var nested: Outer<Int>.Plain.Inner<String, Bool>.Deep<User>?
    var extended: (Outer<Int>.OfInt<Bool>, [Int: Int].Mirrored, Int?.Pair<Bool>)?
    var packs: (Many<Int>, Many<Int, Bool>, Zipped<String, User>)?

    init(owner: User) { self.owner = owner }
}

func local() -> Any.Type {
    struct Local { var next: [Local] }
    return Local.self
}

// Each level doubles the name.
struct Two<A, B> { var a: A?, b: [B] }
func doubled<T>(_ type: T.Type, _ times: Int) -> Any.Type {
    times == 0 ? Observed<T>.self : doubled(Two<[T], T>.self, times - 1)
}

func capture<S: Source>(_ source: S, _ user: User, _ next: @escaping (S.Item) async throws -> Int)
    -> () async throws -> Int
{
    var item = source.item
    return { [weak user] in
        item = source.item
        return try await next(item) + (user == nil ? 0 : 1)
    }
}

let arguments: [Any.Type] = [Int.self, [Int].self, String.self, User.self, Failure.self, Double.self]
checkImages(arguments, arguments.count)
checkSample(Observed<[String: User]>.self, "App.Observed<[String: App.User]>")
checkSample(Observed<() -> Void>.self, "App.Observed<() -> Void>")
checkSample(Outer<Int>.Plain.Inner<String, Bool>.self, "App.Outer<Int>.Plain.Inner<String, Bool>")
checkSample(
    Outer<Int>.Plain.Inner<Int8, Bool>.Deep<User>.self,
    "App.Outer<Int>.Plain.Inner<Int8, Bool>.Deep<App.User>")
checkSample(Outer<Int>.OfInt<Bool>.self, "App.Outer<Int>.OfInt<Bool>")
checkSample([Int: Int].Mirrored.self, "Dictionary<Int, Int>.Mirrored")
checkSample(Int?.Pair<Bool>.self, "Optional<Int>.Pair<Bool>")
checkSample(Reader<Observed<Int>>.self, "App.Reader<App.Observed<Int>>")
checkSample(Reader<Concealed>.self, "App.Reader<App.Concealed>")
checkSample(Reader<Wrapping<Bool>>.self, "App.Reader<App.Wrapping<Bool>>")
checkSample(Nested<Set<String>>.self, "App.Nested<Set<String>>")
checkSample(Many<Int>.self, "App.Many<Int>")
checkSample(Many<Int, Bool>.self, "App.Many<Int, Bool>")
checkSample(Zipped<String, User>.self, "App.Zipped<String, App.User>")
checkSample((any Source<Int>).self, "App.Source<Int>")
checkSample((a: Int, Bool?).self, "(a: Int, Bool?)")
checkSample(local(), "App.Local")
checkMangling("3App6HandleV", hasFields: true)
checkMangling("3App6Hidden33_0123456789ABCDEF0123456789ABCDEFLLV", hasFields: true)
checkMangling("20FoundationEssentials4DateV", hasFields: true)
checkMangling("ScSySiG", hasFields: true)
checkMangling("15Synchronization6AtomicVySiG", hasFields: false)
for times in [5, 6, 7, 8, 9, 40, 200] { checkHuge(doubled(Int.self, times)) }
exit(report())

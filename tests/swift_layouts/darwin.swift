// The start of a test program for Darwin. darwin_runtime.c has the functions without a body.

protocol Plain {}
protocol Bound: AnyObject {}
@objc protocol Exposed {}
protocol Inherited: Object {}
class Object: Plain, Bound, Exposed, Inherited {}
class Derived: Imported, Plain {}
typealias Action = () -> Void
struct Handler { let run: Action }
typealias CFunction = @convention(c) () -> Void
typealias Block = @convention(block) () -> Void

@_silgen_name("yes") func yes() -> Bool
@_silgen_name("no") func no() -> Bool
@_silgen_name("object") func object(_: Int) -> Object
@_silgen_name("object_as_pointer") func raw(_: Int) -> UnsafeRawPointer
@_silgen_name("object_as_imported") func imported(_: Int) -> Imported
@_silgen_name("object_as_derived") func derived(_: Int) -> Derived
@_silgen_name("object_as_block") func block(_: Int) -> Block
@_silgen_name("object_as_bridge") func bridge(_: Int) -> Bridge
@_silgen_name("foreign_bridge") func foreignBridge(_: Int) -> Bridge
@_silgen_name("small_bridge") func smallBridge() -> Bridge
@_silgen_name("tagged_object") func taggedObject() -> AnyObject
@_silgen_name("tagged_imported") func taggedImported() -> Imported
@_silgen_name("finish") func finish(_: Any.Type)

var cFunction: CFunction { {} }
func idle() {}
@inline(never) @_optimize(none) func action(_ i: Int) -> Action { { _ = object(i) } }

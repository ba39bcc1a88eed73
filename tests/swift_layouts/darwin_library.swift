// The least standard library that the test programs for Darwin need: there is no SDK here.

precedencegroup AssignmentPrecedence { assignment: true }
precedencegroup CastingPrecedence { higherThan: AssignmentPrecedence }
@_marker public protocol Copyable {}
@_marker public protocol Escapable {}
@_marker public protocol Sendable {}
public protocol Error {}
public typealias AnyObject = Builtin.AnyObject
public typealias Void = ()

public protocol ExpressibleByNilLiteral { init(nilLiteral: ()) }
public enum Optional<Wrapped>: ExpressibleByNilLiteral {
    case none
    case some(Wrapped)
    @_transparent public init(nilLiteral: ()) { self = .none }
}
public func _diagnoseUnexpectedNilOptional(
    _filenameStart: Builtin.RawPointer, _filenameLength: Builtin.Word, _filenameIsASCII: Builtin.Int1,
    _line: Builtin.Word, _isImplicitUnwrap: Builtin.Int1
) {}

public protocol ExpressibleByFloatLiteral {}
public protocol _ExpressibleByBuiltinIntegerLiteral { init(_builtinIntegerLiteral: Builtin.IntLiteral) }
public protocol ExpressibleByIntegerLiteral {
    associatedtype IntegerLiteralType: _ExpressibleByBuiltinIntegerLiteral
    init(integerLiteral: IntegerLiteralType)
}
public protocol Integer: _ExpressibleByBuiltinIntegerLiteral, ExpressibleByIntegerLiteral {}
extension Integer { @_transparent public init(integerLiteral x: Self) { self = x } }

public struct Int8: Integer {
    public let _value: Builtin.Int8
    @_transparent public init(_builtinIntegerLiteral x: Builtin.IntLiteral) { _value = Builtin.s_to_s_checked_trunc_IntLiteral_Int8(x).0 }
}
public struct Int16: Integer {
    public let _value: Builtin.Int16
    @_transparent public init(_builtinIntegerLiteral x: Builtin.IntLiteral) { _value = Builtin.s_to_s_checked_trunc_IntLiteral_Int16(x).0 }
}
public struct Int32: Integer {
    public let _value: Builtin.Int32
    @_transparent public init(_builtinIntegerLiteral x: Builtin.IntLiteral) { _value = Builtin.s_to_s_checked_trunc_IntLiteral_Int32(x).0 }
}
public struct Int: Integer {
    public let _value: Builtin.Int64
    @_transparent public init(_builtinIntegerLiteral x: Builtin.IntLiteral) { _value = Builtin.s_to_s_checked_trunc_IntLiteral_Int64(x).0 }
}
public struct Bool { public let _value: Builtin.Int1 }
public struct UnsafeRawPointer { public let _rawValue: Builtin.RawPointer }
// What String, Array, Dictionary and Set keep their storage in.
public struct Bridge { public let _object: Builtin.BridgeObject }

@_silgen_name("make_room")
public func makeRoom(_ size: Builtin.Word, _ alignment: Builtin.Word, _ stride: Builtin.Word) -> Builtin.RawPointer

@_transparent public func keep<T>(_ value: __owned T) {
    Builtin.initialize(value, makeRoom(Builtin.sizeof(T.self), Builtin.alignof(T.self), Builtin.strideof(T.self)))
}

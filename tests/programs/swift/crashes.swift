// One way to crash in Swift's runtime for each argument. See ../crashes.m.

final class Model {
    var rows = (0, 0, 0)
}

final class Screen {
    var model: Model? = Model()
}

let screen = Screen()

@_silgen_name("swift_retain") func retain(_ object: UnsafeRawPointer) -> UnsafeRawPointer
@_silgen_name("swift_release") func release(_ object: UnsafeRawPointer)

func blame(_ pointer: UnsafeRawPointer) -> UnsafeRawPointer {
    note("victim", "address", pointer: pointer)
    checkpoint("doomed")
    return pointer
}

switch CommandLine.arguments[1] {
case "retain":
    _ = retain(blame(UnsafeRawPointer(bitPattern: 0x1230)!))
case "release":
    release(blame(UnsafeRawPointer(bitPattern: 0x1230)!))
default:
    // The counts are whole, so the last release goes on to look for the class's deinit.
    let model = Unmanaged.passUnretained(screen.model!).toOpaque()
    _ = blame(model)
    model.storeBytes(of: 0x1230, as: Int.self)
    screen.model = nil
}

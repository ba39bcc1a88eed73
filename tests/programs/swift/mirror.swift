
// What Swift's own Mirror says of a value, in the form that `isa dump --json` gives it.

func quoted(_ text: String) -> String {
    var result = "\""
    for scalar in text.unicodeScalars {
        if scalar.value < 32 || scalar == "\"" || scalar == "\\" {
            result += "\\u00" + String(scalar.value / 16, radix: 16) + String(scalar.value % 16, radix: 16)
        } else {
            result.unicodeScalars.append(scalar)
        }
    }
    return result + "\""
}

func hex(_ address: UInt) -> String { "\"0x" + String(address, radix: 16) + "\"" }

func listed(_ open: String, _ items: [String], _ close: String) -> String {
    open + items.joined(separator: ",") + close
}

func members(_ mirror: Mirror) -> String {
    let members = mirror.children.map { child -> String in
        var name = Substring(child.label!)
        for prefix in [".", "$__lazy_storage_$_"] where name.hasPrefix(prefix) {
            name = name.dropFirst(prefix.count)
        }
        return quoted(String(name)) + ":" + reflected(child.value)
    }
    return listed("{", members, "}")
}

@_optimize(none) func reflected(_ value: Any) -> String {
    let mirror = Mirror(reflecting: value)
    if mirror.displayStyle == .optional {
        return mirror.children.first.map { reflected($0.value) } ?? "null"
    }
    switch value {
    case let number as any BinaryInteger: return number.description
    case let number as any FloatingPoint: return number.isFinite ? "\(number)" : quoted("\(number)")
    case let flag as Bool: return "\(flag)"
    case is any StringProtocol, is Character: return quoted("\(value)")
    case let pointer as UnsafeMutablePointer<Int>: return hex(UInt(bitPattern: pointer))
    case let type as Any.Type: return quoted(String(reflecting: type))
    default: break
    }
    switch mirror.displayStyle {
    case .class: return hex(UInt(bitPattern: ObjectIdentifier(value as AnyObject)))
    case .collection, .set, .dictionary: return listed("[", mirror.children.map { reflected($0.value) }, "]")
    case .enum:
        guard let child = mirror.children.first else { return "{\"case\":\(quoted("\(value)"))}" }
        return "{\"case\":\(quoted(child.label!)),\"payload\":\(reflected(child.value))}"
    default: return members(mirror)
    }
}

// Notes the object's "address", and its stored properties as "mirror".
func reflect(_ label: String, _ object: AnyObject) {
    note(label, object)
    note(label, "mirror", members(Mirror(reflecting: object)))
}

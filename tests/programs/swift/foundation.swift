// CoreFoundation's strings, numbers, dates, data, URLs and collections, with what each says of itself.
import CoreFoundation
import Foundation

var kept: [AnyObject] = []
var buffers: [UnsafeRawPointer] = []

func pointer(_ object: AnyObject) -> UnsafeRawPointer {
    UnsafeRawPointer(Unmanaged.passUnretained(object).toOpaque())
}

func keep(_ label: String, _ object: AnyObject) {
    kept.append(object)
    note(label, object)
}

func noteString(_ label: String, _ string: CFString) {
    keep(label, string)
    let units = (0..<CFStringGetLength(string)).map { CFStringGetCharacterAtIndex(string, $0) }
    note(label, "units", units.map { String($0) }.joined(separator: " "))
    note(label, "form", Int(pointer(string).load(fromByteOffset: 16, as: UInt8.self) & 0x7f))
}

func forever<T>(_ items: [T]) -> UnsafeMutablePointer<T> {
    let copy = UnsafeMutablePointer<T>.allocate(capacity: items.count + 1)
    copy.initialize(from: items, count: items.count)
    buffers.append(UnsafeRawPointer(copy))
    return copy
}

let utf8 = CFStringBuiltInEncodings.UTF8.rawValue
let ascii = CFStringBuiltInEncodings.ASCII.rawValue

func string(_ text: String) -> CFString {
    CFStringCreateWithBytes(nil, Array(text.utf8), text.utf8.count, utf8, false)
}

func makeStrings() {
    let texts = [
        "", "a", "avatar", "with\0nul", "héllo 🌍", String(repeating: "x", count: 255),
        String(repeating: "y", count: 256), String(repeating: "long ", count: 400),
        String(repeating: "é", count: 2000),
    ]
    for (index, text) in texts.enumerated() {
        let units = Array(text.utf16), bytes = Array(text.utf8)
        noteString("string inline \(index)", string(text))
        noteString("string characters \(index)", CFStringCreateWithCharacters(nil, units, units.count))
        noteString("string external characters \(index)",
                   CFStringCreateWithCharactersNoCopy(nil, forever(units), units.count, kCFAllocatorNull))
        noteString("string external bytes \(index)",
                   CFStringCreateWithBytesNoCopy(nil, forever(bytes), bytes.count, utf8, false, kCFAllocatorNull))
        noteString("string external C \(index)",
                   CFStringCreateWithCStringNoCopy(nil, forever(Array(text.utf8CString)), utf8, kCFAllocatorMalloc))
        if bytes.count < 256 && bytes.count == units.count {
            let pascal = forever([UInt8(bytes.count)] + bytes)
            noteString("string Pascal \(index)", CFStringCreateWithPascalStringNoCopy(nil, pascal, ascii, kCFAllocatorNull))
        }
        let mutable = CFStringCreateMutableCopy(nil, 0, string(text))!
        noteString("string mutable \(index)", mutable)
        let edited = CFStringCreateMutableCopy(nil, 0, string("the start " + text))!
        CFStringAppend(edited, string(", and more"))
        CFStringDelete(edited, CFRange(location: 0, length: 4))
        noteString("string edited \(index)", edited)
        noteString("string lent \(index)", CFStringCreateMutableWithExternalCharactersNoCopy(
            nil, forever(units), units.count, units.count, kCFAllocatorNull))
    }
    noteString("string new", CFStringCreateMutable(nil, 0))
    noteString("string constant", kCFErrorDomainPOSIX)
    keep("NSString", NSString(string: "kept in a Swift string"))
}

func noteNumber(_ label: String, _ number: NSNumber, _ text: String) {
    keep("number \(label)", number)
    note("number \(label)", "text", text)
}

func makeNumbers() {
    noteNumber("Int8", NSNumber(value: Int8.min), "\(Int8.min)")
    noteNumber("Int16", NSNumber(value: Int16.min), "\(Int16.min)")
    noteNumber("Int32", NSNumber(value: Int32.min), "\(Int32.min)")
    noteNumber("Int64", NSNumber(value: Int64.min), "\(Int64.min)")
    noteNumber("UInt8", NSNumber(value: UInt8.max), "\(UInt8.max)")
    noteNumber("UInt32", NSNumber(value: UInt32.max), "\(UInt32.max)")
    noteNumber("UInt64", NSNumber(value: UInt64.max), "\(UInt64.max)")
    noteNumber("Float", NSNumber(value: Float(0.1)), "\(Float(0.1))")
    noteNumber("Double", NSNumber(value: -1e100), "\(-1e100)")
    noteNumber("true", NSNumber(value: true), "true")
    noteNumber("false", NSNumber(value: false), "false")
    var made = 123_456_789_012
    keep("number made by CF", CFNumberCreate(nil, .sInt64Type, &made))
    note("number made by CF", "text", "\(made)")
}

func noteData(_ label: String, _ data: CFData) {
    keep("data \(label)", data)
    let bytes = UnsafeBufferPointer(start: CFDataGetBytePtr(data), count: CFDataGetLength(data))
    note("data \(label)", "length", bytes.count)
    note("data \(label)", "start", bytes.prefix(32).map { String(format: "%02x", $0) }.joined())
}

func makeOthers() {
    for length in [0, 5, 100_000] {
        let bytes = (0..<length).map { UInt8(truncatingIfNeeded: 7 * $0 + 1) }
        noteData("copied \(length)", CFDataCreate(nil, bytes, length))
        noteData("lent \(length)", CFDataCreateWithBytesNoCopy(nil, forever(bytes), length, kCFAllocatorNull))
        noteData("mutable \(length)", CFDataCreateMutableCopy(nil, 0, CFDataCreate(nil, bytes, length)))
        noteData("Swift's \(length)", unsafeBitCast(NSData(bytes: bytes, length: length), to: CFData.self))
    }
    keep("CFDate", CFDateCreate(nil, 536_870_912.5))
    keep("NSDate", NSDate(timeIntervalSince1970: 0))
    let base = CFURLCreateWithString(nil, string("https://example.com/a/"), nil)!
    keep("URL", base)
    keep("relative URL", CFURLCreateWithString(nil, string("b.html"), base))
}

final class Screen {
    var cache: AnyObject?
}

var arrayCallbacks = kCFTypeArrayCallBacks
var keyCallbacks = kCFTypeDictionaryKeyCallBacks
var valueCallbacks = kCFTypeDictionaryValueCallBacks
weak var weakDeque: AnyObject?
var setCallbacks = kCFTypeSetCallBacks

func makeCollections() {
    let words = (0..<100).map { string("word number \($0)") }
    var pointers: [UnsafeRawPointer?] = words.map(pointer)
    keep("array", CFArrayCreate(nil, &pointers, words.count, &arrayCallbacks))
    let deque = CFArrayCreateMutable(nil, 0, &arrayCallbacks)!
    pointers.reversed().forEach { CFArrayInsertValueAtIndex(deque, 0, $0) }
    keep("deque", deque)
    weakDeque = deque
    let set = CFSetCreateMutable(nil, 0, &setCallbacks)!
    let dictionary = CFDictionaryCreateMutable(nil, 0, &keyCallbacks, &valueCallbacks)!
    for (index, word) in words.enumerated() {
        let number = NSNumber(value: index)
        CFSetAddValue(set, pointer(word))
        CFDictionarySetValue(dictionary, pointer(word), pointer(number))
        withExtendedLifetime(number) {}
    }
    CFSetRemoveValue(set, pointers[99])
    CFDictionaryRemoveValue(dictionary, pointers[99])
    keep("set", set)
    keep("dictionary", dictionary)
    let plain = CFArrayCreateMutable(nil, 0, nil)!
    [0, 7].forEach { CFArrayAppendValue(plain, UnsafeRawPointer(bitPattern: $0)) }
    keep("plain", plain)
    note("word", words[0])
    withExtendedLifetime(words) {}
}

// A screen whose cache has an array that has the screen.
func leakScreen() {
    let screen = Screen(), key = string("avatar")
    let array = CFArrayCreateMutable(nil, 0, &arrayCallbacks)!
    let cache = CFDictionaryCreateMutable(nil, 0, &keyCallbacks, &valueCallbacks)!
    CFArrayAppendValue(array, pointer(screen))
    CFDictionarySetValue(cache, pointer(key), pointer(array))
    screen.cache = cache
    note("screen", screen)
    note("cache", cache)
    note("cached", array)
    withExtendedLifetime(key) {}
}

makeStrings()
makeNumbers()
makeOthers()
makeCollections()
leakScreen()
checkpoint("ready")

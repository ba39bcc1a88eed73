
// How a Swift program talks to the harness, which appends this file to it. See ../checkpoint.h.

@_silgen_name("checkpoint_note_number")
func cNoteNumber(_ label: UnsafePointer<CChar>, _ key: UnsafePointer<CChar>, _ value: Int)
@_silgen_name("checkpoint_note_text")
func cNoteText(_ label: UnsafePointer<CChar>, _ key: UnsafePointer<CChar>, _ text: UnsafePointer<CChar>)
@_silgen_name("checkpoint_note_pointer")
func cNotePointer(_ label: UnsafePointer<CChar>, _ key: UnsafePointer<CChar>, _ pointer: UnsafeRawPointer?)
@_silgen_name("checkpoint_watch")
func cWatch(_ label: UnsafePointer<CChar>, _ object: UnsafeRawPointer?)
@_silgen_name("checkpoint_announce")
func cAnnounce(_ name: UnsafePointer<UInt8>)
@_silgen_name("checkpoint_reached")
func cReached()

// Pointers are converted explicitly: the implicit way is missing from mixed programs on Linux.
func note(_ label: String, _ key: String, _ value: Int) {
    label.withCString { label in key.withCString { cNoteNumber(label, $0, value) } }
}

func note(_ label: String, _ key: String, _ text: String) {
    label.withCString { label in key.withCString { key in text.withCString { cNoteText(label, key, $0) } } }
}

func note(_ label: String, _ key: String, pointer: UnsafeRawPointer?) {
    label.withCString { label in key.withCString { cNotePointer(label, $0, pointer) } }
}

// Notes the object's "address".
func note(_ label: String, _ object: AnyObject) {
    note(label, "address", pointer: UnsafeRawPointer(Unmanaged.passUnretained(object).toOpaque()))
}

// The same, and at each later checkpoint the runtime's "retain_count", "unowned" and "weak". The
// object's memory must last until `unwatch`.
func watch(_ label: String, _ object: AnyObject) {
    note(label, object)
    let address = UnsafeRawPointer(Unmanaged.passUnretained(object).toOpaque())
    label.withCString { cWatch($0, address) }
}

func unwatch(_ label: String) { label.withCString { cWatch($0, nil) } }

// The harness stops the program here, in the caller's frame.
@_transparent func checkpoint(_ name: StaticString) {
    cAnnounce(name.utf8Start)
    cReached()
}

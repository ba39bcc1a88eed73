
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
func cAnnounce(_ name: UnsafePointer<CChar>)
@_silgen_name("checkpoint_reached")
func cReached()

func note(_ label: String, _ key: String, _ value: Int) { cNoteNumber(label, key, value) }
func note(_ label: String, _ key: String, _ text: String) { cNoteText(label, key, text) }
func note(_ label: String, _ key: String, pointer: UnsafeRawPointer?) { cNotePointer(label, key, pointer) }

// Notes the object's "address".
func note(_ label: String, _ object: AnyObject) {
    cNotePointer(label, "address", Unmanaged.passUnretained(object).toOpaque())
}

// The same, and at each later checkpoint the runtime's "retain_count", "unowned" and "weak". The
// object's memory must last until `unwatch`.
func watch(_ label: String, _ object: AnyObject) {
    note(label, object)
    cWatch(label, Unmanaged.passUnretained(object).toOpaque())
}

func unwatch(_ label: String) { cWatch(label, nil) }

// The harness stops the program here, in the caller's frame.
@_transparent func checkpoint(_ name: StaticString) {
    cAnnounce(UnsafeRawPointer(name.utf8Start).assumingMemoryBound(to: CChar.self))
    cReached()
}

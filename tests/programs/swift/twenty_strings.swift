// An object with 20 strings and an array of 100, whose contents lie far apart.

var spacers: [[UInt8]] = []

func text(_ number: Int) -> String {
    spacers.append([UInt8](repeating: 1, count: 2000))
    return "string number \(number), which is too long to be small"
}

final class Form {
    var s0 = text(0), s1 = text(1), s2 = text(2), s3 = text(3), s4 = text(4)
    var s5 = text(5), s6 = text(6), s7 = text(7), s8 = text(8), s9 = text(9)
    var s10 = text(10), s11 = text(11), s12 = text(12), s13 = text(13), s14 = text(14)
    var s15 = text(15), s16 = "a literal that is too long to be small", s17 = "small"
    var s18: String? = text(18), s19: Any = text(19)
    var lines = (100..<200).map(text)
}

let form = Form()
reflect("form", form)
checkpoint("first")
checkpoint("later")

"""Darwin's values and CF's counts on forged cores, beside LLDB's own formatters."""

import struct

import lldb
from macho import Core, Ivar, Runtime, cocoa, words
from macho.case import MachOTest, loaded
from macho.values import STRING_FORMS, Values

ENVIRONMENTS = ["offline"]

IS_LLDB_14 = "version 14." in lldb.SBDebugger.GetVersionString()
BYTES = bytes(range(1, 41))


class ValueTest(MachOTest):
    def setUp(self):
        if IS_LLDB_14:
            self.command("settings set target.process.virtual-addressable-bits 47")
        self.core = Core("arm64e")
        self.objc = Runtime(self.core, signed=True)
        self.values = Values(self.objc)
        self.core.add_thread()

    def shown(self, address, flags=""):
        return self.json(f"dump {address:#x} {flags}")


class Formatters(ValueTest):
    def compare(self, kind, objects):
        """For {object: value}: LLDB's summary of each as a `kind`, our dump, and the value."""
        with loaded(self.debugger, cocoa._legacy_copy(self.objc, self.values.classes)) as target:
            options = lldb.SBExpressionOptions()
            options.SetLanguage(lldb.eLanguageTypeObjC)
            typed = target.EvaluateExpression(f"struct {kind} {{}}; (struct {kind} *)0", options)
            summaries = []
            for address in objects:
                data = lldb.SBData.CreateDataFromUInt64Array(lldb.eByteOrderLittle, 8, [address])
                value = target.CreateValueFromData("object", data, typed.GetType())
                value.SetPreferDynamicValue(lldb.eNoDynamicValues)
                summaries.append(value.GetSummary())
        self.open(self.core)
        return zip(summaries, map(self.shown, objects), objects.values())

    def test_strings(self):
        objects = {self.values.path("/tmp/é"): "/tmp/é"}
        for form in STRING_FORMS:
            for text in ["a", "a longer string, " * 9] + ["héllo 🌍"] * ("UTF-16" in form):
                objects[self.values.string(text, form)] = text
        for summary, shown, text in self.compare("NSString", objects):
            self.assertEqual(shown["text"], text)
            self.assertEqual(summary.lstrip("@"), f'"{text}"')

    def test_attributed_strings(self):
        text = self.values.string("bold")
        objects = {
            self.values.plain("NSConcreteAttributedString", string=text): "bold",
            self.values.plain("NSConcreteMutableAttributedString", mutableString=text): "bold",
        }
        for summary, shown, text in self.compare("NSAttributedString", objects):
            self.assertEqual(shown["text"], text)
            self.assertEqual(summary.lstrip("@"), f'"{text}"')

    def test_numbers(self):
        numbers = {"b": -128, "h": -300, "i": -(2**31), "q": 2**62, "f": 0.5, "d": -2.25}
        objects = {self.values.number(value, kind): value for kind, value in numbers.items()}
        objects[self.values.number(2**64 - 1, "t")] = 2**64 - 1
        if not IS_LLDB_14:
            encoding = self.core.app.string(b"i")
            constant = self.values.plain("NSConstantIntegerNumber", _encoding=encoding, _value=-5)
            objects[constant] = -5
            objects[self.values.plain("NSConstantFloatNumber", _value=1.5)] = 1.5
            objects[self.values.plain("NSConstantDoubleNumber", _value=0.125)] = 0.125
        for summary, shown, value in self.compare("NSNumber", objects):
            self.assertEqual(shown["value"], value)
            self.assertEqual(type(value)(summary.split(")")[-1]), value)

    def test_dates(self):
        objects = {self.values.plain("__NSDate", _time=536870912.0): "2018-01-05 18:48:32"}
        if not IS_LLDB_14:
            objects[self.values.plain("NSConstantDate", _ti=86400.0)] = "2001-01-02 00:00:00"
        for summary, shown, date in self.compare("NSDate", objects):
            self.assertEqual(shown["value"], date.replace(" ", "T") + "Z")
            self.assertIn(date, summary)

    def test_data(self):
        names = ("inline", "__NSCFData", "NSConcreteData", "NSConcreteMutableData")
        objects = {self.values.data(BYTES, name): (40, BYTES[:32].hex()) for name in names}
        objects[self.values.data(BYTES, "_NSInlineData")] = (40, None)
        objects[self.values.plain("_NSZeroData")] = (0, "")
        for summary, shown, (length, start) in self.compare("NSData", objects):
            self.assertEqual(shown["value"], {"length": length, "first_bytes": start})
            self.assertIn(f"{length} bytes", summary)

    def test_urls(self):
        base = self.values.url(self.values.string("https://example.com/"))
        relative = self.values.url(self.values.string("a.html"), base)
        objects = {base: "https://example.com/", relative: "a.html -- https://example.com/"}
        for summary, shown, url in self.compare("NSURL", objects):
            self.assertEqual(shown["value"], url)
            self.assertIn(url, summary.replace('"', ""))


class Shown(ValueTest):
    def test_ivars_and_elements(self):
        values = self.values
        key, seven = values.string("avatar"), values.number(7, "i")
        items = [values.boolean(True), values.boolean(False), values.number(2.5, "d")]
        items += [values.plain("NSSimpleCString", bytes=self.core.app.string(b"old"), numBytes=3)]
        cache = values.dictionary({key: values.array(items), seven: key}, "__NSDictionaryM")
        ivars = [Ivar(name, "@", strength="strong") for name in ("_title", "_size", "_cache")]
        screen = self.objc.add_class("Screen", ivars=ivars)
        screen = self.objc.instance(screen, _title=key, _size=seven, _cache=cache)
        self.open(self.core)
        text = self.text(f"dump {screen:#x} --depth 2")
        self.assertRegex(text, r'_title +id +@"avatar"')
        self.assertRegex(text, r"_size +id +__NSCFNumber \(int\)7")
        self.assertRegex(text, r"_cache +id +__NSDictionaryM \(2 pairs\)")
        self.assertIn('@7: @"avatar"', text)
        self.assertIn('_cache["avatar"]:', text)
        self.assertIn('[@YES, @NO, @2.5, @"old"]', text)
        title, size, _ = self.shown(screen)["ivars"]
        self.assert_has(title, text="avatar", value=hex(key))
        self.assert_has(size, object_value=7, value_type="int")
        self.assert_has(self.json(f"decode {screen:#x}->_cache[avatar][2]"), value=2.5)
        self.assert_has(self.json(f"decode {screen:#x}->_cache[7]"), text="avatar")

    def test_a_string_that_wraps_another(self):
        localized = self.values.plain("__NSLocalizedString", original=self.values.string("Done"))
        title = self.values.plain("NSConcreteAttributedString", string=localized)
        endless = self.values.plain("__NSLocalizedString")
        self.core.write(endless + 8, words(endless))
        self.open(self.core)
        self.assertEqual(self.shown(title)["text"], "Done")
        self.assertNotIn("text", self.shown(endless))

    def test_what_does_not_fit_has_no_value(self):
        values, write = self.values, self.core.write
        cases = {}

        def damaged(address, offset, data, reason):
            write(address + offset, data)
            cases[address] = reason

        damaged(values.string("abc"), 9, b"\x16", "CF's header")
        damaged(values.string("abc"), 16, b"\x02", "do not end")
        damaged(values.string("abc"), 10, b"\x40", "deallocating")
        damaged(values.string("abc", "mutable"), 24, words(99), "above its capacity")
        damaged(values.string("abc", "external"), 16, words(8), "cannot read")
        damaged(values.number(1, "i"), 8, b"\x8a", "type of number")
        cases[values.string("caf\x8e")] = "8-bit encoding"
        url = values.url(values.string("a"))
        damaged(url, 32, words(url), "a base that cannot be read")
        date = self.objc.add_class("__NSDate", ivars=[Ivar("_other", "d")])
        cases[self.objc.instance(date)] = "no ivar _time"
        array = values.array([url], "__NSArrayM")
        damaged(array, 36, b"\x63", "above its capacity")
        self.open(self.core)
        for address, reason in cases.items():
            with self.subTest(reason):
                shown = self.shown(address)
                self.assertFalse({"text", "value", "elements"} & set(shown))
                self.assertIn(reason, " ".join(shown["notes"]))


class Counts(ValueTest):
    def test_the_count_is_the_upper_half_of_the_info_word(self):
        held, dying, custom = (self.values.string("abc", count=3) for _ in range(3))
        self.core.write(dying + 8, struct.pack("<II", 0x40078C, 1))
        self.core.write(custom + 8, struct.pack("<II", 0xFF80078C, 0xFFFFFFFF))
        constant = self.values.boolean(True)
        self.open(self.core)
        self.assert_has(
            self.json(f"refcount {held:#x}"), retain_count=3, counted_by="cf", deallocating=False
        )
        self.assert_has(self.json(f"decode {held:#x}"), retain_count=3)
        self.assert_has(self.json(f"refcount {dying:#x}"), deallocating=True)
        self.assert_has(self.json(f"refcount {custom:#x}"), retain_count=None, counted_by="class")
        self.assert_has(self.json(f"refcount {constant:#x}"), counted_by="nothing")

    def test_counts_decide_whether_a_cycle_through_cf_is_leaked(self):
        cls = self.objc.add_class("Node", ivars=[Ivar("_items", "@", strength="strong")])
        arrays = []
        for count in (1, 2):
            node = self.objc.instance(cls)
            arrays.append(self.values.array([node], "__NSCFArray", count=count))
            self.objc.store(cls, node, _items=arrays[-1])
        self.open(self.core)
        for array, unexplained in zip(arrays, (0, 1)):
            self.assert_has(self.json(f"owners {array:#x}"), unexplained=unexplained)
        leaked = [cycle["leaked"] for cycle in self.json("cycles")["cycles"]]
        self.assertEqual(leaked.count(True), 1)

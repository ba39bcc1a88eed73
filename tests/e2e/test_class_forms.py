"""The forms of class metadata that only Apple's platforms have, in forged Mach-O cores."""

import struct

from macho import Core, Ivar, Method, Property, Runtime, swift, words
from macho.cache import DIRECT_SELECTORS, DIRECT_TYPES, SharedCache
from macho.case import MachOTest
from macho.metadata import Metadata
from macho.values import Values

ENVIRONMENTS = ["offline"]

METHODS = [Method("run"), Method("setSpeed:", "v24@0:8d16")]
RO_NAME = 24


def new_process(arch="arm64", platform="macos", **options):
    core = Core(arch, platform)
    return core, Runtime(core, **options)


def column(entries, key):
    return [entry[key] for entry in entries]


class Lists(MachOTest):
    def assert_methods(self, methods, owner="-[Car"):
        self.assertEqual(
            [(m["selector"], m["types"], m["symbol"]) for m in methods],
            [(m.selector, m.types, f"{owner} {m.selector}]") for m in METHODS],
        )

    def test_big_small_and_signed_lists_in_each_release(self):
        processes = [("x86_64", "macos", version, False) for version in (756, 779, 781, 841, 951)]
        processes += [("arm64e", platform, 951, True) for platform in ("macos", "ios")]
        for arch, platform, version, signed in processes:
            with self.subTest(arch=arch, platform=platform, version=version):
                core, objc = new_process(arch, platform, version=version, signed=signed)
                car = objc.add_class(
                    "Car",
                    methods=METHODS,
                    class_methods=METHODS,
                    small_methods=version >= 818,
                    properties=[Property("speed", "Td,N")],
                    protocols=["_TtP3App8Drivable_"],
                )
                objc.add_category(car, "Extras", methods=METHODS, protocols=["NSCoding"])
                self.open(core)
                found = self.json("class Car")
                self.assert_methods(found["methods"][:2])
                self.assert_methods(found["methods"][2:], "-[Car(Extras)")
                self.assert_methods(found["class_methods"], "+[Car")
                self.assertEqual(column(found["methods"], "overridden"), [True, True, False, False])
                self.assertEqual(column(found["categories"], "name"), ["Extras"])
                self.assertEqual(column(found["properties"], "attributes"), ["Td,N"])
                self.assertEqual(found["protocols"], ["App.Drivable", "NSCoding"])
                self.assertEqual(found["cache"]["fast_alloc_size"], 16 if version >= 779 else None)
                listed = self.json("classes")
                self.assertEqual(column(listed["classes"], "name"), ["Car", "NSObject"])
                self.assertEqual(listed["notes"], [])

    def test_a_list_that_the_runtime_made_and_signed(self):
        core, objc = new_process("arm64e", signed=True)
        car, app = objc.add_class("Car"), core.app
        fields = (app.string("run"), app.string("v16@0:8"), app.function("run_imp"))
        made = core.heap.add(struct.pack("<II", 24 | 3, 1) + words(*map(objc.sign, fields)))
        car.lists = ([made | 1 << 63], [0], [0])
        objc.extend(car)
        self.open(core)
        (method,) = self.json("class Car")["methods"]
        self.assert_has(
            method, selector="run", imp=hex(fields[2]), symbol="run_imp", origin="runtime"
        )

    def test_a_small_method_from_a_report(self):
        """class-dump issue 68."""
        core, objc = new_process()
        core.write(0x100004000, struct.pack("<IIiii", 0x8000000C, 1, 0x3FF8, -0x10C, -0x1010))
        core.write(0x100008000, words(core.app.string("run")))
        core.write(0x100003F00, b"v16@0:8\0")
        objc.add_class("Car", methods=0x100004000)
        self.open(core)
        (method,) = self.json("class Car")["methods"]
        self.assert_has(method, selector="run", types="v16@0:8", imp="0x100003000")

    def test_direct_selectors(self):
        both = DIRECT_SELECTORS | DIRECT_TYPES
        for version, flags in ((818, DIRECT_SELECTORS), (841, DIRECT_SELECTORS), (951, both)):
            with self.subTest(version=version):
                core, objc = new_process(version=version)
                methods = SharedCache(objc).methods(METHODS, "-[Car", flags)
                objc.add_class("Car", methods=methods, image=objc.image)
                self.open(core)
                self.assert_methods(self.json("class Car")["methods"])

    def test_direct_selectors_are_known_by_their_image_too(self):
        core, objc = new_process()
        objc.add_class("Car", methods=SharedCache(objc).methods(METHODS, "-[Car", flags=0))
        link = objc.image.link

        def link_into_the_cache():
            link()
            core.write(objc.image.base + 24, struct.pack("<I", 1 << 31))

        objc.image.link = link_into_the_cache
        self.open(core)
        self.assert_methods(self.json("class Car")["methods"])

    def test_no_selector_is_invented_from_a_wrong_base(self):
        core, objc = new_process()
        cache = SharedCache(objc)
        objc.add_class("Car", methods=cache.methods(METHODS, "-[Car"))
        core.write(cache.header + 40, words(cache.base + 1 - cache.header))
        self.open(core)
        self.assert_has(self.json("class Car"), methods=[], partial=True)

    def test_lists_of_lists_skip_images_that_are_not_loaded(self):
        core, objc = new_process("arm64e", signed=True)
        cache, emit = SharedCache(objc, loaded=(True, False, True)), Metadata(objc.image)

        def lists(make):
            names = ("loaded", "absent", "own")
            return cache.list_of_lists(*zip((2, 1, 0), map(make, names)))

        tables = {
            "methods": lists(lambda name: cache.methods([Method(name)], "-[Car")),
            "properties": lists(lambda name: emit.properties([Property(name, "Ti")])),
            "protocols": lists(lambda name: emit.protocols([name])),
        }
        in_ro = {key: address | 1 for key, address in tables.items()}
        objc.add_class("Plain", image=objc.image, **in_ro)
        extended = objc.add_class("Extended", image=objc.image, **in_ro)
        extended.lists = tuple([address | 2] for address in tables.values())
        objc.extend(extended)
        self.open(core)
        for name in ("Plain", "Extended"):
            found = self.json(f"class {name}")
            self.assertEqual(column(found["methods"], "selector"), ["own", "loaded"])
            self.assertEqual(column(found["methods"], "origin"), ["class", "category"])
            self.assertEqual(column(found["properties"], "name"), ["own", "loaded"])
            self.assertEqual(found["protocols"], ["own", "loaded"])

    def test_a_list_of_lists_from_a_report(self):
        """llvm-project pull request 115571."""
        for is_loaded in (True, False):
            core, objc = new_process("x86_64")
            SharedCache(objc, loaded=[False] * 5 + [is_loaded])
            core.write(0x7FF81B3251A8, struct.pack("<IIQ", 8, 1, 0xFFFFFFFFF0000005))
            entry = words(core.app.string("run"), core.app.string("v16@0:8"), 0x1000)
            core.write(0x7FF81B3241B0, struct.pack("<II", 24, 1) + entry)
            objc.add_class("Car", methods=0x7FF81B3251A8 | 1)
            self.open(core)
            methods = self.json("class Car")["methods"]
            self.assertEqual(column(methods, "selector"), ["run"] * is_loaded)

    def test_a_swizzled_small_method(self):
        core, objc = new_process()
        car = objc.add_class("Car", methods=METHODS, small_methods=True)
        self.open(core)
        self.assertIn("swizzled", self.json("class Car")["notes"][0])

        entry = words(car.lists[0][0] + 8 | 1, core.app.function("replacement"))
        table = struct.pack("<QIII4x?", core.heap.add(words(-1, 0) * 3 + entry), 1, 0, 4, True)
        objc.image.variable("_ZN4objcL17smallMethodIMPMapE", table, exported=False)
        objc.image.uuid = bytes(range(16))  # or LLDB would reuse the symbols that it has read
        self.open(core)
        found = self.json("class Car")
        self.assertEqual(column(found["methods"], "symbol"), ["replacement", "-[Car setSpeed:]"])
        self.assertEqual(found["methods"][0]["original_imp"], hex(core.app.symbols["-[Car run]"]))
        self.assertEqual(found["notes"], [])

    def test_cache_forms(self):
        for arch, platform, version, first, second, expected in (
            ("x86_64", "macos", 756, 0x5000, 3 << 32 | 7, (8, 3)),
            ("x86_64", "macos", 841, 0x5000, 3 << 48 | 7, (8, 3)),
            ("x86_64", "macos", 951, 0x5000, 3 << 32 | 7, (8, 3)),
            ("arm64", "ios", 781, 7 << 48 | 0x5000, 3 << 48, (8, 3)),
            ("arm64e", "macos", 951, 7 << 48 | 0x5000, 3 << 32, (8, 3)),
            ("arm64e", "ios", 951, 0x1234 << 48 | 0x5001, 3 << 32, (None, 3)),
        ):
            core, objc = new_process(arch, platform, version=version)
            core.write(objc.add_class("Car").address + 16, words(first, second))
            self.open(core)
            cache = self.json("class Car")["cache"]
            self.assert_has(cache, buckets="0x5000", capacity=expected[0], occupied=expected[1])


class Names(MachOTest):
    def test_two_images_define_a_name(self):
        core, objc = new_process()
        library = core.add_image("/App.app/Frameworks/Kit.framework/Kit")
        objc.add_class("Twin", realized=False)
        objc.add_class("Twin", ivars=[Ivar("_size", "q")], image=library)
        self.open(core)
        for command in ("class", "layout", "class"):
            found = self.json(f"{command} Twin")
            self.assert_has(found, module="Kit", instance_size=16)
            self.assertEqual(column(found["duplicates"], "module"), ["App"])
            self.assertRegex(self.text(f"{command} Twin"), r"(?s)in Kit\n.*in App\n.*2 classes")
        self.assertEqual(len(self.json("classes Twin --module Kit.framework")["classes"]), 1)

    def test_an_image_that_loads_later(self):
        core, objc = new_process()
        objc.add_class("Twin")
        objc.add_class("Twin", realized=False, image=core.add_image("/usr/lib/libLate.dylib"))
        target = self.open(core)
        late = next(m for m in target.module_iter() if m.file.basename == "libLate.dylib")
        target.ClearModuleLoadAddress(late)
        self.assertEqual(self.json("class Twin")["duplicates"], [])
        target.SetModuleLoadAddress(late, 0)
        self.assertEqual(len(self.json("class Twin")["duplicates"]), 1)

    def test_a_class_that_moved_to_a_reserved_address_is_listed_once(self):
        core, objc = new_process()
        cls = objc.add_class("__NSCFType", realized=False, image=objc.image)
        cls.address = core.heap.add(core.read(cls.address, 40))
        objc.realize(cls)
        self.open(core)
        listed = self.json("classes __NSCF*")["classes"]
        self.assertEqual(column(listed, "address"), [hex(cls.address)])

    def test_a_lazily_named_class(self):
        core, objc = new_process()
        cls = objc.add_class("Generic", swift=True, address=core.heap.add(80))
        for each in (cls, cls.meta):
            core.write(each.ro + RO_NAME, words(0))
        self.open(core)
        self.assertIn(None, column(self.json("classes")["classes"], "name"))
        self.assertIn("lazily named", self.text("classes"))
        found = self.json(f"class <lazily named class {cls.address:#x}>")
        self.assertIsNone(found["class"]["name"])
        self.assertIn("named lazily", found["notes"][0])


class Swift(MachOTest):
    def add_user(self, fields):
        """`fields` is {name: (size, the parts of its type)}. Returns the class."""
        ivars = [Ivar(name, "", size) for name, (size, *_) in fields.items()]
        user = self.objc.add_class("_TtC3App4User", None, swift=True, ivars=ivars)
        swift.describe_fields(user, {name: parts for name, (_, *parts) in fields.items()})
        return user

    def setUp(self):
        self.core, self.objc = new_process()

    def test_either_name_and_no_descriptor(self):
        self.objc.add_class("_TtC3App4User", None, swift=True, ivars=[Ivar("friend", "")])
        self.open(self.core)
        for name in ("App.User", "_TtC3App4User", "User"):
            found = self.json(f"layout {name}")
            self.assertEqual(found["class"]["name"], "App.User")
            self.assert_has(found["ivars"][0], name="friend", type=None, strength=None)
        self.error("class App.Usr", r"did you mean App\.User")
        for pattern in ("App.*", "_TtC*"):
            self.assertEqual(len(self.json(f"classes {pattern}")["classes"]), 1)

    def test_generic_classes_are_named_from_their_metadata(self):
        core, objc = new_process("x86_64")
        peer = objc.add_class("Peer")
        lazy, named = (
            objc.add_class(name, swift=True, address=core.heap.add(88))
            for name in ("Lazy", "_TtGC3App3BoxCSo4Peer_")
        )
        core.write(lazy.ro + RO_NAME, words(0))
        swift.instantiate(core, lazy, "App.Box", objc.NSObject)
        swift.instantiate(core, named, "App.Box", peer)
        self.open(core)
        for typed in ("Box<Peer>", "App.Box<Peer>", named.name):
            self.assert_has(
                self.json(f"layout {typed}")["class"], name="App.Box<Peer>", mangled_name=named.name
            )
        found = self.json("class Box<NSObject>")
        self.assertEqual(
            found["class"], {"address": hex(lazy.address), "name": "App.Box<NSObject>"}
        )
        self.error("class Box", "App.Box<NSObject> or App.Box<Peer>")

    def test_swift_names_in_objective_c_types(self):
        encoding = '@"_TtC3App4User<_TtP3App5Named_>"'
        self.objc.add_class("Old", ivars=[Ivar("_user", encoding)])
        self.open(self.core)
        self.assertEqual(self.json("class Old")["ivars"][0]["type"], "App.User<App.Named> *")

    def test_types_and_strengths(self):
        app = self.core.app
        peer, named = (
            swift.descriptor(app, *it) for it in (("class", "App.Peer"), ("protocol", "App.Named"))
        )
        expected = {
            (8, peer): ("App.Peer", "strong"),
            (8, peer, "SgXw"): ("App.Peer?", "weak"),
            (8, peer, "Xo"): ("App.Peer", "unowned"),
            (8, peer, "Xu"): ("App.Peer", "unretained"),
            (16, named, "_pSgXw"): ("App.Named?", "weak"),
            (16, named, "_p"): ("App.Named", "strong"),
            (32, "yp"): ("Any", None),
            (8, "So6UIViewCSg"): ("UIView?", "strong"),
            (8, "6Sentry0A12ViewRenderer_p"): ("Sentry.SentryViewRenderer", None),
            (8, "SaySDyS2SGG"): ("[[String: String]]", "strong"),
            (16, "ySo8NSNumberCSg_ACtcSg"): ("((NSNumber?, NSNumber?) -> Void)?", "strong"),
            (16, "SSSg"): ("String?", None),
            (8, "s5Error_pSg"): ("Error?", None),
            (8, "x"): ("A", None),
            (8, "xSgXw"): ("A?", "weak"),
            (8, "A" * 400): (None, None),
        }
        self.add_user({f"field{at}": field for at, field in enumerate(expected)})
        self.open(self.core)
        found = [(ivar["type"], ivar["strength"]) for ivar in self.json("class App.User")["ivars"]]
        self.assertEqual(found, list(expected.values()))

    def test_a_class_built_for_older_systems_has_the_legacy_bit(self):
        user = self.add_user({"age": (8, "Si")})
        self.core.write(user.address + 32, words(user.ro | 1))
        self.open(self.core)
        self.assertEqual(self.json("class App.User")["ivars"][0]["type"], "Int")

    def test_dump_shows_what_is_bridged_from_foundation(self):
        constant = self.objc.add_class("__NSCFConstantString")
        name = self.core.app.variable(
            "literal", words(constant.address, 0x7C8, self.core.app.string("Lee"), 3)
        )
        other = self.objc.instance(self.objc.add_class("NSPathStore2"))
        array = self.objc.instance(self.objc.add_class("OwnArray"))
        user = self.add_user(
            {
                "name": (16, "SS"),
                "path": (16, "SS"),
                "ids": (8, "SaySiG"),
                "frame": (32, "So6CGRectV"),
            }
        )
        bridged = 1 << 62
        address = self.objc.instance(
            user,
            name=words(3, bridged | name),
            path=words(9, bridged | other),
            ids=bridged | array,
            frame=struct.pack("<4d", 1, 2, 3, 4),
        )
        self.open(self.core)
        ivars = self.json(f"dump {address}")["ivars"]
        frame = {"origin": {"x": 1, "y": 2}, "size": {"width": 3, "height": 4}}
        self.assertEqual(column(ivars, "value"), ["Lee", hex(other), hex(array), frame])
        self.assertEqual(column(ivars[1:3], "class"), ["NSPathStore2", "OwnArray"])

    def test_dump_reads_bridged_strings_and_collections(self):
        values = Values(self.objc)
        title, seven = values.string("héllo", "mutable UTF-16"), values.number(7, "q")
        user = self.add_user({"name": (16, "SS"), "ids": (8, "SaySiG"), "ages": (8, "SDySSSiG")})
        bridged = 1 << 62
        address = self.objc.instance(
            user,
            name=words(5, bridged | title),
            ids=bridged | values.array([seven, seven], "__NSArrayM"),
            ages=bridged | values.dictionary({title: seven}),
        )
        self.open(self.core)
        name, ids, ages = self.json(f"dump {address}")["ivars"]
        self.assertEqual(name["value"], "héllo")
        self.assertEqual(column(ids["references"], "object_value"), [7, 7])
        self.assert_has(ages["references"][1], path='ages["héllo"]', object_value=7)
        self.assertRegex(self.text(f"dump {address}"), r'(?s)\[@7, @7\].*\[@"héllo": @7\]')
        self.assert_has(self.json(f"decode {address}.ages[héllo]"), value=7)

    def test_dump_reads_only_what_is_certain(self):
        peer = self.objc.instance(self.objc.NSObject)
        reference = "So8NSObjectCSg"
        user = self.add_user(
            {
                "age": (8, "Si"),
                "height": (8, "Sd"),
                "owned": (8, reference),
                "watched": (8, reference + "Xw"),
                "lazy": (8, reference + "Sg"),
                "isAdult": (1, "Sb"),
            }
        )
        values = dict(age=-3, height=1.5, owned=peer, watched=peer | 1, lazy=1, isAdult=1)
        address = self.objc.instance(user, **values)
        watcher = self.objc.instance(user, watched=peer)
        self.open(self.core)
        ivars = self.json(f"dump {address}")["ivars"]
        self.assertEqual(column(ivars, "value"), [-3, 1.5, hex(peer), None, None, True])
        self.assert_has(ivars[2], strength="strong", **{"class": "NSObject"})
        self.assertEqual(self.json(f"decode ({address}).owned")["object"], hex(peer))
        self.assertEqual(self.json(f"decode ({watcher}).watched")["object"], hex(peer))


class Damage(MachOTest):
    def test_a_damaged_list_makes_the_answer_partial(self):
        for header in ((24, 0xFFFFFFFF), (0, 1), (12, 1), (24, 1)):
            core, objc = new_process()
            damaged = core.heap.add(struct.pack("<II", *header) + words(1, 1, 1))
            objc.add_class("Car", methods=damaged, class_methods=METHODS)
            self.open(core)
            found = self.json("class Car")
            self.assert_has(found, partial=True, methods=[])
            self.assertEqual(len(found["class_methods"]), 2)
            self.assertRegex(found["notes"][0], "(method list|selector) at 0x")

    def test_damaged_classes_do_not_hide_the_others(self):
        core, objc = new_process()
        objc.add_class("Sound")
        looped, counted = (
            objc.add_class("Looped"),
            objc.add_class("Counted", ivars=[Ivar("_a", "q")]),
        )
        core.write(looped.address + 8, words(looped.address))
        core.write(core.word(counted.ro + 48) + 4, b"\xff" * 4)
        core.app.section("__DATA_CONST", "__objc_classlist").add(words(0x5555555555555550))
        self.open(core)
        listed = self.json("classes --sort padding")
        self.assertTrue(listed["partial"])
        self.assertEqual(len(listed["classes"]), 4)
        self.assertEqual(self.json("layout Sound")["instance_size"], 8)
        self.error("class Looped", "its own superclass")
        self.error("layout Counted", "ivar list at 0x", "4294967295")

    def test_a_loop_among_siblings_ends(self):
        core, objc = new_process()
        first, _, last = (objc.add_class(name) for name in ("A", "B", "C"))
        core.write(first.rw + 24, words(last.address))
        self.open(core)
        listed = self.json("classes")
        self.assertEqual(column(listed["classes"], "name"), ["A", "B", "C", "NSObject"])
        self.assertIn("damaged", listed["notes"][0])

    def test_one_huge_encoding_that_everything_shares(self):
        core, objc = new_process()
        huge = core.heap.add(b'@"' + b"x" * 200_000 + b'"\0')
        offset, name = core.heap.add(words(8)), core.app.string("_big")
        methods = struct.pack("<II", 24, 1000) + words(name, huge, 0) * 1000
        ivars = struct.pack("<II", 32, 1000) + words(offset, name, huge, 8 << 32 | 3) * 1000
        car = objc.add_class("Car", ivars=[Ivar("_a", "q")], methods=core.heap.add(methods))
        core.write(car.ro + 48, words(core.heap.add(ivars)))
        self.open(core)
        self.error("layout Car", "bytes of names and types")
        self.assertIn("names and types pass", " ".join(self.json("class Car")["notes"]))

    def test_names_stay_text(self):
        core, objc = new_process()
        name = "Bad\x1b[2J\n" + "x" * 300
        cls = objc.add_class(name, ivars=[Ivar(name, "{")], methods=[Method(name + ":", "?[")])
        self.open(core)
        for command in (f"class {cls.address}", f"layout {cls.address}", "classes"):
            shown = self.text(command)
            self.assertNotIn("\x1b", shown)
            self.assertLessEqual(max(map(len, shown.splitlines())), 100, shown)

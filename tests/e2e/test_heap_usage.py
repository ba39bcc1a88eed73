"""heap's table: buffers under their owners, globs and retained bytes; and owners of a class."""

from harness.case import DebuggerTest, ProgramTest, only_in
from harness.heap import counts

ENVIRONMENTS = ["live", "core"]

PHOTO, THUMBNAIL = 1 << 20, 16 << 10
ROUNDING = 16 << 10  # the most that an allocator adds to either


def by_owner(found):
    return {row["owner"]: row for row in found["buffers"]}


def by_name(found):
    return {row["name"]: row for row in found["classes"]}


class Gallery(ProgramTest):
    program = "gallery"
    checkpoint = "browsed"

    def test_buffers_appear_under_their_owner(self):
        census = self.json("heap")
        pixels = census["buffers"][0]
        self.assert_has(pixels, owner="Photo._pixels", count=26)
        self.assertIn(pixels["bytes"] - 13 * (PHOTO + THUMBNAIL), range(26 * ROUNDING))
        self.assertEqual(census["buffer_bytes"], sum(row["bytes"] for row in census["buffers"]))
        self.assertEqual(set(by_owner(census)), {"Photo._pixels", None})
        self.assertRegex(self.text("heap").splitlines()[1], r"26 .*# +buffers of Photo\._pixels")
        self.assertEqual(self.json("heap Photo")["buffers"], [pixels])
        self.assertEqual(self.json("heap Visit")["buffers"], [])

    def test_globs(self):
        everything = counts(self.json("heap")["classes"])
        for glob, names in {
            "V*": ["Viewer", "Visit"],
            "“V*”": ["Viewer", "Visit"],
            "*bar": ["Toolbar"],
            "*Block*": ["__NSMallocBlock__"],
            "Vi?it": ["Visit"],
            "[PT]*": ["Photo", "Toolbar"],
            "Nothing*": [],
        }.items():
            with self.subTest(glob):
                found = self.json(f"heap {glob}")
                self.assertEqual(counts(found["classes"]), {n: everything[n] for n in names})
                self.assertEqual(found["count"], sum(everything[n] for n in names))
                self.assertEqual(list(by_owner(found)), ["Photo._pixels"] * ("Photo" in names))
        self.assertEqual(len(self.json("heap Photo *")["instances"]), 26)

    def test_retained_bytes_count_each_block_once(self):
        found = self.json("heap --retained")
        rows, pixels = by_name(found), by_owner(found)["Photo._pixels"]
        by_row = [row["retained_bytes"] for row in rows.values()]
        self.assertEqual(by_row, sorted(by_row, reverse=True))
        self.assertEqual(rows["Viewer"]["retained_bytes"] // PHOTO, 13)
        self.assertEqual(rows["Photo"]["retained_bytes"], rows["Photo"]["bytes"] + pixels["bytes"])
        # The visits are a list, so the first retains all that the others do.
        visits = self.json("heap Visit --retained")
        sizes = [each["retained_bytes"] for each in visits["instances"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual([rows["Visit"]["retained_bytes"], visits["retained_bytes"]], sizes[:1] * 2)
        self.assertEqual(self.json("owners gHistory")["retained_bytes"], sizes[0])
        self.assertGreater(sizes[0], 13 * THUMBNAIL)

    def test_the_owners_of_a_class(self):
        found = self.json("owners Photo")
        self.assert_has(found, count=26)
        leaked, older, newest = found["groups"]
        self.assert_has(leaked, count=13, leaked=True, path=None)
        self.assertIn("capture the Viewer weakly", leaked["cycle"]["fix"]["text"])
        self.assertGreater(leaked["retained_bytes"], 13 * PHOTO)
        self.assert_has(older, count=12, leaked=False, cycle=None)
        names = [step["name"] for step in older["path"]["steps"]]
        self.assertEqual(names, ["gHistory", "_earlier", "_thumbnail"])
        self.assertEqual(newest["example"], self.json("owners gHistory->_thumbnail")["object"])
        self.assertEqual(sum(g["retained_bytes"] for g in found["groups"]), found["retained_bytes"])
        self.assertEqual(self.json("owners Photo --limit 1")["groups"], [leaked])

    def test_a_class_in_other_forms(self):
        for name, count in {"[Photo class]": 26, "__NSMallocBlock__": 13, "NSObject": 0}.items():
            self.assertEqual(self.json(f"owners {name}")["count"], count)
        self.assertGreater(self.json("owners NSObject --subclasses")["count"], 26)
        self.error("owners Phoot", "Photo")
        address = self.json("heap Photo")["class"]["address"]
        self.assert_has(self.json(f"owners {address}"), object=address, owners=[])


@only_in("live")
class Growth(DebuggerTest):
    def test_since_applies_to_every_form(self):
        program = self.start("gallery", "launched")
        self.json("heap --mark")
        program.run_to("browsed")
        before_a_graph = self.json("heap")
        self.assertLess(before_a_graph["scan"]["bytes_read"], PHOTO)
        for form in ("", "--retained", "Photo", "Photo --retained", "P*", "P* --retained"):
            with self.subTest(form):
                found = self.json(f"heap {form} --since")
                self.assertEqual(by_owner(found)["Photo._pixels"]["count"], 24)
                self.assertEqual(
                    by_name(found)["Photo"]["count"] if "classes" in found else found["count"], 24
                )
        viewers = by_name(self.json("heap --since --retained"))["Viewer"]
        self.assertEqual(viewers["retained_bytes"] // PHOTO, 12)
        self.assertEqual(self.json("heap")["buffers"], before_a_graph["buffers"])

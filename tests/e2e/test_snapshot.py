"""snapshot's file, read as a viewer reads it."""

import json

from harness.case import DebuggerTest, only_in
from harness.heap import reachable

ENVIRONMENTS = ["live", "core"]


def records(snapshot, kind):
    meta, numbers = snapshot["snapshot"]["meta"], snapshot[f"{kind}s"]
    fields = meta[f"{kind}_fields"]
    found = [
        dict(zip(fields, numbers[i : i + len(fields)])) for i in range(0, len(numbers), len(fields))
    ]
    for record in found:
        record["type"] = meta[f"{kind}_types"][0][record["type"]]
    assert (
        len(found) * len(fields)
        == len(numbers)
        == snapshot["snapshot"][f"{kind}_count"] * len(fields)
    )
    return found


class Snapshot:
    def __init__(self, path):
        snapshot = json.loads(path.read_text())
        strings = snapshot["strings"]
        width = len(snapshot["snapshot"]["meta"]["node_fields"])
        self.nodes, edges = records(snapshot, "node"), iter(records(snapshot, "edge"))
        self.holds, self.by_address = {}, {}
        for number, node in enumerate(self.nodes):
            node.update(number=number, name=strings[node["name"]], edges=[])
            for edge in (next(edges) for _ in range(node["edge_count"])):
                name, to = edge["name_or_index"], edge["to_node"] // width
                name = name if edge["type"] == "element" else strings[name]
                node["edges"].append((edge["type"], name, to))
                if edge["type"] == "internal":
                    self.by_address[name] = node
                if edge["type"] != "weak":
                    self.holds.setdefault(number, []).append(to)
        assert next(edges, None) is None

    def leader_or_itself(self, node):
        """The file hangs a leaked tangle from one member, to which only the others lead."""
        held = reachable(self.holds, [node["number"]])
        for group in self.nodes:
            if group["name"] in ("(Leaked)", "(Perhaps leaked)"):
                for leader in self.holds.get(group["number"], []):
                    if leader in held:
                        return self.nodes[leader]
        return node

    def retained(self, node):
        """By the definition: what the root no longer reaches without the node."""
        stays = reachable({**self.holds, node["number"]: []}, [0]) - {node["number"]}
        return sum(each["self_size"] for each in self.nodes if each["number"] not in stays)


class Snapshots(DebuggerTest):
    def take(self, program, name="a"):
        path = program.folder / f"{name}.heapsnapshot"
        self.assertEqual(self.json(f'snapshot "{path}"')["file"], str(path.resolve()))
        return Snapshot(path)

    def test_seeded_graphs(self):
        for seed in (1, 2):
            program = self.start("graphs", "last", [seed, 0])
            snapshot = self.take(program)
            self.assertEqual(len(reachable(snapshot.holds, [0])), len(snapshot.nodes))
            ids = {node["id"] for node in snapshot.nodes}
            self.assertEqual((len(ids), max(ids) >> 31), (len(snapshot.nodes), 0))
            for made in program.answers["graph"]["nodes"]:
                node = snapshot.by_address[made["address"]]
                self.assert_has(node, name=made["class"], type="object")
                for field, kind in {"_next": "property", "_weak": "weak"}.items():
                    target = snapshot.by_address.get(made.get(field))
                    if target:
                        self.assertIn((kind, field, target["number"]), node["edges"])
            for each in self.json("heap Node --subclasses --retained")["instances"]:
                node = snapshot.by_address[each["object"]]
                kept = snapshot.retained(snapshot.leader_or_itself(node))
                self.assert_has(each, bytes=node["self_size"], retained_bytes=kept)
                alone = self.json(f"owners {each['object']}")
                self.assertEqual(alone["retained_bytes"], each["retained_bytes"])

    @only_in("live")
    def test_ids_last_from_one_snapshot_to_the_next(self):
        program = self.start("gallery", "launched")
        before = self.take(program, "before")
        program.run_to("browsed")
        after = self.take(program, "after")
        for name, old, new in (("Photo", 2, 24), ("buffer of Photo._pixels", 2, 24)):
            earlier, later = (
                {node["id"] for node in each.nodes if node["name"] == name}
                for each in (before, after)
            )
            self.assertEqual((len(earlier & later), len(later - earlier)), (old, new))
        (leaked,) = [node for node in after.nodes if node["name"] == "(Leaked)"]
        self.assertEqual(after.retained(leaked) >> 20, 13)

    def test_the_file(self):
        program = self.start("gallery")
        self.take(program, "two words – ‘one’")
        self.take(program, "two words – ‘one’")
        source = program.folder / "main.m"
        source.write_text("int main;\n")
        self.error(f"snapshot {source}", "--force")
        self.assertEqual(source.read_text(), "int main;\n")
        self.assertIn(
            "ends in .heapsnapshot", str(self.json(f"snapshot {source} --force")["notes"])
        )
        self.error("snapshot", "name one file")
        self.error("snapshot a b", "name one file")
        self.error(f"snapshot {source} --output {source} --force", "twice")

    def test_a_partial_snapshot_says_so_in_the_file(self):
        path = self.start("many_objects", arguments=["chain", 100_000]).folder / "a.heapsnapshot"
        self.assertTrue(self.json(f"snapshot {path} --timeout 0.000001")["partial"])
        self.assertIn(
            "(partial answer: read", str([node["name"] for node in Snapshot(path).nodes[:8]])
        )

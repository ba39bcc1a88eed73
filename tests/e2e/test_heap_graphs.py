"""heap, owners and cycles on seeded random graphs, against what the program says that it built."""

from collections import Counter

from harness.case import DebuggerTest
from harness.heap import check_tangles, counts, reachable, scan_flags

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]

# The program's name for a reference: the kind, strength and name of the owner that it makes.
REFERENCES = {
    "_next": ("ivar", "strong", "_next"),
    "_pair.held": ("ivar", "strong", "_pair.held"),
    "_items[1]": ("ivar", "strong", "_items[1]"),
    "_strongBlock": ("block", "strong", "captured"),
    "_cellBlock": ("block", "strong", "__block variable"),
    "retainKey": ("association", "strong", "retainKey"),
    "_weak": ("ivar", "weak", "_weak"),
    "_plain": ("ivar", "unretained", "_plain"),
    "_pair.seen": ("ivar", "unretained", "_pair.seen"),
    "_weakBlock": ("block", "weak", "captured"),
    "assignKey": ("association", "unretained", "assignKey"),
}
BLOCK = "__NSMallocBlock__"


class RandomGraphs(DebuggerTest):
    def test_seeds(self):
        program = self.start("graphs", "last", [1, 0])
        with_associations = int(program.has_local_symbols())
        for seed in (1, 2, 3):
            if seed > 1:
                program.arguments = [str(seed), str(with_associations)]
                program.launch("last")
            self.flags = scan_flags(program)
            self.nodes = {node["address"]: node for node in program.answers["graph"]["nodes"]}
            self.references = [
                (address, name, node[name])
                for address, node in self.nodes.items()
                for name in REFERENCES
                if name in node
            ]
            self.strong = {}
            for holder, name, target in self.references:
                if REFERENCES[name][1] == "strong":
                    self.strong.setdefault(holder, []).append(target)
            roots = [address for address, node in self.nodes.items() if node["root"] >= 0]
            self.alive = reachable(self.strong, roots)
            for check in (self.check_census, self.check_owners, self.check_cycles):
                with self.subTest(check.__name__, seed=seed):
                    check()

    def check_census(self):
        expected = Counter(node["class"] for node in self.nodes.values())
        expected[BLOCK] = sum(name.endswith("Block") for _, name, _ in self.references)
        census = self.json(f"heap {self.flags}")
        self.assertEqual(counts(census["classes"]), expected)
        self.assertNotIn("partial", census)
        listed = self.json(f"heap Node --subclasses --limit 0 {self.flags}")["instances"]
        self.assertEqual(
            {each["object"]: each["retain_count"] for each in listed},
            {address: node["count"] for address, node in self.nodes.items()},
        )

    def check_owners(self):
        for address, node in self.nodes.items():
            found = self.json(f"owners {address} {self.flags}")
            expected = Counter(
                (*REFERENCES[name], None if name.endswith("Block") else holder)
                for holder, name, target in self.references
                if target == address
            )
            if node["root"] >= 0:
                name = f"roots + {8 * node['root']}".removesuffix(" + 0")
                expected["global", "unknown", name, None] = 1
            owners = Counter(
                (o["kind"], o["strength"], o["name"], None if o["kind"] == "block" else o["holder"])
                for o in found["owners"]
                if o["kind"] != "stack"
            )
            self.assertEqual(owners, expected, found)
            self.assert_has(found, retain_count=node["count"], unexplained=int(node["root"] >= 0))
            self.assertEqual(found["path"] is not None, address in self.alive)

    def steps_of(self, cycle):
        """The program's references along a cycle, where a block is part of the one before."""
        members = [member for member in cycle["members"] if member["class"] != BLOCK]
        following = members[1:] + members[:1]
        return {(a["object"], a["via"], b["object"]) for a, b in zip(members, following)}

    def check_cycles(self):
        on_cycles = {
            (holder, name, target)
            for holder, name, target in self.references
            if REFERENCES[name][1] == "strong" and holder in reachable(self.strong, [target])
        }
        found = self.json(f"cycles {self.flags}")
        check_tangles(self, found, on_cycles, self.steps_of)
        self.assertEqual(found["possible"], [])
        self.assertEqual({cycle["leaked"] for cycle in found["cycles"]}, {True, False})
        for cycle in found["cycles"]:
            self.assertEqual(cycle["leaked"], min(self.steps_of(cycle))[0] not in self.alive)
        for address in self.nodes:
            own = self.json(f"cycles {address} {self.flags}")["cycles"]
            steps = set().union(*map(self.steps_of, own))
            self.assertLessEqual(steps, on_cycles)
            own_fields = {name for holder, name, _ in on_cycles if holder == address}
            self.assertLessEqual(own_fields, {name for _, name, _ in steps})
            self.assertTrue(all(cycle["members"][0]["object"] == address for cycle in own))

"""test_faults.py's sweeps over what only a Mac has: libmalloc, collections and signed pointers."""

from harness import faults
from harness.fault_case import FaultTest
from macho import Core, Ivar, Property, Runtime
from macho.case import loaded
from macho.foundation import Foundation
from macho.heap import Blocks, Region, add_pool_page

ENVIRONMENTS = ["offline"]


class Sweeps(FaultTest):
    def test_reads_and_allocations(self):
        core = Core("arm64e", "ios")
        objc = Runtime(core, signed=True)
        foundation = Foundation(objc)
        # Without ARC, so that only its property closes the cycles.
        items = Property("items", "T@,&,V_items")
        holder = objc.add_class("Holder", ivars=[Ivar("_items", "@")], properties=[items], flags=0)
        region = Region(core, 0x1_5000_0000, tiny=True)
        subject = objc.instance(holder, 300, address=region.add(16))
        block = Blocks(objc).add("invoke", subject)
        members = foundation.set([subject], "__NSSetM")
        table = foundation.dictionary({block: members}, "__NSDictionaryM")
        objc.store(holder, subject, _items=foundation.array([table], "__NSArrayM"))
        add_pool_page(core, [(subject, 2)])
        core.add_thread(arg1=subject)
        with loaded(self.debugger, core):
            self.assertEqual(len(self.json("cycles")["cycles"]), 2)
            for case in ["cycles", f"owners {subject:#x} --json", f"dump {subject:#x} --depth 3"]:
                for fault in (faults.reads(), faults.allocations()):
                    with self.subTest(case):
                        self.sweep(case, fault)

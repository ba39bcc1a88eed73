"""Writes Mach-O cores that LLDB opens like those of a Mac or an iPhone.

    core = Core("arm64e", "ios")
    objc = Runtime(core, signed=True)
    person = objc.add_class("Person", ivars=[Ivar("_age", "i", 4)], methods=[Method("age")])
    lee = objc.instance(person, count=300, _age=18)
    core.add_thread(arg1=lee)
    core.save("person.core")

| Module   | Job                                                                |
|----------|--------------------------------------------------------------------|
| memory   | A sparse address space, and bump allocators in it                  |
| image    | A Mach-O image made in that memory: sections and symbols           |
| core     | The core file: memory, threads and the list of images              |
| libobjc  | libobjc's variables: isa layout, side tables, tagged pointers      |
| metadata | What a compiler emits: method, ivar, property and protocol lists   |
| runtime  | Classes, categories and instances                                  |
| swift    | Swift's context and field descriptors                              |
| cache    | Method lists and lists of lists as the shared cache has them       |
| holders  | Dispatch objects, run loops, hash and map tables                   |
| loader   | A file that a real linker wrote, mapped as dyld would; `fixups` too |
| code_names | A stripped file's names against its real symbols                 |
| case     | Inside LLDB: `MachOTest`, whose `open(core)` selects a core        |
| cocoa    | Inside LLDB: what LLDB's Foundation formatters make of an object   |

Every call writes to memory at once and returns addresses, so a test can forge a form that has no
builder, or damage one, with `core.write` and `core.heap.add`.
"""

from .core import Core
from .image import Image
from .memory import words
from .metadata import Ivar, Method, Property
from .runtime import Class, Runtime

__all__ = ["Class", "Core", "Image", "Ivar", "Method", "Property", "Runtime", "words"]

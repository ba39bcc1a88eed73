"""Objects with C++ values, after tests/programs/cxx.mm. Each value leads back to its holder.

The names of the types are those that clang emits. The encodings keep only the member that tells
the library, and the size.
"""

import struct

from macho import Ivar, words

_LAMBDA, _BLOCK = "ZL17make_lambda_cyclevE3$_0", "U8__strongU13block_pointerFvvE"
_HAS_CXX_CAPTURES = 1 << 26


class _Library:
    """A value's builder takes the address that the value will have, and returns its bytes."""

    def __init__(self, core):
        self.core, self.app, self.heap = core, core.app, core.heap
        self.constants = core.app.section("__DATA_CONST", "__const")
        self.store_strong = core.app.function("objc_storeStrong")

    def encoding(self, name):
        member, size = self.forms[name.partition("<")[0]]
        return f'{{{name}="{member}"[{size // 8}^v]}}', size

    def destructor(self, symbol, offset, callee=None):
        """A function that passes the address of one member on, by default to be released."""
        code, callee = self.app.function(symbol), callee or self.store_strong
        if self.core.arch == "x86_64":  # add rdi, offset; jmp callee
            body = struct.pack("<3sBBi", b"\x48\x83\xc7", offset, 0xE9, callee - code - 9)
        else:  # add x0, x0, offset; b callee
            jump = 0x14000000 | (callee - code - 4) // 4 % 2**26
            body = struct.pack("<II", 0x91000000 | offset << 10, jump)
        return self.core.write(code, body)

    def vtable(self, name, offset=0):
        """Each of its functions destroys the reference at `offset`."""
        code = self.destructor(f"_ZN{name}D2Ev", offset)
        type_info = self.constants.add(words(self.constants.start, self.app.string(name)))
        return self.constants.add(words(0, type_info, *[code] * 5)) + 16

    def vector(self, *elements):
        start = self.heap.add(words(*elements, 0, 0))
        return words(start, start + 8 * len(elements), start + 8 * len(elements) + 16)

    def shared(self, name, content, uses=1, is_inline=True):
        size = len(self.counts(uses)) + 8
        pointee = 0 if is_inline else self.heap.add(content)
        header = words(self.vtable(name, size)) + self.counts(uses)
        control = self.heap.add(header + (content if is_inline else words(pointee)))
        return words(pointee or control + size, control)

    def hash_table(self, key, value):
        node = self.heap.add(words(*[0] * self.hash_header, key, value))
        return words(self.heap.add(16), 2, node, 1)


class Libcxx(_Library):
    forms = {
        "vector": ("__begin_", 24),
        "map": ("__begin_node_", 24),
        "unordered_map": ("__bucket_list_", 40),
        "unique_ptr": ("__ptr_", 8),
        "shared_ptr": ("__cntrl_", 16),
        "weak_ptr": ("__cntrl_", 16),
        "function": ("__buf_", 48),
    }
    hash_header = 2
    vector_name = "NSt3__16vectorIU8__strongP11objc_objectNS_9allocatorIS3_EEEE"
    vector_destructor = f"_Z{vector_name[:-1]}D2Ev"
    made_shared = "NSt3__120__shared_ptr_emplaceI4BaseNS_9allocatorIS1_EEEE"
    from_new = "NSt3__120__shared_ptr_pointerIP4BaseNS_14default_deleteIS1_EENS_9allocatorIS1_EEEE"

    def __init__(self, core):
        super().__init__(core)
        if core.arch != "x86_64":  # A function's buffer is aligned as a long double is.
            self.forms = {**self.forms, "function": ("__buf_", 32)}

    def string(self, text):
        """Returns the encoding, and the bytes of a long string."""
        fields = [('"__cap_"Q', 49), ('"__size_"Q', len(text)), ('"__data_"*', self.heap.add(text))]
        if self.core.arch != "x86_64":
            fields = [fields[2], fields[1], ('"__cap_"Q', 1 << 63 | 48)]
        members, values = zip(*fields)
        return f"{{basic_string<char>={''.join(members)}}}", words(*values)

    def counts(self, uses):
        return words(uses - 1, 0)

    def tree(self, at, first, second):
        root = self.heap.add(words(0, 0, at + 8, 1) + second)
        left = self.heap.add(words(0, 0, root, 0) + first)
        self.core.write(root, words(left))
        return words(left, root, 2)

    def function(self, at, target, captured):
        name = f"NSt3__110__function6__funcI{target}NS_9allocatorIiEEFvvEEE"
        return words(self.vtable(name, 8), captured, 0, at, at)[: self.forms["function"][1]]


class Libstdcxx(_Library):
    forms = {
        "vector": ("_M_end_of_storage", 24),
        "map": ("_M_node_count", 48),
        "unordered_map": ("_M_single_bucket", 56),
        "unique_ptr": ("_M_head_impl", 8),
        "shared_ptr": ("_M_pi", 16),
        "weak_ptr": ("_M_pi", 16),
        "function": ("_M_manager", 32),
    }
    hash_header = 1
    vector_name = "St6vectorIU8__strongP11objc_objectSaIS2_EE"
    vector_destructor = f"_ZN{vector_name}D2Ev"
    made_shared = "St23_Sp_counted_ptr_inplaceI4BaseSaIvELN9__gnu_cxx12_Lock_policyE2EE"
    from_new = "St15_Sp_counted_ptrIP4BaseLN9__gnu_cxx12_Lock_policyE2EE"

    def string(self, text):
        encoding = '{basic_string<char>="_M_p"*"_M_string_length"Q"_M_local_buf"[16c]}'
        return encoding, words(self.heap.add(text), len(text), 48, 0)

    def counts(self, uses):
        return struct.pack("<II", uses, 1)

    def tree(self, at, first, second):
        root = self.heap.add(words(1, at + 8, 0, 0) + second)
        left = self.heap.add(words(0, root, 0, 0) + first)
        self.core.write(root + 16, words(left))
        return words(0, 0, root, left, root, 2)

    def function(self, at, target, captured):
        manager = self.app.function(f"_ZNSt17_Function_handlerIFvvE{target}E10_M_managerEv")
        return words(self.heap.add(words(captured)), 0, manager, manager)


def _add_block(objc, blocks, library, holder):
    """It captures a __block vector and a plain one."""
    core = objc.core
    destroy = core.app.function(library.vector_destructor)
    dispose = library.destructor("__Block_byref_object_dispose_", 48, destroy)
    flags = 1 << 28 | 1 << 24 | 1 << 25 | 2
    cell = core.heap.add(
        words(0, 0, 72 << 32 | flags, dispose, dispose, 0) + library.vector(holder)
    )
    core.write(cell + 8, words(cell))
    block = blocks.add("__cxx_block_invoke", cell, *struct.unpack("<3Q", library.vector(holder)))
    name = f"_ZTS{library.vector_name}"
    descriptor = core.word(block + 24)
    core.app.symbol(f"__block_descriptor_64_ea8_32r40c{len(name)}{name}_e5_v8l", descriptor)
    core.write(descriptor + 40, words(0x010))
    core.write(block + 8, words(core.word(block + 8) | _HAS_CXX_CAPTURES))
    return block


def add_cxx_holder(objc, blocks, library):
    """Returns the class, an instance, and a block that it holds."""
    core = objc.core
    string, text = library.string(b"a text too long for a short string")
    named = {
        "lambda": "function<void ()>",
        "wrapper": "function<void ()>",
        "items": "vector<id, std::allocator<id>>",
        "pairs": "vector<std::pair<long, Holder *>>",
        "opaque": "vector<Derived>",
        "by_name": "map<std::string, id>",
        "by_number": "unordered_map<int, __weak id>",
        "unique": "unique_ptr<std::vector<id>>",
        "detail": "unique_ptr<Base>",
        "shared": "shared_ptr<Base>",
        "from_new": "shared_ptr<Base>",
        "weak": "weak_ptr<Base>",
        "expired": "weak_ptr<std::string>",
    }
    ivars = [Ivar("block", "@?", 8, "strong")]
    ivars += [Ivar(name, *library.encoding(kind)) for name, kind in named.items()]
    vector, size = library.encoding(named["items"])
    ivars += [
        Ivar("text", string, len(text)),
        Ivar("panel", f'{{Panel="tag"q"rows"[1{vector}]}}', 8 + size),
        Ivar("derived", '{Derived="object"@"tag"i}', 16),
        Ivar("raw", "^{Shape=^^?@}"),
    ]
    cls = objc.add_class("Holder", ivars=ivars)
    holder = objc.instance(cls, 14)
    at = {name: holder + ivar.offset for name, ivar in cls.ivars.items()}
    library.destructor("-[Holder .cxx_destruct]", 8)
    library.destructor("_ZN4BaseD2Ev", 0)
    block = _add_block(objc, blocks, library, holder)
    shared = library.shared(library.made_shared, words(holder))
    values = {
        "block": block,
        "lambda": library.function(at["lambda"], _LAMBDA, holder),
        "wrapper": library.function(at["wrapper"], _BLOCK, block),
        "items": library.vector(0, holder),
        "pairs": library.vector(1, holder),
        "opaque": library.vector(0, 1),
        "by_name": library.tree(at["by_name"], text + words(0), text + words(holder)),
        "by_number": library.hash_table(4, holder),
        "unique": core.heap.add(library.vector(holder)),
        "detail": core.heap.add(words(holder)),
        "shared": shared,
        "from_new": library.shared(library.from_new, words(holder), is_inline=False),
        "weak": shared,
        "expired": library.shared(library.made_shared.replace("Base", "Gone"), words(0), uses=0),
        "text": text,
        "panel": words(7) + library.vector(holder),
        "derived": holder,
        "raw": core.heap.add(words(library.vtable("N6shapes7PolygonILi5EEE"), 0)),
    }
    for name, value in values.items():
        core.write(at[name], value if isinstance(value, bytes) else words(value))
    return cls, holder, block

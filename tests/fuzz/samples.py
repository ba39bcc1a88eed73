"""Well-formed texts: they fill the worlds, and the parsers' fuzzers start from them."""

POINT = '{CGPoint="x"d"y"d}'

# Encoding: size.
ENCODINGS = {
    **dict.fromkeys("cCB", 1),
    **dict.fromkeys("sS", 2),
    **dict.fromkeys("iIlLf", 4),
    **dict.fromkeys(["q", "Q", "d", "r*", ":", "#", "^?", "^@", "^{Opaque=}", "Aq", "jf"], 8),
    **dict.fromkeys(["t", "T", "D", POINT, "[2@]", "[2[2i]]", "[16c]", '{?="a"@"Node""b"@?}'], 16),
    '{Flags="a"b1"b"b7""b0"c"b20"d"c}': 8,
    "{Packed=ci}": 5,
    '(Either="n"q"o"@"f"[2f])': 8,
    '{vector<int, std::allocator<int>>="begin"^i"end"^i}': 16,
    "[40s]": 80,
    '@"_TtC3App4User<_TtP3App5Named_>"': 8,
    "@?<v@?@>": 8,
    "^[4^?]": 8,
    "": 16,
}

METHOD_TYPES = ["v24@0:8@16", "Vv16@0:8", "{CGPoint=dd}40@0:8r^{A=[2i]}16no^@24@?32"]

ATTRIBUTES = [
    'T@"NSString",C,N,V_next',
    'T@"<_TtP3App5Named_>",W,N,V_parent',
    "TB,R,GisOn,SturnOn:,V_v2",
    "T{pair<int, long>=iq},D",
    "T@?,&,V_action",
    "T^[3(U=if)],?",
]

# Mangled type: size.
SWIFT_TYPES = {
    "Si": 8,
    "Sb": 1,
    "SS": 16,
    "So8NSObjectCSg": 8,
    "So8NSObjectCSgXw": 8,
    "3App4UserCXo": 8,
    "yXlXu": 8,
    "SDySSSaySiGG": 8,
    "3App5Named_p": 16,
    "s5Error_pSg": 8,
    "Si1a_S2dt": 24,
    "ySiYaYbKc": 16,
    "yyXB": 8,
    "yyXC": 8,
    "ypXp": 8,
    "3App8UserNameV0b4ListC0OyAA3BoxVGm": 8,
    "ScTySis5NeverOG": 8,
    "So6CGRectV": 32,
}

SWIFT_NAMES = ["_TtC3App4User", "_TtCCs5OuterP3abc5Inner", "_TtP3App5Named_", "_TtGCs5ArraySi_"]

DESCRIPTOR_SYMBOLS = [
    "__block_descriptor_64_e8_32s40r48w_e5_v8?0l",
    "__block_descriptor_96_ea8_32n11_8_8_s0_s8_80c5Thing_e5_v8?0l",
]

COMMAND_LINES = [
    "decode self->_next.parent",
    "decode --json (Node *)$obj",
    "decode --word=0x011d800100008295 --layout x86_64 --count-rule count",
    "decode --tagged split 0x8000_0000_0000_0193ULL --obfuscator 0b101",
    "decode <Node: 0x600000c00010; frame = (0 0; 1 1); layer = <CALayer: 0x1>>",
    "decode (Node *) $0 = 0x600000c00010",
    'decode (id) 0x600000c00010 @"hi"',
    "decode 0x600000c00010: 0x1 0x2",
    "decode \u201cgShared\u201d, \u2014json",
    "decode -- -1",
    "decode self->isa",
    "decode --word 0x600000c00010: 95 82 00 00 01 80 1d 01",
    "decode 2020-01-02 03:04:05.6 0x1a Info 0x0 -[Node x]: sent to instance 0x600000c00010",
    "decode frame #0: 0x100001000 f(a=0x600000c00010, b=0x600000c00020) -dealloc",
    "classes \u201c\uff0aNo de\u201d\u00a0\u2013module=a\u2019s",
    "decode **(id **)self->_v15",
    "decode Node",
    "dump (pair.pointer[1]).self!._v24[1] --depth 1 --words 4 --all",
    "dump --json items[1]",
    "dump row[0]?._v27.a",
    "refcount --json reference.isOn",
    "refcount $arg1",
    "refcount some.number",
    "layout [Node class]",
    "layout _OBJC_CLASS_$_Nod",
    "class App.User.self",
    "method self @selector(at:in:do:)",
    "method reason: -[Node(A) run]: sent",
    "method [self at:(1) in:[a b] do:c];",
    "method Node + (void)setNext:(id)next;",
    "method $arg1 $arg2",
    "classes --json N[a-z]*e --module /x/App.app --sort padding",
    "heap Node --subclasses --limit 2 --range [0x600000c00000-0x600000c00400) --timeout 9.5s",
    "owners _next --range 0x600000c00000+256",
    "cycles --help",
    "runtime -h",
    "trace start self --stop-at-count 2 --max-events 5",
    "trace report nil --events",
]

# The offset to stop at, then a function that saves its first argument and makes a call.
FUNCTIONS = [
    "0e 55 4889e5 53 57 4889fb e800000000 4885c0 74f6 c9 c3",
    "10 fd7bbea9 fd030091 e00701a9 00000094 e0ffffb4 fd7bc2a8 c0035fd6",
]
CRASH_MESSAGES = [
    b"\0-[Feed reload:]: unrecognized selector sent to instance 0x600000c04030",
    b"\0*** -[Feed retain]: message sent to deallocated instance 0x1f0",
    b"\0Cannot form weak reference to instance (0x1f0) of class Feed.",
]

"""The text of one generated program. Guilty and innocent functions are named and shaped alike."""

import dataclasses

VERBS = """load show update prepare handle refresh apply render layout sync fetch present configure
    process submit index export decode schedule validate measure select""".split()
NOUNS = """Avatar Feed Photo Banner Draft Invoice Route Track Message Profile Album Session Badge
    Receipt Chart Preview Comment Ticket Poster Folder""".split()
ROLES = "Cell View Loader Store Presenter Request Operation Model".split()


@dataclasses.dataclass(frozen=True)
class Function:
    name: str  # as a backtrace spells it
    call: str  # an expression, for a place where `item` is in scope if the function takes it


class Source:
    """Every name ends in the seed, so that programs can share an executable."""

    def __init__(self, random, seed, has_arc):
        self.random = random
        self.seed = seed
        self.has_arc = has_arc
        self.controller_class = f"Controller{seed}"
        self.controller = f"controller{seed}"
        self.helpers = []  # balanced functions that any other may call
        self._names = set()
        self._declarations = []
        self._definitions = []
        self._methods = []

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def either(self, arc, manual):
        return arc if self.has_arc else manual

    def name(self, firsts=VERBS, seconds=NOUNS):
        while True:
            name = f"{self.pick(*firsts)}{self.pick(*seconds)}{self.seed}"
            if name not in self._names:
                self._names.add(name)
                return name

    def variable(self, type_name):
        """Declares a global."""
        name = self.name(["current", "shared", "last", "pending", "active"])
        self._declarations.append(f"{type_name} {name};")
        return name

    def function(self, statements, takes_item=True, result="void", verbs=VERBS, attribute=""):
        """Defines a C function, or a method of the controller or of its class."""
        name = self.name(verbs)
        form = self.pick("function", "function", "-", "-", "+")
        if form == "function":
            parameter, argument = ("Item *item", "item") if takes_item else ("void", "")
            self.c_function(f"{attribute} {result} {name}({parameter})", statements)
            return Function(name, f"{name}({argument})")
        parameter, colon, argument = ("(Item *)item", ":", "item") if takes_item else ("", "", "")
        self._methods.append((f"{form} ({result}){name}{colon}{parameter}", statements))
        receiver = self.controller if form == "-" else self.controller_class
        return Function(
            f"{form}[{self.controller_class} {name}{colon}]",
            f"[{receiver} {name}{colon}{argument}]",
        )

    def c_function(self, signature, statements):
        self._declarations.append(f"{signature.strip()};")
        self._definitions.append(definition(f"NOINLINE {signature.strip()}", statements))

    def new_class(self, methods, ivars="", properties=""):
        """Defines a class from {signature: statements}, and returns its name."""
        name = self.name(NOUNS, ROLES)
        interface, implementation = class_text(name, methods.items(), ivars, properties)
        self._declarations.append(interface)
        self._definitions.append(implementation)
        return name

    def text(self, controller_properties):
        interface, implementation = class_text(
            self.controller_class, self._methods, "", controller_properties
        )
        variable = f"{self.controller_class} *{self.controller};"
        parts = [interface, variable, *self._declarations, implementation, *self._definitions]
        return "\n".join(parts) + "\n"


def definition(signature, statements):
    return "\n".join([f"{signature} {{", *(f"    {line}" for line in statements if line), "}"])


def class_text(name, methods, ivars, properties):
    signatures = [f"{signature};" for signature, _ in methods]
    interface = [f"@interface {name} : NSObject {{ {ivars} }}", properties, *signatures, "@end"]
    bodies = [definition(signature, statements) for signature, statements in methods]
    return "\n".join(interface), "\n".join([f"@implementation {name}", *bodies, "@end"])

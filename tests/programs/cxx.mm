// C++ values in ivars, captures and __block variables: their values, the cycles that they close,
// and sound look-alikes of those. objc-cc: -std=c++17
#include "checkpoint.h"
#include "scrub.h"

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// The library's own copy of this code has the usual layout.
#ifdef _LIBCPP_ABI_ALTERNATE_STRING_LAYOUT
template class std::basic_string<char>;
#endif

#define NOINLINE __attribute__((noinline))

struct Base {
    id object;
};
struct Derived : Base {
    int tag;
};
struct Loose {
    __unsafe_unretained id unretained;
    __weak id weak;
};
struct LooseDerived : Loose {
    id own;
};
struct Panel {
    long tag;
    std::vector<id> items;
};

// Its destructor retains and releases an object that it does not own.
struct Watcher {
    __unsafe_unretained id watched;
    ~Watcher() {
        __attribute__((objc_precise_lifetime)) id kept = watched;
        [kept self];
    }
};

namespace shapes {
struct Shape {
    virtual ~Shape() = default;
    id owner;
};
template <int Sides> struct Polygon : Shape {};
} // namespace shapes

struct Descending {
    bool operator()(int a, int b) const {
        return a > b;
    }
};

// It is not the standard library's, whatever its name.
template <class T> struct vector { T first, second, third; };

@interface Values : NSObject {
  @public
    std::string empty, brief, longest_brief, lengthy;
    std::vector<int> numbers, none;
    std::vector<std::string> words;
    std::vector<std::vector<double>> rows;
    std::vector<std::pair<char, long>> pairs;
    std::vector<Derived> opaque;
    std::map<std::string, int> ages;
    std::map<int, long, Descending> many;
    std::set<short> small;
    std::multiset<int> repeats;
    std::unordered_map<int, std::string> names;
    std::unordered_set<long> squares;
    std::set<Values *> objects;
    std::vector<__weak id> watched;
    std::shared_ptr<std::string> shared, unshared;
    std::weak_ptr<std::string> weak, expired;
    std::unique_ptr<int> unique;
    std::unique_ptr<shapes::Shape> shape;
    shapes::Shape *raw;
    std::function<void()> unset, block;
    Panel panel;
    vector<long> impostor;
}
@end
@implementation Values
@end

@interface Holder : NSObject {
  @public
    Derived derived;
    LooseDerived loose;
    Panel panel;
    std::vector<id> items;
    std::vector<__weak id> weak_items;
    std::vector<__unsafe_unretained id> unretained_items;
    std::vector<std::vector<Holder *>> rows;
    std::vector<uintptr_t> handles;
    std::map<int, std::vector<uintptr_t>> handles_by_number;
    std::map<std::string, id> by_name;
    std::map<int, __weak id> weak_by_number;
    std::set<Holder *> members;
    std::unordered_map<int, Holder *> by_number;
    std::unique_ptr<std::vector<id>> unique;
    std::unique_ptr<Panel> detail;
    std::shared_ptr<Base> shared;
    std::shared_ptr<Watcher> watcher;
    std::shared_ptr<std::vector<id>> shared_items;
    std::weak_ptr<Base> weak;
    std::function<void()> function;
    void (^block)(void);
}
@end
@implementation Holder
@end

static Values *values;
static void (^closure)(void);
static std::shared_ptr<std::string> second_owner;

template <class Container, class Print>
static void note_all(const char *key, const Container &container, Print print) {
    begin_note("values", key);
    const char *separator = "";
    putchar('[');
    for (const auto &element : container) {
        printf("%s", separator);
        print(element);
        separator = ", ";
    }
    puts("]}");
}

NOINLINE static void fill_values() {
    Values *v = values = [Values new];
    v->brief = "Lee";
    v->longest_brief = std::string(v->brief.capacity(), 's');
    v->lengthy = std::string(300, 'x') + "é";
    v->numbers = {3, -1, 4, 1, 5};
    v->numbers.pop_back();
    v->words = {"one", std::string(40, 'w'), ""};
    v->rows = {{1.5}, {}, {2.5, 3.5}};
    v->pairs = {{'a', 1}, {'b', -2}};
    v->opaque.resize(3);
    v->ages = {{"Lee", 41}, {"Ada", 36}, {std::string(30, 'z'), 7}};
    v->small = {5, -3, 9};
    v->repeats = {2, 1, 2};
    for (int i = 0; i < 200; i++) {
        v->many[i * 7919 % 1000] = i;
        v->squares.insert((long)i * i);
    }
    // malloc does not clear a block, so a string's spare room may seem to point to a map's node.
    v->lengthy.reserve(400);
    char *node = (char *)&*v->many.rbegin() - 4 * sizeof(void *);
    memcpy(v->lengthy.data() + 320, &node, sizeof node);
    v->names = {{1, "one"}, {2, "two"}, {30, "thirty"}};
    Values *other = [Values new];
    v->objects.insert(other);
    v->watched = {other, nil};
    second_owner = v->shared = std::make_shared<std::string>("shared");
    v->weak = v->shared;
    v->expired = std::make_shared<std::string>("gone");
    v->unique = std::make_unique<int>(42);
    v->shape = std::make_unique<shapes::Polygon<5>>();
    v->raw = v->shape.get();
    v->block = ^{
        (void)other;
    };
    v->panel = {7, {other}};
    v->impostor = {1, 2, 3};

    std::string title = "title";
    std::vector<int> steps = {1, 2};
    __block std::vector<long> log = {8, 9};
    closure = ^{
        log.push_back((long)(title.size() + steps.size()));
    };

    note_object("values", POINTER(v));
    note_object("other", POINTER(other));
    note_memory("closure", POINTER(closure));
    note_text("values", "longest_brief", v->longest_brief.c_str());
    note_text("values", "lengthy", v->lengthy.c_str());
    note_pointer("values", "shared", v->shared.get());
    note_number("values", "use_count", v->shared.use_count());
    note_pointer("values", "opaque", v->opaque.data());
    note_number("values", "opaque_bytes", sizeof(Derived) * v->opaque.size());
    note_all("squares", v->squares, [](long square) { printf("%ld", square); });
    note_all("many", v->many, [](auto pair) { printf("[%d, %ld]", pair.first, pair.second); });
    note_all("names", v->names,
             [](auto pair) { printf("[%d, \"%s\"]", pair.first, pair.second.c_str()); });
}

static Holder *holder(const char *label) {
    Holder *made = [Holder new];
    note_memory(label, POINTER(made));
    return made;
}

static Holder *watching_a_leak;

NOINLINE static void make_cycles() {
    watching_a_leak = [Holder new];
    Holder *h = holder("inherited");
    h->derived.object = h;
    h = holder("element");
    h->items = {[NSObject new], h};
    h = holder("member's element");
    h->panel.items = {h};
    h = holder("nested");
    h->rows = {{}, {nil, h}};
    h = holder("map");
    h->by_name = {{"a", nil}, {"me", h}, {"z", nil}};
    h = holder("set");
    h->members = {h};
    h = holder("hash table");
    h->by_number = {{-4, h}, {5, nil}};
    h = holder("unique");
    h->unique.reset(new std::vector<id>{h});
    h = holder("unique class");
    h->detail.reset(new Panel{0, {h}});
    h = holder("shared class from new");
    h->shared.reset(new Base{h});
    h = holder("shared");
    h->shared = std::make_shared<Base>();
    h->shared->object = h;
    h->weak = watching_a_leak->weak = h->shared; // neither holds it
    h = holder("shared from new");
    h->shared_items.reset(new std::vector<id>{h});
    h = holder("function's block");
    h->function = ^{
        (void)h;
    };

    h = holder("capture");
    std::vector<id> captured = {h};
    h->block = ^{
        (void)captured;
    };
    h = holder("shared in cell");
    __block auto shared = std::make_shared<Base>();
    shared->object = h;
    h->block = ^{
        shared.reset();
    };
    h = holder("inherited in cell");
    __block Derived derived;
    derived.object = h;
    h->block = ^{
        derived.tag = 0;
    };
}

NOINLINE static void make_lambda_cycle() {
    Holder *h = holder("lambda");
    h->function = [h] {};
}

// Each has a retain that only this array explains, so no count rules out a wrong reference.
static Holder *sound[9];
static Holder *watched;
static Holder *damaged;
static std::shared_ptr<Base> kept_base;

NOINLINE static void make_look_alikes() {
    for (auto &h : sound)
        h = [Holder new];
    sound[0]->weak_items = {sound[0]};
    sound[1]->unretained_items = {sound[1]};
    sound[2]->items = {nil, sound[2]};
    sound[2]->items.pop_back();
    // Nothing clears the slot of an object that is released, once the code is optimized.
    sound[3]->items = {nil, nil};
    sound[3]->items.pop_back();
    *(void **)(void *)(sound[3]->items.data() + 1) = POINTER(sound[3]);
    for (auto *handles : {&sound[3]->handles, &sound[3]->handles_by_number[1]}) {
        *handles = {0, (uintptr_t)POINTER(sound[3])};
        handles->pop_back();
    }
    sound[4]->weak_by_number[1] = sound[4];
    kept_base = std::make_shared<Base>();
    kept_base->object = sound[5];
    sound[5]->weak = kept_base;
    sound[6]->loose.weak = sound[6];
    sound[7]->function = [h = sound[7]] {};
    sound[7]->function = nullptr;
    sound[8]->loose.unretained = sound[8];
    watched = [Holder new];
    watched->watcher = std::make_shared<Watcher>();
    watched->watcher->watched = watched;
    // Its capacity reaches over the rest of the heap, whose pointers must still count.
    damaged = [Holder new];
    damaged->items = {[NSObject new]};
    ((uintptr_t *)(void *)&damaged->items)[2] += 1 << 20;
    note_memory("watched", POINTER(watched));
    note_memory("weak element", POINTER(sound[0]));
    note_memory("unretained element", POINTER(sound[1]));
    note_memory("popped", POINTER(sound[3]));
    note_memory("weak base", POINTER(sound[6]));
    note_memory("unretained base", POINTER(sound[8]));
}

int main() {
    keep_stdout_out_of_the_heap();
    @autoreleasepool {
        fill_values();
        make_look_alikes();
    }
    scrub();
    checkpoint("sound");
    @autoreleasepool {
        make_cycles();
        make_lambda_cycle();
    }
    scrub();
    checkpoint("leaked");
    return 0;
}

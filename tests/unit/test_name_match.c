// Which typed names stand for a Swift class.
#include "runtime_model/objc/classes/name_match.h"
#include "tests/unit/check.h"

TEST(a_name_may_be_shortened_only_at_its_dots_and_arguments) {
    static const struct {
        const char *typed, *name;
        rm_name_match expected;
    } cases[] = {
        {"App.Node", "App.Node", RM_NAME_IS_EXACT},
        {"Node", "App.Node", RM_NAME_IS_SHORTER},
        {"Outer.Inner", "App.Outer.Inner", RM_NAME_IS_SHORTER},
        {"Box< Swift.Int >", "App.Box<Int>", RM_NAME_IS_SHORTER},
        {"Box<(Int)->Void>", "App.Box<(Int) -> Void>", RM_NAME_IS_SHORTER},
        {"Box<Optional<Array<Node>>>", "App.Box<[App.Node]?>", RM_NAME_IS_SHORTER},
        {"Box<Dictionary<Int, (Int, Int)>>", "App.Box<[Int: (Int, Int)]>", RM_NAME_IS_SHORTER},
        {"Box", "App.Box<(Int) -> App.Box<Int>>", RM_NAME_LACKS_ARGUMENTS},
        {"Box<Box>", "App.Box<App.Box<Int>>", RM_NAME_LACKS_ARGUMENTS},
        {"Inner", "App.Outer<Int>.Inner", RM_NAME_LACKS_ARGUMENTS},
        {"Outer<Int>.Inner", "App.Outer<Int>.Inner", RM_NAME_IS_SHORTER},
        {"", "App.Node", RM_NAME_DIFFERS},
        {"ode", "App.Node", RM_NAME_DIFFERS},
        {"App", "App.Node", RM_NAME_DIFFERS},
        {"Kit.Node", "App.Node", RM_NAME_DIFFERS},
        {"Swift.Node", "App.Node", RM_NAME_DIFFERS},
        {"Node<Int>", "App.Node", RM_NAME_DIFFERS},
        {"Outer", "App.Outer<Int>.Inner", RM_NAME_DIFFERS},
        {"Box<Int", "App.Box<Int>", RM_NAME_DIFFERS},
        {"Box<Int>", "App.Box<Int8>", RM_NAME_DIFFERS},
        {"Box<Int>", "App.Box<Int?>", RM_NAME_DIFFERS},
        {"Int", "App.Box<Int>", RM_NAME_DIFFERS},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_EQUAL(rm_match_swift_name(cases[i].typed, cases[i].name), cases[i].expected);
}

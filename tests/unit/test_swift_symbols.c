// The names are those that swift-demangle gives, without labels and types.
#include "runtime_model/swift/symbols.h"
#include "tests/unit/fake_target.h"

static rm_swift_function parse(const char *symbol) {
    return rm_parse_swift_symbol(fake_open(fake_libobjc("x86_64", false)), symbol);
}

TEST(functions_are_named) {
    static const char *const cases[][2] = {
        {"$s3App4freeyyF", "App.free"},
        {"$s3AppyycfU_", "closure #1 in App"},
        {"$s3App4FeedC5twinsyyFyycfU0_TA", "closure #2 in App.Feed.twins"},
        {"$s3App4FeedC5twinsyyFyycfU_TATm", "merged closure #1 in App.Feed.twins"},
        {"$s3App4FeedC3asyyySiFyyYacfU_TY0_", "closure #1 in App.Feed.asy"},
        {"$s3App3ObsC3addyyxFyxcfU_Si_TG5TA", "closure #1 in App.Obs.add"},
        {"$s3App3genyyx_q_s5UInt8VAA4FeedCtAA1PRzr0_lFyycfU_", "closure #1 in App.gen"},
        {"$s3App4FeedC2lzyycvgyycfU_", "closure #1 in App.Feed.lz.getter"},
        {"$s3App4FeedC1dyycvpfiyycfU_", "closure #1 in App.Feed.d"},
        {"$s3App8watchersSayAA7WatcherCGvp", "App.watchers"},
        {"$s3App4FeedC4nameACSS_tcfc", "App.Feed.init"},
        {"$s3App4FeedCfD", "App.Feed.deinit"},
        {"$s3App4FeedC9precisionS2i_tcig", "App.Feed.subscript.getter"},
        {"$sSa6appendyyxnF", "Array.append"},
        {"$sSa3AppSiRszlE3sumSiyF", "Array.sum"},
        {"$sSo8NSObjectC3AppE3runyyFTo", "NSObject.run"},
        {"$s3App5OuterO5InnerVAASeRzrlE3runyyF", "App.Outer.Inner.run"},
        {"$s8BigStore0B4ItemC4sellyyF", "BigStore.StoreItem.sell"},
        {"$s3App4Item33_0123456789ABCDEF0123456789ABCDEFLLV3runyyF", "App.Item.run"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK_STRING(parse(cases[i][0]).name, cases[i][1]);
}

TEST(a_rarer_form_gets_no_name_rather_than_a_wrong_one) {
    static const char *const cases[] = {
        "main",
        "$s",
        "$s3App99Feed",
        "$s3App4FeedCMa",                 // a metadata accessor
        "$s3App4FeedCSgWOe",              // an outlined release
        "$s3App1SVAA1PA2aDP1fyyFTW",      // a protocol witness
        "$s3App3runyyF6helperL_yyF",      // a local function
        "$s3App4FeedC2eeoiySbAC_ACtFZ",   // an operator
        "$s3App4FeedCAAVADycfC",          // a type that is named by a substitution
        "$s3App4FeedCIegg_ACIegn_TRTA.7", // a thunk
    };
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++)
        CHECK(!parse(cases[i]).name);
}

TEST(a_thunk_may_have_its_function_built_in) {
    rm_swift_function plain = parse("$sIeg_ytIegr_TRTA.11");
    CHECK(plain.is_thunk && !plain.built_in);
    CHECK_STRING(parse("$sIeg_ytIegr_TR14$s3App4freeyyFTf3npf_n").built_in, "$s3App4freeyyF");
}

TEST(a_method_that_is_taken_as_a_value_is_implicit) {
    CHECK(parse("$s3App4FeedC5boundyyFyycACcfu_yycfu0_TA").is_implicit);
    CHECK(!parse("$s3App4FeedC5twinsyyFyycfU_").is_implicit);
}

/* Reading rules, built in and the user's. */
#include "unit.h"

#include "config/rules.h"

#include <string.h>

#define ABOUT "reason = r\nsource = s\n"

static const struct rule *named(rule_list rules, const char *name)
{
    EACH (const struct rule, rule, rules)
        if (gv_same(rule->name, name)) return rule;
    return NULL;
}

static rule_list parsed(struct arena *arena, const char *text)
{
    rule_list rules = {0};
    const char *problem = gv_built_in_rules(arena, &rules);
    if (!problem) problem = gv_parse_rules(arena, "my.ini", text, &rules);
    if (problem) fail_msg("%s", problem);
    return rules;
}

static void built_in_rules_have_sources_and_deny_nothing_for_ever(void **state)
{
    rule_list rules = parsed(*state, "");
    assert_true(rules.count > 10);
    EACH (const struct rule, rule, rules) {
        assert_true(gv_starts(rule->source, "https://"));
        assert_null(rule->file);
        if (rule->deny)
            assert_true(rule->match.driver_version.before || rule->match.ggml_version.before);
    }
}

/* They are read by a shorter way, which checks little and knows only `key = value`. */
static void built_in_rules_are_what_their_files_say(void **state)
{
    rule_list read = {0};
    text_list warnings = {0};
    const char *problem = gv_load_rules(*state, SOURCE_DIR "/rules", &read, &warnings);
    if (problem) fail_msg("%s", problem);
    EACH (struct rule, rule, read) rule->file = NULL;
    assert_string_equal(gv_rules_json(*state, parsed(*state, "")), gv_rules_json(*state, read));
}

static void every_key_reaches_its_field(void **state)
{
    rule_list rules = parsed(*state, "\n[ My_Rule ] # mine\n"
                                     "API = ROCm, vul*\nvendor = 10DE\ndevice = A (x, y), 0x1586\n"
                                     "device = B\narchitecture = gfx11*\nkind = Integrated\n"
                                     "driver = radv\nos = Linux\nchecks = blas\n"
                                     "driver_version_from = 1.9\ndriver-version-before = 1.10\n"
                                     "ggml-version-from = 0.9\nggml-version-before = 2\n"
                                     "deny = host_compute\n"
                                     "mark = npu, repeats, shares-uuid, translated\n"
                                     "remedy = A_{node} = 1,2\nremedy = UNSET B\n"
                                     "advice = reboot; then retry\n"
                                     "reason = see #12\nsource = https://example.org/a#b\n");
    const struct rule *rule = &rules.at[rules.count - 1];
    const struct rule_match *match = &rule->match;
    assert_string_equal(rule->name, "my-rule");
    assert_string_equal(rule->file, "my.ini");
    assert_int_equal(rule->line, 2);
    assert_string_equal(gv_join(*state, match->apis, "|"), "hip|vul*");
    assert_int_equal(match->vendor, 0x10de);
    assert_string_equal(gv_join(*state, match->devices, "|"), "A (x, y)|0x1586|B");
    assert_true(gv_list_has(match->architectures, "gfx11*") && gv_list_has(match->drivers, "radv"));
    assert_true(gv_list_has(match->systems, "linux") && gv_list_has(match->checks, "blas"));
    assert_true(match->kind == KIND_INTEGRATED && rule->kind == KIND_NPU);
    assert_string_equal(match->driver_version.from, "1.9");
    assert_string_equal(match->driver_version.before, "1.10");
    assert_string_equal(match->ggml_version.from, "0.9");
    assert_string_equal(match->ggml_version.before, "2");
    assert_true(!rule->deny && rule->deny_host_compute);
    assert_true(rule->repeats && rule->shares_uuid && rule->translated);
    assert_string_equal(gv_value(rule->remedy, "A_{node}"), "1,2");
    assert_true(gv_variable(rule->remedy, "B") && !gv_value(rule->remedy, "B"));
    assert_string_equal(rule->advice, "reboot; then retry");
    assert_string_equal(rule->reason, "see #12");
    assert_string_equal(rule->source, "https://example.org/a#b");
}

static void assert_devices(struct arena *arena, const char *lines, const char *wanted)
{
    const char *text = gv_format(arena, "[a]\n%s\ndeny = [\"route\"]\n" ABOUT, lines);
    const struct rule *rule = named(parsed(arena, text), "a");
    assert_string_equal(gv_join(arena, rule->match.devices, "|"), wanted);
    assert_true(rule->deny);
}

static void lists_may_be_typed_as_in_other_formats(void **state)
{
    static const char *const lines[] = {
        "device = [\"A\", \"B [x], #2\"]",
        "device = [ 'A','B [x], #2', ] # both",
        "\"device\": [\"A\", \"B [x], #2\"],",
        "device == [A, \"B [x], #2\"]",
        "device = [\n  \"A\", # a = b\n\n  \"B [x], #2\",\n]",
        "device = [\"A\",\n  \"B [x], #2\"]",
        "device = [\"A\", \"B [x], #2\"",
        "device:\n  - A\n  - 'B [x], #2' # last",
        "device = \"A\" \"B [x], #2\"",
    };
    for (size_t i = 0; i < COUNT(lines); i++) assert_devices(*state, lines[i], "A|B [x], #2");
    assert_devices(*state, "device = [AMD/ATI] Navi [RX]", "[AMD/ATI] Navi [RX]");
    assert_devices(*state, "device = []", "[]");
    assert_devices(*state, "device = [Navi [RX], B]", "Navi [RX]|B");

    rule_list rules = parsed(*state, "[a]\napi = hip\nremedy = [\"A=1,2\", \"B=\"]\n" ABOUT);
    assert_string_equal(gv_value(named(rules, "a")->remedy, "A"), "1,2");
    assert_string_equal(gv_value(named(rules, "a")->remedy, "B"), "");
}

static void a_pci_address_gets_its_one_spelling(void **state)
{
    text_list spellings = gv_split(*state,
                                   "c2:00.0 00000000:C2:00.0 0000:c2:00 pci-0000:c2:00.0 "
                                   "pci@0000:c2:00.0 pci-0000_c2_00_0 PCI:194:0:0 PCI:194@0:0:0 "
                                   "pci:0000:c2:00.0 /sys/bus/pci/devices/0000:c2:00.0",
                                   ' ');
    EACH (const char *, spelling, spellings)
        assert_devices(*state, gv_format(*state, "device = %s", *spelling), "0000:c2:00.0");
    assert_devices(*state, "device = A_b, 0:1, 0000:c2:*", "A_b|0:1|0000:c2:*");
}

static void a_name_replaces_or_disables_an_earlier_rule(void **state)
{
    rule_list rules = parsed(*state, "[Dozen]\napi = vulkan\ndeny = route\n" ABOUT
                                     "[vulkan-coopmat]\ndisabled = yes\n");
    assert_int_equal(rules.count, parsed(*state, "").count - 1);
    assert_true(named(rules, "dozen")->deny && !named(rules, "dozen")->translated);
    assert_null(named(rules, "vulkan-coopmat"));
}

static void mistakes_are_refused_and_change_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"api = hip", "my.ini:1: a rule starts with its name"},
        {"[a", ":1: a heading must be alone"},
        {"[]", ":1: a rule needs a name"},
        {"[a]\n[A]", ":2: line 1 has a rule of this name"},
        {"[a]\narchitectures = x", ":2: \"architectures\" is not a key of a rule; did you mean"},
        {"[a]\napi =", ":2: api needs a value"},
        {"[a]\napi = ,", "the list is empty"},
        {"[a]\napi = vulcan", "did you mean \"vulkan\""},
        {"[a]\narchitecture = gfx1031 gfx1032", "needs commas"},
        {"[a]\nos = linus", "did you mean \"linux\""},
        {"[a]\nvendor = nvida", "did you mean \"nvidia\""},
        {"[a]\nvendor = 0x", "is not a PCI id"},
        {"[a]\nvendor = amd\nvendor = intel", ":3: vendor is given twice"},
        {"[a]\nkind = unknown", "is not a kind"},
        {"[a]\ndriver-version-from = >= 3", "is not a version"},
        {"[a]\ndeny = yes", "choose from route, host-compute"},
        {"[a]\nmark = discrete, integrated", "one kind only"},
        {"[a]\nremedy = A", "write NAME=VALUE"},
        {"[a]\nremedy = A=1 B=1", "a remedy line of its own"},
        {"[a]\nremedy = $(x)=1", "is not the name of a variable"},
        {"\n[a]\napi = hip\n" ABOUT, ":2: the rule \"a\" does nothing"},
        {"[a]\ndeny = route\n" ABOUT, "would match every device"},
        {"[a]\napi = hip\ndeny = route\nsource = s", "has no reason"},
        {"[a]\napi = hip\ndeny = route\nreason = r", "has no source"},
        {"[a]\napi = hip\ndeny = route\nchecks = blas\n" ABOUT, "only count for a remedy"},
        {"[a]\napi = hip\ndeny = route\nremedy = A=1\n" ABOUT, "never tried"},
        {"[a]\nggml-version-from = 2\nggml-version-before = 2.0\ndeny = route\n" ABOUT,
         "matches no version"},
        {"[dozen]\ndisabled\n[vulkan-copmat]\ndisabled", "did you mean \"vulkan-coopmat\""},
    };
    rule_list rules = parsed(*state, "");
    size_t count = rules.count;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *problem = gv_text_or(gv_parse_rules(*state, "my.ini", cases[i][0], &rules), "");
        if (!strstr(problem, cases[i][1])) fail_msg("%s gives: %s", cases[i][0], problem);
        assert_int_equal(rules.count, count);
    }
}

static void a_file_of_countless_short_pieces_is_refused(void **state)
{
    static const char *const pieces[] = {"os=linux\n", "device=a,b,c,d,e,f,g,h\n",
                                         "device:\n- a\n- b\n"};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        text_list lines = {0};
        APPEND(*state, lines, "[a]\ndeny = route\n" ABOUT);
        while (lines.count * strlen(pieces[i]) < 2000000) APPEND(*state, lines, pieces[i]);
        rule_list rules = {0};
        const char *problem = gv_parse_rules(*state, "my.ini", gv_join(*state, lines, ""), &rules);
        assert_mentions(gv_text_or(problem, ""), "at most 200000 lines and list items");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(built_in_rules_are_what_their_files_say),
        ARENA_TEST(built_in_rules_have_sources_and_deny_nothing_for_ever),
        ARENA_TEST(every_key_reaches_its_field),
        ARENA_TEST(lists_may_be_typed_as_in_other_formats),
        ARENA_TEST(a_pci_address_gets_its_one_spelling),
        ARENA_TEST(a_name_replaces_or_disables_an_earlier_rule),
        ARENA_TEST(mistakes_are_refused_and_change_nothing),
        ARENA_TEST(a_file_of_countless_short_pieces_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

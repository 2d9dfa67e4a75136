/* What a record leaves out, what reading one refuses, and what the cache keeps. */
#include "survey/cache_entry.h"
#include "survey/record.h"
#include "survey/variables.h"
#include "unit.h"

#include <string.h>

#define FIRST "9f31c2aa7be04d11a5e6000c29d4f7b3"
#define FIRST_TOKEN "GPU-9f31c2aa-7be0-4d11-a5e6-000c29d4f7b3"
#define SECOND "9f3107e51c6a49d2b8f0aa5e13c7d964"
#define SECOND_TOKEN "GPU-9f3107e5-1c6a-49d2-b8f0-aa5e13c7d964"

static struct survey through_record(struct arena *arena, const struct survey *survey,
                                    const char *user, const char *host, const char *home)
{
    struct private_names private_names = {{&user, 1, 0}, {&host, 1, 0}, {&home, 1, 0}};
    struct survey result = {0};
    const char *problem =
        gv_read_record(arena, "r", gv_write_record(arena, survey, &private_names), &result);
    assert_string_equal(gv_text_or(problem, ""), "");
    return result;
}

static struct survey survey_of(struct arena *arena, const char *output, struct sighting *sightings,
                               size_t count)
{
    struct survey survey = {.inventory.os = "linux"};
    for (size_t i = 0; i < count; i++) {
        sightings[i].api = "cuda";
        sightings[i].name = gv_text_or(sightings[i].name, "GPU");
    }
    APPEND(arena, survey.trials,
           (struct trial){.output = output, .sightings = {sightings, count, 0}});
    return survey;
}

static const char *redacted(struct arena *arena, const char *text, const char *user,
                            const char *host, const char *home)
{
    struct survey survey = survey_of(arena, text, &(struct sighting){.name = "NVIDIA H100"}, 1);
    return through_record(arena, &survey, user, host, home).trials.at[0].output;
}

static void names_and_homes_are_removed(void **state)
{
    assert_string_equal(redacted(*state, "Alice@lab7.example.org, LAB7: /nfs/a/l/x.so malice",
                                 "alice", "lab7.example.org", "/nfs/a/l/"),
                        "user2@host, host: /home/user/x.so malice");
    assert_string_equal(redacted(*state, "C:\\Users\\Jo Ann\\a.dll c:/users/jo ann/b.dll", "joann",
                                 "PC-7", "C:\\Users\\Jo Ann"),
                        "C:\\Users\\user\\a.dll c:/users/user/b.dll");
    assert_string_equal(
        redacted(*state, "/root/a /home/bob/a /home/eve/a by bob /rooted", "root", "lab7", "/root"),
        "/home/user/a /home/user3/a /home/user4/a by user3 /rooted");
}

static void names_that_are_also_hardware_change_no_fact(void **state)
{
    assert_string_equal(redacted(*state, "NVIDIA H100 /home/nvidia/libnvidia-ml.so nvidia@h100",
                                 "nvidia", "h100", "/home/nvidia"),
                        "NVIDIA H100 /home/user/libnvidia-ml.so user@host");
    assert_string_equal(redacted(*state, "/opt/rocm/llama-cli llama@rocm", "llama", "rocm", "/"),
                        "/opt/rocm/llama-cli user@host");
    struct survey survey = survey_of(*state, NULL, NULL, 0);
    survey.trials.at[0].outcome.status = STATUS_BUSY;
    gv_set(*state, &survey.variables, "VK_DRIVER_FILES", "/srv/vk/a.json");
    survey = through_record(*state, &survey, "vk", "busy", "/");
    assert_string_equal(gv_value(survey.variables, "VK_DRIVER_FILES"), "/srv/user/a.json");
    assert_int_equal(survey.trials.at[0].outcome.status, STATUS_BUSY);
}

static void ids_are_replaced_alike_everywhere(void **state)
{
    struct sighting seen[] = {{.uuid = FIRST, .token = FIRST_TOKEN, .luid = "b2d4010000000000"},
                              {.uuid = SECOND, .token = SECOND_TOKEN},
                              {.uuid = FIRST}};
    struct survey survey = survey_of(
        *state, "0x9F31C2AA7BE04D11A5E6000C29D4F7B3 9f3107e5 GPU-accelerated", seen, COUNT(seen));
    gv_set(*state, &survey.variables, "CUDA_VISIBLE_DEVICES", "GPU-9f31c,GPU-9f31,GPU-9f31d,0");
    gv_set(*state, &survey.trials.at[0].order.setup.edits, "CUDA_VISIBLE_DEVICES", SECOND_TOKEN);
    survey = through_record(*state, &survey, "u", "h", "/");

    const struct trial *trial = &survey.trials.at[0];
    const struct sighting *now = trial->sightings.at;
    assert_string_not_equal(now[0].uuid, FIRST);
    assert_string_not_equal(now[0].luid, seen[0].luid);
    assert_string_equal(now[0].uuid, now[2].uuid);
    assert_true(strcmp(now[0].uuid, now[1].uuid) > 0);
    assert_string_equal(gv_join(*state, gv_split(*state, now[0].token + 4, '-'), ""), now[0].uuid);
    assert_string_equal(trial->order.setup.edits.at[0].value, now[1].token);
    assert_true(gv_same_any_case(
        trial->output, gv_format(*state, "0x%s %.8s GPU-accelerated", now[0].uuid, now[1].uuid)));

    text_list mask = gv_split(*state, survey.variables.at[0].value, ',');
    assert_false(gv_contains_any_case(survey.variables.at[0].value, "9f31"));
    assert_true(gv_starts(now[0].token, mask.at[0]) && !gv_starts(now[1].token, mask.at[0]));
    assert_true(gv_starts(now[0].token, mask.at[1]) && gv_starts(now[1].token, mask.at[1]));
    assert_true(!gv_starts(now[0].token, mask.at[2]) && !gv_starts(now[1].token, mask.at[2]));
    assert_string_equal(mask.at[3], "0");
}

static void a_report_is_redacted_as_the_record_is(void **state)
{
    const char *user = "alice", *host = "lab7", *text = "alice@lab7: /home/bob/a " FIRST_TOKEN;
    struct private_names names = {{&user, 1, 0}, {&host, 1, 0}, {0}};
    struct survey survey = survey_of(*state, text, &(struct sighting){.uuid = FIRST}, 1);
    const char *report = gv_redact_text(*state, &survey, &names, text);
    assert_true(gv_starts(report, "user@host: /home/user2/a GPU-") && !strstr(report, "9f31"));
    assert_string_equal(report, gv_redact_survey(*state, &survey, &names).trials.at[0].output);
    assert_ptr_equal(survey.trials.at[0].output, text);

    survey = survey_of(*state, NULL, NULL, 0);
    assert_string_equal(gv_redact_text(*state, &survey, &names, text), report);
}

static void placeholders_stay(void **state)
{
    struct sighting seen[] = {{.uuid = "00000000000000000000000000000000"},
                              {.uuid = "58580000000000000000000000000000", .token = "GPU-XX"},
                              {.uuid = "00000000c20000000000000000000000", .pci = "0000:c2:00.0"},
                              {.uuid = FIRST}};
    struct survey survey = survey_of(*state, NULL, seen, COUNT(seen));
    const struct sighting *now =
        through_record(*state, &survey, "u", "h", "/").trials.at[0].sightings.at;
    for (size_t i = 0; i < 3; i++) assert_string_equal(now[i].uuid, seen[i].uuid);
    assert_string_equal(now[1].token, "GPU-XX");
}

static const char *refusal(struct arena *arena, const char *text)
{
    struct survey survey = {0};
    return gv_text_or(gv_read_record(arena, "r.json", text, &survey), "");
}

static const char *with_sighting(struct arena *arena, const char *members)
{
    return gv_format(arena,
                     "{\"format\": 1, \"inventory\": {\"os\": \" Linux\"}, \"trials\": [\n"
                     "{\"order\": {\"action\": \"list\"}, \"output\": \"[\\\",\"},\n"
                     "{\"order\": {\"action\": \"check\"}, \"Sightings\": [{\"name\": \"x\",\n"
                     "\"api\": \" CUDA \",\n%s}]}]}",
                     members);
}

static void a_refusal_names_file_place_and_cause(void **state)
{
    assert_string_equal(refusal(*state, with_sighting(*state, "\"index\": -2")),
                        "r.json: trials[1].sightings[0].index: must be from -1 to 1023");
    assert_string_equal(refusal(*state, with_sighting(*state, "\n\"uuid\": \"12\"")),
                        "r.json: trials[1].sightings[0].uuid: \"12\" is not 32 hexadecimal digits");
    assert_string_equal(refusal(*state, with_sighting(*state, "\"status\": \"fine\"")),
                        "r.json: trials[1].sightings[0].status: \"fine\" is not a known word");
    assert_true(gv_starts(refusal(*state, "{\n\"format\": 2}"), "r.json: format: 2 is newer"));
    assert_true(gv_starts(refusal(*state, "{\n\n\"format\" 1}"), "r.json:3: not valid JSON"));
    assert_string_equal(refusal(*state, with_sighting(*state, "\"API\": \"hip\"")),
                        "r.json: trials[1].sightings[0].api: is given twice");
    assert_string_equal(refusal(*state, " \n"), "r.json: the file is empty");
}

static void values_get_their_one_spelling(void **state)
{
    struct survey survey = {0};
    const char *text = with_sighting(
        *state, "\"pci\": \"C2:00.0 \", \"uuid\": \"9F31C2AA-7BE0-4D11-A5E6-000C29D4F7B3\"");
    assert_null(gv_read_record(*state, "r", text, &survey));
    const struct sighting *sighting = survey.trials.at[1].sightings.at;
    assert_string_equal(survey.inventory.os, "linux");
    assert_string_equal(sighting->api, "cuda");
    assert_string_equal(sighting->pci, "0000:c2:00.0");
    assert_string_equal(sighting->uuid, FIRST);
}

static void only_variables_that_can_matter_are_kept(void **state)
{
    static const char *const names[] = {
        "CUDA_VISIBLE_DEVICES", "LLAMA_ARG_DEVICE", "NO_OVERLAY", "FIX_3_NOW",   "NVIDIA_API_KEY",
        "LLAMA_API_KEY",        "LLAMA_ARG_MODEL",  "NVM_DIR",    "VK_APP_TOKEN"};
    variable_list environment = {0};
    for (size_t i = 0; i < COUNT(names); i++) gv_set(*state, &environment, names[i], "");
    gv_set(*state, &environment, "ROCM_MIRROR", "https://me:secret@example.org");
    struct inventory inventory = {0};
    APPEND(*state, inventory.layers, (struct layer){.off_variable = "NO_OVERLAY"});
    struct rule rule = {0};
    gv_set(*state, &rule.remedy, "FIX_{node}_NOW", "1");

    variable_list kept =
        gv_relevant_variables(*state, environment, &inventory, (rule_list){&rule, 1, 0});
    assert_int_equal(kept.count, 4);
    for (size_t i = 0; i < kept.count; i++) assert_non_null(gv_value(kept, names[i]));
}

static void any_damage_to_a_cache_entry_is_noticed(void **state)
{
    struct cache_entry entry = {.key = 7, .limits.long_busy = 9, .trial.outcome.status = STATUS_OK};
    struct cache_entry read;
    APPEND(*state, entry.libraries, "/a\nb.so");
    size_t size;
    char *bytes = (char *)gv_pack_entry(*state, &entry, &size);
    assert_true(gv_unpack_entry(*state, bytes, size, &read));
    assert_true(read.key == 7 && read.limits.long_busy == 9);
    assert_true(gv_same_texts(read.libraries, entry.libraries));
    for (size_t i = 0; i < size; i++) {
        assert_false(gv_unpack_entry(*state, bytes, i, &read));
        bytes[i] ^= 1;
        assert_false(gv_unpack_entry(*state, bytes, size, &read));
        bytes[i] ^= 1;
    }
}

static bool lasts(enum status status, const char *detail, const char *output)
{
    struct sighting sighting = {.outcome = {.status = status, .detail = detail}};
    return gv_is_lasting(&(struct trial){
        .outcome.status = STATUS_OK, .sightings = {&sighting, 1, 0}, .output = output});
}

static void only_verdicts_are_kept(void **state)
{
    (void)state;
    assert_true(lasts(STATUS_CRASHED, "SIGSEGV", "no kernels"));
    assert_true(lasts(STATUS_UNTESTED, NULL, NULL));
    assert_true(lasts(STATUS_OK, NULL, "Permission denied"));
    assert_true(lasts(STATUS_TIMEOUT, NULL, "Permission denied"));
    assert_false(lasts(STATUS_BUSY, NULL, NULL));
    assert_false(lasts(STATUS_NO_PERMISSION, NULL, NULL));
    assert_false(lasts(STATUS_UNTESTED, "the probe ran out of memory", NULL));
    assert_true(lasts(STATUS_CRASHED, "SIGABRT", "cannot write the cache: Permission denied"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(names_and_homes_are_removed),
        ARENA_TEST(names_that_are_also_hardware_change_no_fact),
        ARENA_TEST(ids_are_replaced_alike_everywhere),
        ARENA_TEST(a_report_is_redacted_as_the_record_is),
        ARENA_TEST(placeholders_stay),
        ARENA_TEST(a_refusal_names_file_place_and_cause),
        ARENA_TEST(values_get_their_one_spelling),
        ARENA_TEST(only_variables_that_can_matter_are_kept),
        ARENA_TEST(any_damage_to_a_cache_entry_is_noticed),
        ARENA_TEST(only_verdicts_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

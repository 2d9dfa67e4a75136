#include "model/shapes.h"

#include "model/message.h"

static const char *const filter_words[] = {"none", "search-path", "mirror", NULL};
static const char *const form_words[] = {"native",   "linked",  "plugin",    "extra",
                                         "adapters", "program", "framework", NULL};
static const char *const action_words[] = {"list",   "check",   "command", "model",
                                           "search", "measure", "ask",     NULL};
static const char *const task_words[] = {"generate", "embed", "rank", NULL};
static const char *const report_words[] = {"stage", "sighting", "outcome", "done", NULL};

static const struct field outcome_fields[] = {
    FIELD(outcome, status, WORD, .flags = FIELD_ALWAYS, .words = gv_status_words),
    FIELD(outcome, stage, WORD, .words = gv_stage_words),
    FIELD(outcome, check, TEXT, .flags = 0),
    FIELD(outcome, detail, TEXT, .flags = 0),
};
const struct shape gv_outcome_shape = SHAPE(outcome, outcome_fields);

static const struct field variable_fields[] = {
    FIELD(variable, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(variable, value, TEXT, .flags = FIELD_ALWAYS),
    FIELD(variable, is_vendors_folder, BOOL, .flags = 0),
};
const struct shape gv_variable_shape = SHAPE(variable, variable_fields);

static const struct field setup_fields[] = {
    FIELD(setup, edits, LIST, .shape = &gv_variable_shape),
    FIELD(setup, withheld, TEXTS, .flags = 0),
    FIELD(setup, opencl_filter, WORD, .words = filter_words),
};
static const struct shape setup_shape = SHAPE(setup, setup_fields);

static const struct field driver_fields[] = {
    FIELD(driver, id, TEXT, .flags = FIELD_REQUIRED),
    FIELD(driver, api, TEXT, .flags = FIELD_REQUIRED),
    FIELD(driver, library, TEXT, .flags = FIELD_REQUIRED),
    FIELD(driver, manifest, TEXT, .flags = 0),
    FIELD(driver, form, WORD, .words = form_words),
    FIELD(driver, architectures, TEXTS, .flags = 0),
    FIELD(driver, listed_again, BOOL, .flags = 0),
    FIELD(driver, problem, OBJECT, .shape = &gv_outcome_shape),
    FIELD(driver, built_on, TEXT, .flags = 0),
    FIELD(driver, lacks, TEXTS, .flags = 0),
    FIELD(driver, found_in, TEXTS, .flags = 0),
    FIELD(driver, library_path, TEXT, .flags = 0),
};
static const struct shape driver_shape = SHAPE(driver, driver_fields);

static const struct field layer_fields[] = {
    FIELD(layer, name, TEXT, .flags = FIELD_REQUIRED), FIELD(layer, manifest, TEXT, .flags = 0),
    FIELD(layer, library, TEXT, .flags = 0),           FIELD(layer, off_variable, TEXT, .flags = 0),
    FIELD(layer, off_value, TEXT, .flags = 0),
};
static const struct shape layer_shape = SHAPE(layer, layer_fields);

static const struct field adapter_fields[] = {
    FIELD(adapter, pci, TEXT, .flags = 0),
    FIELD(adapter, luid, TEXT, .flags = 0),
    FIELD(adapter, name, TEXT, .flags = 0),
    FIELD(adapter, vendor, U32, .flags = 0),
    FIELD(adapter, product, U32, .flags = 0),
    FIELD(adapter, kind, WORD, .words = gv_kind_words),
    FIELD(adapter, kernel_driver, TEXT, .flags = 0),
    FIELD(adapter, kernel_driver_version, TEXT, .flags = 0),
    FIELD(adapter, architecture, TEXT, .flags = 0),
    FIELD(adapter, kfd_node, TEXT, .flags = 0),
    FIELD(adapter, vram_bytes, U64, .flags = 0),
    FIELD(adapter, used_vram_bytes, U64, .flags = 0),
    FIELD(adapter, load_file, TEXT, .flags = 0),
    FIELD(adapter, gtt_bytes, U64, .flags = 0),
    FIELD(adapter, denied_nodes, TEXTS, .flags = 0),
    FIELD(adapter, missing_nodes, TEXTS, .flags = 0),
};
static const struct shape adapter_shape = SHAPE(adapter, adapter_fields);

static const struct field stored_fields[] = {
    FIELD(stored_option, flag, TEXT, .flags = FIELD_REQUIRED),
    FIELD(stored_option, value, TEXT, .flags = FIELD_REQUIRED),
    FIELD(stored_option, is_preset, BOOL, .flags = 0),
    FIELD(stored_option, section, U32, .flags = 0),
};
static const struct shape stored_shape = SHAPE(stored_option, stored_fields);

static const struct field model_fields[] = {
    FIELD(model, is_named, BOOL, .flags = 0),
    FIELD(model, is_recalled, BOOL, .flags = 0),
    FIELD(model, is_only_stored, BOOL, .flags = 0),
    FIELD(model, problem, TEXT, .flags = 0),
    FIELD(model, task, WORD, .words = task_words),
    FIELD(model, bytes, U64, .flags = 0),
    FIELD(model, traits, TEXTS, .flags = 0),
    FIELD(model, options, TEXTS, .flags = 0),
    FIELD(model, settings, LIST, .shape = &gv_variable_shape),
    FIELD(model, held, LIST, .shape = &gv_variable_shape),
    FIELD(model, parsers, TEXTS, .flags = 0),
    FIELD(model, name, TEXT, .flags = 0),
    FIELD(model, server, TEXTS, .flags = 0),
    FIELD(model, companions, TEXTS, .flags = 0),
    FIELD(model, stored, TEXTS, .flags = 0),
    FIELD(model, files, TEXTS, .flags = 0),
};
static const struct shape model_shape = SHAPE(model, model_fields);

static const struct field run_fields[] = {
    FIELD(model_run, arguments, TEXTS, .flags = 0),   FIELD(model_run, batch, U32, .flags = 0),
    FIELD(model_run, is_reference, BOOL, .flags = 0), FIELD(model_run, room, TEXT, .flags = 0),
    FIELD(model_run, moment, TEXT, .flags = 0),
};
static const struct shape run_shape = SHAPE(model_run, run_fields);

static const struct field answers_fields[] = {
    FIELD(answers, rows, TEXTS, .flags = 0),
    FIELD(answers, confidence, U32, .flags = 0),
    FIELD(answers, context, U32, .flags = 0),
    FIELD(answers, layers, U32, .flags = 0),
    FIELD(answers, offloaded, U32, .flags = 0),
    FIELD(answers, can_fit, BOOL, .flags = 0),
    FIELD(answers, found, TEXTS, .flags = 0),
    FIELD(answers, prompt, OBJECT, .shape = &gv_rate_shape),
    FIELD(answers, generation, OBJECT, .shape = &gv_rate_shape),
    FIELD(answers, loads, LIST, .shape = &gv_load_shape),
};
static const struct shape answers_shape = SHAPE(answers, answers_fields);

static const struct field package_fields[] = {
    FIELD(package, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(package, version, TEXT, .flags = 0),
    FIELD(package, folder, TEXT, .flags = 0),
    FIELD(package, api, TEXT, .flags = 0),
    FIELD(package, is_framework, BOOL, .flags = 0),
    FIELD(package, from_conda, BOOL, .flags = 0),
    FIELD(package, is_its_ggml, BOOL, .flags = 0),
};
static const struct shape package_shape = SHAPE(package, package_fields);

static const struct field cpu_only_fields[] = {
    FIELD(cpu_only, by, TEXT, .flags = 0),
    FIELD(cpu_only, is_default, BOOL, .flags = 0),
};
static const struct shape cpu_only_shape = SHAPE(cpu_only, cpu_only_fields);

static const struct field installed_fields[] = {
    FIELD(installed, interpreter, TEXT, .flags = 0),
    FIELD(installed, packages, LIST, .shape = &package_shape),
    FIELD(installed, unused, TEXTS, .flags = 0),
    FIELD(installed, others, TEXTS, .flags = 0),
    FIELD(installed, may_use_any_api, BOOL, .flags = 0),
    FIELD(installed, is_guessed, BOOL, .flags = 0),
    FIELD(installed, problem, TEXT, .flags = 0),
    FIELD(installed, cpu_only, OBJECT, .shape = &cpu_only_shape),
    FIELD(installed, checker, TEXTS, .flags = 0),
    FIELD(installed, first_folder, TEXT, .flags = 0),
    FIELD(installed, named_place, U64, .flags = 0),
};
static const struct shape installed_shape = SHAPE(installed, installed_fields);

static const struct field program_fields[] = {
    FIELD(program, path, TEXT, .flags = 0),
    FIELD(program, folder, TEXT, .flags = 0),
    FIELD(program, ggml, TEXT, .flags = 0),
    FIELD(program, ggml_base, TEXT, .flags = 0),
    FIELD(program, bundle, TEXT, .flags = 0),
    FIELD(program, flaws, TEXTS, .flags = 0),
    FIELD(program, search_first, TEXTS, .flags = 0),
    FIELD(program, search_last, TEXTS, .flags = 0),
    FIELD(program, apis, TEXTS, .flags = 0),
    FIELD(program, family, TEXT, .flags = 0),
    {.key = "is_llama", .type = FIELD_BOOL, .offset = offsetof(struct program, of_first_family)},
    FIELD(program, ignores_variables, BOOL, .flags = 0),
    FIELD(program, loads_plugins, BOOL, .flags = 0),
    FIELD(program, is_script, BOOL, .flags = 0),
    FIELD(program, is_from_conda, BOOL, .flags = 0),
    FIELD(program, stored, LIST, .shape = &stored_shape),
    FIELD(program, has_config, BOOL, .flags = 0),
    FIELD(program, has_read_presets, BOOL, .flags = 0),
    FIELD(program, model, OBJECT, .shape = &model_shape),
    FIELD(program, installed, OBJECT, .shape = &installed_shape),
    FIELD(program, lister, TEXTS, .flags = 0),
};
static const struct shape program_shape = SHAPE(program, program_fields);

static const struct field loader_fields[] = {
    FIELD(loader, api, TEXT, .flags = FIELD_REQUIRED),
    FIELD(loader, library, TEXT, .flags = FIELD_REQUIRED),
};
static const struct shape loader_shape = SHAPE(loader, loader_fields);

static const struct field inventory_fields[] = {
    FIELD(inventory, os, TEXT, .flags = FIELD_REQUIRED),
    FIELD(inventory, machine, TEXT, .flags = 0),
    FIELD(inventory, container, TEXT, .flags = 0),
    FIELD(inventory, elevated, BOOL, .flags = 0),
    FIELD(inventory, memory_bytes, U64, .flags = 0),
    FIELD(inventory, available_bytes, U64, .flags = 0),
    FIELD(inventory, program, OBJECT, .shape = &program_shape),
    FIELD(inventory, drivers, LIST, .shape = &driver_shape),
    FIELD(inventory, spares, LIST, .shape = &driver_shape),
    FIELD(inventory, loaders, LIST, .shape = &loader_shape),
    FIELD(inventory, layers, LIST, .shape = &layer_shape),
    FIELD(inventory, adapters, LIST, .shape = &adapter_shape),
};
const struct shape gv_inventory_shape = SHAPE(inventory, inventory_fields);

static const struct field order_fields[] = {
    FIELD(order, action, WORD, .flags = FIELD_REQUIRED, .words = action_words),
    FIELD(order, drivers, TEXTS, .flags = 0),
    FIELD(order, together, BOOL, .flags = 0),
    FIELD(order, only, TEXTS, .flags = 0),
    FIELD(order, checks, TEXTS, .flags = 0),
    FIELD(order, avoided, TEXTS, .flags = 0),
    {.key = "deep", .type = FIELD_BOOL, .offset = offsetof(struct order, was_deep)},
    FIELD(order, command, TEXT, .flags = 0),
    FIELD(order, run, OBJECT, .shape = &run_shape),
    FIELD(order, setup, INLINE, .shape = &setup_shape),
};
const struct shape gv_order_shape = SHAPE(order, order_fields);

static const struct field sighting_fields[] = {
    FIELD(sighting, api, TEXT, .flags = FIELD_REQUIRED),
    FIELD(sighting, backend, TEXT, .flags = 0),
    FIELD(sighting, index, INT, .flags = FIELD_ALWAYS),
    FIELD(sighting, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(sighting, label, TEXT, .flags = 0),
    FIELD(sighting, token, TEXT, .flags = 0),
    FIELD(sighting, pci, TEXT, .flags = 0),
    FIELD(sighting, uuid, TEXT, .flags = 0),
    FIELD(sighting, luid, TEXT, .flags = 0),
    FIELD(sighting, vendor, U32, .flags = 0),
    FIELD(sighting, product, U32, .flags = 0),
    FIELD(sighting, architecture, TEXT, .flags = 0),
    FIELD(sighting, driver_name, TEXT, .flags = 0),
    FIELD(sighting, driver_version, TEXT, .flags = 0),
    FIELD(sighting, kind, WORD, .words = gv_kind_words),
    FIELD(sighting, partition, BOOL, .flags = 0),
    FIELD(sighting, translated, BOOL, .flags = 0),
    FIELD(sighting, goes_by_place, BOOL, .flags = 0),
    FIELD(sighting, ggml_lacks, TEXT, .flags = 0),
    FIELD(sighting, memory_bytes, U64, .flags = 0),
    FIELD(sighting, free_bytes, U64, .flags = 0),
    FIELD(sighting, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(sighting, pinned, WORD, .words = gv_status_words),
    FIELD(sighting, offers_host_compute, BOOL, .flags = 0),
    FIELD(sighting, host_compute, WORD, .words = gv_status_words),
};
static const struct shape sighting_shape = SHAPE(sighting, sighting_fields);

static const struct field trial_fields[] = {
    FIELD(trial, order, OBJECT, .flags = FIELD_REQUIRED, .shape = &gv_order_shape),
    FIELD(trial, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(trial, sightings, LIST, .shape = &sighting_shape),
    FIELD(trial, teardown, TEXT, .flags = 0),
    FIELD(trial, output, TEXT, .flags = 0),
    FIELD(trial, ggml_version, TEXT, .flags = 0),
    FIELD(trial, score, INT, .flags = 0),
    FIELD(trial, answers, OBJECT, .shape = &answers_shape),
    FIELD(trial, milliseconds, U32, .flags = 0),
    FIELD(trial, spun, BOOL, .flags = 0),
};
const struct shape gv_trial_shape = SHAPE(trial, trial_fields);

static const struct field survey_fields[] = {
    FIELD(survey, inventory, OBJECT, .flags = FIELD_REQUIRED, .shape = &gv_inventory_shape),
    FIELD(survey, variables, LIST, .shape = &gv_variable_shape),
    FIELD(survey, trials, LIST, .shape = &gv_trial_shape),
    FIELD(survey, lessons, LIST, .shape = &gv_lesson_shape),
};
const struct shape gv_survey_shape = SHAPE(survey, survey_fields);

static const struct field briefing_fields[] = {
    FIELD(briefing, protocol, INT, .flags = FIELD_REQUIRED),
    FIELD(briefing, order, OBJECT, .flags = FIELD_REQUIRED, .shape = &gv_order_shape),
    FIELD(briefing, inventory, OBJECT, .flags = FIELD_REQUIRED, .shape = &gv_inventory_shape),
};
const struct shape gv_briefing_shape = SHAPE(briefing, briefing_fields);

static const struct field report_fields[] = {
    FIELD(report, type, WORD, .flags = FIELD_REQUIRED, .words = report_words),
    FIELD(report, position, INT, .flags = FIELD_REQUIRED),
    FIELD(report, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(report, sighting, POINTER, .shape = &sighting_shape),
    FIELD(report, ggml_version, TEXT, .flags = 0),
    FIELD(report, score, INT, .flags = 0),
    FIELD(report, answers, OBJECT, .shape = &answers_shape),
    FIELD(report, loaded, TEXTS, .flags = 0),
};
const struct shape gv_report_shape = SHAPE(report, report_fields);

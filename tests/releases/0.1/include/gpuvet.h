/* gpuvet: find out which accelerators really work, and start a program on those alone.
 *
 *     gpuvet_request *request = gpuvet_request_new();
 *     gpuvet_plan *plan = NULL;
 *     if (request && gpuvet_decide(request, &plan) == GPUVET_OK) gpuvet_plan_apply(plan);
 *     gpuvet_plan_free(plan);
 *     gpuvet_request_free(request);
 *
 * Drivers are only ever loaded in child processes. The library does not print, exit or touch signal
 * handlers, and it has no global state. One thread at a time may use a handle; different handles
 * are independent. Text is UTF-8. Text that a function returns belongs to the handle that it came
 * from, and lasts until that is freed. NULL for a handle, or for the place of a result, is
 * harmless: the call gives GPUVET_BAD_REQUEST, NULL or 0, and does nothing.
 *
 * Everything here exists since 0.1. Later releases only add functions, options and enum values. */
#ifndef GPUVET_H
#define GPUVET_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define GPUVET_API __attribute__((visibility("default")))
#else
#define GPUVET_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuvet_request gpuvet_request; /* what you ask for */
typedef struct gpuvet_survey gpuvet_survey;   /* everything observed */
typedef struct gpuvet_plan gpuvet_plan;       /* everything decided */

typedef enum gpuvet_result {
    GPUVET_OK = 0,
    GPUVET_BAD_REQUEST = 1, /* an argument, option, value or device name is wrong */
    GPUVET_BAD_FILE = 2,    /* settings, rules or a record cannot be read or understood */
    GPUVET_NO_MEMORY = 3,
    GPUVET_SYSTEM_ERROR = 4,
    GPUVET_CANCELLED = 5,
    GPUVET_REFUSED = 6,       /* "require-gpu" is not met, or the plan is from a record */
    GPUVET_NOT_FOUND = 7,     /* there is no such program */
    GPUVET_NOT_EXECUTABLE = 8 /* the program cannot be started */
} gpuvet_result;

typedef enum gpuvet_level {
    GPUVET_WARNING = 0, /* something is skipped, or needs the user's attention */
    GPUVET_INFO = 1,    /* what is used */
    GPUVET_DETAIL = 2   /* trials and edits */
} gpuvet_level;

/* The library's version, such as "0.1.0". */
GPUVET_API const char *gpuvet_version(void);

/* ---- Requests ---- */

/* A request for the defaults, or NULL if memory ran out. */
GPUVET_API gpuvet_request *gpuvet_request_new(void);
GPUVET_API void gpuvet_request_free(gpuvet_request *request);

/* What went wrong in the last call that took this request: one printable message, never NULL.
 * For no request it is "out of memory", since that is when gpuvet_request_new gives none. */
GPUVET_API const char *gpuvet_request_error(const gpuvet_request *request);

/* Sets an option by the name that the gpuvet command gives it, without the dashes: "for", "ggml",
 * "compute", "api", "device", "exclude", "max-devices", "require-gpu", "allow-software", "check",
 * "deep", "timeout", "busy-timeout", "fresh", "rules". Switches take "yes" or "no". Two more:
 *   "probe"    the path of the gpuvet executable, where the library cannot find it by itself
 *   "purpose"  "launch" (the default); "report" if no program will be started; or "monitor", which
 *              also keeps the probes light because jobs may be running. Plans for those two
 *              may lack the rehearsal, so start no program under one
 * A later value replaces an earlier one, and an empty one restores the default; only "rules" adds
 * a file or folder each time. The text is copied. */
GPUVET_API gpuvet_result gpuvet_request_set(gpuvet_request *request, const char *option,
                                            const char *value);

/* Like "for", but with the program's arguments, in which llama.cpp's device names count as the
 * user's choice. `command` ends with NULL and is copied. */
GPUVET_API gpuvet_result gpuvet_request_set_command(gpuvet_request *request,
                                                    const char *const *command);

/* Applies the user's settings file, rule files and GPUVET_* variables. Call it before setting
 * options that should win over them. */
GPUVET_API gpuvet_result gpuvet_request_load_defaults(gpuvet_request *request);

/* `log` gets each printable line that `gpuvet run` would show, on the calling thread. */
GPUVET_API void gpuvet_request_on_log(gpuvet_request *request,
                                      void (*log)(void *user, gpuvet_level level, const char *line),
                                      void *user);

/* While children run, `progress` is called on the calling thread about ten times a second, with a
 * printable phrase for what has taken longest and how long that is; and once with NULL when the
 * waiting is over. A result other than 0 cancels: the children are ended, and the call in progress
 * gives GPUVET_CANCELLED. To cancel from another thread, return a flag that it sets. */
GPUVET_API void gpuvet_request_on_progress(gpuvet_request *request,
                                           int (*progress)(void *user, const char *waiting_for,
                                                           double seconds),
                                           void *user);

/* The rules in force as JSON, built-in ones first. */
GPUVET_API gpuvet_result gpuvet_request_rules(gpuvet_request *request, const char **json);

/* ---- Surveys ---- */

/* Runs the trials that the request needs, or takes them from the cache. It blocks, for a bounded
 * time. Bad drivers are results, not errors. On failure `*survey` is NULL. */
GPUVET_API gpuvet_result gpuvet_survey_take(gpuvet_request *request, gpuvet_survey **survey);

/* Reads a record. Nothing that it names is ever loaded or run. */
GPUVET_API gpuvet_result gpuvet_survey_load(gpuvet_request *request, const char *path,
                                            gpuvet_survey **survey);

/* The survey as a record, which is JSON with private details removed. NULL if memory ran out. */
GPUVET_API const char *gpuvet_survey_record(gpuvet_survey *survey);
GPUVET_API void gpuvet_survey_free(gpuvet_survey *survey);

/* ---- Plans ---- */

/* Decides from a survey, running nothing: a trial that the survey lacks counts as untested. The
 * plan needs neither the survey nor the request afterwards. It keeps the log callback, for
 * warnings from the calls that carry it out. On failure `*plan` is NULL. */
GPUVET_API gpuvet_result gpuvet_survey_decide(gpuvet_request *request, gpuvet_survey *survey,
                                              gpuvet_plan **plan);

/* Takes a survey and decides from it. */
GPUVET_API gpuvet_result gpuvet_decide(gpuvet_request *request, gpuvet_plan **plan);
GPUVET_API void gpuvet_plan_free(gpuvet_plan *plan);

/* The whole plan with its evidence, as `gpuvet scan --json` prints it. NULL if memory ran out. */
GPUVET_API const char *gpuvet_plan_json(gpuvet_plan *plan);

typedef enum gpuvet_field {
    GPUVET_DEVICE_ID = 0,
    GPUVET_DEVICE_NAME = 1,
    GPUVET_DEVICE_KIND = 2,   /* "discrete", "integrated", "npu" or "software" */
    GPUVET_DEVICE_REASON = 3, /* why it was chosen or left */
    GPUVET_DEVICE_API = 4,    /* of its chosen route; NULL if the device was not chosen */
    GPUVET_DEVICE_LABEL = 5   /* ggml's name for that route under the plan, or NULL */
} gpuvet_field;

/* Devices are numbered from 0, the chosen ones first and best first. */
GPUVET_API size_t gpuvet_plan_device_count(const gpuvet_plan *plan);
/* NULL for a device or field that does not exist. Names come from drivers and are untrusted. */
GPUVET_API const char *gpuvet_plan_device_text(const gpuvet_plan *plan, size_t device,
                                               gpuvet_field field);
/* The memory that the device can use, in bytes; 0 if that is unknown. */
GPUVET_API uint64_t gpuvet_plan_device_memory(const gpuvet_plan *plan, size_t device);

/* The ggml plugins that passed and are needed, in loading order; NULL past the last. Backends
 * that libggml is linked against are not among them. */
GPUVET_API const char *gpuvet_plan_backend(const gpuvet_plan *plan, size_t index);

/* What went wrong in the last of the calls below: one printable message, never NULL. */
GPUVET_API const char *gpuvet_plan_error(const gpuvet_plan *plan);

/* Edits this process's environment. Call it before any GPU library is initialised and, as with
 * setenv, while no other thread reads the environment. Variables cannot withhold a plugin or filter
 * OpenCL on Windows: only gpuvet_plan_exec does those. */
GPUVET_API gpuvet_result gpuvet_plan_apply(gpuvet_plan *plan);

/* The edits that gpuvet_plan_apply would make, as entries that end with NULL: "NAME=VALUE" sets a
 * variable, and "NAME" removes it. A plan from a record has them too. This call and the next log a
 * warning for each part of the plan that variables cannot carry. */
GPUVET_API gpuvet_result gpuvet_plan_edits(gpuvet_plan *plan, const char *const **entries);

/* The environment for a child: this process's with the plan's edits, as "NAME=VALUE" entries that
 * end with NULL. */
GPUVET_API gpuvet_result gpuvet_plan_environment(gpuvet_plan *plan, const char *const **entries);

/* Starts the request's command under the plan. On Linux and macOS the program replaces this
 * process, so the call returns only on failure. On Windows it waits, and stores the exit code
 * unless `exit_code` is NULL. */
GPUVET_API gpuvet_result gpuvet_plan_exec(gpuvet_plan *plan, uint32_t *exit_code);

/* The same for another command that leads to the program, such as a script. It ends with NULL, and
 * is started with gpuvet_plan_environment. */
GPUVET_API gpuvet_result gpuvet_plan_exec_wrapper(gpuvet_plan *plan, const char *const *command,
                                                  uint32_t *exit_code);

/* ---- The cache ---- */

/* Where the cache is and what it holds, as JSON that belongs to the request. */
GPUVET_API gpuvet_result gpuvet_cache_describe(gpuvet_request *request, const char **json);
/* Forgets all trials. Files that a running program may still need stay. */
GPUVET_API gpuvet_result gpuvet_cache_clear(gpuvet_request *request);

#ifdef __cplusplus
}
#endif

#endif

/* The tables behind both parsing and --help. */
#include "cli/arguments.h"

const struct command gv_commands[] = {
    {"scan", SCAN, "report", 0, 0, 2, 1, "[-- PROGRAM [ARGUMENT...]]",
     "show the devices and what works (the default)",
     "Checks every driver in a child process, and shows what works and what would be used. "
     "Exit status: 0 even if devices are bad, 1 if gpuvet itself fails, 2 for bad usage."},
    {"run", RUN, "launch", 0, 0, 125, 125, "-- PROGRAM [ARGUMENT...]",
     "start a program on the devices that work",
     "Checks the devices with the program's own libraries, hides those that fail, and starts the "
     "program. If it is a script or launcher, name the real program with --for. Exit status: the "
     "program's; 125 if gpuvet fails or refuses, 126 if the program "
     "cannot be started, 127 if it is not found."},
    {"env", ENV, "launch", 0, 0, 2, 1, "[-- PROGRAM [ARGUMENT...]]",
     "print the variables that run would set",
     "Prints the variables that run would set, as in: eval \"$(gpuvet env --for llama-server)\". "
     "It warns of what only run can do. Exit status: 0; 1 if gpuvet fails or "
     "refuses, 2 for bad usage."},
    {"explain", EXPLAIN, "report", 0, 1, 2, 1, "[DEVICE] [-- PROGRAM ARGUMENT...]",
     "say why a GPU is not used, and show the evidence",
     "Tells what was tried with each device and each failed driver, and why it was chosen or "
     "left. DEVICE is an id, a PCI address, a UUID, or part of a device's or a driver's name. "
     "Exit status: as for scan."},
    {"record", RECORD, "report", 1, 1, 2, 1, "FILE [-- PROGRAM [ARGUMENT...]]",
     "save what gpuvet saw for a bug report, without private details",
     "Saves everything that gpuvet observed, so that --replay can decide from it on any machine. "
     "FILE is - for standard output. Exit status: as for scan."},
    {"check", CHECK, "monitor", 0, 0, 3, 3, "[-- PROGRAM [ARGUMENT...]]",
     "report the health of the accelerators, for monitoring",
     "Runs brief checks afresh, and gives the reason on the first line. A busy device "
     "is healthy. Exit status: 0 ok, 1 degraded, 2 no usable accelerator, 3 unknown."},
    {"bench", BENCH, "launch", 0, 0, 2, 1, "-- PROGRAM ARGUMENT... [-- PROGRAM...]",
     "time a model on each device, and use the fastest from then on",
     "Checks and times the model of a llama.cpp command on each device and API, on all devices "
     "together "
     "and on the CPU, as in: gpuvet bench -- llama-server -m model.gguf. For Ollama: gpuvet bench "
     "--for ollama --model NAME. Later launches of that "
     "model use the fastest correct set. Further programs, each after another --, are set side by "
     "side; one without arguments gets the first one's. Exit status: 0; 1 if nothing could be "
     "timed or gpuvet fails, 2 for bad usage."},
    {"rules", RULES, "report", 0, SIZE_MAX, 2, 1, "[FILE...]",
     "list the rules in force, or validate rule files",
     "Lists the known faults and remedies: the built-in ones, then yours. Given files or folders, "
     "it validates those instead. Exit status: 0; 1 if gpuvet fails, 2 for a bad rule or bad "
     "usage."},
    {"cache", CACHE, "report", 0, 1, 2, 1, "[show|clear]", "show or clear the cached results",
     "Shows where the cache is and what it holds, or empties it. Exit status: as for "
     "scan."},
    {"forget", FORGET, "report", 0, 1, 2, 1, "[NAME]", "forget what earlier launches have shown",
     "Forgets what outlasts the cache, such as the deaths that were blamed on a device: "
     "everything, or what concerns NAME, which is part of the name of a device, a program or a "
     "model. Exit status: 0; 1 if nothing concerns NAME or gpuvet fails, 2 for bad usage."},
    {0},
};

const struct flag gv_flags[] = {
    {"for", "PROGRAM", FLAG_REQUEST, PLANNERS, "check with this program's own libraries", 0},
    {"ggml", "DIR", FLAG_REQUEST, PLANNERS, "check with the ggml libraries in this folder", 0},
    {"compute", "LIST", FLAG_REQUEST_LIST, PLANNERS, "the kinds wanted, of gpu, npu and cpu", 0},
    {"api", "LIST", FLAG_REQUEST_LIST, PLANNERS, "the allowed APIs, best first: cuda,vulkan", 0},
    {"device", "LIST", FLAG_REQUEST_LIST, PLANNERS,
     "use these, by id, PCI address, UUID or part of the name", 0},
    {"exclude", "LIST", FLAG_REQUEST_LIST, PLANNERS, "never use these devices", 0},
    {"max-devices", "N", FLAG_REQUEST, PLANNERS & ~CHECK, "use only the best N devices", 0},
    {"require-gpu", NULL, FLAG_REQUEST, PLANNERS, "refuse to fall back to the CPU", 0},
    {"allow-software", NULL, FLAG_REQUEST, PLANNERS, "allow software devices, such as llvmpipe", 0},
    {"check", "COMMAND", FLAG_REQUEST, PLANNERS,
     "also run this on each device; it must exit with 0", 0},
    {"model", "NAME", FLAG_REQUEST, PLANNERS & ~CHECK, "check this model of Ollama's store", 0},
    {"model-check", NULL, FLAG_REQUEST, PLANNERS & ~BENCH,
     "do not run the command's model before the launch", 0},
    {"quick", NULL, FLAG_REQUEST, PLANNERS, "leave out the checks that stand in for a model", 0},
    {"deep", NULL, FLAG_REQUEST, PLANNERS, "add slower checks, and compare any model with the CPU",
     0},
    {"timeout", "SECONDS", FLAG_REQUEST, PLANNERS, "how long a check may stall (default 15)", 0},
    {"busy-timeout", "SECONDS", FLAG_REQUEST, PLANNERS,
     "how long a driver may stay busy (default 30 to 300)", 0},
    {"fresh", NULL, FLAG_REQUEST, PLANNERS, "ignore the cache", 0},
    {"rules", "FILE", FLAG_REQUEST, PLANNERS | RULES, "add the rules of a file or folder", 0},
    {"replay", "FILE", FLAG_OWN, PLANNERS & ~(RUN | BENCH),
     "decide from a record (- is stdin), and load no driver", 0},
    {"watch", NULL, FLAG_OWN, RUN, "stay, and learn from a death that a device causes", 0},
    {"restart", NULL, FLAG_OWN, RUN, "watch, and start again after such a death, up to 6 times", 0},
    {"json", NULL, FLAG_OWN, SCAN | BENCH | RULES | CACHE, "print JSON", 0},
    {"shell", "NAME", FLAG_OWN, ENV, "sh (the default), fish, powershell, cmd or file", 0},
    {"markdown", NULL, FLAG_OWN, EXPLAIN | BENCH,
     "print Markdown for a bug report, without private details", 0},
    {"expect", "N", FLAG_OWN, CHECK, "fewer than N usable accelerators count as degraded", 0},
    {"prometheus", "FILE", FLAG_OWN, CHECK, "also write metrics; - prints them instead", 0},
    {"quiet", NULL, FLAG_OWN, ALL_COMMANDS, "keep only errors on standard error", 'q'},
    {"verbose", NULL, FLAG_OWN, ALL_COMMANDS, "also show each check, variable and driver", 'v'},
    {"help", NULL, FLAG_OWN, ALL_COMMANDS, "show this help", 'h'},
    {"version", NULL, FLAG_OWN, ALL_COMMANDS, "show gpuvet's version", 'V'},
    {0},
};

/* The ways in which a Python program keeps itself to the CPU. */
#ifndef GPUVET_PROGRAM_PYTHON_CPU_H
#define GPUVET_PROGRAM_PYTHON_CPU_H

#include "program/family.h"
#include "program/python_command.h"

/* For a program whose only engine is llama-cpp-python: whether it surely gives a GPU no layer.
 * `texts` are all of its own source. */
struct cpu_only gv_python_layers(struct arena *arena, const struct python_command *python,
                                 text_list command, text_list texts, variable_list environment);
/* The family's `keeps_to_cpu`. */
struct cpu_only gv_python_keeps_to_cpu(struct arena *arena, const struct program *program,
                                       text_list command);

#endif

/* What a Python program seems to import. Its text is read, and nothing is run. */
#ifndef GPUVET_PROGRAM_PYTHON_IMPORTS_H
#define GPUVET_PROGRAM_PYTHON_IMPORTS_H

#include "program/python_path.h"

struct imports {
    text_list modules;  /* top-level ones, from the program's own files */
    text_list required; /* the distributions that those ask for, with `-` for `_` */
    text_list texts;    /* of those files */
    bool is_cut_short;  /* it has more files than are read */
};

/* Nothing is read of the modules in `ends`. */
struct imports gv_python_imports(struct arena *arena, const struct python_command *python,
                                 module_path path, text_list ends);

#endif

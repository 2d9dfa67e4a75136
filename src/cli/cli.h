/* The gpuvet command. */
#ifndef GPUVET_CLI_CLI_H
#define GPUVET_CLI_CLI_H

#include "base/text.h"

/* Takes main's arguments, in UTF-8, and gives the exit status. */
int gv_cli_main(int argc, char **argv);
/* Starts the file that the first word names, with the others from argv[0] on. */
int gv_start_main(text_list words);

#endif

/* The gpuvet command. */
#ifndef GPUVET_CLI_CLI_H
#define GPUVET_CLI_CLI_H

/* Takes main's arguments, in UTF-8, and gives the exit status. */
int gv_cli_main(int argc, char **argv);

#endif

/* The arguments of processes: shown whole, cut down to a label, or withheld. */
#pragma once

#include "store/rows.h"

/* Sets the label of every process. */
void label_processes(struct store *store);
/* Its name, and the argument that tells it from others: "cc1plus parser.cpp". */
const char *process_label(const struct store *store, process_id process);
/* Its arguments as a shell would take them, or NULL if they are not known. The caller frees it. */
char *process_command(const struct store *store, process_id process);

/* The first word of a line for the shell that sets no variable. The caller frees it. */
char *command_program(const char *line);

bool store_holds_arguments(const struct store *store);
/* Leaves only the program's name of each process and run. The texts stay in memory, so save the
 * store through store_copy(), which takes only what rows refer to. */
void store_withhold_arguments(struct store *store);

/* Which of a module's machine code is Python's evaluator, and which is the interpreter's at all. */
#pragma once

#include "process/modules.h"

#define EVALUATOR_NAME "_PyEval_EvalFrameDefault"

struct evaluator;

/* Adds the module's interpreter_code rows. */
struct evaluator *evaluator_new(struct store *store, const struct loaded_module *module);
void evaluator_free(struct evaluator *evaluator);

bool evaluator_holds(const struct evaluator *evaluator, uint64_t address);
/* A native frame at this address was found to run a script's. That shows the parts of the
 * evaluator that no symbol names. */
void evaluator_note_frame(struct evaluator *evaluator, uint64_t address);

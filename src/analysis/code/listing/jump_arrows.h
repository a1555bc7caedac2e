/* Draws a listing's jumps in its margin. */
#pragma once

#include "analysis/code/listing/annotation.h"

/* One text for each instruction, all of one width. Only jumps whose two ends are `shown` get a
 * line; the shortest come first, and one that finds no lane is only pointed up or down. */
void jump_arrows(const struct annotation *annotation, const bool *shown, bool unicode,
                 struct strings *texts);

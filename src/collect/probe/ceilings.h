/* The most that one core of this machine can do: the two ceilings of a roofline. Each is the best
 * of a few rounds, since a disturbance only adds time, and is 0 on any machine but x86-64. */
#pragma once

/* Bytes a second, read in order from beyond the caches. Takes about 10 ms. */
double ceiling_measure_memory(void);
/* Operations on doubles a second, in the widest vectors. Takes about a millisecond. */
double ceiling_measure_flops(void);

/* Finds out which allocators a program uses, and has each watched in the way that suits it.
 *
 * glibc's, and any other that the loader puts after the agent, is reached through the agent's own
 * malloc(). That misses one that is linked in or preloaded, and functions such as mallocx(), which
 * the agent cannot define without making programs believe that they exist. So jemalloc, tcmalloc
 * and mimalloc are diverted in their code. A sanitizer has hooks for the purpose. */
#pragma once

void allocators_watch(void);

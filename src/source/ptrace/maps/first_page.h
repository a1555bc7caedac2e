/* The first page of a mapped file, which holds its build id and most of a small library's names.
 * It tells apart libraries that take turns at one address, even under one path and inode number. */
#pragma once

#include "process/events/event.h"

/* A hash of the page at `address`; 0 where there is none. */
uint64_t first_page_hash(uint32_t tid, uint64_t address);
/* The same for a mapping that was just listed, whose build id it fills in. It is 0 too if another
 * file has taken the place already. */
uint64_t first_page_identify(uint32_t tid, uint64_t address, struct map_event *map);

/* What the engine would need files or libraries for: decoded instructions, source and demangled
 * names. */
#pragma once

#include "page/page.h"
#include "store/packed/packed.h"

/* Appends, packed, a store that has those rows and the code that the recording lacks. */
void extras_pack(const struct page_request *request, struct packed_store *packed);

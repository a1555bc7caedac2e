/* The viewer: one HTML file that holds the program in viewer/ and a profile. */
#pragma once

#include "table/page/payload.h"

MUST_USE struct error *page_build(const struct page_request *request, struct buffer *page);

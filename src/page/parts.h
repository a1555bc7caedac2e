/* Puts the data of the viewer's page together from the parts that the build found. */
#pragma once

#include "table/page/payload.h"

MUST_USE struct error *payload_build(const struct page_request *request, struct buffer *bytes);

#include "importing.h"

FUZZ_IMPORTER(folded)

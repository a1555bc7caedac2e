#include "importing.h"

FUZZ_IMPORTER(pprof)

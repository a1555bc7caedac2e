#include "importing.h"

FUZZ_IMPORTER(perf_script)

#include "importing.h"

FUZZ_IMPORTER(callgrind)

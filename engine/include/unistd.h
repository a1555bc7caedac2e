/* Some headers name getpid() in functions that the engine never calls. */
#pragma once

#define _WASI_EMULATED_GETPID
#include_next <unistd.h>

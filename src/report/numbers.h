#pragma once

#include "query/numbers.h"

#pragma once

#include "base/glyph.h"

// All of the C++ API. pirlift/c_api.h has the C one, and pirlift/testing.h the GoogleTest matchers.
#pragma once

#include "pirlift/custom_op.h"
#include "pirlift/model.h"
#include "pirlift/verify.h"

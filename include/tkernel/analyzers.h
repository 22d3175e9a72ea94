#ifndef TKERNEL_ANALYZERS_H
#define TKERNEL_ANALYZERS_H

#include "tensor.h"

#endif

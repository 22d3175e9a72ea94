#ifndef TKERNEL_TEXT_H
#define TKERNEL_TEXT_H

#include "tensor.h"

#endif

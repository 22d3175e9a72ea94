/* A weighted quantile by Hoare's selection, which takes linear time. */
#include "booster.h"

static void swap_residuals(tk_residual *a, tk_residual *b) {
  tk_residual kept = *a;
  *a = *b;
  *b = kept;
}

double tk_residual_quantile(tk_residual *residuals, size_t count, double share) {
  uint64_t random = count;
  double wanted = 0;
  assert(count > 0);
  for (size_t i = 0; i < count; i++)
    wanted += residuals[i].weight;
  wanted *= share;
  for (;;) {
    double pivot = residuals[tk_random_bits(&random) % count].value, below = 0, equal = 0;
    size_t lesser = 0, greater = count;
    for (size_t i = 0; i < greater;) {
      if (residuals[i].value < pivot) {
        below += residuals[i].weight;
        swap_residuals(&residuals[i++], &residuals[lesser++]);
      } else if (residuals[i].value > pivot) {
        swap_residuals(&residuals[i], &residuals[--greater]);
      } else {
        equal += residuals[i++].weight;
      }
    }
    if (lesser > 0 && wanted <= below) {
      count = lesser;
    } else if (greater < count && wanted > below + equal) {
      wanted -= below + equal;
      residuals += greater;
      count -= greater;
    } else {
      return pivot;
    }
  }
}

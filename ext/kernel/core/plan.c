/* Plans what a reduction does to the axes of a tensor. */
#include "core.h"

bool tk_axes_include(const tk_axes *axes, int axis) {
  for (int i = 0; i < axes->count; i++)
    if (axes->axis[i] == axis)
      return true;
  return false;
}

void tk_plan_reduction(const tk_tensor *x, const tk_axes *reduced, bool keep_dims, tk_plan *plan) {
  *plan = (tk_plan){.keep_dims = keep_dims, .groups_lead = true, .result.dtype = x->dtype};
  tk_tensor *result = &plan->result;
  for (int axis = 0; axis < x->rank; axis++) {
    bool is_reduced = tk_axes_include(reduced, axis);
    tk_axes *side = is_reduced ? &plan->reduced : &plan->group;
    side->axis[side->count++] = axis;
    if (!is_reduced && plan->reduced.count > 0)
      plan->groups_lead = false;
    plan->result_axis[axis] = is_reduced && !keep_dims ? -1 : result->rank;
    if (plan->result_axis[axis] < 0)
      continue;
    if (x->named)
      result->axes[result->rank] =
          is_reduced ? (tk_axis){.name = x->axes[axis].name} : x->axes[axis];
    result->shape[result->rank++] = is_reduced ? 1 : x->shape[axis];
  }
  result->sparse = x->sparse && result->rank > 0;
  result->named = x->named && result->rank > 0;
}

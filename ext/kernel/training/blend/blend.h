/* model=auto. The margin is a weighted mean of those of a linear model and of a few sequences of
 * trees, its *members*. They err in different ways, so their mean errs less than the best of them.
 *
 * Each member is first trained in trials. The held-out margins choose its rounds and its weight,
 * and those that have a weight are then trained on all the rows. */
#ifndef TK_BLEND_H
#define TK_BLEND_H

#include "../trees/booster.h"

enum { TK_TREE_MEMBERS = 3, TK_LINEAR_MEMBER = TK_TREE_MEMBERS, TK_MEMBERS };

typedef struct tk_member {
  tk_recipe recipe;
  bool follows_linear; /* Its trees start from the linear model, and learn what that leaves. */
  int64_t rounds;
  tk_array margins; /* These are from the trials. It is empty for a member that is left out. */
  double weight;
} tk_member;

/* What is settled before any tree is grown. */
typedef struct tk_blend_plan {
  tk_binning binning; /* It has no rows if there are to be no trees. */
  uint8_t trials;
  size_t leaves;       /* No member has more. */
  int64_t most_rounds; /* No member has more in a trial. */
  double room;         /* No member has more in the end, before they are lengthened. */
} tk_blend_plan;

/* plan.c */

/* Gives the trials that are worth their time. */
uint8_t tk_blend_trials(const tk_training_set *examples);
/* Sets each member's recipe. The plan depends on the limits, but not on the memory in use. */
tk_blend_plan tk_plan_blend(const tk_context *cx, const tk_training_set *examples,
                            const tk_census *census, uint64_t seed, tk_member *members);
/* Gives the recipe and the rounds for all the rows, once the member has its weight. */
tk_recipe tk_final_recipe(const tk_blend_plan *plan, const tk_member *member, int64_t *rounds);

/* weights.c */

/* Sets the weights, which sum to 1, by the rows that judge these trials. */
tk_status tk_weigh_members(tk_context *cx, tk_boosting *boosting, uint8_t trials,
                           tk_member *members);

#endif

/* From a row's margins to its prediction and its class. */
#include "score.h"

static size_t greatest_margin(const double *margins, size_t count) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    best = margins[i] > margins[best] ? i : best;
  return best;
}

static double softplus(double margin) {
  return fmax(margin, 0) + log1p(exp(-fabs(margin)));
}

static void apply_softmax(double *margins, size_t count) {
  double most = margins[greatest_margin(margins, count)];
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    margins[i] = margins[i] == most ? 1 : exp(margins[i] - most); /* `most` may be infinite */
    sum += margins[i];
  }
  for (size_t i = 0; i < count; i++)
    margins[i] /= sum;
}

/* Quantiles are few, and cross seldom. */
static tk_status sort_margins(tk_context *cx, double *margins, size_t count) {
  for (size_t i = 1; i < count; i++) {
    double margin = margins[i];
    size_t at = i;
    for (; at > 0 && margins[at - 1] > margin; at--)
      margins[at] = margins[at - 1];
    margins[at] = margin;
    TK_TRY(tk_tick(cx, i - at));
  }
  return TK_OK;
}

static double link_one_margin(const tk_model *model, double margin) {
  switch (model->header.link) {
  case TK_LINK_LOGISTIC:
    return 1 / (1 + exp(-model->header.scale * margin));
  case TK_LINK_EXP:
    return exp(margin);
  case TK_LINK_STEP:
    return margin > 0;
  case TK_LINK_SIGNED_SQUARE:
    return margin * fabs(margin);
  case TK_LINK_SOFTPLUS:
    return softplus(margin);
  default:
    return margin;
  }
}

size_t tk_prediction_size(const tk_model *model) {
  return model->header.link == TK_LINK_ARGMAX ? 1 : model->header.outputs;
}

tk_status tk_apply_link(tk_context *cx, const tk_model *model, double *margins) {
  size_t count = model->header.outputs;
  switch (model->header.link) {
  case TK_LINK_SORT:
    return sort_margins(cx, margins, count);
  case TK_LINK_SOFTMAX:
    apply_softmax(margins, count);
    break;
  case TK_LINK_ARGMAX:
    margins[0] = (double)greatest_margin(margins, count);
    break;
  case TK_LINK_GAPS:
    for (size_t i = 1; i < count; i++)
      margins[i] = margins[i - 1] + TK_LEAST_GAP + softplus(margins[i]);
    break;
  default:
    for (size_t i = 0; i < count; i++)
      margins[i] = link_one_margin(model, margins[i]);
  }
  return TK_OK;
}

tk_status tk_model_class(tk_context *cx, const tk_model *model, size_t position, tk_value *label) {
  tk_text labels = model->sections[TK_SECTION_CLASSES];
  *label = tk_integer((int64_t)position);
  return labels.size ? tk_value_list_item(cx, labels, position, label) : TK_OK;
}

size_t tk_likeliest_position(const tk_model *model, const double *margins) {
  size_t outputs = model->header.outputs;
  return outputs == 1 ? margins[0] > 0 : greatest_margin(margins, outputs);
}

tk_status tk_likeliest_class(tk_context *cx, const tk_model *model, const double *margins,
                             tk_value *label) {
  if (model->header.classes == 0)
    return TK_FAIL(cx, "the model has no classes: it is a regression, or has several targets");
  return tk_model_class(cx, model, tk_likeliest_position(model, margins), label);
}

/* Training from a spec and options as people write them. */
#include "train.h"

tk_status tk_training_spec_parse(tk_context *cx, tk_text text, tk_spec *spec) {
  TK_TRY(tk_spec_parse(cx, text, spec));
  if (tk_spec_label(spec))
    return TK_OK;
  return TK_FAIL(cx, "the spec needs a label, the column to predict, as in 'price label, *'");
}

tk_status tk_train_model(tk_context *cx, tk_text spec, tk_value options,
                         const tk_fitter_options *fitting, tk_training_source source,
                         tk_trained *trained) {
  tk_spec parsed = {0};
  tk_training_options read = {0};
  tk_status status = tk_training_spec_parse(cx, spec, &parsed);
  if (status == TK_OK && parsed.has_star)
    status = TK_FAIL(cx, "* needs a source with names; write an item for each column");
  if (status == TK_OK)
    status = tk_training_options_read(cx, options, false, &read);
  if (status == TK_OK)
    status = tk_train(cx, &parsed, &read, fitting, source, trained);
  tk_options_free(cx, &read.given);
  tk_spec_free(cx, &parsed);
  return status;
}

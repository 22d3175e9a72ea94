/* kmeans: the number of the centroid that is nearest to a vector, dense or sparse. */
#include "../../similarity/kmeans.h"
#include "../column_points.h"
#include "../kind.h"

/* Every cluster's number is then exact in a float32. */
enum { MOST_CLUSTERS = 1 << 24 };

/* The centroids' sums of squares follow, and then the centroids. An entry is a cluster's size. */
typedef struct TK_STORED kmeans_parameters {
  tk_raw_name raw;
  uint8_t normalize, reserved[7];
  uint32_t length;
  double inertia;
} kmeans_parameters;

typedef struct kmeans_state {
  kmeans_parameters parameters;
  tk_point_reader reader;
  tk_array scaled;
  tk_kmeans kmeans;
} kmeans_state;

static tk_status start_kmeans(tk_context *cx, tk_learner *learner) {
  kmeans_state *state = learner->state;
  state->parameters.normalize = tk_options_flag(learner->options, "normalize");
  TK_TRY(tk_option_raw_name(cx, tk_options_value(learner->options, "raw"), &state->parameters.raw));
  state->kmeans = (tk_kmeans){(size_t)tk_options_integer(learner->options, "n"),
                              .seed = (uint64_t)tk_options_integer(learner->options, "seed"),
                              .iterations = tk_options_integer(learner->options, "iterations")};
  return tk_learner_set_width(cx, learner, 1);
}

/* `scaled` holds the point's values if they are normalized. */
static tk_status read_kmeans_point(tk_context *cx, const tk_fit_column *column,
                                   const kmeans_parameters *parameters, const tk_value *value,
                                   tk_point_reader *reader, tk_array *scaled, tk_point *point,
                                   bool *missing) {
  TK_TRY(tk_read_column_point(cx, column, &parameters->raw, value, reader, point, missing));
  if (*missing || !parameters->normalize)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, scaled, tk_point_bytes(point)));
  tk_point_normalize(point, scaled->data);
  point->values = scaled->data;
  tk_point_measure(cx, point);
  return TK_OK;
}

static tk_status add_kmeans_value(tk_context *cx, tk_learner *learner, const tk_value *value,
                                  bool *present) {
  kmeans_state *state = learner->state;
  tk_point_store *store = &state->kmeans.store;
  tk_point point;
  bool missing;
  tk_fit_column column = tk_learner_column(learner);
  TK_TRY(read_kmeans_point(cx, &column, &state->parameters, value, &state->reader, &state->scaled,
                           &point, &missing));
  *present = !missing;
  point.number = (int64_t)tk_tape_size(&store->tape);
  return missing ? TK_OK : tk_point_store_add(cx, store, &point, 0);
}

static tk_status learn_kmeans(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, add_kmeans_value);
}

static tk_status finish_kmeans(tk_context *cx, tk_learner *learner) {
  kmeans_state *state = learner->state;
  tk_kmeans *kmeans = &state->kmeans;
  if (kmeans->store.count < kmeans->clusters)
    return TK_FAIL(cx, "kmeans(n=%zu) needs at least as many vectors, not %" PRIu64,
                   kmeans->clusters, kmeans->store.count);
  kmeans->length = tk_size_of_count((uint64_t)state->reader.length);
  kmeans->workers = learner->fitting->workers;
  /* Centroids are dense, so a fit of long sparse vectors may be too large to be worth starting. */
  TK_TRY(tk_check_value_size(cx,
                             tk_multiply_sizes(kmeans->length, kmeans->clusters * sizeof(double))));
  TK_TRY(tk_kmeans_run(cx, kmeans));
  state->parameters.length = (uint32_t)kmeans->length;
  state->parameters.inertia = kmeans->inertia;
  learner->record.entries = (uint32_t)kmeans->clusters;
  tk_buffer *out = &learner->parameters;
  TK_TRY(tk_buffer_append(cx, out, &state->parameters, sizeof state->parameters));
  TK_TRY(tk_buffer_append(cx, out, kmeans->squares.data, kmeans->squares.size));
  TK_TRY(tk_buffer_append(cx, out, kmeans->values.data, kmeans->values.size));
  return tk_buffer_append(cx, &learner->entries, kmeans->counts.data, kmeans->counts.size);
}

static void release_kmeans(tk_context *cx, void *any) {
  kmeans_state *state = any;
  tk_point_reader_free(cx, &state->reader);
  tk_array_free(cx, &state->scaled);
  tk_kmeans_free(cx, &state->kmeans);
}

static const kmeans_parameters *kmeans_parameters_of(const tk_fit_column *column) {
  return (const kmeans_parameters *)column->parameters.bytes;
}

static tk_centroids stored_centroids(const tk_fit_column *column) {
  const kmeans_parameters *parameters = kmeans_parameters_of(column);
  const tk_f64 *squares = (const tk_f64 *)(parameters + 1);
  size_t count = column->record->entries;
  return (tk_centroids){count, parameters->length, squares + count, squares};
}

static bool is_valid_kmeans(const tk_fit_column *column) {
  uint64_t count = column->record->entries, length = kmeans_parameters_of(column)->length;
  return column->record->width == 1 && count > 0 && length > 0 &&
         (column->parameters.size - sizeof(kmeans_parameters)) / sizeof(double) ==
             count * (length + 1);
}

static tk_status encode_kmeans(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  tk_centroids centroids = stored_centroids(column);
  tk_point_reader reader = {.has_length = true, .length = (int64_t)centroids.length};
  tk_point point = {0};
  bool missing;
  double cluster = (double)NAN, distance;
  tk_status status = read_kmeans_point(cx, column, kmeans_parameters_of(column), value, &reader,
                                       &encoder->scratch, &point, &missing);
  if (status == TK_OK && !missing)
    cluster = (double)tk_nearest_centroid(cx, &centroids, &point, &distance);
  tk_point_reader_free(cx, &reader);
  TK_TRY(status);
  TK_TRY(tk_tick(cx, centroids.count * (point.count / 4 + 1)));
  return tk_encoder_add(cx, encoder, 0, cluster);
}

static tk_status describe_kmeans(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const kmeans_parameters *parameters = kmeans_parameters_of(column);
  tk_centroids centroids = stored_centroids(column);
  tk_stored_numbers counts = {TK_INTEGER, column->entries, centroids.count,
                              .stride = sizeof(uint64_t)};
  TK_TRY(tk_describe_member(cx, out, "normalize", tk_integer(parameters->normalize)));
  TK_TRY(tk_describe_matrix(cx, out, "centroids", centroids.values, centroids.count,
                            centroids.length));
  TK_TRY(tk_describe_numbers(cx, out, "counts", counts));
  return tk_describe_member(cx, out, "inertia", tk_real(parameters->inertia));
}

const tk_kind tk_kind_kmeans = {
    .name = "kmeans",
    .code = 14,
    .options = TK_KIND_OPTIONS(TK_INTEGER_OPTION("n", 1, MOST_CLUSTERS, 8),
                               TK_INTEGER_OPTION("seed", 0, INT64_MAX, 0),
                               TK_INTEGER_OPTION("iterations", 1, INT64_MAX, 100),
                               TK_FLAG_OPTION("normalize", false), TK_OPTION("raw")),
    .gives_integers = true,
    .entry_size = sizeof(uint64_t),
    .parameters_size = sizeof(kmeans_parameters),
    .state_size = sizeof(kmeans_state),
    .start = start_kmeans,
    .learn = learn_kmeans,
    .finish = finish_kmeans,
    .release = release_kmeans,
    .is_valid = is_valid_kmeans,
    .encode = encode_kmeans,
    .describe = describe_kmeans,
};

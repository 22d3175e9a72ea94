/* What every part of the kernel shares: status codes, the caller's services, memory, and plain
 * values. */
#ifndef TKERNEL_BASE_H
#define TKERNEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TK_VERSION "0.1.0"

#ifndef TK_API
#ifdef _WIN32
#define TK_API
#else
#define TK_API __attribute__((visibility("default")))
#endif
#endif

typedef enum tk_status {
  TK_OK,
  TK_INVALID,      /* The input is bad. */
  TK_NO_MEMORY,    /* The allocator refused. */
  TK_TOO_BIG,      /* A value would pass value_limit. */
  TK_MEMORY_LIMIT, /* Working memory would pass memory_limit. */
  TK_HOST          /* A callback of the caller's failed, or asked to stop. */
} tk_status;

/* Returns from the enclosing function unless `call` gives TK_OK. */
#define TK_TRY(call)                                                                               \
  do {                                                                                             \
    tk_status tk_tried = (call);                                                                   \
    if (tk_tried != TK_OK)                                                                         \
      return tk_tried;                                                                             \
  } while (0)

typedef struct tk_context tk_context;

/* The caller's services. All are required. */
typedef struct tk_host {
  void *(*reallocate)(void *memory, size_t size); /* It is as realloc, and size is never 0. */
  void (*release)(void *memory);                  /* It is as free. */
  /* It is called every few milliseconds of a long operation, which any status but TK_OK stops. */
  tk_status (*poll)(tk_context *cx);
  /* A temporary file is gone once it is closed. No read or write is longer than 64 KiB. */
  tk_status (*open_file)(tk_context *cx, void **file);
  tk_status (*write_file)(tk_context *cx, void *file, const void *bytes, size_t size, uint64_t at);
  tk_status (*read_file)(tk_context *cx, void *file, void *bytes, size_t size, uint64_t at);
  void (*close_file)(void *file);
} tk_host;

enum { TK_MESSAGE_SIZE = 512 };
#define TK_DEFAULT_MEMORY_LIMIT ((size_t)1 << 30)
/* The most that the kernel asks of the allocator at once, and so the largest value. */
#define TK_MAX_ALLOCATION ((size_t)0x7ffff000)

/* An object that keeps working memory is used with the same context for all of its life. */
struct tk_context {
  const tk_host *host;
  size_t value_limit;  /* One result may have this many bytes. */
  size_t memory_limit; /* Working memory may take this many bytes. */
  size_t memory_used;
  size_t work;   /* This many steps were taken since the last poll. */
  uint64_t seed; /* It seeds hash tables in memory. Make it random when keys are untrusted. */
  bool portable; /* It keeps to portable C where the processor offers vector code. */
  char message[TK_MESSAGE_SIZE];
};

/* This host uses malloc, free and tmpfile, and never interrupts. */
TK_API const tk_host *tk_libc_host(void);

static inline void tk_context_init(tk_context *cx, const tk_host *host) {
  cx->host = host;
  cx->value_limit = TK_MAX_ALLOCATION;
  cx->memory_limit = TK_DEFAULT_MEMORY_LIMIT;
  cx->memory_used = 0;
  cx->work = 0;
  cx->seed = 0;
  cx->portable = false;
  cx->message[0] = '\0';
}

#if defined(__MINGW32__) && !defined(__clang__)
#define TK_PRINTF(text, first) __attribute__((cold, format(gnu_printf, text, first)))
#else
#define TK_PRINTF(text, first) __attribute__((cold, format(printf, text, first)))
#endif

/* Sets the message. The arguments may include the present message. */
TK_API void tk_set_message(tk_context *cx, const char *format, ...) TK_PRINTF(2, 3);
#define TK_FAIL(cx, ...) (tk_set_message(cx, __VA_ARGS__), (tk_status)TK_INVALID)

/* If `status` is a failure, puts "PLACE: " before its message. Gives `status`. */
TK_API void tk_prefix_message(tk_context *cx, const char *format, ...) TK_PRINTF(2, 3);
#define TK_AT(cx, status, ...)                                                                     \
  ((status) == TK_OK ? TK_OK : (tk_prefix_message(cx, __VA_ARGS__), (status)))

/* Counts `steps` of about a nanosecond or more each, and polls the host when enough have passed. */
static inline tk_status tk_tick(tk_context *cx, size_t steps) {
  cx->work += steps;
  if (cx->work < (size_t)1 << 20)
    return TK_OK;
  cx->work = 0;
  return cx->host->poll(cx);
}

/* Bytes that someone else owns. They need not be aligned, terminated or valid UTF-8. */
typedef struct tk_text {
  const char *bytes;
  size_t size;
} tk_text;

/* A value under construction, at most value_limit bytes long. Start it as {0}. A function that
 * takes `tk_buffer *out` replaces the contents, unless its name says append. The caller frees it,
 * after a failure too. */
typedef struct tk_buffer {
  char *bytes;
  size_t size, capacity;
} tk_buffer;

/* Adds `size` bytes, not cleared, and points *added at them. Earlier pointers become invalid. */
TK_API tk_status tk_buffer_extend(tk_context *cx, tk_buffer *buffer, size_t size, char **added);
TK_API tk_status tk_buffer_append(tk_context *cx, tk_buffer *buffer, const void *bytes,
                                  size_t size);
TK_API tk_status tk_buffer_append_string(tk_context *cx, tk_buffer *buffer, const char *string);
TK_API void tk_buffer_free(tk_context *cx, tk_buffer *buffer);

static inline tk_text tk_buffer_text(const tk_buffer *buffer) {
  tk_text text = {buffer->bytes ? buffer->bytes : "", buffer->size};
  return text;
}

/* A plain value, as SQL has them. It borrows its text. */
typedef enum tk_type { TK_NULL, TK_INTEGER, TK_REAL, TK_STRING, TK_BLOB } tk_type;

typedef struct tk_value {
  tk_type type;
  union {
    int64_t integer;
    double real;
    tk_text text; /* It serves TK_STRING and TK_BLOB, and its bytes are never NULL. */
  };
} tk_value;

/* These set member after member. From an initializer, GCC builds the union on the stack and copies
 * it, which stalls the processor for longer than most rows take. */

static inline tk_value tk_integer(int64_t integer) {
  tk_value value;
  value.type = TK_INTEGER;
  value.text.size = 0;
  value.integer = integer;
  return value;
}

static inline tk_value tk_null(void) {
  tk_value value = tk_integer(0);
  value.type = TK_NULL;
  return value;
}

static inline tk_value tk_real(double real) {
  tk_value value;
  value.type = TK_REAL;
  value.text.size = 0;
  value.real = real;
  return value;
}

static inline tk_value tk_string(tk_text text) {
  tk_value value;
  value.type = TK_STRING;
  value.text.bytes = text.bytes;
  value.text.size = text.size;
  return value;
}

static inline tk_value tk_blob(tk_text bytes) {
  tk_value value = tk_string(bytes);
  value.type = TK_BLOB;
  return value;
}

/* Is `real` a whole number within int64? Then *integer is that number. */
static inline bool tk_is_whole(double real, int64_t *integer) {
  if (!(real >= -9223372036854775808.0 && real < 9223372036854775808.0))
    return false;
  *integer = (int64_t)real;
  return (double)*integer == real;
}

TK_API tk_text tk_text_of(const char *string);
TK_API tk_text tk_text_trim(tk_text text); /* It drops surrounding ASCII white space. */
TK_API int tk_text_compare(tk_text a, tk_text b);
TK_API bool tk_text_same_word(tk_text a, tk_text b); /* It ignores ASCII case. */

/* Gives less than, just or more than zero, by the order NULL, numbers (exactly, so 1 equals 1.0),
 * text, BLOBs. */
TK_API int tk_value_compare(tk_value a, tk_value b);

/* Reads trimmed text as an INTEGER, a REAL, or NULL if it is empty or "nan". False if it is none of
 * them. The locale plays no part. */
TK_API bool tk_parse_number(tk_text text, tk_value *number);

/* Reads `value` as an INTEGER, a REAL other than NaN, or NULL if it is missing. */
TK_API tk_status tk_read_number(tk_context *cx, tk_value value, tk_value *number);

/* These read one option. NULL leaves the result as it was: its default. An error names the option.
 */
TK_API tk_status tk_option_integer(tk_context *cx, const char *name, tk_value value, int64_t least,
                                   int64_t most, int64_t *integer);
TK_API tk_status tk_option_flag(tk_context *cx, const char *name, tk_value value, bool *flag);
/* `words` are in lower case and end with NULL; *choice is a position in it. */
TK_API tk_status tk_option_word(tk_context *cx, const char *name, tk_value value,
                                const char *const *words, int *choice);

/* Short terminated text, returned by value: printf("%s", tk_quote(value).text). */
typedef struct tk_phrase {
  char text[176];
} tk_phrase;

/* Gives the shortest text that reads back as `real` (as a float32 if `single`), with ".0" if it is
 * whole. NaN is "nan" and infinity "inf". */
TK_API tk_phrase tk_format_real(double real, bool single);

/* Gives a value as a message shows it; text is in quotes, and cut if it is long. */
TK_API tk_phrase tk_quote(tk_value value);
TK_API tk_phrase tk_quote_text(tk_text text);

#endif

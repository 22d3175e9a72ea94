/* The services of the C library, for programs that use the kernel alone. */
#include <stdio.h>
#include <stdlib.h>

#include "basics.h"

static tk_status libc_fail(tk_context *cx, const char *action) {
  tk_set_message(cx, "cannot %s a temporary file", action);
  return TK_HOST;
}

static tk_status libc_poll(tk_context *cx) {
  (void)cx;
  return TK_OK;
}

static tk_status libc_open(tk_context *cx, void **file) {
  *file = tmpfile();
  return *file ? TK_OK : libc_fail(cx, "open");
}

static bool libc_seek(FILE *file, uint64_t at) {
  return (uint64_t)(long)at == at && fseek(file, (long)at, SEEK_SET) == 0;
}

static tk_status libc_write(tk_context *cx, void *file, const void *bytes, size_t size,
                            uint64_t at) {
  bool done = libc_seek(file, at) && fwrite(bytes, 1, size, file) == size;
  return done ? TK_OK : libc_fail(cx, "write");
}

static tk_status libc_read(tk_context *cx, void *file, void *bytes, size_t size, uint64_t at) {
  bool done = libc_seek(file, at) && fread(bytes, 1, size, file) == size;
  return done ? TK_OK : libc_fail(cx, "read");
}

static void libc_close(void *file) {
  (void)fclose(file);
}

const tk_host *tk_libc_host(void) {
  static const tk_host host = {realloc,    free,      libc_poll, libc_open,
                               libc_write, libc_read, libc_close};
  return &host;
}

/* WebAssembly cannot load an extension, so SQLite calls this as it starts (SQLITE_EXTRA_INIT), and
 * every connection then has ours. */
#include <sqlite3.h>
#include <sqlite_tensor.h>

int sqlite3_tensor_on_start(const char *unused);

int sqlite3_tensor_on_start(const char *unused) {
  (void)unused;
  return sqlite3_auto_extension((void (*)(void))sqlite3_tensor_init);
}

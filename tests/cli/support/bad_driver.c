// A driver that gets no further than being loaded: it hangs under BAD_DRIVER_HANGS, and else aborts.
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void) {
    while (getenv("BAD_DRIVER_HANGS")) pause();
    abort();
}

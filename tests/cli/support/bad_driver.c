// A driver that gets no further than being loaded: it hangs under BAD_DRIVER_HANGS, and else aborts.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void) {
    if (!getenv("BAD_DRIVER_HANGS")) abort();
    char cue[32];
    snprintf(cue, sizeof cue, "hangs-%d", getpid());
    close(creat(cue, 0600));
    for (;;) pause();
}

#include "process.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

static void count_thread(census *total, const char *id) {
    char path[PATH_MAX];
    char line[256];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", id);
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    bool is_worker = fgets(line, sizeof line, file) && strcmp(line, "Name:\ttenzr-worker\n") == 0;
    while (is_worker && fgets(line, sizeof line, file)) {
        total->sleeping_workers += strstr(line, "State:\tS") == line;
        if (strstr(line, "ctxt_switches:"))
            total->switches += strtol(strchr(line, ':') + 1, NULL, 10);
    }
    total->threads++;
    total->workers += is_worker;
    fclose(file);
}

census take_census(void) {
    census total = {0};
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        abort();
    for (const struct dirent *entry; (entry = readdir(tasks));)
        if (entry->d_name[0] != '.')
            count_thread(&total, entry->d_name);
    closedir(tasks);
    return total;
}

bool workers_settle_at(int count) {
    long switches = -1;
    for (int round = 0; round < PATIENCE_SECONDS * 200; round++) {
        census now = take_census();
        if (now.workers == count && now.sleeping_workers == count && now.switches == switches)
            return true;
        switches = now.switches;
        usleep(5000);
    }
    return false;
}

bool holds_in_child(bool (*body)(void *data), void *data) {
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(!body(data));
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

tz_context *context_of(tz_context_options options) {
    tz_context *context = NULL;
    tz_context_create(&options, &context, NULL);
    return context;
}

bool multiplies(tz_context *context, int64_t side) {
    double least = 0;
    tz_scope_begin(context);
    tz_tensor *ones = tz_broadcast(tz_constant(TZ_F32, TZ_NO_DIMS, &(float){1}), TZ_DIMS(side, side));
    bool ran = tz_eval(&ones, 1, NULL) == TZ_OK &&
               tz_item(tz_min(tz_matmul(ones, ones), TZ_NO_DIMS, false), &least, NULL) == TZ_OK;
    tz_scope_end();
    return ran && least == (double)side;
}

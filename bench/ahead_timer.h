/* A `main` for a program from `tenzr compile --main`, which it follows in one file. Its first argument is the
 * seconds for which to repeat the call, and it prints the median. */
#include <sys/mman.h>
#include <time.h>

enum { MOST_RUNS = 1 << 16, HUGE_PAGE = 2 << 20 };

static double budget;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int by_time(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* As the library's own allocator does for the other side. */
static void *on_huge_pages(size_t bytes, size_t alignment) {
    void *memory = take_memory(bytes, bytes < HUGE_PAGE ? alignment : HUGE_PAGE, NULL);
    madvise(memory, bytes < HUGE_PAGE ? 0 : bytes, MADV_HUGEPAGE);
    return memory;
}

static void *take_kept(size_t bytes, size_t alignment, void *kept) {
    return *(void **)kept ? *(void **)kept : (*(void **)kept = on_huge_pages(bytes, alignment));
}

static void keep(void *memory, void *kept) {
    (void)kept;
    (void)memory;
}

static void **copies_of(const array_port *ports, const void *const *data) {
    void **copies = take_memory((size_t)count_ports(ports) * sizeof *copies, LINE_BYTES, NULL);
    for (int i = 0; ports[i].name; i++)
        copies[i] = memcpy(on_huge_pages(ports[i].bytes, LINE_BYTES), data[i], ports[i].bytes);
    return copies;
}

static int enter_timed(const void *const *in, void *const *out, void *scratch, const tz_host *host) {
    static double times[MOST_RUNS];
    tz_host keeping = *host;
    keeping.allocator = (tz_allocator){take_kept, keep, &scratch};
    int status = tz_enter(in, out, NULL, &keeping);
    const void *const *inputs = (const void *const *)copies_of(input_ports, in);
    void **outputs = copies_of(output_ports, (const void *const *)out);
    int runs = 0;
    for (double end = seconds_now() + budget; runs < 3 || (runs < MOST_RUNS && seconds_now() < end); runs++) {
        double start = seconds_now();
        status |= tz_enter(inputs, outputs, scratch, host);
        times[runs] = seconds_now() - start;
    }
    qsort(times, (size_t)runs, sizeof *times, by_time);
    printf("%g\n", times[runs / 2]);
    return status;
}

int main(int count, char **words) {
    budget = atof(words[1]);
    return run_command(&(command){enter_timed, input_ports, output_ports, links.threads}, count - 1,
                       words + 1);
}

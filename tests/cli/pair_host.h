/* A program around both models of pair.mlir, compiled ahead of time. It runs one on the other's result, with
 * static scratch and on a small stack, and compares that with EXPECTED.npy. Usage: PROGRAM X.npy EXPECTED.npy
 */
#include "layers.h"
#include "spectrum.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* The system's least stack may be larger than the bound, so its paint shows what was used. */
enum { STACK_BYTES = 256 << 10, MOST_USED = 32 << 10, PAINT = 0xA5 };

static float x[LAYERS_INPUT_0_BYTES / sizeof(float)];
static float between[SPECTRUM_INPUT_0_BYTES / sizeof(float)];
static float got[SPECTRUM_OUTPUT_0_BYTES / sizeof(float)];
static float expected[SPECTRUM_OUTPUT_0_BYTES / sizeof(float)];
static _Alignas(LAYERS_SCRATCH_ALIGNMENT) char scratch[LAYERS_SCRATCH_BYTES + SPECTRUM_SCRATCH_BYTES];
static _Alignas(4096) unsigned char stack[STACK_BYTES];

_Static_assert(LAYERS_INPUTS == 1 && LAYERS_OUTPUT_0_BYTES == sizeof between, "the weights are baked");

static int read_tail(const char *path, void *out_data, long bytes) {
    FILE *file = fopen(path, "rb");
    return file && fseek(file, -bytes, SEEK_END) == 0 && fread(out_data, (size_t)bytes, 1, file) == 1 &&
           fclose(file) == 0;
}

static void *run_both(void *status) {
    const tz_host stopped = {.size = sizeof stopped, .cancel = &(int){1}};
    *(int *)status =
        layers((const void *[]){x}, (void *[]){between}, scratch, &stopped) != TZ_CANCELLED ||
        layers((const void *[]){x}, (void *[]){between}, NULL, NULL) != TZ_INVALID_ARGUMENT ||
        layers((const void *[]){x}, (void *[]){between}, scratch + 1, NULL) != TZ_INVALID_ARGUMENT ||
        layers((const void *[]){x}, (void *[]){between}, scratch, NULL) != TZ_OK ||
        spectrum((const void *[]){between}, (void *[]){got}, scratch, NULL) != TZ_OK;
    return NULL;
}

int main(int count, char **words) {
    pthread_attr_t attributes;
    pthread_t thread;
    int status = 1;
    memset(stack, PAINT, sizeof stack);
    if (count != 3 || !read_tail(words[1], x, sizeof x) || !read_tail(words[2], expected, sizeof expected) ||
        pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, sizeof stack) ||
        pthread_create(&thread, &attributes, run_both, &status) || pthread_join(thread, NULL))
        return 2;
    int used = STACK_BYTES;
    while (stack[STACK_BYTES - used] == PAINT)
        used--;
    for (size_t i = 0; i < sizeof got / sizeof *got; i++)
        status |= !(fabsf(got[i] - expected[i]) < 1e-3f);
    printf("%s, with %d bytes of stack\n", status ? "wrong" : "right", used);
    return status || used > MOST_USED;
}

/* The arguments of each of LAPACK's routines. */
#include "ral/lapack.h"

/* The length of a string of one letter. */
#define ONE ((void *)1)
#define MATRIX(array) (array).at, &(array).leading
#define WORK(kind) call->work[kind], &call->work_sizes[kind]
#define INVOKE(...) invoke(call->function, (void *[MOST_LAPACK_ARGUMENTS]){__VA_ARGS__})

static void invoke(lapack_function *function, void *const *a) {
    function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
             a[15], a[16], a[17]);
}

static bool is_complex(const lapack_call *call) {
    return call->operands[0].parts == 2;
}

static void call_qr(lapack_call *call) {
    lapack_array *in = call->operands;
    lapack_array *out = call->results;
    int32_t info = 0;
    char side = call->modes[0] ? 'L' : 'R';
    char transposition = "NTC"[call->modes[1] ? 1 + is_complex(call) : 0];
    if (call->which == LAPACK_GEQRF)
        INVOKE(&in->rows, &in->columns, MATRIX(*in), out[1].at, WORK(ELEMENT_WORK), &info);
    else if (call->which == LAPACK_GEQP3) /* only the complex routines take reals to work in */
        INVOKE(&in->rows, &in->columns, MATRIX(*in), in[1].at, out[2].at, WORK(ELEMENT_WORK),
               is_complex(call) ? call->work[REAL_WORK] : &info, &info);
    else if (call->which == LAPACK_ORGQR)
        INVOKE(&in->rows, &in->columns, &in[1].rows, MATRIX(*in), in[1].at, WORK(ELEMENT_WORK), &info);
    else
        INVOKE(&side, &transposition, &out->rows, &out->columns, &in[1].rows, MATRIX(*in), in[1].at,
               MATRIX(*out), WORK(ELEMENT_WORK), &info, ONE, ONE);
}

static void call_svd(lapack_call *call, char *job) {
    lapack_array *out = call->results;
#define COMMON                                                                                               \
    &out->rows, &out->columns, MATRIX(*out), out[1].at, MATRIX(out[2]), MATRIX(out[3]), WORK(ELEMENT_WORK)
    if (call->which == LAPACK_GESDD && is_complex(call))
        INVOKE(job, COMMON, call->work[REAL_WORK], call->work[INTEGER_WORK], out[4].at, ONE);
    else if (call->which == LAPACK_GESDD)
        INVOKE(job, COMMON, call->work[INTEGER_WORK], out[4].at, ONE);
    else if (is_complex(call))
        INVOKE(job, job, COMMON, call->work[REAL_WORK], out[4].at, ONE, ONE);
    else
        INVOKE(job, job, COMMON, out[4].at, ONE, ONE);
#undef COMMON
}

/* The real routine gives the vectors of a conjugate pair as one column of real parts and one of imaginary
 * parts. They are widened in place, from the end. */
static void widen_vectors(const lapack_array *vectors, const lapack_array *imaginary_values, void *spare) {
    int64_t size = vectors->rows;
    size_t column_bytes = (size_t)(size * imaginary_values->element_bytes);
    for (int64_t column = size - 1; column >= 0; column--) {
        bool is_pair = column > 0 && load_part(vectors, imaginary_values->at, column) < 0;
        column -= is_pair;
        __builtin_memcpy(spare, (char *)vectors->at + (size_t)column * column_bytes, column_bytes << is_pair);
        for (int64_t row = 0; row < size; row++) {
            double imaginary = is_pair ? load_part(vectors, spare, size + row) : 0;
            for (int i = 0; i <= is_pair; i++) {
                int64_t place = 2 * ((column + i) * size + row);
                store_part(vectors, vectors->at, place, load_part(vectors, spare, row));
                store_part(vectors, vectors->at, place + 1, i ? -imaginary : imaginary);
            }
        }
    }
}

static void call_real_geev(lapack_call *call, char *letters) {
    lapack_array *in = call->operands;
    lapack_array *out = call->results;
    INVOKE(letters, letters + 1, &in->rows, MATRIX(*in), out[0].at, out[1].at, MATRIX(out[2]), MATRIX(out[3]),
           WORK(ELEMENT_WORK), out[4].at, ONE, ONE);
    for (int side = 0; side < 2; side++)
        if (letters[side] == 'V' && call->work_sizes[ELEMENT_WORK] >= 0)
            widen_vectors(&out[2 + side], &out[1], call->work[REAL_WORK]);
}

RAL_API void lapack_invoke(lapack_call *call) {
    lapack_array *in = call->operands;
    lapack_array *out = call->results;
    char letters[] = {(char)call->modes[0], (char)call->modes[1]};
    switch (call->which) {
    case LAPACK_SYEVD:
        if (is_complex(call))
            INVOKE(letters, letters + 1, &in->rows, MATRIX(*in), out[1].at, WORK(ELEMENT_WORK),
                   WORK(REAL_WORK), WORK(INTEGER_WORK), out[2].at, ONE, ONE);
        else
            INVOKE(letters, letters + 1, &in->rows, MATRIX(*in), out[1].at, WORK(ELEMENT_WORK),
                   WORK(INTEGER_WORK), out[2].at, ONE, ONE);
        break;
    case LAPACK_GESDD:
    case LAPACK_GESVD:
        call_svd(call, letters);
        break;
    case LAPACK_REAL_GEEV:
        call_real_geev(call, letters);
        break;
    case LAPACK_COMPLEX_GEEV:
        INVOKE(letters, letters + 1, &in->rows, MATRIX(*in), out[0].at, MATRIX(out[1]), MATRIX(out[2]),
               WORK(ELEMENT_WORK), call->work[REAL_WORK], out[3].at, ONE, ONE);
        break;
    case LAPACK_REAL_GEES:
        INVOKE(letters, letters + 1, NULL, &in->rows, MATRIX(*in), out[4].at, out[2].at, out[3].at,
               MATRIX(out[1]), WORK(ELEMENT_WORK), call->work[INTEGER_WORK], out[5].at, ONE, ONE);
        break;
    case LAPACK_COMPLEX_GEES:
        INVOKE(letters, letters + 1, NULL, &in->rows, MATRIX(*in), out[3].at, out[2].at, MATRIX(out[1]),
               WORK(ELEMENT_WORK), call->work[REAL_WORK], call->work[INTEGER_WORK], out[4].at, ONE, ONE);
        break;
    case LAPACK_GEHRD:
        INVOKE(&in->rows, &call->modes[0], &call->modes[1], MATRIX(*in), out[1].at, WORK(ELEMENT_WORK),
               out[2].at);
        break;
    case LAPACK_SYTRD:
        INVOKE(letters, &in->rows, MATRIX(*in), out[1].at, out[2].at, out[3].at, WORK(ELEMENT_WORK),
               out[4].at, ONE);
        break;
    case LAPACK_GTSV: /* JAX pads the lower diagonal at its start */
        INVOKE(&in->rows, &in[3].columns, (char *)in->at + in->element_bytes, in[1].at, in[2].at,
               MATRIX(in[3]), out[4].at);
        break;
    default:
        call_qr(call);
    }
}

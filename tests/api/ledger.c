#include "ledger.h"

#include "expect.h"

#include <stdlib.h>

/* It lies just before the memory that it describes. */
typedef struct receipt {
    void *block;
    size_t bytes;
} receipt;

static void *allocate(size_t bytes, size_t alignment, void *user) {
    ledger *book = user;
    int64_t request = ++book->requests;
    size_t offset = alignment > sizeof(receipt) ? alignment : sizeof(receipt);
    void *block = NULL;
    if ((request >= book->first_to_fail && request <= book->last_to_fail) || bytes > INT32_MAX ||
        posix_memalign(&block, offset, offset + bytes) != 0)
        return NULL;
    receipt *memory = (receipt *)((char *)block + offset);
    memory[-1] = (receipt){block, bytes};
    book->bytes += (int64_t)bytes;
    return memory;
}

static void deallocate(void *memory, void *user) {
    receipt given = ((receipt *)memory)[-1];
    ((ledger *)user)->bytes -= (int64_t)given.bytes;
    free(given.block);
}

tz_allocator ledger_allocator(ledger *book) {
    return (tz_allocator){allocate, deallocate, book};
}

tz_context *ledger_begin(ledger *book) {
    tz_context_options options = {sizeof options, .threads = 1, .allocator = ledger_allocator(book)};
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&options, &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    return context;
}

void ledger_end(const ledger *book) {
    tz_scope_end();
    assert_int_equal(book->bytes, 0);
}

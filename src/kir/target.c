#include "kir/target.h"

#include "kir/arm/arm.h"
#include "kir/x86/x86.h"

#include <errno.h>
#include <sys/mman.h>

const kir_target *kir_target_at(int index) {
    static const kir_target *const targets[] = {&x86_avx512, &x86_avx2, &arm_neon};
    return index >= 0 && index < COUNT_OF(targets) ? targets[index] : NULL;
}

typedef struct mapping {
    char *start;
    size_t bytes;
} mapping;

static void unmap(void *resource) {
    mapping *pages = resource;
    munmap(pages->start, pages->bytes);
}

const char *kir_map_code(arena *owner, const text *code) {
    mapping *pages = NEW(owner, mapping, 1);
    pages->bytes = code->length ? code->length : 1;
    pages->start = mmap(NULL, pages->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages->start == MAP_FAILED)
        fail_out_of_memory();
    arena_defer(owner, unmap, pages);
    copy_bytes(pages->start, code->chars, code->length);
    if (mprotect(pages->start, pages->bytes, PROT_READ | PROT_EXEC) != 0) {
        if (errno == ENOMEM)
            fail_out_of_memory();
        return NULL;
    }
    __builtin___clear_cache(pages->start, pages->start + pages->bytes);
    return pages->start;
}

bool kir_is_code_denied(void) {
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    bool is_denied = mprotect(page, 1, PROT_READ | PROT_EXEC) != 0 && errno != ENOMEM;
    munmap(page, 1);
    return is_denied;
}

/* The names that an entry point cannot have. */
#include "aot/aot.h"

#include <dlfcn.h>
#include <string.h>

/* The keywords of C and C++, and the macros, types and attributes that the file uses without declaring them.
 */
static const char taken_words[] =
    " alignas aligned alignof always_inline and and_eq asm assert auto bitand bitor bool break case catch "
    "char class compl complex concept const const_cast consteval constexpr constinit continue decltype "
    "default defined delete do double dynamic_cast else enum errno explicit export extern false FILE float "
    "for format fpclassify friend goto if inline int isfinite isnormal linux long main may_alias mutable "
    "namespace new noexcept noinline noreturn not not_eq NULL nullptr offsetof omp operator or or_eq packed "
    "parallel private protected public register reinterpret_cast requires restrict return short signbit "
    "signed sizeof static static_assert static_cast std struct switch target template this thread_local "
    "throw true try typedef typeid typename typeof union unix unsigned unused using va_end va_list va_start "
    "vector_size virtual void volatile while xor xor_eq ";

/* Such a function would take the place of the library's in the whole program. libm's handle reaches libc too.
 */
static bool is_in_c_library(const char *name) {
    void *library = dlopen("libm.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    bool is_there = dlsym(library, name) != NULL;
    dlclose(library);
    return is_there;
}

void aot_require_name(arena *work, const char *name) {
    static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    text word = {.owner = work};
    text_print(&word, " %s ", name);
    REQUIRE(strspn(name, letters + strlen("0123456789_")) > 0 && !name[strspn(name, letters)],
            "compile: the name \"%s\" becomes a C function's, so it should have only letters, digits and "
            "underscores, and begin with a letter",
            name);
    REQUIRE(!strstr(taken_words, text_string(&word)) && !is_in_c_library(name),
            "compile: the name \"%s\" becomes a C function's, but C has a use for it", name);
    REQUIRE(strncmp(name, "tz_", strlen("tz_")) != 0 && strncmp(name, "TZ_", strlen("TZ_")) != 0,
            "compile: the name \"%s\" becomes a C function's, but its prefix is Tenzr's own", name);
}

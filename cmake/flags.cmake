# How Tenzr is compiled. Nothing here goes into the cache, so a parent project sees none of it.
if(is_top_level)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release)
    endif()
    set(CMAKE_C_FLAGS_RELEASE "-O2 -g -DNDEBUG")
    set(CMAKE_C_FLAGS_CHECKED "-O1 -g")
    set(CMAKE_C_FLAGS_EMULATED "-O1")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # In front, so that a level in the parent's own flags wins.
    string(PREPEND CMAKE_C_FLAGS "-O2 -DNDEBUG ")
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Contraction would make the reference evaluator's results depend on the compiler.
add_compile_options(-Wall -Wextra -Wshadow -Wvla $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> -ffp-contract=off)

# These undo what a parent or a packager may have set. Files share static names, objcopy cannot hide the names in
# an LTO object, and NaN and infinities must be kept. Clang warns if -fno-fast-math precedes -ffp-contract.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto -fno-fast-math)

add_compile_definitions(_GNU_SOURCE)
if(TENZR_WERROR)
    add_compile_options(-Werror)
endif()
if(TENZR_SANITIZE)
    add_compile_options(-fsanitize=${TENZR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TENZR_SANITIZE})
endif()
if(TENZR_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()

cmake_minimum_required(VERSION 3.18)
project(tenzr LANGUAGES C)

option(TENZR_TESTS "Build the tests, which need cmocka" OFF)
option(TENZR_EXAMPLES "Build the examples, which need zlib" OFF)
option(TENZR_CXX_EXAMPLES "With the examples, build the one in C++ too, which needs OpenMP. The tests do" OFF)
option(TENZR_MPI "Build libtenzr_mpi, which needs MPI" OFF)
option(TENZR_BENCHMARKS "Build the benchmarks" OFF)
option(TENZR_WERROR "Make warnings errors" OFF)
set(TENZR_PLUGIN "" CACHE FILEPATH "OpenXLA's CPU plugin, for the tests of the PJRT client")
set(TENZR_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g -DNDEBUG")
set(CMAKE_C_FLAGS_CHECKED "-O1 -g")
set(CMAKE_C_FLAGS_EMULATED "-O1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would make the reference evaluator's results depend on the compiler.
add_compile_options(-Wall -Wextra -Wshadow -Wvla $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE)
if(TENZR_WERROR)
    add_compile_options(-Werror)
endif()
if(TENZR_SANITIZE)
    add_compile_options(-fsanitize=${TENZR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TENZR_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_library(jansson jansson REQUIRED)
find_library(zip zip REQUIRED)
set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS} ${jansson} ${zip})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
# Code that is compiled ahead of time carries these, so the library holds their text.
file(GLOB carried CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     include/tenzr/host.h include/tenzr/status.h src/ral/*.[ch] src/ral/numeric/*.h src/aot/main/*.h)
add_custom_command(
    OUTPUT carried_files.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${carried}" -DOUTPUT=carried_files.c
            -P ${PROJECT_SOURCE_DIR}/src/aot/embed.cmake
    DEPENDS ${carried} src/aot/embed.cmake
    VERBATIM)
add_library(objects OBJECT ${sources} carried_files.c)
target_include_directories(objects PUBLIC include src)
target_link_libraries(objects PUBLIC ${system_libraries})

# Internal names have no prefix, so the archive holds one object in which only the tz_ names are global.
add_custom_command(
    OUTPUT tenzr.o
    COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:objects> -o tenzr.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden tenzr.o
    DEPENDS objects $<TARGET_OBJECTS:objects>
    COMMAND_EXPAND_LISTS)
add_library(tenzr_static STATIC tenzr.o)
add_library(tenzr_shared SHARED $<TARGET_OBJECTS:objects>)
set_target_properties(tenzr_static tenzr_shared PROPERTIES OUTPUT_NAME tenzr LINKER_LANGUAGE C)
foreach(library tenzr_static tenzr_shared)
    target_include_directories(${library} PUBLIC include)
    target_link_libraries(${library} PUBLIC ${system_libraries})
endforeach()

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tenzr ${command_sources})
target_link_libraries(tenzr tenzr_static)
# A library of custom ops finds the API in the command itself.
set_target_properties(tenzr PROPERTIES ENABLE_EXPORTS ON)

if(TENZR_MPI)
    add_subdirectory(mpi)
endif()
if(TENZR_EXAMPLES)
    add_subdirectory(examples)
endif()
if(TENZR_BENCHMARKS)
    add_subdirectory(bench)
endif()
if(TENZR_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

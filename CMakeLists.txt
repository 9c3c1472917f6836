cmake_minimum_required(VERSION 3.18)
# A VERSION here would also become that of a parent project which has none.
project(tenzr LANGUAGES C DESCRIPTION "Tensor compiler and runtime in one small C library")
include(cmake/version.cmake)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)

option(TENZR_INSTALL "Add the rules that install Tenzr" ${is_top_level})
option(TENZR_TESTS "Build the tests, which need cmocka" OFF)
option(TENZR_FUZZ "Build the fuzz targets, which need Clang" OFF)
option(TENZR_EXAMPLES "Build the examples, which need zlib" OFF)
option(TENZR_CXX_EXAMPLES "With the examples, build the one in C++ too, which needs OpenMP. The tests do" OFF)
option(TENZR_MPI "Build libtenzr_mpi, which needs MPI" OFF)
option(TENZR_BENCHMARKS "Build the benchmarks" OFF)
option(TENZR_WERROR "Make warnings errors" OFF)
set(TENZR_PLUGIN "" CACHE FILEPATH "OpenXLA's CPU plugin, for the tests of the PJRT client")
set(TENZR_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(cmake/flags.cmake)

find_path(TENZR_JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_path(TENZR_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(TENZR_JANSSON_LIBRARY jansson REQUIRED)
find_library(TENZR_ZIP_LIBRARY zip REQUIRED)
set(libc_parts -pthread -lm -ldl)
set(system_libraries ${TENZR_JANSSON_LIBRARY} ${TENZR_ZIP_LIBRARY} ${libc_parts})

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
add_library(tenzr_objects OBJECT ${sources} carried_files.c)
target_include_directories(tenzr_objects BEFORE PUBLIC include src)
target_include_directories(tenzr_objects SYSTEM PUBLIC ${TENZR_JANSSON_INCLUDE_DIR} ${TENZR_ZIP_INCLUDE_DIR})
target_link_libraries(tenzr_objects PUBLIC ${system_libraries})

# Internal names have no prefix, so the archive holds one object in which only the tz_ names are global.
add_custom_command(
    OUTPUT tenzr.o
    COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:tenzr_objects> -o tenzr.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden tenzr.o
    DEPENDS tenzr_objects $<TARGET_OBJECTS:tenzr_objects>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(tenzr_static STATIC tenzr.o)
set_target_properties(tenzr_static PROPERTIES OUTPUT_NAME tenzr LINKER_LANGUAGE C)
# Once it is installed, tenzrConfig.cmake finds these on the user's machine.
target_link_libraries(tenzr_static INTERFACE "$<BUILD_INTERFACE:${system_libraries}>")

add_library(tenzr_shared SHARED $<TARGET_OBJECTS:tenzr_objects>)
set_target_properties(tenzr_shared PROPERTIES OUTPUT_NAME tenzr LINKER_LANGUAGE C
                      VERSION ${tenzr_VERSION} SOVERSION ${tenzr_VERSION_MAJOR})
target_link_libraries(tenzr_shared PRIVATE ${system_libraries})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tenzr ${command_sources})
target_link_libraries(tenzr PRIVATE tenzr_static)
# A library of custom ops finds the API in the command itself.
set_target_properties(tenzr PROPERTIES ENABLE_EXPORTS ON)

# Gives a library the public headers, and one name whether it is installed or part of a parent's build.
function(tenzr_publish library name)
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
    add_library(tenzr::${name} ALIAS ${library})
endfunction()
tenzr_publish(tenzr_shared tenzr)
tenzr_publish(tenzr_static static)

if(TENZR_MPI)
    add_subdirectory(mpi)
endif()
if(TENZR_INSTALL)
    include(cmake/install.cmake)
endif()
if(TENZR_INSTALL AND is_top_level)
    include(cmake/package.cmake)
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
if(TENZR_FUZZ)
    add_subdirectory(tests/fuzz)
endif()

# Each *_fuzzer.c is a libFuzzer target. run.sh builds and runs them.
foreach(name stablehlo toy npy safetensors)
    add_executable(${name}_fuzzer ${name}_fuzzer.c exercise.c)
    target_link_libraries(${name}_fuzzer tenzr_static)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(stablehlo_fuzzer PRIVATE mutate.c)
target_sources(toy_fuzzer PRIVATE mutate.c)
set_source_files_properties(mutate.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)

# A sanitizer sees no overrun from one allocation into the next of an arena's block.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/base/arena.c DIRECTORY ${PROJECT_SOURCE_DIR}
             APPEND PROPERTY COMPILE_DEFINITIONS SEPARATE_ALLOCATIONS)

# The target `seeds` runs these tests, which here also keep a copy of each program and file that they load.
if(TENZR_TESTS)
    add_library(recorder OBJECT record.c)
    target_include_directories(recorder PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(recorder PRIVATE TEST_FOLDER="${PROJECT_BINARY_DIR}/seeds")
    set(commands COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/seeds)
    foreach(test stablehlo_import stablehlo_math stablehlo_refusal stablehlo_text stablehlo_write api_symbolic
                 toy_dialect toy_language toy_mistake io_npy io_archive)
        target_sources(${test}_test PRIVATE $<TARGET_OBJECTS:recorder>)
        target_link_options(${test}_test PRIVATE LINKER:--wrap=tz_function_parse,--wrap=tz_tensor_load,--wrap=tz_set_load)
        list(APPEND commands COMMAND ${test}_test)
    endforeach()
    add_custom_target(seeds ${commands})
endif()

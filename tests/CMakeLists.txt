find_library(cmocka cmocka REQUIRED)

# Under an emulator, these arguments cut the longest tests down to a sample.
if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(cpu_accumulation_test_sample every_ragged_edge_is_exact)
    set(cpu_random_graph_test_sample 1 60)
    set(routines_fft_test_sample every_short_length)
    set(routines_matrix_test_sample *_multiplies_out*)
endif()

# Each folder's *_test.c is a program, and its other sources are shared among those programs.
function(add_test_folder folder)
    file(GLOB programs CONFIGURE_DEPENDS ${folder}/*_test.c)
    file(GLOB shared CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER shared EXCLUDE REGEX "_test\\.c$")
    set(libraries ${ARGN} ${cmocka})
    if(shared)
        add_library(${folder}_shared STATIC ${shared})
        target_link_libraries(${folder}_shared PUBLIC ${libraries})
        set(libraries ${folder}_shared)
    endif()
    foreach(program ${programs})
        get_filename_component(name ${program} NAME_WE)
        add_executable(${folder}_${name} ${program})
        target_link_libraries(${folder}_${name} ${libraries})
        add_test(NAME ${folder}/${name} COMMAND ${folder}_${name} ${${folder}_${name}_sample})
    endforeach()
endfunction()

add_library(internals STATIC $<TARGET_OBJECTS:tenzr_objects>)
target_include_directories(internals PUBLIC ../include ../src .)
target_link_libraries(internals PUBLIC ${system_libraries})

add_library(internals_with_expect STATIC api/expect.c api/literal.c)
target_link_libraries(internals_with_expect PUBLIC internals)

# These see what a user sees: the public headers and the shared library.
add_test_folder(api tenzr_shared ${system_libraries})
target_include_directories(api_shared PUBLIC .)
add_custom_command(OUTPUT de_DE/LC_NUMERIC COMMAND localedef -i de_DE -f ISO-8859-1 ./de_DE)
target_sources(api_locale_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/de_DE/LC_NUMERIC)
target_compile_definitions(api_locale_test PRIVATE TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(api_lapack_threads_test PROPERTIES ENABLE_EXPORTS ON)
add_test_folder(io api_shared)
add_test_folder(release api_shared)
target_compile_definitions(release_stored_test PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/release")
add_test_folder(transform api_shared m)
file(GLOB rows CONFIGURE_DEPENDS transform/rows/*.c)
target_sources(transform_rules_test PRIVATE ${rows})
add_test_folder(compiler internals)
add_test_folder(ops internals_with_expect)
add_test_folder(kir internals)
add_test_folder(cpu internals)
add_test_folder(aot cpu_shared)
target_compile_definitions(aot_code_test PRIVATE TEST_COMPILER="${CMAKE_C_COMPILER}")
add_test_folder(routines compiler_shared)
add_test_folder(stablehlo internals_with_expect)
target_compile_definitions(stablehlo_import_test PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/stablehlo")
add_test_folder(toy stablehlo_shared)

add_test(NAME cli/command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/command_test.sh $<TARGET_FILE:tenzr>
                                  $<$<BOOL:${TENZR_EXAMPLES}>:$<TARGET_FILE:run_exported>>)
foreach(name compile pair toy)
    add_test(NAME cli/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/${name}_test.sh $<TARGET_FILE:tenzr> ${CMAKE_C_COMPILER})
endforeach()
add_test(NAME release/interface COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/release/interface_test.sh
                                        $<TARGET_FILE:tenzr_shared> $<TARGET_FILE:tenzr>)

# The other pages need JAX, a plugin or an installed library, and have targets of their own.
file(GLOB pages CONFIGURE_DEPENDS ../README.md ../docs/*.md)
list(FILTER pages EXCLUDE REGEX "/(jax|shapes|devices|install)\\.md$")
foreach(page ${pages})
    get_filename_component(name ${page} NAME_WE)
    file(STRINGS ${page} code REGEX "^```(c|cpp|python|toy|cmake|console)( |$)")
    if(code)
        add_test(NAME manual/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_BINARY_DIR} ${page}
                                             ${CMAKE_C_COMPILER} $<$<BOOL:${TENZR_SANITIZE}>:-fsanitize=${TENZR_SANITIZE}>)
    endif()
endforeach()

# examples/NAME_test.sh is given the example NAME.
if(TENZR_EXAMPLES)
    file(GLOB scripts CONFIGURE_DEPENDS examples/*_test.sh)
    foreach(script ${scripts})
        string(REGEX REPLACE ".*/(.*)_test\\.sh" "\\1" name ${script})
        add_test(NAME examples/${name} COMMAND ${script} $<TARGET_FILE:${name}>)
    endforeach()
endif()

if(TENZR_PLUGIN)
    get_filename_component(plugin_folder ${TENZR_PLUGIN} DIRECTORY)
    add_library(plugin_tests INTERFACE)
    target_include_directories(plugin_tests INTERFACE api ../src)
    target_include_directories(plugin_tests SYSTEM INTERFACE ${plugin_folder}/include)
    target_compile_definitions(plugin_tests INTERFACE TEST_PLUGIN="${TENZR_PLUGIN}" TEST_LIBRARY="${cmocka}")
    add_test_folder(pjrt plugin_tests api_shared)
    if(TENZR_EXAMPLES)
        add_test(NAME pjrt/command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pjrt/command_test.sh $<TARGET_FILE:tenzr> ${TENZR_PLUGIN}
                                           $<TARGET_FILE:train_fashion> $<TARGET_FILE:split_layer>)
    endif()
endif()

if(TENZR_MPI AND TENZR_EXAMPLES)
    foreach(name collective_test deserter replica)
        add_executable(mpi_${name} mpi/${name}.c)
        target_include_directories(mpi_${name} PRIVATE api)
        target_link_libraries(mpi_${name} api_shared tenzr_mpi)
    endforeach()
    add_test(NAME mpi/mpirun COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/mpirun_test.sh $<TARGET_FILE:mpi_collective_test>
                                     $<TARGET_FILE:mpi_deserter> $<TARGET_FILE:train_fashion>)
endif()

if(TENZR_MPI AND TENZR_PLUGIN)
    add_test(NAME mpi/manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_BINARY_DIR}
                                     ${PROJECT_SOURCE_DIR}/docs/devices.md)
    set_property(TEST mpi/manual PROPERTY ENVIRONMENT PLUGIN=${TENZR_PLUGIN} OMPI_ALLOW_RUN_AS_ROOT=1
                 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
endif()

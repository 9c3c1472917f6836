# Each C file here is a program, and support/ has what they share. A folder with a CMakeLists.txt builds itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(ZLIB REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(example_support STATIC ${support_sources})
target_include_directories(example_support PUBLIC .)
target_link_libraries(example_support PUBLIC tenzr_static ZLIB::ZLIB)

file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    add_executable(${name} ${program})
    target_link_libraries(${name} example_support)
endforeach()

if(TENZR_MPI)
    target_link_libraries(train_fashion tenzr_mpi)
endif()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

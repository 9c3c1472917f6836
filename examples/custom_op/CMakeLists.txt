# A callback takes every argument that its type has, whether it needs it or not.
add_compile_options(-Wno-unused-parameter)

add_executable(custom_op main.c ops.c)
target_link_libraries(custom_op example_support)

# For `tenzr --load ops.so`. It is not linked with the library, which it finds in the command.
add_library(ops MODULE ops.c)
target_include_directories(ops PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ops m)
set_target_properties(ops PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

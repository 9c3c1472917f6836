find_package(MPI REQUIRED COMPONENTS C)
add_library(tenzr_mpi SHARED communicator.c)
set_target_properties(tenzr_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      VERSION ${tenzr_VERSION} SOVERSION ${tenzr_VERSION_MAJOR})
target_compile_definitions(tenzr_mpi INTERFACE $<BUILD_INTERFACE:TENZR_HAS_MPI>)
target_link_libraries(tenzr_mpi PRIVATE MPI::MPI_C)
tenzr_publish(tenzr_mpi mpi)

# What `cpack` makes: an archive and, where Debian's tools are, a package.
set(CPACK_GENERATOR TGZ)
find_program(TENZR_SHLIBDEPS dpkg-shlibdeps NO_CMAKE_FIND_ROOT_PATH)
if(TENZR_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VERSION ${tenzr_VERSION})
set(CPACK_PACKAGE_FILE_NAME tenzr-${tenzr_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Tenzr project" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION "Tenzr differentiates, vectorises and compiles programs in C, StableHLO and Toy.
This package has the libraries, the headers, the command and the manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Told of Makefiles, CPack first builds every target, the tests included. It never runs Ninja.
set(CPACK_CMAKE_GENERATOR Ninja)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# LAPACK is loaded on first use, and the others serve only the static library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "liblapack3 | liblapack.so.3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libjansson-dev, libzip-dev")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)

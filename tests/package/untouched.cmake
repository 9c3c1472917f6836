# For the end of a parent project that has fetched Tenzr, and that sets nothing of its own.
foreach(name CMAKE_BUILD_TYPE CMAKE_C_STANDARD CMAKE_PROJECT_VERSION CMAKE_INSTALL_LIBDIR CPACK_GENERATOR)
    if(${name})
        message(SEND_ERROR "Tenzr set the parent's ${name} to ${${name}}")
    endif()
endforeach()

get_directory_property(targets DIRECTORY ${tenzr_SOURCE_DIR} BUILDSYSTEM_TARGETS)
get_directory_property(cached CACHE_VARIABLES)
set(generic ${targets} ${cached})
list(FILTER generic EXCLUDE REGEX "^(tenzr|TENZR_|_?CMAKE_|FETCHCONTENT_|GIT_|${PROJECT_NAME}_)")
if(generic)
    message(SEND_ERROR "Tenzr took names that are not its own: ${generic}")
endif()

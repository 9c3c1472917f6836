# Sets tenzr_VERSION and its three parts from version.h.
set(header ${PROJECT_SOURCE_DIR}/include/tenzr/version.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
foreach(part MAJOR MINOR PATCH)
    file(STRINGS ${header} line REGEX "^#define TZ_VERSION_${part} ")
    string(REGEX MATCH "[0-9]+" tenzr_VERSION_${part} "${line}")
endforeach()
set(tenzr_VERSION ${tenzr_VERSION_MAJOR}.${tenzr_VERSION_MINOR}.${tenzr_VERSION_PATCH})

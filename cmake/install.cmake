# What `cmake --install` does. Installed files find each other by relative paths, so the folder can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries tenzr_shared tenzr_static)
set(pkg_config_names tenzr)
if(TENZR_MPI)
    list(APPEND libraries tenzr_mpi)
    list(APPEND pkg_config_names tenzr-mpi)
endif()
add_custom_target(tenzr_installable)
add_dependencies(tenzr_installable tenzr ${libraries})

install(TARGETS tenzr)
install(TARGETS ${libraries} EXPORT tenzrTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenzr TYPE INCLUDE)
# CMAKE_INSTALL_DOCDIR would be a parent's.
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tenzr)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tenzr)

# `--strip` passes over archives, whose debug information is most of their size and names the build folder.
install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
        get_filename_component(folder \"${CMAKE_INSTALL_LIBDIR}\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
        execute_process(COMMAND \"${CMAKE_STRIP}\" --strip-debug
                                \"\$ENV{DESTDIR}\${folder}/$<TARGET_FILE_NAME:tenzr_static>\")
    endif()")

# They are made in a folder of their own, because find_package would take the build folder for an installation.
set(generated ${PROJECT_BINARY_DIR}/to_install)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenzr)
list(JOIN libc_parts " " libc_flags)
configure_file(cmake/tenzrConfig.cmake.in ${generated}/tenzrConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/tenzrConfigVersion.cmake
                                 VERSION ${tenzr_VERSION} COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/tenzrConfig.cmake ${generated}/tenzrConfigVersion.cmake DESTINATION ${config_folder})
install(EXPORT tenzrTargets NAMESPACE tenzr:: DESTINATION ${config_folder})

file(RELATIVE_PATH path_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name ${pkg_config_names})
    configure_file(cmake/${name}.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ksscan)
get_target_property(ksscan_library_type ksscan TYPE)

install(TARGETS ksscan EXPORT ksscanTargets)
install(EXPORT ksscanTargets NAMESPACE ksscan:: DESTINATION ${package_dir})
install(DIRECTORY src/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ksscan
        FILES_MATCHING PATTERN "*.hpp" PATTERN "version.h" PATTERN "bindings" EXCLUDE
        PATTERN "*-inl.hpp" EXCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

configure_file(cmake/ksscanConfig.cmake.in ksscanConfig.cmake @ONLY)
write_basic_package_version_file(ksscanConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ksscanConfig.cmake ${PROJECT_BINARY_DIR}/ksscanConfigVersion.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()

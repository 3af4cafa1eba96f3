file(GLOB typed_sources CONFIGURE_DEPENDS types/*.cpp)
add_library(ksscan_c c_interface.cpp ${typed_sources})
add_library(ksscan::c ALIAS ksscan_c)
ksscan_kokkos_target(ksscan_c)
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)  # without kernels, the time goes to headers
  set_target_properties(ksscan_c PROPERTIES UNITY_BUILD ON)
  set_source_files_properties(c_interface.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_include_directories(ksscan_c PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The C interface only grows, so its library keeps one soname.
set_target_properties(ksscan_c PROPERTIES EXPORT_NAME c SOVERSION 1)
set_property(TARGET ksscan_c APPEND PROPERTY INSTALL_RPATH $ORIGIN)
install(TARGETS ksscan_c EXPORT ksscanTargets)
install(FILES ../ksscan.h ksscan.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ksscan)

if(NOT ksscan_ENABLE_XLA)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jax.ffi; print(jax.ffi.include_dir())"
                OUTPUT_VARIABLE xla_include_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                RESULT_VARIABLE jax_missing)
if(jax_missing)
  message(FATAL_ERROR "ksscan_ENABLE_XLA needs JAX, which ${Python_EXECUTABLE} cannot import. "
                      "Install it, or name another Python with -DPython_EXECUTABLE=...")
endif()

# The build tree holds the whole package, so that PYTHONPATH=<build>/python is enough to use it.
set(package ${PROJECT_BINARY_DIR}/python/ksscan_jax)
configure_file(ksscan_jax/__init__.py ${package}/__init__.py COPYONLY)
configure_file(ksscan_jax/py.typed ${package}/py.typed COPYONLY)

add_library(ksscan_xla MODULE xla.cpp)
target_compile_features(ksscan_xla PRIVATE cxx_std_20)
# The handlers are plain host code, to be kept from the device compiler.
target_compile_options(ksscan_xla PRIVATE $<TARGET_PROPERTY:ksscan_host,COMPILE_OPTIONS>)
target_include_directories(ksscan_xla SYSTEM PRIVATE ${xla_include_dir})
target_link_libraries(ksscan_xla PRIVATE ksscan::c)
set_target_properties(ksscan_xla PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${package}> SUFFIX .so)

set(destination lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/ksscan_jax)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_PREFIX}/${destination} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET ksscan_xla APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS ksscan_xla DESTINATION ${destination})
install(FILES ksscan_jax/__init__.py ksscan_jax/py.typed DESTINATION ${destination})

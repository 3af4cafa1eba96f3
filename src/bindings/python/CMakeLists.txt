# The package ksscan. NumPy, PyTorch and CuPy arrays need its module _core, and JAX arrays its
# libksscan_xla.so.

if(ksscan_ENABLE_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
endif()

# Sets `result` to what that code prints, or to nothing if it fails.
function(ask_python result code)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${code}"
                  OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

if(SKBUILD)  # pip installs the Python files itself
  set(ksscan_PYTHON_DIR .)
else()
  set(ksscan_PYTHON_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
      CACHE STRING "Where the Python package is installed, under the prefix")
  # The build tree holds the whole package, so that PYTHONPATH=<build>/python is enough to use it.
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.py */*.pyi */py.typed)
  foreach(file IN LISTS files)
    configure_file(${file} ${PROJECT_BINARY_DIR}/python/${file} COPYONLY)
  endforeach()
  install(FILES ${files} DESTINATION ${ksscan_PYTHON_DIR}/ksscan COMPONENT python)
endif()
set(package ${PROJECT_BINARY_DIR}/python/ksscan)
file(CONFIGURE OUTPUT ${package}/_version.py CONTENT "__version__ = \"${PROJECT_VERSION}\"\n")
install(FILES ${package}/_version.py DESTINATION ${ksscan_PYTHON_DIR}/ksscan COMPONENT python)

# These libraries are plain host code, to be kept from the device compiler.
set(host_options $<TARGET_PROPERTY:ksscan_host,COMPILE_OPTIONS>)

# Links the library `target` to the C interface, and puts it in the package.
function(add_to_package target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE ${host_options})
  target_link_libraries(${target} PRIVATE ksscan::c)
  # Another module may hold another version of ksscan or Kokkos.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs=ALL>)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)

  cmake_path(ABSOLUTE_PATH ksscan_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
             OUTPUT_VARIABLE packages)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH to_libraries ${packages}/ksscan ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
  endif()
  install(TARGETS ${target} DESTINATION ${ksscan_PYTHON_DIR}/ksscan COMPONENT python)
endfunction()

if(ksscan_ENABLE_PYTHON)
  ask_python(nanobind_hint "import nanobind; print(nanobind.cmake_dir())")
  # Asking for a version would turn down every later major one.
  find_package(nanobind CONFIG HINTS ${nanobind_hint})
  if(NOT nanobind_FOUND OR nanobind_VERSION VERSION_LESS 2.5)
    message(FATAL_ERROR "ksscan_ENABLE_PYTHON needs nanobind 2.5 or later. Install it for "
                        "${Python_EXECUTABLE}, or name its folder with -Dnanobind_ROOT=...")
  endif()
  nanobind_add_module(ksscan_python NB_STATIC NB_DOMAIN ksscan NB_SUPPRESS_WARNINGS NOMINSIZE core.cpp)
  set_target_properties(ksscan_python PROPERTIES OUTPUT_NAME _core)
  add_to_package(ksscan_python)
  get_target_property(nanobind_library ksscan_python LINK_LIBRARIES)
  list(FILTER nanobind_library INCLUDE REGEX "^nanobind")
  target_compile_options(${nanobind_library} PRIVATE ${host_options} -w)
endif()

if(ksscan_ENABLE_XLA)
  ask_python(jaxlib "import importlib.util as u; print(*u.find_spec('jaxlib').submodule_search_locations)")
  if(jaxlib)
    add_library(ksscan_xla MODULE ../xla.cpp)
    target_include_directories(ksscan_xla SYSTEM PRIVATE ${jaxlib}/include)
    set_target_properties(ksscan_xla PROPERTIES SUFFIX .so)
    add_to_package(ksscan_xla)
    # A pedantic GCC 12 rejects XLA's structs, whose members have the names of their types.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
      target_compile_options(ksscan_xla PRIVATE -Wno-pedantic)
    endif()
  elseif(ksscan_ENABLE_XLA STREQUAL "AUTO")
    message(STATUS "ksscan: no support for JAX, as ${Python_EXECUTABLE} has no jaxlib")
  else()
    message(FATAL_ERROR "ksscan_ENABLE_XLA needs JAX, which ${Python_EXECUTABLE} cannot import. "
                        "Install it, or name another Python with -DPython_EXECUTABLE=...")
  endif()
endif()

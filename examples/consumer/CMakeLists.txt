# A project of its own that uses ksscan: installed, or from a checkout named by -DKSSCAN_SOURCE=...
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

if(KSSCAN_SOURCE)
  find_package(Kokkos REQUIRED)
  add_subdirectory(${KSSCAN_SOURCE} ksscan EXCLUDE_FROM_ALL)
else()
  find_package(ksscan 0.2 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ksscan::ksscan)

# Only for a Kokkos built with Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE.
set(language ${Kokkos_COMPILE_LANGUAGE})
if(NOT language STREQUAL "CXX")
  enable_language(${language})
  set_source_files_properties(main.cpp PROPERTIES LANGUAGE ${language})
  set_target_properties(consumer PROPERTIES
    ${language}_STANDARD 20 ${language}_ARCHITECTURES "${Kokkos_${language}_ARCHITECTURES}")
endif()

enable_testing()
add_test(NAME consumer COMMAND consumer)

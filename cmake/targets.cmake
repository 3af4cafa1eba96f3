# Turns on the project's warnings and strict arithmetic for `target`.
function(ksscan_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall -Wextra -Wpedantic -Wshadow>)
  # A scan must run on a stack of 64 KiB. The emulator does not optimise host code.
  if(target MATCHES "^ksscan(_host|_c)?$" AND NOT ksscan_EMULATED_ARCH)
    target_compile_options(${target} PRIVATE
      $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release,RelWithDebInfo>>:-Wframe-larger-than=8192>)
  endif()
  # Intel's compiler turns on fast math unless it is told not to.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)
  if(ksscan_ENABLE_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX,HIP>:-Werror>)
  endif()
endfunction()

# Makes `target`, whose .cpp files must be listed already, compile as Kokkos code (whether the
# installed Kokkos wants a compiler wrapper or CMake's CUDA or HIP language) and link ksscan.
function(ksscan_kokkos_target target)
  set(language ${Kokkos_COMPILE_LANGUAGE})
  if(NOT language STREQUAL "CXX")
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE ${language})
    set_target_properties(${target} PROPERTIES
      ${language}_STANDARD 20 ${language}_ARCHITECTURES "${Kokkos_${language}_ARCHITECTURES}")
  endif()
  ksscan_warnings(${target})
  if(NOT target STREQUAL "ksscan")
    target_link_libraries(${target} PRIVATE ksscan::ksscan)
  endif()
endfunction()

# Builds the target `faulty_calls` in BUILD, and checks that the compiler gave every message of
# FAULTS once, each for the call that expects it, and no other error.
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C
                        ${CMAKE_COMMAND} --build ${BUILD} --config "${CONFIG}" --target faulty_calls
                OUTPUT_VARIABLE log ERROR_VARIABLE log)

# Semicolons would split CMake's lists.
string(REPLACE ";" "," log "${log}")
file(READ ${FAULTS} table)
string(REPLACE ";" "," table "${table}")

string(REGEX MATCHALL "error( #[0-9]+)?: [^\n]*" errors "${log}")
string(REGEX MATCHALL "X\\(call, [a-z_]+, \"[^\"]+" messages "${table}")
list(TRANSFORM messages REPLACE "^[^\"]*\"" "")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/faulty_calls.cpp expectations REGEX "^  // ")
list(TRANSFORM expectations REPLACE "^  // " "ksscan::")

foreach(text IN LISTS messages expectations)
  string(FIND "${errors}" "${text}" first)
  string(FIND "${errors}" "${text}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    message(SEND_ERROR "not given exactly once: ${text}")
  endif()
endforeach()

list(LENGTH errors given)
list(LENGTH expectations wanted)
if(NOT given EQUAL wanted)
  list(JOIN errors "\n" errors)
  message(SEND_ERROR "${wanted} faulty calls gave ${given} errors:\n${errors}")
endif()

# What `./dev emulate` builds under ../toolchain.cmake: ksscan, and the program in the file PROGRAM.
cmake_minimum_required(VERSION 3.25)
project(emulate LANGUAGES CXX)

add_subdirectory(../../.. ksscan EXCLUDE_FROM_ALL)
add_executable(program "${PROGRAM}")
target_link_libraries(program PRIVATE ksscan::ksscan)

# Turns the ```cpp blocks of Markdown pages into one C++ file, with a namespace for each page.
#
# A block is the body of a function that has the parameters below. Its #include lines, and its
# definitions that start in column 0, move out of that function. Blocks that match `skip` are dropped.

BEGIN {
  parameters = "Kokkos::DefaultExecutionSpace exec, std::int64_t n, Kokkos::View<float*> in, " \
               "Kokkos::View<float*> out, Kokkos::View<float**> matrix, " \
               "Kokkos::View<int*> counts, Kokkos::View<int*> row_map"
  print "#include <ksscan/ksscan.hpp>"
}

FNR == 1 { page++ }

/^```cpp$/ { in_block = 1; includes = definitions = body = ""; next }

in_block && /^```$/ {
  in_block = 0
  if (skip != "" && includes ~ skip) next
  printf "%snamespace page%d {\n%s", includes, page, definitions
  printf "void block%d(%s) {{\n%s}}\n}\n", FNR, parameters, body
}

in_block {
  line = "#line " FNR " \"" FILENAME "\"\n" $0 "\n"
  if (/^(struct|template|void|int main|KOKKOS_)/) in_definition = 1
  if (/^#include/) includes = includes line
  else if (in_definition) definitions = definitions line
  else body = body line
  if (/^}/ || /^[^ ].*};?$/) in_definition = 0
}

"""Copies the library's source and plants one classic fault of GPU scans in the copy."""

import argparse
import re
import shutil
import sys
from pathlib import Path

# For each fault, the file and its edits. An edit changes the first match of its pattern.
MUTATIONS = {
    "dropped_barrier": (
        "impl_gpu/scan_agent.hpp",
        [(r"__syncthreads\(\);(\s+if constexpr \(is_flagged<Acc>\) heads)", r"\1")],
    ),
    "swapped_operands": (
        "impl_gpu/thread_scan.hpp",
        [(r"op, carry, prefix\)", "op, prefix, carry)")],
    ),
    # Right, as long as all blocks are resident.
    "tile_from_block_index": (
        "impl_gpu/tile_counter.hpp",
        [(r"counter_ != nullptr \? next_number\(\) : ", ""), (r"counts_again_ \? \w+\(\) : ", "")],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mutation", choices=MUTATIONS)
    parser.add_argument("source", type=Path)
    parser.add_argument("copy", type=Path)
    args = parser.parse_args()

    shutil.copytree(args.source, args.copy, dirs_exist_ok=True)
    name, edits = MUTATIONS[args.mutation]
    text = (args.source / name).read_text()
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, count=1)
        if count == 0:
            sys.exit(f"{name} no longer matches {pattern}: update {Path(__file__).name}")
    (args.copy / name).write_text(text)


if __name__ == "__main__":
    main()

repo_index:
  paths:
  - spack_repo/ksscan

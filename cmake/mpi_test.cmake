# ksscan_add_mpi_test(NAME RANKS TARGET [ARG...]) runs a program on this machine alone, however few
# its cores and even in a container, where one is often root.
function(ksscan_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${ARGN})
  set(environment
    OMP_NUM_THREADS=2 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive KOKKOS_DISABLE_WARNINGS=1
    HYDRA_IFACE=lo UCX_TLS=self,sm OMPI_MCA_btl=^tcp OMPI_MCA_pml=ob1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" PROCESSORS ${ranks} TIMEOUT 300)
endfunction()

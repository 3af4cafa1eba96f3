! Scans Fortran arrays and sections through the module that ksscan installs.
program fortran_test
  use ksscan
  implicit none
  integer, parameter :: n = 1000, m = 7
  real(c_double), target :: a(n, m), b(n, m)
  integer(c_int32_t), target :: peaks(6) = [4, -9, 1, 7, 2, -3]
  integer(c_int64_t), target :: extents(2) = [n, m], strides(2) = [1, n]
  real(c_double) :: expected(n, m)
  logical(c_bool), target :: flags(4) = [.true., .false., .true., .true.]
  integer(c_int32_t), target :: slots(5), first = 10, last, bounds(3) = [0, 1, 4]
  real(c_float), target :: factors(4) = [9, 9, 2, 3], states(4) = [1, 2, 3, 4], starts(2) = [1, 0]
  type(ksscan_args) :: args
  integer :: i, j

  a = reshape([(mod(7 * i, 11) - 4, i=1, n * m)], shape(a))
  args = ksscan_args(size=c_sizeof(args), in=c_loc(a), out=c_loc(b), extents=c_loc(extents), &
                     in_strides=c_loc(strides), out_strides=c_loc(strides), &
                     in_type=KSSCAN_FLOAT64, out_type=KSSCAN_FLOAT64, rank=2)

  do concurrent(i=1:n, j=1:m)
    expected(i, j) = sum(a(:i, j))
  end do
  call check(run(args) == KSSCAN_SUCCESS, "status of a sum")
  call check(all(nint(b) == nint(expected)), "inclusive sum along the first dimension")
  call check(len(ksscan_error_message()) == 0, "no message")

  do concurrent(i=1:n, j=1:m)
    expected(i, j) = sum(a(i, j + 1:))
  end do
  args%axis = 1
  args%exclusive = 1
  args%reverse = 1
  call check(run(args) == KSSCAN_SUCCESS, "status of a reversed sum")
  call check(all(nint(b) == nint(expected)), "reversed exclusive sum along the second dimension")

  args%axis = 2
  call check(run(args) == KSSCAN_INVALID_ARGUMENT, "status of a bad axis")
  call check(index(ksscan_error_message(), "axis 2 is out of range") > 0, "message of a bad axis")

  extents(1) = 3
  strides(1) = -2
  args = ksscan_args(size=c_sizeof(args), in=c_loc(peaks(6)), out=c_loc(peaks(6)), &
                     extents=c_loc(extents), in_strides=c_loc(strides), &
                     out_strides=c_loc(strides), in_type=KSSCAN_INT32, out_type=KSSCAN_INT32, &
                     rank=1, op=KSSCAN_MAX)
  call check(run(args) == KSSCAN_SUCCESS, "status of a maximum")
  call check(all(peaks == [4, 7, 1, 7, 2, -3]), "maximum of peaks(6:1:-2) in place")

  extents(1) = 4
  args = ksscan_args(size=c_sizeof(args), in=c_loc(flags), out=c_loc(slots), rank=1, offsets=1, &
                     extents=c_loc(extents), in_type=KSSCAN_BOOL, out_type=KSSCAN_INT32, &
                     init_value=c_loc(first), init_type=KSSCAN_INT32, &
                     total=c_loc(last), total_type=KSSCAN_INT32, threads=1)
  call check(run(args) == KSSCAN_SUCCESS, "status of offsets")
  call check(all(slots == [10, 11, 11, 12, 13]) .and. last == 13, "offsets of logicals")

  args = ksscan_args(size=c_sizeof(args), in=c_loc(states), out=c_loc(states), rank=1, &
                     extents=c_loc(extents), in_type=KSSCAN_FLOAT32, out_type=KSSCAN_FLOAT32, &
                     op=KSSCAN_RECURRENCE, a=c_loc(factors), a_type=KSSCAN_FLOAT32, &
                     init=c_loc(starts), init_type=KSSCAN_FLOAT32, &
                     segments=c_loc(bounds), segments_type=KSSCAN_INT32, segment_count=2)
  call check(run(args) == KSSCAN_SUCCESS, "status of a recurrence")
  call check(all(nint(states) == [10, 2, 7, 25]), "a recurrence in segments")

contains

  integer function run(scan_args) result(status)
    type(ksscan_args), intent(in) :: scan_args
    integer(c_int8_t), allocatable, target :: scratch(:)
    integer(c_size_t) :: bytes

    bytes = 0
    status = ksscan_scan(scan_args, c_null_ptr, bytes)
    if (status /= KSSCAN_SUCCESS) return
    allocate (scratch(bytes))
    status = ksscan_scan(scan_args, c_loc(scratch), bytes)
  end function

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop "failed: "//what//" "//ksscan_error_message()
  end subroutine
end program

! ksscan.h for Fortran. Compile this file with your program, as .mod files suit one compiler only.
module ksscan
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: KSSCAN_SUCCESS = 0, KSSCAN_INVALID_ARGUMENT, KSSCAN_SCRATCH_TOO_SMALL
    enumerator :: KSSCAN_UNSUPPORTED, KSSCAN_FAILED, KSSCAN_OVERFLOW
    enumerator :: KSSCAN_FLOAT16 = 1, KSSCAN_BFLOAT16, KSSCAN_FLOAT32, KSSCAN_FLOAT64
    enumerator :: KSSCAN_INT8, KSSCAN_INT16, KSSCAN_INT32, KSSCAN_INT64
    enumerator :: KSSCAN_UINT8, KSSCAN_UINT16, KSSCAN_UINT32, KSSCAN_UINT64, KSSCAN_BOOL
    enumerator :: KSSCAN_COMPLEX64, KSSCAN_COMPLEX128
    enumerator :: KSSCAN_SUM = 0, KSSCAN_PRODUCT, KSSCAN_MIN, KSSCAN_MAX
    enumerator :: KSSCAN_LOGADDEXP, KSSCAN_RECURRENCE, KSSCAN_RESET_RECURRENCE
    enumerator :: KSSCAN_HOST = 0, KSSCAN_CUDA, KSSCAN_HIP
  end enum

  type, bind(c) :: ksscan_args
    integer(c_size_t) :: size = 0
    type(c_ptr) :: in = c_null_ptr, out = c_null_ptr, extents = c_null_ptr
    type(c_ptr) :: in_strides = c_null_ptr, out_strides = c_null_ptr, stream = c_null_ptr
    integer(c_int32_t) :: in_type = 0, out_type = 0, rank = 0, axis = 0
    integer(c_int32_t) :: op = 0, exclusive = 0, reverse = 0, backend = 0
    type(c_ptr) :: a = c_null_ptr, a_strides = c_null_ptr
    type(c_ptr) :: init = c_null_ptr, init_strides = c_null_ptr, init_value = c_null_ptr
    type(c_ptr) :: total = c_null_ptr, total_strides = c_null_ptr
    type(c_ptr) :: segments = c_null_ptr, segments_strides = c_null_ptr
    integer(c_int64_t) :: segment_count = 0
    integer(c_int32_t) :: a_type = 0, init_type = 0, total_type = 0, segments_type = 0
    integer(c_int32_t) :: offsets = 0, threads = 0
    type(c_ptr) :: keys = c_null_ptr, keys_strides = c_null_ptr
    integer(c_int32_t) :: keys_type = 0, reproducible = 0
  end type

  interface
    integer(c_int32_t) function ksscan_scan(args, scratch, scratch_bytes) bind(c)
      import
      type(ksscan_args), intent(in) :: args
      type(c_ptr), value :: scratch
      integer(c_size_t), intent(inout) :: scratch_bytes
    end function
  end interface

contains

  function ksscan_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function c_message() bind(c, name="ksscan_error_message")
        import
      end function
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface

    call c_f_pointer(c_message(), letters, [strlen(c_message())])
    allocate (character(size(letters)) :: message)
    if (size(letters) > 0) message = transfer(letters, message)
  end function
end module

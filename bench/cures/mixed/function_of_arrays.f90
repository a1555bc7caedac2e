! flags: -fno-inline
! A function returns a new array for each call.
module vectors
contains
  function scaled(v, factor) result(r)
    real(8), intent(in) :: v(:), factor
    real(8), allocatable :: r(:)
    r = v * factor ! cure: reuse-allocation, avoid-copy
  end function
end module

program function_of_arrays
  use vectors
  real(8) :: position(3) = 0, speed(3) = 1
  do i = 1, 20000000
#ifdef FIXED
    position = position + speed * 1d-3
#else
    position = position + scaled(speed, 1d-3) ! cure: reuse-allocation, avoid-copy, inline
#endif
  end do
  print *, position(1)
end program

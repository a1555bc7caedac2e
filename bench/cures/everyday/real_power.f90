! A whole power is written as a real one.
program real_power
  implicit none
  real(8) :: total, r
  integer :: i
  total = 0
  do i = 1, 20000000
    r = 1 + i * 1d-7
#ifdef FIXED
    total = total + r**6
#else
    total = total + r**6.0d0 ! cure: cheaper-call
#endif
  end do
  print *, total
end program

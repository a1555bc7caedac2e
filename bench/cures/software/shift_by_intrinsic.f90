! Neighbours are reached through shifted copies of the whole array.
program shift_by_intrinsic
  implicit none
  integer, parameter :: n = 100
  real(8) :: u(n, n), v(n, n)
  integer :: step
  call random_number(u)
  v = 0
  do step = 1, 20000
#ifdef FIXED
    v(2:n - 1, :) = u(3:n, :) + u(1:n - 2, :)
    v(1, :) = u(2, :) + u(n, :)
    v(n, :) = u(1, :) + u(n - 1, :)
#else
    v = cshift(u, 1, 1) + cshift(u, -1, 1) ! cure: avoid-copy
#endif
    u(5, 5) = v(mod(step, n) + 1, 7) / 2
  end do
  print *, v(5, 5) > 0
end program

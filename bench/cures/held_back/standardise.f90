! Each measurement is divided by the same three scales, where their reciprocals would do.
module scaling
contains
  subroutine distances(x, y, z, n, scale, d)
    integer, intent(in) :: n
    real(8), intent(in) :: x(n), y(n), z(n), scale(3)
    real(8), intent(out) :: d(n)
    integer :: i
#ifdef FIXED
    real(8) :: inverse(3)
    inverse = 1 / scale
#endif
    do i = 1, n
#ifdef FIXED
      d(i) = x(i) * inverse(1) + y(i) * inverse(2) + z(i) * inverse(3)
#else
      d(i) = x(i) / scale(1) + y(i) / scale(2) + z(i) / scale(3) ! cure: avoid-division
#endif
    end do
  end subroutine
end module

program main
  use scaling
  real(8) :: x(1000), y(1000), z(1000), d(1000), total = 0
  integer :: i, trial
  x = [(mod(i * 7, 31), i=1, 1000)]
  y = [(mod(i * 11, 53), i=1, 1000)]
  z = [(mod(i * 13, 71), i=1, 1000)]
  do trial = 1, 200000
    call distances(x, y, z, 1000, [3d0, 7d0, 11d0] + mod(trial, 9), d)
    total = total + d(1 + mod(trial, 1000))
  end do
  print '(f0.2)', total
end program

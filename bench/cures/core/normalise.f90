! Divides each value by the same two numbers.
! flags: -fno-inline
module scaling
contains
  subroutine normalise(values, scaled, n, width, height)
    integer, intent(in) :: n
    real(8), intent(in) :: values(n), width, height
    real(8), intent(out) :: scaled(n)
    integer :: i
    do i = 1, n
#ifdef FIXED
      scaled(i) = values(i) * (1 / (width * height))
#else
      scaled(i) = values(i) / width / height ! cure: avoid-division
#endif
    end do
  end subroutine
end module

program main
  use scaling
  real(8) :: values(1500), scaled(1500), total = 0
  integer :: round
  values = [(real(round, 8), round = 1, 1500)]
  do round = 1, 110000
    call normalise(values, scaled, 1499 + mod(round, 2), 3d0 + mod(round, 3), 7d0 + mod(round, 5))
    total = total + scaled(1 + mod(round, 1000))
  end do
  print '(f0.0)', total
end program

! Evaluates a long polynomial at one point after another.
! flags: -fno-inline
module series
contains
  subroutine evaluate(terms, m, x, y, n)
    integer, intent(in) :: m, n
    real(8), intent(in) :: terms(m), x(n)
    real(8), intent(out) :: y(n)
    real(8) :: a, b, c, d
    integer :: i, k
#ifdef FIXED
    do i = 1, n, 4
      a = 0; b = 0; c = 0; d = 0
      do k = 1, m
        a = a * x(i) + terms(k); b = b * x(i + 1) + terms(k)
        c = c * x(i + 2) + terms(k); d = d * x(i + 3) + terms(k)
      end do
      y(i:i + 3) = [a, b, c, d]
    end do
#else
    do i = 1, n
      a = 0
      do k = 1, m
        a = a * x(i) + terms(k) ! cure: break-chain
      end do
      y(i) = a
    end do
#endif
  end subroutine
end module

program main
  use series
  real(8) :: terms(100) = 0.3d0, x(1000) = 0.7d0, y(1000)
  integer :: round
  do round = 1, 3200
    call evaluate(terms, 100 + command_argument_count(), x, y, 1000)
  end do
  print '(f0.3)', y(5)
end program

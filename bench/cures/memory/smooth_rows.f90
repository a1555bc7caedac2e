! Walks arrays along their last index.
! flags: -fno-inline
module smoothing
contains
  subroutine smooth(from, to, n)
    integer, intent(in) :: n
    real(8), intent(in) :: from(n, n)
    real(8), intent(inout) :: to(n, n)
    integer :: i, j
#ifdef FIXED
    do j = 2, n - 1
      do i = 1, n
#else
    do i = 1, n
      do j = 2, n - 1 ! cure: reorder-loops
#endif
        to(i, j) = 0.5d0 * (from(i, j - 1) + from(i, j + 1)) ! cure: reorder-loops
      end do
    end do
  end subroutine
end module

program main
  use smoothing
  integer, parameter :: n = 1700
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: round
  allocate (a(n, n), b(n, n), source=1.5d0)
  do round = 1, 14
    call smooth(a, b, n + command_argument_count())
    call smooth(b, a, n + command_argument_count())
  end do
  print '(f0.1)', a(9, 9)
end program

! A stencil that the compiler leaves scalar.
! flags: -fno-inline
! fixed flags: -O3 -mavx2
module heat
contains
  subroutine diffuse(from, to, n)
    integer, intent(in) :: n
    real, intent(in) :: from(n, n)
    real, intent(inout) :: to(n, n)
    integer :: i, j
    do j = 2, n - 1
      do i = 2, n - 1 ! cure: vectorise
        to(i, j) = 0.25 * (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)) ! cure: vectorise
      end do
    end do
  end subroutine
end module

program main
  use heat
  integer, parameter :: n = 200
  real :: a(n, n) = 1.5, b(n, n) = 1.5
  integer :: round
  do round = 1, 8000
    call diffuse(a, b, n + command_argument_count())
    call diffuse(b, a, n + command_argument_count())
  end do
  print '(f0.1)', a(9, 9)
end program

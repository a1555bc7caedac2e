! Treats random readings in one of two ways, by their sign.
! flags: -fno-inline
module signal
contains
  subroutine rectify(x, y, n)
    integer, intent(in) :: n
    real, intent(in) :: x(n)
    real, intent(out) :: y(n)
    integer :: i
    do i = 1, n
#ifdef FIXED
      y(i) = 2 * max(x(i), 0.) + 0.1 * min(x(i), 0.)
#else
      if (x(i) > 0) then ! cure: remove-branch
        y(i) = 2 * x(i)
      else
        y(i) = 0.1 * x(i)
      end if
#endif
    end do
  end subroutine
end module

program main
  use signal
  real :: x(100000), y(100000)
  integer :: round
  call random_init(.true., .true.)
  call random_number(x)
  x = x - 0.5
  do round = 1, 1300
    call rectify(x, y, size(x) + command_argument_count())
  end do
  print '(f0.0)', sum(y)
end program

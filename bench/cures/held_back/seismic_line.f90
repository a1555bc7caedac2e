! A wave is stepped one single-precision number at a time: -O2 leaves the loop scalar.
module waves
  implicit none
contains
  subroutine advance(n, now, other, speed)
    integer, intent(in) :: n
    real, intent(in) :: now(n), speed(n)
    real, intent(inout) :: other(n)
    real :: curve
    integer :: i
#ifdef FIXED
    !GCC$ vector
#endif
    do i = 3, n - 2 ! cure: vectorise
      curve = 1.25 * (now(i - 1) + now(i + 1)) - 2.375 * now(i) ! cure: vectorise
      curve = curve - 0.0625 * (now(i - 2) + now(i + 2)) ! cure: vectorise
      other(i) = 2 * now(i) - other(i) + speed(i) * curve ! cure: vectorise
    end do
  end subroutine
end module

program seismic_line
  use waves
  implicit none
  real, allocatable :: a(:), b(:), speed(:)
  integer :: n, step

  n = 2001 + command_argument_count()
  allocate (a(n), b(n), speed(n))
  call random_number(a)
  call random_number(speed)
  b = a
  speed = 0.2 + 0.1 * speed
  do step = 1, 80000
    call advance(n, a, b, speed)
    call advance(n, b, a, speed)
  end do
  print *, sum(a)
end program

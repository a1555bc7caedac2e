! Rows of a table are passed to a routine that wants them contiguous, so each call copies a whole
! row in order to read two of its numbers.
module tables
  implicit none
contains
  real(8) function look_up(n, curve, x)
    integer, intent(in) :: n
#ifdef FIXED
    real(8), intent(in) :: curve(:), x
#else
    real(8), intent(in) :: curve(n), x ! cure: avoid-copy
#endif
    integer :: at
    at = 1 + int(x * (n - 1))
    look_up = curve(at) + (curve(at + 1) - curve(at)) * (x * (n - 1) - at + 1)
  end function
end module

program beam_loads
  use tables
  implicit none
  real(8), allocatable :: stress(:, :)
  real(8) :: strain, load, damage
  integer :: n, steel, trial

  n = 120 + command_argument_count()
  allocate (stress(12, n))
  call random_number(stress)
  damage = 0
  do trial = 1, 400000
    do steel = 1, 12
      call random_number(strain)
      load = look_up(n, stress(steel, :), strain) ! cure: avoid-copy
      damage = damage + exp(3 * load - 9)
    end do
  end do
  print *, damage
end program

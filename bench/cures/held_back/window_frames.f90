! The same window function is computed anew for each frame of a signal.
module frames
  integer, parameter :: width = 1024
contains
  subroutine make_window(window)
    real(8), intent(out) :: window(width)
    integer :: i
    do i = 1, width
      window(i) = 0.54d0 - 0.46d0 * cos(6.283185307d0 * (i - 1) / (width - 1)) ! cure: hoist
    end do
  end subroutine

  real(8) function energy(frame, window)
    real(8), intent(in) :: frame(width), window(width)
    real(8) :: level
    integer :: i
    level = 0
    energy = 0
    do i = 1, width
      level = 0.8d0 * level + frame(i) * window(i)
      energy = energy + level**2
    end do
  end function
end module

program main
  use frames
  real(8) :: signal(20000), window(width), total = 0
  integer :: i, frame
  signal = [(mod(i * 37, 101) / 101d0, i=1, size(signal))]
#ifdef FIXED
  call make_window(window)
#endif
  do frame = 1, 40000
#ifndef FIXED
    call make_window(window) ! cure: hoist
#endif
    total = total + energy(signal(1 + mod(frame * 64, 18000):), window)
  end do
  print '(es14.7)', total
end program

! A trajectory's file is flushed after each step.
program main
  real(8) :: x = 1, y = 1, z = 1, dx, dy, dz
  integer :: step, k, unit
  open (newunit=unit, status='scratch', access='stream', form='unformatted')
  do step = 1, 180000
    do k = 1, 300
      dx = 10 * (y - x)
      dy = x * (28 - z) - y
      dz = x * y - 2.667d0 * z
      x = x + 1d-4 * dx
      y = y + 1d-4 * dy
      z = z + 1d-4 * dz
    end do
    write (unit) real(x)
#ifndef FIXED
    flush (unit) ! cure: batch-calls
#endif
  end do
  close (unit)
  print '(3f10.4)', x, y, z
end program

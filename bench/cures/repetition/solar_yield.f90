! The height of the sun is worked out again for every panel, though it is the same for all.
program solar_yield
  implicit none
  integer, parameter :: panels = 1200, hours = 8760
  real(8) :: area(panels), haze(panels), energy(panels), sun(hours)
  integer :: p, h

  call random_number(area)
  call random_number(haze)
  energy = 0
#ifdef FIXED
  sun = [(height(h), h = 1, hours)]
#endif
  do p = 1, panels
    do h = 1, hours
#ifndef FIXED
      sun(h) = height(h) ! cure: hoist
#endif
      if (sun(h) > 0.05d0) energy(p) = energy(p) + area(p) * sun(h) * exp(-haze(p) / sun(h))
    end do
  end do
  print *, sum(energy)
contains
  real(8) function height(hour)
    integer, intent(in) :: hour
    real(8), parameter :: turn = 6.283185307179586d0, latitude = 0.84d0
    real(8) :: tilt
    tilt = -0.409d0 * cos(turn * (hour + 240) / hours) ! cure: hoist
    height = sin(latitude) * sin(tilt) & ! cure: hoist
             - cos(latitude) * cos(tilt) * cos(turn * hour / 24) ! cure: hoist
  end function
end program

! Compares each day's rain with the mean so far. Slow: all earlier days are summed for each day.
program rainfall_anomaly
  implicit none
  integer, parameter :: days = 15000, stations = 7
  real(8) :: rain(days)
  integer :: station, day, wet

  wet = 0
  do station = 1, stations
    do day = 1, days
      rain(day) = mod(day*(37 + station) + day/7, 101)/4d0
    end do
    wet = wet + wet_days(rain)
  end do
  print *, wet, 'wet days'

contains

  integer function wet_days(rain)
    real(8), intent(in) :: rain(:)
    real(8) :: so_far
    integer :: day
    wet_days = 0
    so_far = 0
    do day = 1, size(rain)
#ifdef FIXED
      so_far = so_far + rain(day)
#else
      so_far = sum(rain(1:day)) ! cure: hoist, break-chain, vectorise, parallelise
#endif
      if (rain(day) > 1.5d0*so_far/day) wet_days = wet_days + 1
    end do
  end function
end program

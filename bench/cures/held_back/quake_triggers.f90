! Lists the samples at which a seismometer triggers. Slow: the list is rebuilt to add each one.
program quake_triggers
  implicit none
  integer, parameter :: samples = 200000, traces = 8
  real(8) :: signal(samples), total
  real(8), allocatable :: times(:)
  integer :: trace, i

  total = 0
  do trace = 1, traces
    do i = 1, samples
      signal(i) = mod(i*(71 + 2*trace) + i/13, 1000)
    end do
    call find_triggers(signal, times)
    total = total + sum(times)/size(times)
  end do
  print *, total

contains

  subroutine find_triggers(signal, times)
    real(8), intent(in) :: signal(:)
    real(8), allocatable, intent(out) :: times(:)
    integer :: i, found
    found = 0
#ifdef FIXED
    allocate (times(count(signal > 920)))
#else
    allocate (times(0))
#endif
    do i = 1, size(signal)
      if (signal(i) <= 920) cycle
      found = found + 1
#ifdef FIXED
      times(found) = 0.01d0*i
#else
      times = [times, 0.01d0*i] ! cure: reuse-allocation, avoid-copy
#endif
    end do
  end subroutine
end program

! The list of peaks is reallocated and copied to add each one.
module peaks
contains
  subroutine find_peaks(signal, found)
    real(8), intent(in) :: signal(:)
    integer, allocatable, intent(out) :: found(:)
    integer :: i, n
    n = 0
#ifdef FIXED
    allocate (found(size(signal)))
#else
    allocate (found(0))
#endif
    do i = 2, size(signal) - 1
      if (signal(i) > signal(i - 1) .and. signal(i) > signal(i + 1)) then
        n = n + 1
#ifdef FIXED
        found(n) = i
#else
        found = [found, i] ! cure: reuse-allocation, avoid-copy
#endif
      end if
    end do
    found = found(:n)
  end subroutine
end module

program main
  use peaks
  real(8) :: signal(6000)
  integer, allocatable :: found(:)
  integer :: trace, i
  integer(8) :: total = 0
  do trace = 1, 1000
    do i = 1, size(signal)
      signal(i) = sin(0.9d0 * i + trace)
    end do
    call find_peaks(signal, found)
    total = total + sum(found)
  end do
  print '(i0)', total
end program

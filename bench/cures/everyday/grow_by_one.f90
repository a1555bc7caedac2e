! An array is made anew for each item that is added.
program grow_by_one
  implicit none
  integer, allocatable :: found(:)
  integer :: i
#ifdef FIXED
  allocate (found(60000))
#else
  allocate (found(0))
#endif
  do i = 1, 60000
#ifdef FIXED
    found(i) = 3 * i
#else
    found = [found, 3 * i] ! cure: reuse-allocation, avoid-copy
#endif
  end do
  print *, found(777)
end program

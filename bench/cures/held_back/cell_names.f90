! A number becomes text through an internal write.
program cell_names
  implicit none
  character(len=6) :: name
  integer :: cell, place, total
  total = 0
  do cell = 1, 900000
#ifdef FIXED
    do place = 1, 6
      name(place:place) = achar(48 + mod(cell / 10**(6 - place), 10))
    end do
#else
    write (name, '(i6.6)') cell ! cure: cheaper-call
#endif
    total = total + iachar(name(4:4))
  end do
  print *, total
end program

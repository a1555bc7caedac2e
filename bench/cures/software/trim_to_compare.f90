! Long, padded names are trimmed and joined for each comparison.
program trim_to_compare
  implicit none
  character(len=512) :: folder, file, path
  integer :: i, found
  write (folder, '(a)') 'results'
  write (file, '(a)') 'run.dat'
  found = 0
  do i = 1, 3000000
#ifdef FIXED
    if (i == 1) &
#endif
    path = trim(folder) // '/' // trim(file) ! cure: hoist, avoid-copy
    if (path(mod(i, 9) + 1:mod(i, 9) + 1) == 's') found = found + 1
  end do
  print *, found
end program

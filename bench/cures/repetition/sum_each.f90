! An array is summed for each of its items.
program sum_each
  implicit none
  real(8) :: w(5000), p(5000), s
  integer :: i, step
  call random_number(w)
  do step = 1, 15
    s = sum(w)
    do i = 1, 5000
#ifdef FIXED
      p(i) = w(i) / s
#else
      p(i) = w(i) / sum(w) ! cure: hoist
#endif
    end do
    w(step) = p(step)
  end do
  print *, p(7)
end program

! Digits are turned into a number by an internal read.
program internal_read
  implicit none
  character(len=6) :: text
  integer :: i, k, number
  integer(8) :: total
  total = 0
  text = '123456'
  do i = 1, 700000
    text(3:3) = achar(48 + mod(i, 10))
#ifdef FIXED
    number = 0
    do k = 1, 6
      number = 10 * number + iachar(text(k:k)) - 48
    end do
#else
    read (text, *) number ! cure: cheaper-call
#endif
    total = total + number
  end do
  print *, total
end program

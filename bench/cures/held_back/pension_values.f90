! Discounts a pension's payments at many rates. Slow: each step of Horner's rule waits for the last.
program pension_values
  implicit none
  integer, parameter :: months = 720, rates = 440000
  real(8) :: payment(months), total
  integer :: i

  do i = 1, months
    payment(i) = 900 + 12*(i/12) + 50*mod(i, 3)
  end do
  total = 0
  do i = 1, rates
    total = total + present_value(payment, 1/(1 + 0.006d0*i/rates))
  end do
  print '(f14.2)', total/rates

contains

  function present_value(cash, factor) result(worth)
    real(8), intent(in) :: cash(months), factor
    real(8) :: worth
    integer :: m
#ifdef FIXED
    real(8) :: a, b, c, d, fourth
    a = 0; b = 0; c = 0; d = 0
    fourth = factor**4
    do m = months, 4, -4
      a = a*fourth + cash(m - 3)
      b = b*fourth + cash(m - 2)
      c = c*fourth + cash(m - 1)
      d = d*fourth + cash(m)
    end do
    worth = a + factor*(b + factor*(c + factor*d))
#else
    worth = 0
    do m = months, 1, -1 ! cure: break-chain, vectorise, parallelise
      worth = worth*factor + cash(m) ! cure: break-chain, vectorise, parallelise
    end do
#endif
  end function
end program

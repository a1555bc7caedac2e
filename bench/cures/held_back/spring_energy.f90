! One running sum of an array that fits in the cache.
program spring_energy
  implicit none
  real(8) :: stretch(2000), parts(8), energy
  integer :: i, step
  stretch = [(i * 1d-4, i = 1, 2000)]
  energy = 0
  parts = 0
  do step = 1, 250000
    stretch(mod(step, 2000) + 1) = step * 1d-6
#ifdef FIXED
    do i = 1, 2000, 8
      parts = parts + stretch(i:i + 7)**2
    end do
#else
    do i = 1, 2000
      energy = energy + stretch(i)**2 ! cure: break-chain, vectorise
    end do
#endif
  end do
  print '(es10.3)', energy + sum(parts)
end program

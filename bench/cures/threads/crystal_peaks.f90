! The reflections of a crystal do not depend on each other, yet one thread sums them all.
! fixed flags: -fopenmp
program crystal_peaks
  implicit none
  integer, parameter :: atoms = 2000, peaks = 7000
  real(8) :: site(3, atoms), weight(atoms), wave(3, peaks), intensity(peaks), phase, re, im
  integer :: p, a

  call random_number(site)
  call random_number(weight)
  call random_number(wave)
  wave = 6.283185307179586d0 * nint(12 * wave)
#ifdef FIXED
  !$omp parallel do num_threads(2) private(a, phase, re, im)
#endif
  do p = 1, peaks ! cure: parallelise
    re = 0
    im = 0
    do a = 1, atoms ! cure: parallelise
      phase = dot_product(wave(:, p), site(:, a)) ! cure: parallelise
      re = re + weight(a) * cos(phase) ! cure: parallelise
      im = im + weight(a) * sin(phase) ! cure: parallelise
    end do
    intensity(p) = re**2 + im**2
  end do
  print *, sum(intensity)
end program

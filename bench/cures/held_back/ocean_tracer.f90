! The mixing of a tracer runs its innermost loop over the last index of its arrays.
program ocean_tracer
  implicit none
  integer, parameter :: nx = 250, ny = 200, nz = 60
  real(8), allocatable :: salt(:, :, :), change(:, :, :)
  integer :: i, j, k, step

  allocate (salt(nx, ny, nz), change(nx, ny, nz))
  call random_number(salt)
  change = 0
  do step = 1, 16
#ifdef FIXED
    do k = 2, nz - 1
      do j = 2, ny - 1
        do i = 2, nx - 1
#else
    do i = 2, nx - 1 ! cure: reorder-loops
      do j = 2, ny - 1 ! cure: reorder-loops
        do k = 2, nz - 1 ! cure: reorder-loops
#endif
          change(i, j, k) = salt(i - 1, j, k) + salt(i + 1, j, k) & ! cure: reorder-loops
                            + salt(i, j - 1, k) + salt(i, j + 1, k) & ! cure: reorder-loops
                            - 4 * salt(i, j, k) ! cure: reorder-loops
        end do
      end do
    end do
    salt = salt + 0.1d0 * change
  end do
  print *, sum(salt)
end program

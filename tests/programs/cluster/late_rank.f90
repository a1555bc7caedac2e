! Rank 0 does all of the work, and the others wait for it at a barrier.
program late_rank
  use mpi
  implicit none
  integer :: rank, fault
  real(8) :: total = 0
  call mpi_init(fault)
  call mpi_comm_rank(mpi_comm_world, rank, fault)
  if (rank == 0) call assemble(total)
  call mpi_barrier(mpi_comm_world, fault)
  call mpi_finalize(fault)
  if (total < 0) print *, total
end program

subroutine assemble(total)
  implicit none
  real(8) :: total
  real :: start, now
  integer :: i
  call cpu_time(start)
  now = start
  do while (now - start < 0.4)
    do i = 1, 1000000
      total = total + sqrt(real(i, 8))
    end do
    call cpu_time(now)
  end do
end subroutine

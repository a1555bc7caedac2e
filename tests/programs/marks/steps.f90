! Marks from Fortran.
program steps
  use dwell
  implicit none
  character(20) :: padded = "solve"
  integer :: step
  call dwell_start()
  do step = 1, 7
    call dwell_frame_begin("step")
    call dwell_task_begin(padded)
    call dwell_counter("residual", 1d0 / step)
    call dwell_task_end()
    call dwell_frame_end("step")
  end do
end program

! The calls of dwell.h for Fortran. Compile this file before those that say `use dwell`.
! There is no library to link. This file may be copied into any project (MIT licence).
module dwell
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: dwell_start, dwell_stop, dwell_frame_begin, dwell_frame_end
  public :: dwell_task_begin, dwell_task_end, dwell_counter

  type, bind(c) :: dwell_calls
    type(c_funptr) :: start, stop, frame_begin, frame_end, task_begin, task_end, counter
  end type

  integer, parameter :: longest_name = 255
  integer(c_int), parameter :: bind_now = 2

  ! Threads that race to load the agent all store the same values.
  type(dwell_calls), pointer, volatile :: agent => null()
  logical, volatile :: looked = .false.

  abstract interface
    subroutine plain_call() bind(c)
    end subroutine
    subroutine named_call(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine counter_call(name, amount) bind(c)
      import :: c_char, c_double
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: amount
    end subroutine
  end interface

  interface
    type(c_ptr) function secure_getenv(name) bind(c)
      import :: c_ptr, c_char
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function dlopen(path, flags) bind(c)
      import :: c_ptr, c_int
      type(c_ptr), value :: path
      integer(c_int), value :: flags
    end function
    type(c_ptr) function dlsym(library, name) bind(c)
      import :: c_ptr, c_char
      type(c_ptr), value :: library
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

contains

  recursive subroutine load_agent()
    type(c_ptr) :: found
    type(dwell_calls), pointer :: calls
    found = secure_getenv("DWELL_AGENT" // c_null_char)
    if (c_associated(found)) found = dlopen(found, bind_now)
    if (c_associated(found)) found = dlsym(found, "dwell_agent_calls" // c_null_char)
    if (c_associated(found)) then
      call c_f_pointer(found, calls)
      agent => calls
    end if
    looked = .true.
  end subroutine

  recursive logical function recording()
    if (.not. looked) call load_agent()
    recording = associated(agent)
  end function

  recursive subroutine to_c(name, text)
    character(*), intent(in) :: name
    character(longest_name + 1, c_char), intent(out) :: text
    integer :: length
    length = min(len_trim(name), longest_name)
    text(:length) = name(:length)
    text(length + 1:length + 1) = c_null_char
  end subroutine

  recursive subroutine call_plain(address)
    type(c_funptr), value :: address
    procedure(plain_call), pointer :: callee
    call c_f_procpointer(address, callee)
    call callee()
  end subroutine

  recursive subroutine call_named(address, name)
    type(c_funptr), value :: address
    character(*), intent(in) :: name
    character(longest_name + 1, c_char) :: text
    procedure(named_call), pointer :: callee
    call to_c(name, text)
    call c_f_procpointer(address, callee)
    call callee(text)
  end subroutine

  recursive subroutine dwell_start()
    if (recording()) call call_plain(agent%start)
  end subroutine

  recursive subroutine dwell_stop()
    if (recording()) call call_plain(agent%stop)
  end subroutine

  recursive subroutine dwell_frame_begin(name)
    character(*), intent(in) :: name
    if (recording()) call call_named(agent%frame_begin, name)
  end subroutine

  recursive subroutine dwell_frame_end(name)
    character(*), intent(in) :: name
    if (recording()) call call_named(agent%frame_end, name)
  end subroutine

  recursive subroutine dwell_task_begin(name)
    character(*), intent(in) :: name
    if (recording()) call call_named(agent%task_begin, name)
  end subroutine

  recursive subroutine dwell_task_end()
    if (recording()) call call_plain(agent%task_end)
  end subroutine

  recursive subroutine dwell_counter(name, amount)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: amount
    character(longest_name + 1, c_char) :: text
    procedure(counter_call), pointer :: callee
    if (.not. recording()) return
    call to_c(name, text)
    call c_f_procpointer(agent%counter, callee)
    call callee(text, amount)
  end subroutine

end module

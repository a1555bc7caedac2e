! As twin.h describes. The rules were worked out on sum_rows and evaluate_series only.
module loops
  implicit none
contains
  subroutine sum_rows(field, n, passes, total)
    integer, intent(in) :: n, passes
    real(8), intent(in) :: field(n, n)
    real(8), intent(inout) :: total
    integer :: pass, i, j
    do pass = 1, passes
      do i = 1, n
        do j = 1, n
          total = total + field(i, j)
        end do
      end do
    end do
  end subroutine

  subroutine evaluate_series(field, n, passes, total)
    integer, intent(in) :: n, passes
    real(8), intent(in) :: field(n * n)
    real(8), intent(inout) :: total
    integer :: pass, i, term
    do pass = 1, passes
      do i = 1, n * n
        do term = 1, 6
          total = total * 0.5d0 + field(i)
        end do
      end do
    end do
  end subroutine

  subroutine transpose_field(field, other, passes)
    real(8), intent(in) :: field(:, :)
    real(8), intent(inout) :: other(:, :)
    integer, intent(in) :: passes
    integer :: pass, i, j
    do pass = 1, passes
      do j = 1, size(field, 2)
        do i = 1, size(field, 1)
          other(j, i) = field(i, j) + pass
        end do
      end do
    end do
  end subroutine

  subroutine add_scaled(field, other, n, passes)
    integer, intent(in) :: n, passes
    real(8), intent(in) :: field(n * n)
    real(8), intent(inout) :: other(n * n)
    integer :: pass
    do pass = 1, passes
      other(1:n * n:8) = other(1:n * n:8) + pass * field(1:n * n:8)
    end do
  end subroutine

  subroutine add_roots(field, n, passes, total)
    integer, intent(in) :: n, passes
    real(8), intent(in) :: field(n * n)
    real(8), intent(inout) :: total
    integer :: pass, i
    do pass = 1, passes
      do i = 1, n * n
        total = sqrt(total + field(i))
      end do
    end do
  end subroutine
end module

program twins
  use loops
  implicit none
  integer, parameter :: most = 4000
  character(32) :: name, variant, text
  real(8), allocatable :: field(:, :), other(:, :)
  real(8) :: total, start, now, milliseconds
  integer :: n, passes, rounds

  call get_command_argument(1, name)
  call get_command_argument(2, variant)
  call get_command_argument(3, text)
  read (text, *) milliseconds
  n = merge(40, most, variant == 'twin')
  passes = (most / n)**2
  allocate (field(n, n), other(n, n), source=1d0)
  total = 0
  rounds = 0
  call cpu_time(start)
  now = start
  do while (now - start < milliseconds / 1000)
    select case (name)
    case ('sum_rows')
      call sum_rows(field, n, passes, total)
    case ('evaluate_series')
      call evaluate_series(field, n, passes, total)
    case ('transpose_field')
      call transpose_field(field, other, passes)
    case ('add_scaled')
      call add_scaled(field, other, n, passes)
    case ('add_roots')
      call add_roots(field, n, passes, total)
    case default
      error stop 'usage: twins CASE slow|twin MILLISECONDS'
    end select
    rounds = rounds + 1
    call cpu_time(now)
  end do
  print '(a, f0.1)', 'truth picoseconds ', (now - start) * 1d12 / rounds / most**2
  print '(a, es10.3)', 'result', total + other(1, 1)
end program

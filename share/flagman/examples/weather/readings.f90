! Like many older codes, this passes arrays of several types to one routine.
subroutine read_week(millimetres) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t
  implicit none
  real(c_double), intent(out) :: millimetres(7)
  real(c_double) :: measured(6) = [1, 2, 3, 4, 5, 6]
  integer(c_int64_t) :: gap(1) = -1  ! the bits of a NaN

  call copy_words(measured, millimetres(1:6), 6)
  call copy_words(gap, millimetres(7:7), 1)
end subroutine

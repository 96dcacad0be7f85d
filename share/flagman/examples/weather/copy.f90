! Copies eight-byte words, whatever they hold.
subroutine copy_words(from, to, count)
  use, intrinsic :: iso_c_binding, only: c_int64_t
  implicit none
  integer, intent(in) :: count
  integer(c_int64_t), intent(in) :: from(count)
  integer(c_int64_t), intent(out) :: to(count)

  to = from
end subroutine

! An operation for profiled.F90. Every interface passes it the same four addresses.
subroutine multiply(in, inout, length, datatype)
    implicit none
    integer :: length, in(length), inout(length), datatype
    inout = in * inout
end subroutine

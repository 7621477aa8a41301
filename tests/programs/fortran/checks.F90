! What the chapters share. The ranks form a ring.
module checks
    implicit none
    integer :: me = -1, ranks, left, right
    ! Every call's ierror. Errors are fatal unless a test says otherwise.
    integer :: e
    integer :: failures = 0
    ! Which library runs the program, whichever built it. A check that MPICH 5 fails says how.
    logical :: on_mpich
contains
    subroutine check(holds, file, line)
        use, intrinsic :: iso_fortran_env, only: error_unit
        logical, intent(in) :: holds
        character(*), intent(in) :: file
        integer, intent(in) :: line

        if (holds) return
        write (error_unit, '(a, ":", i0, ": the check failed on rank ", i0)') file, line, me
        flush (error_unit)
        failures = failures + 1
    end subroutine

    ! A compiler takes only 0 and 1 for logicals: the negation of any other is true as well.
    elemental logical function is_true(flag)
        logical, intent(in) :: flag

        is_true = transfer(flag, 0) == transfer(.true., 0)
    end function

    function upto(n)
        integer, intent(in) :: n
        integer :: upto(n), i

        upto = [(i, i=1, n)]
    end function
end module

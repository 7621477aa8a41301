program ring
    use iso_fortran_env
    implicit none
    integer, allocatable :: table(:, :)[:]
    integer(atomic_int_kind) :: visits[*]
    integer :: guarded[*], next, total, i
    next = mod(this_image(), num_images()) + 1
    allocate(table(40, 40)[*], source=0)
    visits = 0
    guarded = 0
    sync all
    table(3, ::2)[next] = [(i * this_image(), i = 1, 20)]
    call atomic_add(visits[1], this_image())
    critical
        guarded[1] = guarded[1] + next**2
    end critical
    sync all
    total = sum(table(:, 5:9)[next]) * this_image()
    call co_reduce(total, add)
    if (this_image() == 1) print '(a, 3(1x, i0))', 'answer', total, visits, guarded
contains
    pure integer function add(a, b)
        integer, intent(in) :: a, b
        add = a + b
    end
end

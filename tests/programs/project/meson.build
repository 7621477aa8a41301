project('languages', 'c', 'cpp', 'fortran')

programs = {'in_c.c': 'c', 'in_cxx.cc': 'cpp', 'in_f77.f': 'fortran', 'in_f90.f90': 'fortran',
            'in_f08.f90': 'fortran'}
foreach source, language : programs
  executable(source.split('.')[0], source, dependencies: dependency('mpi', language: language))
endforeach

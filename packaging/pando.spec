# rpmbuild -tb pando-VERSION.tar.gz [--without pmix|rdma|ofi|fortran|check]

# The OpenPMIx of Enterprise Linux 8 is older than 3.2.
%if 0%{?rhel} == 8
%bcond_with pmix
%else
%bcond_without pmix
%endif
%bcond_without rdma
%bcond_without ofi
%bcond_without fortran
%bcond_without check

# The libraries are private, and must not stand in for those of MPICH, Open MPI or Slurm.
%global __provides_exclude_from ^%{_libdir}/pando/|^%{_libexecdir}/pando/
%global __requires_exclude ^libmpi
# Debuggers read the type of the MPIR process table from `pando` itself, so that is not stripped.
%global debug_package %{nil}
%global __brp_strip %{nil}
# The linker makes aliases and wrappers of functions that optimizing at link time would remove.
%global _lto_cflags %{nil}

Name:           pando
Version:        0.2.0
Release:        1%{?dist}
Summary:        Process manager and wire-up service for MPI
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64 ppc64le riscv64 s390x

BuildRequires:  gcc >= 8
BuildRequires:  make
BuildRequires:  pkgconfig(hwloc) >= 2.0
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libevent_core) >= 2.1.8
BuildRequires:  pkgconfig(libsodium) >= 1.0.14
BuildRequires:  (pkgconfig(msgpack-c) or pkgconfig(msgpack) >= 2.1)
BuildRequires:  uthash-devel >= 2.0
%if %{with pmix}
BuildRequires:  pkgconfig(pmix) >= 3.2
%endif
%if %{with rdma}
BuildRequires:  pkgconfig(libibverbs) >= 1.5.23
BuildRequires:  pkgconfig(librdmacm)
%endif
%if %{with ofi}
BuildRequires:  pkgconfig(libfabric) >= 1.11
%endif
%if %{with fortran}
BuildRequires:  /usr/bin/gfortran
%endif
%if %{with check}
BuildRequires:  pkgconfig(cmocka)
%endif
Recommends:     openssh-clients
Recommends:     (elfutils or gdb)
Suggests:       gcc
Suggests:       environment-modules

%description
Pando starts the programs of MPICH, Open MPI, MVAPICH and Intel MPI on one
machine or on many hosts. It binds their ranks to cores, exchanges their
addresses, and says where start-up time went and why a job failed. It also
bundles an MPI that connects ranks on demand, for C, C++ and Fortran, and can
run the binaries of MPICH and Open MPI on that.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/pando --disable-static-dependencies \
    --with-pmix=%{?with_pmix:yes}%{!?with_pmix:no} \
    --with-rdma=%{?with_rdma:yes}%{!?with_rdma:no} \
    --with-ofi=%{?with_ofi:yes}%{!?with_ofi:no} \
    --enable-fortran=%{?with_fortran:yes}%{!?with_fortran:no}
%make_build

%install
%make_install
find %{buildroot}%{_libdir}/pando %{buildroot}%{_libexecdir}/pando -type f -perm -u+x \
    -exec %{__strip} --strip-debug {} +
install -d %{buildroot}%{_datadir}/modulefiles/mpi
ln -sr %{buildroot}%{_libdir}/pando/mpi/share/modulefiles/mpi/pando %{buildroot}%{_datadir}/modulefiles/mpi
# These links would break where rpm compresses the pages that they lead to.
for link in %{buildroot}%{_libdir}/pando/mpi/share/man/man1/*.1; do
    cp --remove-destination "$(realpath "$link")" "$link"
done

%if %{with check}
%check
%make_build check
%endif

%files
%license LICENSE
%{_bindir}/pando
%{_includedir}/pando
%{_libdir}/pando
%{_libdir}/pkgconfig/pando-*.pc
%{_libexecdir}/pando
%{_datadir}/bash-completion/completions/pando
%dir %{_datadir}/modulefiles
%dir %{_datadir}/modulefiles/mpi
%{_datadir}/modulefiles/mpi/pando
%{_mandir}/man1/pando*.1*
%doc %{_docdir}/pando
